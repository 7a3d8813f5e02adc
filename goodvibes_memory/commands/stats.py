"""log and stats: what the hook has told, and to what effect. What it saved cannot be counted."""

import time
from collections import Counter
from functools import cache
from typing import NamedTuple

import click

from goodvibes_memory.commands.common import Place, json_option, print_result, since_option
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import session_of
from goodvibes_memory.hook import sightings
from goodvibes_memory.hook.sightings import ASKED_AFTER, ASKED_AT_FAILURE, MET, ROUTINE, Sighting
from goodvibes_memory.hook.turn import TOLD_LOG
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.search import first_day
from goodvibes_memory.recall.sources import Found, gather, live_entries
from goodvibes_memory.store import Entry
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.entries import fix_of
from goodvibes_memory.store.state import clone_state, json_or_none


class _Message(NamedTuple):
    time: float
    session: str  # SESSION/SUBAGENT
    characters: int
    told: list[list[str]]  # each entry's moment, id, and the file or program that brought it


def _messages(root: str) -> list[_Message]:
    return [_Message(*row) for row in map(json_or_none, clone_state(root).lines(TOLD_LOG)) if row]


@click.command("log")
@click.option("--session", metavar="ID", default="", help="The client's id for it, or a prefix. Default: the last.")
@json_option
@click.pass_obj
def log_command(place: Place, session: str, as_json: bool) -> None:
    """Show what a session was told: when, at which moment, which entry, and for which file or program.

    \b
    Example:
      gv-memory log
    """
    store = place.open()
    messages = _messages(store.root)
    names = [session_of(message.session) for message in messages if message.session.startswith(session)]
    if session and not names:
        raise StoreError(f"This clone's log has no session {session}.")
    wanted = session if session in names else "".join(names[-1:])
    titles = {entry["id"]: lines.title(entry) for entry in gather(store)}
    rows = []
    for message in messages:
        name, _, agent = message.session.partition("/")
        if name != wanted:
            continue
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(message.time))
        for moment, id, subject in message.told:
            rows.append({"time": when, "session": name, "agent": agent, "moment": moment, "id": id, "for": subject})
    texts = [one_line(" ".join([*row.values(), "-", titles.get(row["id"], "removed since")]), 240) for row in rows]
    print_result(rows, texts, as_json, "No entry was told.")


@click.command("stats")
@since_option
@json_option
@click.pass_obj
def stats_command(place: Place, since: str | None, as_json: bool) -> None:
    """Count what the memory has done in this clone.

    \b
    Example:
      gv-memory stats --since 30d
    """
    store, first = place.open(), first_day(since)
    messages = [message for message in _messages(store.root) if utc_day(message.time) >= first]
    noted = [one for one in sightings.read(clone_state(store.root)) if utc_day(one.time) >= first]
    lessons = list(filter(fix_of, live_entries(store)))
    found = _counts(messages, noted, lessons)
    texts = [f"{name.replace('_', ' ')}: {value}".replace("'", "") for name, value in list(found.items())[:-1]]
    counts = "[{}] shown {shown}, met by {sessions_before} sessions before and {sessions_after} after: {fix}"
    texts += [counts.format(id, **row) for id, row in list(found["lessons"].items())[:10]]
    print_result(found, [one_line(text, 160) for text in texts], as_json)


def _counts(messages: list[_Message], noted: list[Sighting], lessons: list[Found]) -> Entry:
    @cache
    def lesson_for(headline: str) -> str:
        return next((one["id"] for one in filter(Sought.for_headline(headline).concerns, lessons)), "")

    met = [one for one in noted if one.what in (MET, ROUTINE)]
    answers = [lesson_for(one.headline) for one in noted if one.what in (ASKED_AFTER, ASKED_AT_FAILURE)]
    errors = Counter(lesson_for(one.headline) or one.key for one in met)
    after = Counter(one.key for one in met)  # once an error has a lesson, it is noted under that id
    before = errors - after
    told = Counter(key for message in messages for note in message.told for key in note[:2])  # by moment, and by id
    rows = {}
    for lesson in sorted(lessons, key=lambda lesson: -errors[lesson["id"]]):
        id = lesson["id"]
        rows[id] = {
            "fix": fix_of(lesson),
            "shown": told[id],
            "sessions_before": before[id],
            "sessions_after": after[id],
        }
    return {
        "sessions": len({session_of(one.session) for one in messages} | {one.session for one in noted}),
        "errors": len(errors),
        "recurring_errors": sum(count > 1 for count in errors.values()),
        "requests": len(answers),
        "answered": sum(map(bool, answers)),
        "characters": sum(message.characters for message in messages),
        "told": {moment: told[moment] for moment in "start prompt file hold error".split()},
        "never_shown": [id for id in rows if not told[id]],
        "still_recurring": [id for id in rows if after[id] > 1],
        "lessons": rows,
    }
