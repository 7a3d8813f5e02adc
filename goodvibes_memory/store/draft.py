"""A file's entries as a list to change, and the checks that each change must pass before it is written."""

from collections import Counter, defaultdict
from copy import deepcopy
from functools import cache

from goodvibes_memory.errors import InvalidEntryError, StoreError
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.entries import derived_id, differing, read_entries, renamed, stored_key
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git
from goodvibes_memory.store.jsontext import Document, as_typed, dump, load, same
from goodvibes_memory.store.kinds import FAILURE, Kind, entry_schema
from goodvibes_memory.store.layout import Item, Slot, array_in
from goodvibes_memory.store.redact import redact_field, without_home

_MAX_FIELD = 64 * 2**10
_EXPECTED = {
    "array": "must be a list of texts",
    "string": "must be text",
    "boolean": "must be true or false",
    "pattern": "must not be empty",
    "date": "must be a date, written YYYY-MM-DD",
}


class Draft:
    """Values that are no entries are not in `entries`, and stay in the file."""

    takes_ambiguous_dates = False  # for entries that another store already holds

    def __init__(self, store: Store, kind: Kind, document: Document) -> None:
        self.store = store
        self.kind = kind
        self.document = document
        self._array = array_in(document)
        self._before = read_entries(kind, document.values)
        self.entries = [entry | _deep_part(entry) for entry in self._before if entry]
        self.taken = {entry["id"].partition("-")[0] for entry in self.entries}
        self.referred_to: set[str] = set()  # ids that are written out, although they could be derived
        self.verbatim: dict[str, str] = {}  # by id: the text of an entry that is put back as it was

    def admit(self, entry: Entry, before: Entry) -> Entry:
        """An entry as it would be stored: what is new in it is redacted and validated."""
        try:
            fields: Entry = load(f"[[{dump(entry)}]]")[0][0]  # as deep as in a wrapped file
        except (TypeError, ValueError, RecursionError) as error:
            raise self._invalid(f"it is not JSON within our limits ({error})") from None
        new = [name for name in differing(fields, before) if name in fields]
        for name in new:
            fields[name] = self._cleaned(fields, name)
        if fields.pop("kind", self.kind.name) not in (self.kind.name, f"{self.kind.name}s"):
            fields["_kind"] = entry["kind"]
        # A fault that the entry already had must not block a change to another field.
        excused = faults(self.kind, before).keys() - new if before else set()
        if self.takes_ambiguous_dates and is_ambiguous(fields.get("date")):
            excused.add("date")
        found = [fault for name, fault in faults(self.kind, fields).items() if name not in excused]
        if found:
            raise self._invalid("; ".join(found))
        return fields

    def append(self, entry: Entry) -> None:
        self._give_id(entry)
        entry["kind"] = self.kind.name
        self.entries.append(entry)

    def render(self) -> tuple[bytes, list[Json]]:
        """The file's new bytes, and each changed entry's text before and after. Afterwards `entries` is as stored."""
        items = self._items()
        text = self._array.with_items(_spread(items, self.store))
        if text == self.document.text:
            return self.document.data, []
        data = self.document.encode(text)
        # Whatever became of the layout, nothing is written unless every value reads back.
        if len(Document(data).values) != len(items):
            raise StoreError(f"{self.document.name} cannot be changed safely. Run `gv-memory check --fix` first.")
        old: Json = {place: slot.text for place, slot in enumerate(self._array.slots)}
        changes: list[Json] = [(old.pop(place, None), slot.text) for place, slot in items]
        changes += [(removed, None) for removed in old.values()]
        return data, [(before, after) for before, after in changes if before != after]

    def _items(self) -> list[Item]:
        """An entry continues the one that had its id."""
        places = defaultdict(list)
        for place, entry in enumerate(self._before):
            places[entry.get("id")].append(place)
        items: list[Item] = []
        new = []
        for entry in self.entries:
            if free := places[str(entry.get("id"))]:
                items.append(self._changed(entry, free.pop(0)))
            else:
                items.append((None, self._new(entry)))
                new.append(entry)
        counts = Counter(entry["id"] for entry in self.entries)
        for entry in new:
            if counts[entry["id"]] > 1:
                raise self._invalid(f'"id" {entry["id"]} belongs to another entry')
        for place in places[None]:
            items.insert(place, (place, self._array.slots[place]))
        return items

    def _new(self, entry: Entry) -> Slot:
        if text := self.verbatim.get(str(entry.get("id"))):
            return self._array.new_slot({})._replace(text=text)
        return self._array.new_slot(self._stored(entry, {}, {}))

    def _changed(self, entry: Entry, place: int) -> Item:
        before, stored, slot = self._before[place], self.document.values[place], self._array.slots[place]
        if entry["id"] in self.verbatim:
            slot = slot._replace(text=self.verbatim[entry["id"]])
        elif not same(entry, before) or entry["id"] in self.referred_to:
            slot = self._array.changed_slot(place, stored, self._stored(entry, before, renamed(self.kind, stored)))
        return place, slot

    def _stored(self, entry: Entry, before: Entry, typed: Entry) -> Entry:
        """An entry as the file will hold it. Its id is written only where it could not be derived."""
        fields = self.admit(entry, before)
        self._give_id(fields)
        entry.update(fields, kind=self.kind.name)
        must_be_written = "id" in typed or fields["id"] in self.referred_to
        if fields["id"] == derived_id(self.kind, fields) and not must_be_written:
            del fields["id"]
        # What is unchanged stays as it was typed, such as a date with its time of day.
        fields |= {name: typed[name] for name in fields.keys() & typed if same(fields[name], before.get(name))}
        return {stored_key(name): fields[name] for name in [*typed, *self.kind.fields, *fields] if name in fields}

    def _give_id(self, entry: Entry) -> None:
        """A new entry's id follows from its content, so clones agree on it."""
        if "id" not in entry:
            id = derived_id(self.kind, entry)
            while id in self.taken:
                id = short_hash(id, as_typed(entry), length=8)
            entry["id"] = id
        self.taken.add(entry["id"])

    def _cleaned(self, fields: Entry, name: str) -> Json:
        if len(dump(fields[name])) > _MAX_FIELD:
            raise self._invalid(f'"{name}" is over the limit of 64 KB. Keep long text in a file')
        value = redact_field(fields, name)
        if value != fields[name]:
            self.store.warn("Redacted what looked like a secret.")
        shared = without_home(value) if self.store.is_shared else value
        if shared != value:
            self.store.warn("Wrote ~ for what looked like a home folder.")
        return shared

    def _invalid(self, cause: str) -> InvalidEntryError:
        return InvalidEntryError(f"Not a valid {self.kind.name}: {cause}. Nothing was written.")


