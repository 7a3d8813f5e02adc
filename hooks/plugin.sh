#!/bin/sh
# The plugin's hook: the installed package, else this checkout through uv, else a word at session start.
# Git starts this script, because git brings sh on every system.
plugin=${0%/hooks/*}
unset GIT_DIR
exec 2>/dev/null

try() {
  reply=$("$@") || return
  case $reply in "{"*) printf '%s\n' "$reply" ;; esac
  exit 0
}

# The plugin runs in any project, so it takes no program's path from the files there.
try gv-memory-hook
bin=$(git -C "${CLAUDE_PROJECT_DIR:-.}" -c safe.bareRepository=explicit config gv-memory.bin) && try "$bin/gv-memory-hook"
problem='neither gv-memory-hook nor uv is on PATH and in working order'
if command -v uv >/dev/null; then
  try uv tool run --quiet --from "$plugin" gv-memory-hook
  problem='gv-memory-hook is not on PATH, and uv could not install it'
fi

cat >/dev/null # a client whose pipe breaks reports the hook as failed
[ "$1" = start ] || exit 0
case $GV_MEMORY_HOOK in off | quiet | 0 | false | no) exit 0 ;; esac
text="goodvibes-memory: the plugin cannot run, because $problem. Tell the user to run: pipx install $plugin"
text=$(printf '%s' "$text" | sed 's/[\\"]/\\&/g')
if [ -n "$COPILOT_CLI" ]; then
  printf '{"additionalContext": "%s"}\n' "$text"
else
  printf '{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "%s"}}\n' "$text"
fi
