"""When a prompt comes, give the agent the few entries that clearly fit it. Mostly there are none.

Nothing of the prompt is stored.
"""

from goodvibes_memory.event import PROMPTED
from goodvibes_memory.quoting import NAME, without_our_words
from goodvibes_memory.recall import by_words
from goodvibes_memory.recall.sources import gather, newest_first
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling import lines
from goodvibes_memory.telling.turn import Turn

_MAX_ENTRIES = 3


def tell(turn: Turn) -> None:
    entries = newest_first(gather(Store(turn.root)))
    fitting = by_words.clear_fits(entries, without_our_words(turn.event.prompt))
    # The best are chosen first, so that a prompt that comes twice does not bring the next best.
    had = turn.context.had()
    news = [entry for entry in fitting[:_MAX_ENTRIES] if entry["id"] not in had]
    if news := turn.journal.first_to_tell(PROMPTED, news):
        turn.say(f"{NAME}: these entries may bear on this task.\n{lines.selection(news, '').text}", news)
