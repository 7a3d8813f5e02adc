"""learn: run past sessions through the fix loop, and list the errors that recur and have no lesson."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from goodvibes_memory import clients
from goodvibes_memory.clients.transcripts import Archive, Transcript, folder_for
from goodvibes_memory.commands.common import Place, json_option, print_result, since_option, tell
from goodvibes_memory.diagnosis.allowlist import shape
from goodvibes_memory.diagnosis.outcome import Failure, judge
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.diagnosis.steps import Step, parse
from goodvibes_memory.event import POSIX
from goodvibes_memory.hook import sightings
from goodvibes_memory.hook.loop import Loops
from goodvibes_memory.hook.recording import LEARNT, tracked_words
from goodvibes_memory.hook.turn import concerns_the_loop
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.lines import is_lesson
from goodvibes_memory.recall.search import first_second
from goodvibes_memory.recall.sources import live_entries
from goodvibes_memory.store import short_hash
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.location import other_worktrees
from goodvibes_memory.store.state import clone_state

_LONG_HISTORY = 100  # sessions, among which two meetings do not repay a line in every digest


@dataclass
class _Recurrence:
    headline: str
    steps: list[Step]  # of the first command that gave it
    last: float = 0
    sessions: set[str] = field(default_factory=set)
    then: list[list[Step]] = field(default_factory=list)  # the commands with which agents got past it


@click.command("learn")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@since_option
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="At most this many. Default: 20.")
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
    store, start = place.open(), first_second(since)
    archive = Archive(_transcript_files(paths))
    roots = [store.root, *other_worktrees(store.root)]
    transcripts = [one for one in archive.transcripts if paths or folder_for(one, roots)]
    errors: dict[str, _Recurrence] = {}
    for transcript in transcripts:
        _replay(archive, transcript, folder_for(transcript, roots) or transcript.folder, start, errors)
    for one in sightings.read(clone_state(store.root)):
        if one.what == sightings.MET and one.time >= start:
            _note(errors, signature(one.headline), parse(one.command, POSIX), one.session, one.time)
    rows = _rows(store, errors, 2 if len(transcripts) < _LONG_HISTORY else 3, limit)
    store.state.write(json.dumps({row["id"]: row for row in rows}).encode(), LEARNT)
    texts = []
    for row in rows:
        texts.append(f"{row['id']}  {row['sessions']} sessions, last {row['last']}: {row['error']}")
        texts += [f"    ran:  {row['command']}", *(f"    then: {command}" for command in row["then"])]
    print_result(rows, texts, as_json, otherwise="Found no recurring error without a lesson.")
    others = len(archive.transcripts) - len(transcripts)
    tell(f"Transcripts read: {len(transcripts)}. Of other folders, read only if named: {others}.")
    if skipped := len(archive.unreadable) + sum(one.skipped for one in transcripts):
        tell(f"Files and lines that could not be read: {skipped}.")
    if rows:
        tell('Check each remedy, then record it: gv-memory resolve ID --fix "..."')


def _transcript_files(paths: tuple[Path, ...]) -> set[Path]:
    if paths:
        return {
            *paths,
            *(file for path in paths for file in path.rglob("*") if file.suffix in (".jsonl", ".json", ".db")),
        }
    folders = {client: Path(clients.users_folder(client.data_home or client.home)) for client in clients.every()}
    return {
        file for client, folder in folders.items() for pattern in client.transcripts for file in folder.glob(pattern)
    }


def _replay(archive: Archive, transcript: Transcript, root: str, start: float, errors: dict[str, _Recurrence]) -> None:
    saved: dict[str, Any] = defaultdict(dict)  # each agent's loops
    for now, event in archive.calls(transcript):
        if now < start or not concerns_the_loop(event, saved[event.session]):
            continue
        loops, verdict = Loops(saved[event.session], root, now), judge(event, root)
        if isinstance(verdict, Failure):
            loop = loops.count(verdict, event)
            if loop.is_open and loop.headline:
                _note(errors, signature(loop.headline), verdict.steps, event.session.partition("/")[0], now)
        elif verdict:
            for loop in loops.settle(verdict, event):
                if loop.key in errors:
                    errors[loop.key].then.append(verdict.steps)


def _note(errors: dict[str, _Recurrence], error: Signature, steps: list[Step], session: str, now: float) -> None:
    """Errors that one lesson answers are one: a program that is missing, or that refuses any word in one place."""
    key = error.fingerprint
    if key not in errors:
        errors[key] = errors.setdefault(_subject(error, steps) or key, _Recurrence(error.headline, steps))
    errors[key].sessions.add(session)
    errors[key].last = max(now, errors[key].last)


def _subject(error: Signature, steps: list[Step]) -> str:
    for step in steps:
        if error.names == [step.program]:
            return step.program
        for word in ",".join(step.arguments).split(","):
            if word in (error.names[:1] or error.words) and not word.startswith("-"):
                return f"{step.program} {error.message.replace(word, '')}"
    return ""


def _rows(store: Store, errors: dict[str, _Recurrence], fewest: int, limit: int) -> list[dict[str, Any]]:
    lessons = list(filter(is_lesson, live_entries(store)))
    distinct = {id(one): one for one in errors.values() if len(one.sessions) >= fewest}
    ranked = sorted(distinct.values(), key=lambda one: (len(one.sessions), one.last), reverse=True)
    listed = [one for one in ranked if not any(map(Sought.for_headline(one.headline).concerns, lessons))][:limit]
    commands = [steps for one in listed for steps in [one.steps, *one.then[:5]]]
    known = tracked_words(store.root, " ".join(word for steps in commands for step in steps for word in step.arguments))
    return [
        {
            "id": short_hash(one.headline, length=8),
            "error": one.headline,
            "sessions": len(one.sessions),
            "last": utc_day(one.last),
            "command": shape(one.steps, known),
            "then": [text for text, _ in Counter(shape(steps, known) for steps in one.then).most_common(3)],
        }
        for one in listed
    ]
