"""Add entries: each only once, and in place of what it supersedes."""

from collections import defaultdict

from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.store import Entry, undo
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import content, headline, is_live, long_id, safe_id, strings
from goodvibes_memory.store.files import QUOTE, REMARK
from goodvibes_memory.store.jsontext import as_typed, parse, same
from goodvibes_memory.store.kinds import PREFERENCE
from goodvibes_memory.store.layout import rewritten


def supersede(draft: Draft, new: Entry, old: Entry) -> None:
    """Retire `old` in favour of `new`, which is in this draft."""
    if new is old or not is_live(new):  # or else the two could lead to each other, and neither be told
        raise InvalidEntryError("Only another entry, and a live one, can supersede it. Nothing was written.")
    old.update(status="superseded", superseded_by=new["id"])
    draft.referred_to.add(new["id"])
    draft.store.tell(REMARK, f"It supersedes {safe_id(old)}.")
    draft.store.tell(QUOTE, f"[{safe_id(old)}] {headline(old)[:80]}")


def put_back(draft: Draft, version: undo.Version) -> Entry:
    """It replaces only a text that the undo log has too. Beside any other entry with its id, it gets a suffix."""
    entry, text = dict(version.entry), version.text
    logged = [one.entry for one in undo.logged(draft.store) if version.why != "removed"]
    for namesake in [other for other in draft.entries if other["id"] == entry["id"]]:
        if namesake in logged:
            draft.entries.remove(namesake)
        else:
            entry["id"] = long_id(entry)
            text = rewritten(text, parse(text) | {"id": entry["id"]})
    if draft.kind is PREFERENCE and is_live(entry):  # a key has one live value
        for rival in filter(is_live, draft.entries):
            if rival["key"] == entry["key"]:
                supersede(draft, entry, rival)
    draft.entries.append(entry)
    draft.verbatim[entry["id"]] = text
    return entry


def inherited(new: Entry, old: Entry, names: str) -> Entry:
    """What makes an entry reach an agent passes to its successor, unless that is given its own."""
    return new | {name: old[name] for name in names.split() if name in old and name not in new}


class Adder:
    """Adds entries to a draft. They are indexed, so that a long batch takes linear time.

    Rows that come from a file are history as a rule. So they bring back nothing that has been superseded since, and
    one with no date replaces no value that was there before.
    """

    def __init__(self, draft: Draft, *, is_from_file: bool = False) -> None:
        self._draft = draft
        self._earlier = {entry["id"] for entry in draft.entries} if is_from_file else set()
        self._by_headline: dict[str, list[Entry]] = defaultdict(list)
        for entry in draft.entries:
            self._by_headline[entry[draft.kind.headline]].append(entry)

    def add(self, fields: Entry) -> Entry:
        """Returns the stored entry: this one, or the one that already says the same."""
        draft = self._draft
        entry = draft.admit({"date": utc_day(), **fields}, {})
        namesakes = self._by_headline[entry[draft.kind.headline]]
        rivals = list(filter(is_live, namesakes)) if draft.kind is PREFERENCE else []
        for rival in rivals:
            entry = inherited(entry, rival, "holds pinned")
            if same(rival.get("value"), entry["value"]):  # said again for another moment, it keeps the first too
                for name in rival.keys() & {"files", "holds"}:
                    entry[name] = list(dict.fromkeys(strings(rival, name) + strings(entry, name)))
        twin = next((stored for stored in namesakes if self._repeats(stored, entry, fields)), None)
        if twin:
            entry = twin
            draft.store.tell(REMARK, f"That is already recorded as {safe_id(twin)}, so nothing was added.")
        else:
            draft.give_id(entry)
            entry["kind"] = draft.kind.name
            draft.entries.append(entry)
            namesakes.append(entry)
        if is_live(entry):
            self._settle_key(entry, [rival for rival in rivals if rival is not entry], is_dated="date" in fields)
        return entry

    def _repeats(self, stored: Entry, new: Entry, given: Entry) -> bool:
        """Saying the same again on a later day adds nothing. Saying again what was superseded revives it."""
        if any(given.get(name, stored.get(name)) != stored.get(name) for name in ("id", "date", "status")):
            return False
        is_history = stored["id"] in self._earlier or new["date"] < utc_day() or not is_live(new)
        return (is_history or is_live(stored)) and essence(stored) == essence(new)

    def _settle_key(self, new: Entry, rivals: list[Entry], *, is_dated: bool) -> None:
        """A preference's key has one live value: this one, unless it may be the older."""
        for rival in rivals:
            is_older = new["date"] < str(rival.get("date")) <= utc_day()
            may_be_older = rival["id"] in self._earlier and not same(rival.get("value"), new["value"])
            if is_older if is_dated else may_be_older:
                new.update(status="superseded", superseded_by=rival["id"])
                self._draft.store.warn(f"It is stored as superseded by {safe_id(rival)}, since it has no later date.")
                return
        for rival in rivals:
            supersede(self._draft, new, rival)


def essence(entry: Entry) -> str:
    return as_typed(content(entry) | dict.fromkeys(["date", "status", "superseded_by"]))
