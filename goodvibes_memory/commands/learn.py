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
from goodvibes_memory.diagnosis.outcome import Failure, judge
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.steps import Step, parse
from goodvibes_memory.event import POSIX
from goodvibes_memory.hook import sightings
from goodvibes_memory.hook.loop import count, settle
from goodvibes_memory.hook.recording import LEARNT, tracked_words
from goodvibes_memory.hook.turn import concerns_the_loop
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.search import first_day
from goodvibes_memory.recall.sources import is_lesson, live_entries
from goodvibes_memory.store import short_hash
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.location import other_worktrees
from goodvibes_memory.store.state import clone_state

_LONG_HISTORY = 100  # sessions, among which two meetings do not repay a line in every digest
_FINDING = 0.25  # what a session counts for if the error looks like a linter's finding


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
    for one in sightings.read(clone_state(store.root)):
        if one.what == sightings.MET:
            _note(meetings, one.session, _Meeting(one.headline, parse(one.command, POSIX), utc_day(one.time)))
    groups = [[one for one in group.values() if one.day >= first] for group in meetings.values()]
    fewest = 2 if len(transcripts) < _LONG_HISTORY else 3
    rows = _rows(store, [group for group in groups if len(group) >= fewest], limit)
    store.state.write(json.dumps({row["id"]: row for row in rows}).encode(), LEARNT)
    texts = []
    for row in rows:
        texts.append("{id}  {sessions} sessions, last {last}: {error}\n    ran:  {command}".format(**row))
        texts += [f"    then: {command}" for command in row["then"]]
    print_result(rows, texts, as_json, "Found no recurring error without a lesson.")
    skipped = len(archive.unreadable) + sum(one.skipped for one in transcripts)
    tell(f"Transcripts read: {len(transcripts)}. Files and lines that could not be read: {skipped}.")
    if rows:
        tell('Check each remedy, then record it: gv-memory resolve ID --fix "..."')


def _replay(archive: Archive, transcript: Transcript, root: str, meetings: _Meetings) -> None:
    loops: Any = defaultdict(dict)  # by agent
    met = {}
    for now, event in archive.calls(transcript):
        verdict = judge(event, root) if concerns_the_loop(event, loops[event.session]) else None
        if isinstance(verdict, Failure):
            loop = count(loops[event.session], verdict, now)
            if loop.is_open and loop.headline:
                is_finding = event.output.count("\n") > 15 or re.search(r"\w:\d+:\d+", event.output)
                meeting = _Meeting(loop.headline, verdict.steps, utc_day(now), _FINDING if is_finding else 1)
                met[loop.key] = _note(meetings, event.session.partition("/")[0], meeting)
        elif verdict:
            for loop in settle(loops[event.session], verdict.steps, now):
                if past := met.pop(loop.key, None):
                    past.then = verdict.steps
                    if loop.program in event.attempt:  # run another way it was worked around, or else an edit mended it
                        past.weight *= 0.5 if loop.passed_unchanged(verdict.steps) else 2


def _note(meetings: _Meetings, session: str, meeting: _Meeting) -> _Meeting:
    """An error that names the program, or a word given to it, is about how to run it. That counts double."""
    error = signature(meeting.headline)
    subject = ""
    for step in meeting.steps:
        for word in {step.program, *",".join(step.arguments).split(",")}.intersection(error.names[:1]):
            # One lesson answers a program that is missing, or that refuses any word in one place.
            subject = word if word == step.program else f"{step.program} {error.message.replace(word, '')}"
            meeting.weight = 2
    return meetings[subject or error.fingerprint].setdefault(session, meeting)


def _rows(store: Store, groups: list[list[_Meeting]], limit: int) -> list[dict[str, Any]]:
    lessons = list(filter(is_lesson, live_entries(store)))
    listed: list[tuple[_Meeting, list[_Meeting]]] = []
    for group in sorted(groups, key=lambda group: -sum(one.weight for one in group)):
        wordings = Counter(one.headline for one in group)
        typical = max(group, key=lambda one: wordings[one.headline])
        if len(listed) < limit and not any(map(Sought.for_headline(typical.headline).concerns, lessons)):
            listed.append((typical, group))
    steps = [step for _, group in listed for one in group[:5] for step in one.steps + one.then]
    known = tracked_words(store.root, " ".join(word for step in steps for word in step.command.words))
    return [
        {
            "id": short_hash(typical.headline, length=8),
            "error": typical.headline,
            "sessions": len(group),
            "last": max(one.day for one in group),
            "command": shape(typical.steps, known),
            "then": list(dict(Counter(shape(one.then, known) for one in group if one.then).most_common(3))),
        }
        for typical, group in listed
    ]
