"""learn: run past sessions through the fix loop, and list the errors that recur and have no lesson."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from goodvibes_memory.clients.transcripts import Archive, Transcript, folder_for, transcript_files
from goodvibes_memory.commands.common import Place, json_option, print_result, since_option, tell
from goodvibes_memory.diagnosis.allowlist import shape
from goodvibes_memory.diagnosis.outcome import Failure, Pass, judge
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.steps import Step, parse
from goodvibes_memory.event import POSIX, session_of
from goodvibes_memory.hook import sightings
from goodvibes_memory.hook.loop import Loop, count, settle
from goodvibes_memory.hook.recording import LEARNT, tracked_words
from goodvibes_memory.hook.turn import concerns_the_loop
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.search import first_day
from goodvibes_memory.recall.sources import is_lesson, live_entries
from goodvibes_memory.store import Entry, short_hash
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.location import other_worktrees
from goodvibes_memory.store.state import clone_state

_LONG_HISTORY = 100  # sessions, among which two meetings do not repay a line in every digest
_FINDING = 0.25  # what a session counts for if the error looks like a linter's finding
_REPORT = r"\w:\d+:\d+|\A(?:.*\n){16}"  # a line and a column, or a long output


@dataclass
class _Meeting:
    """One session's first meeting with an error."""

    headline: str
    steps: list[Step]
    day: str
    weight: float = 1
    then: list[Step] = field(default_factory=list)  # the command with which the agent got past it


_Meetings = dict[str, dict[str, _Meeting]]  # by what one lesson would answer, and by session


@click.command("learn")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@since_option
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True)
@json_option
@click.pass_obj
def learn_command(place: Place, paths: tuple[Path, ...], since: str | None, limit: int, as_json: bool) -> None:
    """List the errors that recur in your agents' past sessions and have no lesson.

    It reads this project's transcripts, or the files and folders named. It changes no entry.

    \b
    Examples:
      gv-memory learn
      gv-memory learn --since 30d --json
    """
    store, first = place.open(), first_day(since)
    archive = Archive(transcript_files(paths))
    roots = [store.root, *other_worktrees(store.root)]
    transcripts = [one for one in archive.transcripts if paths or folder_for(one, roots)]
    meetings: _Meetings = defaultdict(dict)
    for transcript in transcripts:
        _replay(archive, transcript, folder_for(transcript, roots) or transcript.folder, meetings)
    _note_what_the_hook_saw(store, meetings)  # last, since a transcript of the same session says more
    fewest = 2 if len(transcripts) < _LONG_HISTORY else 3
    rows = _rows(store, _unanswered(store, meetings, first, fewest)[:limit])
    store.state.write(json.dumps({row["id"]: row for row in rows}).encode(), LEARNT)
    print_result(rows, list(map(_text, rows)), as_json, "Found no recurring error without a lesson.")
    skipped = len(archive.unreadable) + sum(one.skipped for one in transcripts)
    tell(f"Transcripts read: {len(transcripts)}; to read others, name them. Unreadable files and lines: {skipped}.")
    if rows:
        tell('Check each remedy, then record it: gv-memory resolve ID --fix "..."')


def _note_what_the_hook_saw(store: Store, meetings: _Meetings) -> None:
    for one in sightings.read(clone_state(store.root)):
        if one.what == sightings.MET:
            _note(meetings, one.session, _Meeting(one.headline, parse(one.command, POSIX), utc_day(one.time)))


def _replay(archive: Archive, transcript: Transcript, root: str, meetings: _Meetings) -> None:
    loops: Any = {}
    met = {}  # by a loop's key, until it is past
    for now, event in archive.calls(transcript):
        verdict = concerns_the_loop(event, loops) and judge(event, root)
        if isinstance(verdict, Failure):
            loop = count(loops, verdict, now)
            if loop.is_open:
                meeting = _Meeting(loop.headline, verdict.steps, utc_day(now))
                if re.search(_REPORT, event.output):
                    meeting.weight = _FINDING
                met[loop.key] = _note(meetings, session_of(event.session), meeting)
        elif isinstance(verdict, Pass):
            for loop in settle(loops, verdict.steps, now):
                if loop.key in met:
                    _note_the_remedy(met.pop(loop.key), loop, verdict.steps)


def _note_the_remedy(meeting: _Meeting, loop: Loop, steps: list[Step]) -> None:
    meeting.then = steps
    if loop.passed_unchanged(steps):  # so an edit mended it
        meeting.weight /= 2
    elif any(loop.program in " ".join(step.command.words) for step in steps):  # so it was worked around
        meeting.weight *= 2


def _note(meetings: _Meetings, session: str, meeting: _Meeting) -> _Meeting:
    """An error that names the program, or a word given to it, is about how to run it. That counts double."""
    error = signature(meeting.headline)
    subject = error.fingerprint
    for step in meeting.steps:
        for word in {step.program, *",".join(step.arguments).split(",")}.intersection(error.names[:1]):
            # One lesson answers a program that is missing, or that refuses any word in one place.
            subject = word if word == step.program else f"{step.program} {error.message.replace(word, '')}"
            meeting.weight = 2
    return meetings[subject].setdefault(session, meeting)


def _unanswered(store: Store, meetings: _Meetings, first: str, fewest: int) -> list[list[_Meeting]]:
    """The errors with no lesson, the weightiest first. Each one's meetings start with its usual wording."""
    lessons = list(filter(is_lesson, live_entries(store)))
    groups = []
    for by_session in meetings.values():
        wordings = Counter(one.headline for one in by_session.values())
        group = [one for one in by_session.values() if one.day >= first]
        group.sort(key=lambda one: -wordings[one.headline])
        if len(group) >= fewest and not any(map(Sought.for_headline(group[0].headline).concerns, lessons)):
            groups.append(group)
    return sorted(groups, key=lambda group: -sum(one.weight for one in group))


def _rows(store: Store, groups: list[list[_Meeting]]) -> list[Entry]:
    steps = [step for group in groups for one in group[:5] for step in one.steps + one.then]
    known = tracked_words(store.root, " ".join(word for step in steps for word in step.command.words))
    return [
        {
            "id": short_hash(group[0].headline, length=8),
            "error": group[0].headline,
            "sessions": len(group),
            "last": max(one.day for one in group),
            "command": shape(group[0].steps, known),
            "then": list(dict(Counter(shape(one.then, known) for one in group if one.then).most_common(3))),
        }
        for group in groups
    ]


def _text(row: Entry) -> str:
    opening = "{id}  {sessions} sessions, last {last}: {error}\n    ran:  {command}".format(**row)
    return "\n    then: ".join([opening, *row["then"]])
