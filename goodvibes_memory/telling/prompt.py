"""When a prompt comes, give the agent the few entries that clearly fit it. Mostly there are none.

Nothing of the prompt is stored.
"""

import re

from goodvibes_memory.event import PROMPTED
from goodvibes_memory.quoting import without_our_words
from goodvibes_memory.recall.successors import searchable
from goodvibes_memory.store.entries import is_unexplained
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.turn import Turn
from goodvibes_memory.words import query_words

_MAX_ENTRIES = 3
_MAX_END = 1000  # characters that are read at each end, where the request stands around a long paste


def tell(turn: Turn) -> None:
    sentences = sentences_of(turn.event.prompt)
    pairs = searchable(Store(turn.root)) if sentences and turn.has_allowance else []
    if not pairs:
        return
    from goodvibes_memory.recall.by_words import clear_fits

    fitting = [pairs[number][1] for number in clear_fits([entry for entry, _ in pairs], sentences)]
    # The best are chosen first, so that a prompt that comes twice does not bring the next best.
    best = list({entry["id"]: entry for entry in fitting if not is_unexplained(entry)}.values())[:_MAX_ENTRIES]
    had = turn.context.had()
    turn.tell(PROMPTED, "these entries may bear on this task.", [entry for entry in best if entry["id"] not in had])


def sentences_of(prompt: str) -> list[list[str]]:
    """The words of each sentence that has two or more. For "yes" or "continue", the store is not even read."""
    # A subagent's task may start with our digest. Each of our lines outside its block names the program.
    text = re.sub(r"(?m)^.*(?:gv|goodvibes)[-_]memory.*", "", without_our_words(prompt))
    if len(text) > 2 * _MAX_END:
        text = f"{text[:_MAX_END]}\n{text[-_MAX_END:]}"
    parts = re.split(r"[.?!;:]\s|[\n。？！；：]", text)
    return [words for part in parts if len(words := query_words(part)) > 1]
