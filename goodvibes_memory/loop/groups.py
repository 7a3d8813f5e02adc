"""Sightings gathered by the error that they show, however it was worded."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.loop.sightings import Sighting

_MAX_COMPARED = 20  # earlier wordings that share a word with a new one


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


def grouped(sightings: Iterable[Sighting]) -> list[Group]:
    groups: dict[str, Group] = {}  # by headline, and by subject
    by_needle: dict[str, list[Signature]] = defaultdict(list)
    for sighting in sightings:
        if sighting.headline not in groups:
            error = signature(sighting.headline)
            clues = sorted({error.needle, *error.names} & by_needle.keys())
            earlier = (other for clue in clues for other in by_needle[clue][-_MAX_COMPARED:])
            twin = next(filter(error.matches, earlier), None)
            group = groups[twin.headline] if twin else Group()
            groups[sighting.headline] = groups.setdefault(sighting.subject or sighting.headline, group)
            by_needle[error.needle].append(error)
        groups[sighting.headline].sightings.append(sighting)
    return list(dict.fromkeys(groups.values()))
