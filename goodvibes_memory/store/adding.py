"""Add entries: each only once, and in place of what it supersedes."""

from collections import defaultdict

from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.store import Entry, short_hash, undo
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import content, headline, is_live, is_rule, long_id, safe_id, strings
from goodvibes_memory.store.files import QUOTE, REMARK
from goodvibes_memory.store.jsontext import as_typed, parse, same
from goodvibes_memory.store.kinds import PREFERENCE
from goodvibes_memory.store.layout import rewritten

_Index = dict[str, list[Entry]]


def supersede(draft: Draft, new: Entry, old: Entry) -> None:
    """Retire `old` in favour of `new`, which is in this draft."""
    if new is old or not is_live(new):  # or else the two could lead to each other, and neither be told
        raise InvalidEntryError("Only another, live entry can supersede it. Nothing was written.")
    old.update(status="superseded", superseded_by=new["id"])
    draft.referred_to.add(new["id"])
    draft.store.tell(REMARK, f"It supersedes {safe_id(old)}.")
    draft.store.tell(QUOTE, f"Superseded: {headline(old)[:80]}")


def put_back(draft: Draft, version: undo.Version) -> Entry:
    """It replaces only a text that the undo log has too. Beside any other entry with its id, it gets a suffix."""
    entry, text = dict(version.entry), version.text
    logged = [one.entry for one in undo.logged(draft.store) if version.why != "removed"]
    for other in list(draft.entries):
        if other["id"] == entry["id"] and other in logged:
            draft.entries.remove(other)
        elif other["id"] == entry["id"]:
            entry["id"] = long_id(entry)
            text = rewritten(text, parse(text) | {"id": entry["id"]})
    for other in filter(is_live, draft.entries):
        if draft.kind is PREFERENCE and is_live(entry) and other["key"] == entry["key"]:  # a key has one live value
            supersede(draft, entry, other)
    draft.entries.append(entry)
    draft.verbatim[entry["id"]] = text
    return entry


def inherited(new: Entry, old: Entry, names: str) -> Entry:
    """What makes an entry reach an agent passes to its successor, unless that is given its own."""
    return new | {name: old[name] for name in names.split() if name in old.keys() - new}


def essence(entry: Entry) -> str:
    """The same for an entry that is said again on another day."""
    return as_typed(content(entry) | dict.fromkeys(["date", "status", "superseded_by"]))


class Adder:
    """Adds entries to a draft. They are indexed, so that a long batch takes linear time.

    Rows that come from a file are history as a rule. So they bring back nothing that has been superseded since, and
    one with no date replaces no value that was there before.
    """

    def __init__(self, draft: Draft, is_from_file: bool) -> None:
        self._draft = draft
        self._earlier = {entry["id"] for entry in draft.entries if is_from_file}
        self._by_essence: _Index = defaultdict(list)  # these two are filled as a headline comes up
        self._values: _Index = defaultdict(list)
        self._by_headline = defaultdict(list)
        for entry in draft.entries:
            self._by_headline[headline(entry)].append(entry)

    def add(self, fields: Entry) -> Entry:
        """Returns the stored entry: this one, or the one that already says the same."""
        draft = self._draft
        entry = draft.admit({"date": utc_day(), **fields}, {})
        rivals = self._rivals(entry[draft.kind.headline])
        for rival in rivals:
            if is_rule(rival) and not same(rival.get("value"), entry["value"]):  # a hand has reworded it
                key = entry["key"]
                return self.add(fields | {"key": key[:-8] + short_hash(key, length=8)})
            entry = _successor(entry, rival)
        twins = [stored for stored in self._by_essence[essence(entry)] if self._repeats(stored, fields)]
        if twins:
            entry = twins[0]
            draft.store.tell(REMARK, "That is already recorded.")
        else:
            draft.append(entry)
            self._by_headline[headline(entry)].append(entry)
        for rival in rivals:
            if rival is not entry and is_live(entry):
                self._settle_key(entry, rival, fields.get("date"))
        return entry

    def _rivals(self, key: str) -> list[Entry]:
        """The live preferences with this key. It also indexes the entries with this headline, each once."""
        for entry in self._by_headline.pop(key, []):
            self._by_essence[essence(entry)].append(entry)
            if self._draft.kind is PREFERENCE:
                self._values[key].append(entry)
        self._values[key] = list(filter(is_live, self._values[key]))
        return self._values[key]

    def _repeats(self, stored: Entry, given: Entry) -> bool:
        """Saying again what was superseded revives it, unless that is history."""
        if any(given[name] != stored.get(name) for name in given.keys() & {"id", "date", "status"}):
            return False
        return is_live(stored) or stored["id"] in self._earlier or "date" in given

    def _settle_key(self, new: Entry, rival: Entry, date: str | None) -> None:
        """A preference's key has one live value: the new one, unless it may be the older."""
        is_older = rival["id"] in self._earlier
        if date:
            is_older = date < str(rival.get("date")) <= utc_day()
        if is_older and not same(rival.get("value"), new["value"]):
            new.update(status="superseded", superseded_by=rival["id"])
            self._draft.store.warn(f"It has no later date than {safe_id(rival)}, so it is stored as superseded.")
        else:
            supersede(self._draft, new, rival)


def _successor(new: Entry, old: Entry) -> Entry:
    """A key's new value keeps the holds and the pin. The same value, said for another moment, keeps the first too."""
    if same(old.get("value"), new["value"]):
        for name in old.keys() & {"files", "holds"}:
            new[name] = list(dict.fromkeys(strings(old, name) + strings(new, name)))
    return inherited(new, old, "holds pinned")
