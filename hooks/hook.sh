# Written by `gv-memory init`. The agents' hooks run: sh hook.sh CLIENT [start]
# It finds gv-memory-hook, and prints that program's reply or nothing.
client=$1
here=${0%/*}

try() {
  reply=$("$1" --client "$client") || return
  case $reply in "{"*) printf '%s\n' "$reply" ;; esac
  exit 0
}

# Where `init` found the package; then PATH; then where `init` found it in another worktree.
bin=
IFS= read -r bin <"$here/state/gv-memory/bin"
[ -n "$bin" ] && try "$bin/gv-memory-hook"
try gv-memory-hook
bin=$(git -C "$here" config gv-memory.bin) && try "$bin/gv-memory-hook"

cat >/dev/null # a client whose pipe breaks reports the hook as failed
[ "$2" = start ] || exit 0
case $GV_MEMORY_HOOK in off | quiet) exit 0 ;; esac
text='"goodvibes-memory is not installed here, or cannot start. The project notes are plain JSON in .goodvibes/memory/."'
nested='"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": '$text'}'
case $client in
  copilot) echo "{\"additionalContext\": $text, $nested}" ;;
  cursor) echo "{\"additional_context\": $text}" ;;
  opencode) echo "{\"context\": $text}" ;;
  *) echo "{$nested}" ;;
esac
