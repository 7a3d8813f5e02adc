"""Everything that the fix loop tells a model."""

from __future__ import annotations

import os
import sys

from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.store.entries import fix_of, is_automatic
from goodvibes_memory.store.location import find_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.store.entries import Entry

PHASES = {
    3: f"{NAME}: same error three times. Read the tool's official documentation or source before you retry.",
    5: f"{NAME}: same error five times. Look for reports of this error in issue trackers, or change approach.",
}
_GIVE_UP = "Change approach, or tell the user if you are out of ideas."


def exhausted(entry_id: str, *, is_news: bool) -> str:
    where = f"recorded as {_safe(entry_id)} in .goodvibes/memory/failures.json"
    return f"{NAME}: same error six times; {f'{where}, to be committed' if is_news else f'already {where}'}. {_GIVE_UP}"


def postponed(why: str) -> str:
    return f"{NAME}: same error six times. {_GIVE_UP} It will be recorded later. {one_line(why, 400)}"


def seen_before(entries: list[Entry]) -> str:
    lines = []
    for entry in entries:
        date = one_line(str(entry.get("date", "")), 24)
        lines.append(f"[{one_line(entry['id'], 64)}] {date} {one_line(entry['approach'], 320)}")
        if isinstance(entry.get("reason"), str) and not is_automatic(entry):
            lines.append(f"  Why: {one_line(entry['reason'], 500)}")
        if fix := fix_of(entry):
            label = "Fix that did not help last time" if "fix_did_not_help" in entry else "Fix"
            lines.append(f"  {label}: {one_line(fix, 1500)}")
        elif is_automatic(entry):
            lines.append("  No fix is recorded. It may have been ordinary debugging.")
    return f"{NAME}: this error has been seen before.\n{block(lines)}"


def solved(entry_id: str, program: str, *, is_removable: bool, headline: str) -> str:
    """The headline says which error is meant, where the session has had several."""
    entry_id = _safe(entry_id)
    request = f'Record what fixed it for the next agent: `{program} resolve {entry_id} --fix "..."`.'
    routine = f"run `{program} remove {entry_id}`" if is_removable else "skip this"
    which = f"\n{block([one_line(headline, 300)])}" if headline else ""
    return f"{NAME}: that error is gone. {request} If it was routine, {routine}.{which}"


def damaged(findings: list[str]) -> str:
    more = [f"and {len(findings) - 3} more"] if len(findings) > 3 else []
    lines = [one_line(finding, 400) for finding in findings[:3]] + more
    return f"{NAME}: a memory file is damaged or invalid. Mend it now, and keep every entry.\n{block(lines)}"


def program(root: str, cwd: str) -> str:
    """How the agent can start gv-memory on this store, exactly as printed."""
    import shlex

    folders = os.environ.get("PATH", "").split(os.pathsep)
    beside = os.path.join(os.path.dirname(os.path.abspath(sys.argv[0])), "gv-memory")
    is_ours = os.path.isfile(beside)
    on_path = next((path for folder in folders if os.path.isfile(path := os.path.join(folder, "gv-memory"))), None)
    # uv puts its own environment on the hook's PATH, but not on the agent's.
    if on_path and is_ours and os.path.samefile(on_path, beside) and "UV" not in os.environ:
        words = ["gv-memory"]
    else:
        words = [beside] if is_ours else [sys.executable, "-m", "goodvibes_memory"]
    if "GV_MEMORY_ROOT" in os.environ or find_root(cwd) != root:
        words += ["--root", root]
    return shlex.join(words)


def _safe(entry_id: str) -> str:
    """Ids come from other people's commits, and here they stand in a command, outside the quoted block."""
    is_safe = entry_id[:1].isalnum() and len(entry_id) <= 64 and all(c.isalnum() or c in "-_." for c in entry_id)
    return entry_id if is_safe else "ID"
