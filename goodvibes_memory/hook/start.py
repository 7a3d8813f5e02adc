"""The start of a context: the standing note, every standing rule whole, and the digest."""

import os

from goodvibes_memory.hook import sightings
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.digest import MAX_STANDING, digest, running_sizes, standing_rules
from goodvibes_memory.recall.sources import live_entries
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.location import clone_dir
from goodvibes_memory.store.state import State

_MENTIONED = "driver-mentioned"


def tell(turn: Turn) -> None:
    session = turn.session
    session.told, session.held, session.waiting = {}, {}, []
    warnings: list[str] = []
    store = Store(turn.root, lambda level, text: warnings.append(text))
    entries = live_entries(store)
    flags = store.flags(turn.event.cwd)
    if turn.is_served:
        _say_the_standing_note(turn, flags)
    if warnings:
        turn.say("part of the memory needs mending.", one_line(warnings[0], 300))
    rules = standing_rules(entries, can_hold=turn.event.can_hold)
    fitting = sum(size <= MAX_STANDING for size in running_sizes(rules))
    if fitting < len(rules):
        check = turn.command(flags, "check")
        turn.say(f"standing rules left out for want of room: {len(rules) - fitting}. Tell the user to run {check}.")
    for rule in rules[:fitting]:
        turn.tell("start", "the rules that stand in every session.", rule, lines.whole(rule))
    chosen = digest(entries, rules, sightings.count_by_key(turn.state))
    heading = "a digest of the memory."
    if left_out := len(entries) - len(rules) - len(chosen):
        heading += f" Entries left out: {left_out}. Search for your task first: {turn.command(flags, 'recall WORDS')}."
    for entry in chosen:
        turn.tell("start", heading, entry, lines.brief(entry))
    if not turn.is_quiet and _is_news_that_the_driver_is_missing(turn):
        turn.say(f"this clone lacks the memory's merge driver. Tell the user to run {turn.command(flags, 'init')}.")


def _say_the_standing_note(turn: Turn, flags: list[str]) -> None:
    add_lesson = turn.command(flags, 'add lesson --error "..." --fix "..."')
    add_rule = turn.command(flags, 'add rule "..."')
    turn.say(
        f"when a command fails for a reason the next agent will meet too, record what works: {add_lesson}. "
        "Give a few of the error's exact words. Add --local if it is true only of this machine."
    )
    turn.say(
        f"when the user states a rule for the future, record it: {add_rule}. Say when it applies: --file GLOB "
        '(told on opening such a file), --hold "COMMAND" (told before it runs), or --pin (told in every session).'
    )


def _is_news_that_the_driver_is_missing(turn: Turn) -> bool:
    clone = clone_dir(turn.root)
    is_named = b"merge=gv-memory" in State(turn.root, "").read(".gitattributes")
    if not (clone and is_named) or b'[merge "gv-memory"]' in State(clone, "").read("config"):
        return False
    return not os.path.exists(turn.state.path(_MENTIONED)) and turn.state.append(_MENTIONED, "yes", 10)
