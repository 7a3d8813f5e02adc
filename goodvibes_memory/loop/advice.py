"""Everything that the fix loop tells a model."""

from goodvibes_memory.loop import core
from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.store.store import safe_id

PHASES = {
    3: f"{NAME}: same error three times. Read the tool's official documentation or source before you retry.",
    5: f"{NAME}: same error five times. Look for reports of this error in issue trackers, or change approach.",
}
_GIVE_UP = "Change approach, or tell the user if you are out of ideas."
_REQUESTS = {
    core.RECURS: "{sessions} sessions have met this error, and it has no lesson. Once you know what works, record it",
    core.GOT_PAST: "once you are past this error ({met}), record what to run instead for the next agent",
    core.SOLVED: "that error ({met}) is gone. Record what fixed it for the next agent",
}


def exhausted(entry_id: str, *, is_news: bool) -> str:
    where = f"recorded as {_safe(entry_id)} in .goodvibes/memory/failures.json"
    status = f"{where}, to be committed" if is_news else f"already {where}"
    return f"{NAME}: same error six times; {status}. {_GIVE_UP}"


def postponed(why: str) -> str:
    return f"{NAME}: same error six times. {_GIVE_UP} It will be recorded later.\n{block([one_line(why, 400)])}"


def request(notice: core.Notice, entry_id: str, program: str, *, is_removable: bool) -> str:
    entry_id = _safe(entry_id)
    met = "met in 1 session" if notice.sessions == 1 else f"met in {notice.sessions} sessions"
    reason = _REQUESTS[notice.kind].format(sessions=notice.sessions, met=met)
    routine = f"run `{program} remove {safe_id(entry_id)}`" if is_removable else "skip this"
    return (
        f'{NAME}: {reason}: `{program} resolve {safe_id(entry_id)} --fix "..."` (no backticks in it). '
        f"Add --global if it is about this machine, whatever the project. If it was routine, {routine}.\n"
        f"{block([one_line(notice.loop.headline, 300)])}"
    )


def _safe(entry_id: str) -> str:
    """Ids come from other people's commits, and here they stand in a command, outside the quoted block."""
    is_safe = entry_id[:1].isalnum() and len(entry_id) <= 64 and all(c.isalnum() or c in "-_." for c in entry_id)
    return entry_id if is_safe else "ID"