def _deep_part(entry: Entry) -> Entry:
    """Copying the texts too would take as long as reading the file."""
    return {name: deepcopy(value) for name, value in entry.items() if type(value) is not str}


def faults(kind: Kind, fields: Entry) -> dict[str, str]:
    """How an entry breaks its schema, by field."""
    found = {name: "is missing" for name in entry_schema(kind)["required"] if name not in fields}
    for error in _validator(kind).iter_errors(fields):
        if error.path:
            rules = entry_schema(kind)["properties"][error.path[0]]
            broken = "pattern" if error.validator == "pattern" else rules.get("type", "string")
            found[error.path[0]] = _EXPECTED[rules.get("format", broken)]
            if "enum" in rules:
                found[error.path[0]] = f"must be one of {', '.join(rules['enum'])}"
    return {name: f'"{name}" {fault}' for name, fault in found.items()}


@cache
def _validator(kind: Kind) -> Json:
    from jsonschema import Draft202012Validator  # it takes longer to load than a whole read

    return Draft202012Validator(entry_schema(kind), format_checker=Draft202012Validator.FORMAT_CHECKER)


def _spread(items: list[Item], store: Store) -> list[Item]:
    """Move appended entries to this branch's own place. Forges merge by lines, so two appends always conflict."""
    old = [item for item in items if item[0] is not None]
    new = items[len(old) :]
    is_append = new and items[: len(old)] == old
    if not (is_append and store.is_shared):
        return items
    branch = _side_branch(store)
    if not branch:
        return items
    # The entry with the lowest hash stays the same as others arrive, so all of a branch's entries stand together.
    place = min(range(len(old)), key=lambda at: short_hash(branch, old[at][1].text), default=0)
    return old[:place] + new + old[place:]


def _side_branch(store: Store) -> str:
    """The branch's name, unless it is the default one or `init --no-spread` has turned spreading off."""
    root = store.root
    branch = git(root, "symbolic-ref", "--short", "HEAD")
    default = git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD").removeprefix("origin/")
    if branch in (default or "main master").split():
        return ""
    if not git(root, "check-attr", "gv-memory-spread", store.name(FAILURE)).endswith(("specified", " set")):
        return ""
    return branch or root  # a checkout with no branch, as some clients make for each task, goes by its folder
