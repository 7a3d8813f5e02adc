"""The start of a context: the standing note, every standing rule whole, and the digest."""

from goodvibes_memory.hook import sightings
from goodvibes_memory.hook.session import delete_old_sessions
from goodvibes_memory.hook.turn import ADD_LESSON, Turn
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
    if turn.is_served:
        _say_the_standing_note(turn)
    entries = live_entries(Store(turn.root, lambda level, text: turn.say("a file needs mending.", one_line(text, 300))))
    rules = standing_rules(entries, turn.event.can_hold)
    fitting = sum(size <= MAX_STANDING for size in running_sizes(rules))
    if rules[fitting:]:
        check = turn.command("check")
        turn.say(f"standing rules left out for want of room: {len(rules) - fitting}. Tell the user to run {check}.")
    for rule in rules[:fitting]:
        turn.tell("start", "the rules that stand in every session.", rule, lines.whole(rule))
    chosen = digest(entries, rules, sightings.count_by_key(turn.state))
    heading = "a digest of the memory."
    if left_out := len(entries) - len(rules) - len(chosen):
        heading += f" Entries left out: {left_out}. Search for your task first: {turn.command('recall WORDS')}."
    for entry in chosen:
        turn.tell("start", heading, entry, lines.brief(entry))
    if _lacks_the_driver(turn.root) and not turn.state.read(_MENTIONED) and turn.state.append(_MENTIONED, "yes", 10):
        turn.say(f"this clone lacks the memory's merge driver. Tell the user to run {turn.command('init')}.")
    delete_old_sessions(turn.state)


def _say_the_standing_note(turn: Turn) -> None:
    add_rule = turn.command('add rule "..."')
    turn.say(
        f"when a command fails for a reason the next agent will meet too, record what works: {turn.command(ADD_LESSON)}"
        ". Give a few of the error's exact words. Add --local if it is true only of this machine."
    )
    turn.say(
        f"when the user states a rule for the future, record it: {add_rule}. Say when it applies: --file GLOB "
        '(told on opening such a file), --hold "COMMAND" (told before it runs), or --pin (told in every session).'
    )


def _lacks_the_driver(root: str) -> bool:
    is_named = b"merge=gv-memory" in State(root, "").read(".gitattributes")
    return is_named and b'[merge "gv-memory"]' not in State(clone_dir(root), "").read("config")
