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
    core.GOT_PAST: "if the next agent will meet this error{met} too, record what works instead",
    core.SOLVED: "this error{met} is gone. If the next agent will meet it too, record what fixed it",
    core.NO_HELP: "the lesson for this error did not get you past it. If it is wrong here, record what works",
}


def exhausted(entry_id: str, *, is_news: bool) -> str:
    where = f"recorded as {safe_id(entry_id)} in .goodvibes/memory/failures.json"
    status = f"{where}, to be committed" if is_news else f"already {where}"
    return f"{NAME}: same error six times; {status}. {_GIVE_UP}"


def postponed(why: str) -> str:
    return f"{NAME}: same error six times. {_GIVE_UP} It will be recorded later.\n{block([one_line(why, 400)])}"


def request(notice: core.Notice, entry_id: str, program: str, *, flag: str = "", is_removable: bool = False) -> str:
    """`flag` names the store that has the entry, unless that is the project's."""
    met = f" (met in {notice.sessions} sessions)" if notice.sessions > 1 else ""
    reason = _REQUESTS[notice.kind].format(sessions=notice.sessions, met=met)
    entry_id = safe_id(entry_id)
    where = "" if flag else " Add --local if it is true only of this machine or your sandbox."
    routine = f"run `{program} remove {entry_id}{flag}`" if is_removable else "skip this"
    command = one_line(notice.loop.attempts[0]["command"], 100)
    quote = one_line(notice.loop.headline, 300)
    return (
        f'{NAME}: {reason}: `{program} resolve {entry_id} --fix "..."{flag}` '
        f"(no backticks in it).{where} If it was routine, {routine}.\n"
        f"{block([f'`{command}`: {quote}' if command else quote])}"
    )
