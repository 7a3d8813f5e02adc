#!/bin/sh
# The plugin's hook: the installed package, else this checkout through uv, else a word at session start.
plugin=${0%/hooks/*}
exec 2>/dev/null

# It runs outside the client's sandbox, in any project. So nothing in the project may choose what it starts.
unset PYTHONPATH PYTHONHOME
project=${CLAUDE_PROJECT_DIR:-$PWD}
top=$project
while [ -n "$top" ] && [ ! -e "$top/.git" ] && [ "$top" != "${top%/*}" ]; do top=${top%/*}; done
case $top in "" | "$HOME") top=$project ;; esac
[ "$top" != "$HOME" ] || top=/no/project
safe=
IFS=:
for folder in $PATH; do
  case $folder/ in "$top"/*) ;; /*) safe=$safe:$folder ;; esac
done
unset IFS
PATH=${safe#:}

try() {
  reply=$("$@") || return
  case $reply in "{"*) printf '%s\n' "$reply" ;; esac
  exit 0
}

try gv-memory-hook --wired
problem='neither gv-memory-hook nor uv is on PATH and in working order'
if command -v uv >/dev/null; then
  try uv tool run --quiet --no-config --from "$plugin" gv-memory-hook --wired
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
