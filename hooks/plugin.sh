#!/bin/sh
# The plugin's hook: the installed package, else this checkout through uv, else a word at session start.
plugin=$(dirname "$(dirname "$0")")

hook="$(git -C "${CLAUDE_PROJECT_DIR:-.}" config gv-memory.bin 2>/dev/null)/gv-memory-hook"
if [ -x "$hook" ] || hook=$(command -v gv-memory-hook); then
  exec "$hook"
fi

problem='neither gv-memory-hook nor uv is on PATH'
if command -v uv >/dev/null; then
  uv tool run --quiet --from "$plugin" gv-memory-hook 2>/dev/null && exit 0
  problem='gv-memory-hook is not on PATH, and uv could not install it'
fi

cat >/dev/null
if [ "$1" = start ] && [ "$GV_MEMORY_HOOK" != off ] && [ "$GV_MEMORY_HOOK" != quiet ]; then
  text="goodvibes-memory: the plugin cannot run, because $problem. Tell the user to run: pipx install $plugin"
  text=$(printf '%s' "$text" | sed 's/[\\"]/\\&/g')
  if [ -n "$COPILOT_CLI" ]; then
    printf '{"additionalContext": "%s"}\n' "$text"
  else
    printf '{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "%s"}}\n' "$text"
  fi
fi
exit 0
