"""A file's entries as a list to change, and the rules that each change must pass before it is written."""

from goodvibes_memory.errors import InvalidEntryError, StoreError
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import content, derived_id, differing, read_entries, read_fields, with_fields
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git
from goodvibes_memory.store.jsontext import as_typed, dump, load, same
from goodvibes_memory.store.kinds import FAILURE, Kind
from goodvibes_memory.store.layout import Container, Slot
from goodvibes_memory.store.redact import redact_field, without_home
from goodvibes_memory.store.validation import faults

MAX_ENTRY = 64 * 2**10
SPREAD = "gv-memory-spread"  # the git attribute that `init --no-spread` turns off
Items = list[tuple[int | None, Slot]]  # each with its place in the file as it was, or None if it is new


def array_in(document: Document) -> Container:
    top = Container(document.text)
    if not document.wrapper:
        return top
    return Container(document.text, top.starts[list(document.top).index(document.wrapper)])


class Draft:
    """Values that are no entries are not in `entries`, and stay in the file."""

    def __init__(self, store: Store, kind: Kind, document: Document) -> None:
        self.store = store
        self.kind = kind
        self.document = document
        self._before = read_entries(kind, document.values)
        self._copies = read_entries(kind, Document(document.data, document.name).values)
        self.entries = list(filter(None, self._copies))
        self.taken = {entry["id"].partition("-")[0] for entry in self.entries}
        self.referred_to: set[str] = set()  # ids that are written out, although they could be derived
        self.verbatim: dict[str, str] = {}  # by id: the text of an entry that is put back as it was
        self.takes_ambiguous_dates = False  # for entries that another store already holds
        self.changes: list[tuple[str | None, str | None]] = []  # each entry's text before and after, for `undo`

    def admit(self, entry: Entry, before: Entry) -> Entry:
        """An entry as it would be stored: what is new in it is redacted and validated."""
        fields = self._as_json(entry)
        new = [name for name in differing(fields, before) if name in fields]
        for name in new:
            fields[name] = self._cleaned(fields, name)
        if fields.pop("kind", self.kind.name) not in (self.kind.name, f"{self.kind.name}s"):
            fields["_kind"] = entry["kind"]
        found = faults(self.kind, fields)
        # A fault that the entry already had must not block a change to another field.
        for name in faults(self.kind, before).keys() - new if before else ():
            found.pop(name, None)
        if self.takes_ambiguous_dates and is_ambiguous(str(fields.get("date"))):
            del found["date"]
        if found:
            raise self._invalid("; ".join(found.values()))
        return fields

    def give_id(self, entry: Entry) -> None:
        """A new entry's id follows from its content, so clones agree on it."""
        if "id" not in entry:
            entry["id"] = derived_id(self.kind, entry)
            while entry["id"] in self.taken:
                entry["id"] = short_hash(entry["id"], as_typed(content(entry)), length=8)
        self.taken.add(entry["id"])

    def render(self) -> bytes:
        """The file's new bytes. Afterwards `entries` holds what is stored, ids included."""
        array = array_in(self.document)
        places = self._places()
        items: Items = [(place, self._slot(array, entry, place)) for entry, place in places]
        self._refuse_repeated_ids(places)
        self._note_changes(array, items)
        if not self.changes and [place for place, _ in items] == sorted(place or 0 for place, _ in items):
            return self.document.data
        for place, entry in enumerate(self._before):
            if not entry:
                items.insert(place, (place, array.slots[place]))
        data = self.document.encode(array.with_items(_spread(items, self.store)))
        # Whatever became of the layout, nothing is written unless every value reads back.
        if len(Document(data, self.document.name).values) != len(items):
            raise StoreError(f"{self.document.name} could not be changed safely. Run `gv-memory check --fix` first.")
        return data

    def _places(self) -> list[tuple[Entry, int | None]]:
        """Each entry with the place that it had in the file: known by the object itself, or else by its id."""
        if not all(isinstance(entry, dict) for entry in self.entries):
            raise self._invalid("it must be an object with fields")
        by_object = {id(entry): place for place, entry in enumerate(self._copies) if entry}
        known = [by_object.pop(id(entry), None) for entry in self.entries]
        by_id = {self._before[place]["id"]: place for place in by_object.values()}
        return [
            (entry, by_id.pop(str(entry.get("id")), None) if place is None else place)
            for entry, place in zip(self.entries, known, strict=True)
        ]

    def _slot(self, array: Container, entry: Entry, place: int | None) -> Slot:
        if text := self.verbatim.get(str(entry.get("id"))):
            return (array.new_slot({}) if place is None else array.slots[place])._replace(text=text)
        if place is None:
            return array.new_slot(self._stored(entry, {}, {}))
        before, stored = self._before[place], self.document.values[place]
        entry.setdefault("id", before["id"])
        if same(entry, before) and entry["id"] not in self.referred_to:
            return array.slots[place]
        return array.changed_slot(place, stored, self._stored(entry, before, stored))

    def _stored(self, entry: Entry, before: Entry, stored: Entry) -> Entry:
        """An entry as the file will hold it. Its id is written only where it could not be derived."""
        fields = self.admit(entry, before)
        self.give_id(fields)
        entry.update(fields, kind=self.kind.name)
        is_needed = fields["id"] in self.referred_to or "id" in read_fields(self.kind, stored)
        if not is_needed and fields["id"] == derived_id(self.kind, fields):
            del fields["id"]
        in_order = {name: fields[name] for name in self.kind.fields if name in fields}
        return with_fields(self.kind, stored, in_order | fields)

    def _refuse_repeated_ids(self, places: list[tuple[Entry, int | None]]) -> None:
        kept = [place is not None and entry["id"] == self._before[place]["id"] for entry, place in places]
        in_use = {entry["id"] for entry, is_kept in zip(self.entries, kept, strict=True) if is_kept}
        for entry, is_kept in zip(self.entries, kept, strict=True):
            if not is_kept and entry["id"] in in_use:
                raise self._invalid(f'"id" {entry["id"]} belongs to another entry')
            in_use.add(entry["id"])

    def _note_changes(self, array: Container, items: Items) -> None:
        old: dict[int | None, str] = {place: slot.text for place, slot in enumerate(array.slots) if self._before[place]}
        pairs: list[tuple[str | None, str | None]] = [(old.pop(place, None), slot.text) for place, slot in items]
        pairs += [(text, None) for text in old.values()]
        self.changes = [(before, after) for before, after in pairs if before != after]

    def _as_json(self, entry: Entry) -> Entry:
        try:
            fields: Entry = load(f"[[{dump(entry, None)}]]")[0][0]  # as deep as in a wrapped file
        except (TypeError, ValueError, RecursionError) as error:
            raise self._invalid(f"it is not JSON within our limits ({error})") from None
        return fields

    def _cleaned(self, fields: Entry, name: str) -> Json:
        if len(dump(fields[name], None).encode("utf-8", "replace")) > MAX_ENTRY:
            raise self._invalid(f'"{name}" is over the limit of 64 KB. Keep long text in a file, and name that')
        value = redact_field(fields, name)
        if value != fields[name]:
            self.store.warn("Redacted what looked like a secret.")
        if self.store.is_shared and name != "files":
            value = without_home(value)
        return value

    def _invalid(self, cause: str) -> InvalidEntryError:
        return InvalidEntryError(f"Not a valid {self.kind.name}: {cause}. Nothing was written.")


def _spread(items: Items, store: Store) -> Items:
    """Move appended entries to this branch's own place. Forges merge by lines, so two appends always conflict."""
    old = [item for item in items if item[0] is not None]
    new = items[len(old) :]
    branch = _side_branch(store) if old and new and items[: len(old)] == old else ""
    if not branch:
        return items
    # The entry with the lowest hash stays the same as others arrive, so all of a branch's entries stand together.
    place = min(range(len(old)), key=lambda at: short_hash(branch, old[at][1].text))
    return old[:place] + new + old[place:]


def _side_branch(store: Store) -> str:
    """The branch's name, unless it is the default one or the project does not spread its entries."""
    root = store.root
    attribute = store.is_shared and git(root, "check-attr", SPREAD, store.name(FAILURE))
    if not attribute or attribute.endswith("unset"):
        return ""
    branch = git(root, "symbolic-ref", "--short", "HEAD")
    default = git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD").removeprefix("origin/")
    if branch in ([default] if default else ["main", "master"]):
        return ""
    return branch or root  # a checkout with no branch, as some clients make for each task, goes by its folder
