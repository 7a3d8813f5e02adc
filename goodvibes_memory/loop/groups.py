"""Sightings gathered by the error that they show, however it was worded."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile

from goodvibes_memory.diagnosis.friction import SETUP, missing_tool
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.loop.sightings import Sighting
from goodvibes_memory.shell.parse import parse

_MAX_COMPARED = 20  # earlier wordings that share a word with a new one
_WRONG_FOLDER = r"(?i)\bcd:.*no such file"
_SURPLUS = r"unexpected argument '[^-]|accepts at most|too many arguments|extra operand"


class Group:
    def __init__(self) -> None:
        self.sightings: list[Sighting] = []

    @property
    def sessions(self) -> set[str]:
        return {sighting.session for sighting in self.sightings}

    @property
    def last(self) -> float:
        return max(sighting.time for sighting in self.sightings)

    @property
    def wordings(self) -> list[str]:
        """The most common first."""
        return [headline for headline, _ in Counter(sighting.headline for sighting in self.sightings).most_common()]

    @property
    def friction(self) -> str:
        kinds = Counter(sighting.kind for sighting in self.sightings)
        return SETUP if SETUP in kinds else kinds.most_common(1)[0][0]


def grouped(sightings: Iterable[Sighting]) -> list[Group]:
    groups: dict[str, Group] = {}  # by headline, and by remedy
    by_needle: dict[str, list[Signature]] = defaultdict(list)
    for sighting in sightings:
        if sighting.headline not in groups:
            error = signature(sighting.headline)
            clues = sorted({error.needle, *error.names} & by_needle.keys())
            earlier = (other for clue in clues for other in by_needle[clue][-_MAX_COMPARED:])
            twin = next(filter(error.matches, earlier), None)
            group = groups[twin.headline] if twin else Group()
            groups[sighting.headline] = groups.setdefault(_remedy(sighting), group)
            by_needle[error.needle].append(error)
        groups[sighting.headline].sightings.append(sighting)
    return list(dict.fromkeys(groups.values()))


def _remedy(sighting: Sighting) -> str:
    """The same for errors that one lesson answers, although their words differ."""
    if tool := missing_tool(sighting.headline):
        return f"provide {tool}"
    if re.search(_WRONG_FOLDER, sighting.headline):
        return "know where the shell is"
    if not re.search(_SURPLUS, sighting.headline):
        return sighting.headline
    # The surplus word is another each time, so the program tells which mistake it is.
    steps = [step for step in parse(sighting.command) if not step.is_filter]
    named = [step for step in steps if any(f"'{word}'" in sighting.headline for word in step.arguments)]
    for step in (named or steps)[-1:]:
        return " ".join(["fewer arguments for", step.program, *takewhile(str.isalpha, step.arguments[:2])])
    return sighting.headline
