"""learn and stats."""

import sys
from contextlib import ExitStack
from typing import Any

import click

from goodvibes_memory.cli.common import Place, json_option, print_json, print_quoted, since_option, tell
from goodvibes_memory.operations import learning
from goodvibes_memory.operations.transcripts import Archive
from goodvibes_memory.quoting import one_line

_LONG_RUN = 20 * 2**20  # bytes of transcripts
_MAX_LESSONS = 8  # rows of `stats`


@click.command("learn")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True))
@since_option
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="At most this many. Default: 20.")
@json_option
@click.pass_obj
def learn_command(place: Place, paths: tuple[str, ...], since: str | None, limit: int, as_json: bool) -> None:
    """List the errors that recur in your agents' past sessions and have no lesson.

    It reads this project's transcripts, or the files and folders named. It changes no entry.

    \b
    Examples:
      gv-memory learn
      gv-memory learn --since 30d --json
    """
    store = place.open()
    archive = learning.find_transcripts(store, paths, since)
    size = sum(transcript.size for transcript in archive.transcripts)
    bar: Any = click.progressbar(length=size, label="Reading transcripts", file=sys.stderr)
    is_watched = size > _LONG_RUN and sys.stderr.isatty()
    with ExitStack() as stack:
        progress = stack.enter_context(bar).update if is_watched else int
        rows = learning.learn(store, archive, since=since, limit=limit, is_own=not paths, progress=progress)
    if as_json:
        print_json(rows)
    elif rows:
        print_quoted([line for row in rows for line in _error_lines(row)])
    tell(*_summary(archive, rows))


def _error_lines(row: dict[str, Any]) -> list[str]:
    return [
        f"{one_line(row['id'], 64)}  {row['sessions']} sessions, last {row['last']}: {one_line(row['error'], 280)}",
        f"    ran:  {one_line(row['command'], 110)}",
        *(f"    then: {one_line(command, 110)}" for command in row["then"]),
    ]


def _summary(archive: Archive, rows: list[dict[str, Any]]) -> list[str]:
    lines = [f"Transcripts read: {len(archive.transcripts)}."]
    if archive.skipped_lines or archive.skipped_files:
        lines[0] += f" Could not read {archive.skipped_lines} lines and {len(archive.skipped_files)} files."
    if archive.elsewhere and not rows:
        lines[0] += f" Passed over {archive.elsewhere} of other folders."
        lines.append("If this project has moved, name its transcripts: gv-memory learn PATH")
    if rows:
        return [*lines, 'Check each remedy, then record it: gv-memory resolve ID --fix "WHAT TO RUN INSTEAD, AND WHY"']
    return [*lines, "Found no recurring error without a lesson. Looked in:", *(f"  {one}" for one in archive.places)]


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
    found = learning.stats(place.open(), since)
    if as_json:
        print_json(found)
        return
    click.echo(
        f"Sessions:  {found['sessions']}\n"
        f"Errors:    {found['errors']}, of which {found['recurring_errors']} came up in several sessions\n"
        f"Requests:  {found['requests']} for a lesson, {found['answered']} answered\n"
        f"Told:      {', '.join(f'{moment} {count}' for moment, count in found['told'].items())}\n"
        f"Text:      {found['characters']:,} characters given to models\n"
        f"Lessons:   {len(found['lessons'])}"
    )
    if found["lessons"]:
        print_quoted(_lesson_lines(found))


def _lesson_lines(found: dict[str, Any]) -> list[str]:
    lines = [f"{'':10}{'shown':>7}{'before':>8}{'after':>7}  (sessions that met the error before and after its lesson)"]
    lessons = sorted(found["lessons"].items(), key=lambda item: -item[1]["sessions_before"] - item[1]["sessions_after"])
    for entry_id, row in lessons[:_MAX_LESSONS]:
        counts = f"{row['shown']:7}{row['sessions_before']:8}{row['sessions_after']:7}"
        lines.append(f"{one_line(entry_id, 64):10}{counts}  {one_line(row['fix'], 60)}")
    if len(lessons) > _MAX_LESSONS:
        lines.append(f"and {len(lessons) - _MAX_LESSONS} more; --json has them all")
    for label, key in (("Never shown", "never_shown"), ("Error still recurs", "still_recurring")):
        if found[key]:
            lines.append(f"{label} ({len(found[key])}): {one_line(' '.join(found[key]), 180)}")
    return lines
