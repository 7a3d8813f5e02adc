"""At a prompt: the few entries that clearly fit it. Mostly there are none. Nothing of the prompt is stored."""

import re

from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.quoting import without_our_words
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.by_words import clear_fits, query_words
from goodvibes_memory.recall.sources import current, gather, is_unexplained
from goodvibes_memory.store.files import Store

_MAX_ENTRIES = 3
_MAX_END = 1000  # characters that are read at each end, where the request stands around a long paste


def tell(turn: Turn) -> None:
    text = without_our_words(turn.event.prompt)  # a subagent's task may start with our digest
    if len(text) > 2 * _MAX_END:
        text = f"{text[:_MAX_END]}\n{text[-_MAX_END:]}"
    sentences = [words for words in map(query_words, re.split(r"[.?!;:]\s|[\n。？！；：]", text)) if len(words) > 1]
    if not (sentences and turn.has_allowance()):  # for "yes" or "continue", the store is not even read
        return
    pairs = current(gather(Store(turn.root)))
    fitting = [pairs[number][1] for number in clear_fits([entry for entry, _ in pairs], sentences)]
    # The best are chosen first, so that a prompt that comes twice does not bring the next best.
    best = {entry["id"]: entry for entry in fitting if not is_unexplained(entry)}
    for entry in list(best.values())[:_MAX_ENTRIES]:
        if not turn.moments_of(entry):
            turn.tell("prompt", "these entries may bear on this task.", entry, lines.brief(entry))
