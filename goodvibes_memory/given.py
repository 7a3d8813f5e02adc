"""Fields as a person or an agent gives them, made fit to be stored, and what is worth saying about them."""

import os
import re
from heapq import nlargest

from goodvibes_memory.diagnosis.root_error import MAX_HEADLINE, Diagnosis
from goodvibes_memory.diagnosis.scrub import impersonal
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.by_error import is_specific
from goodvibes_memory.recall.by_file import fits, is_glob, is_gone
from goodvibes_memory.recall.by_words import STOP_WORDS
from goodvibes_memory.recall.digest import crowding, standing_rules
from goodvibes_memory.recall.sources import live_entries
from goodvibes_memory.store import Entry, short_hash
from goodvibes_memory.store.entries import NO_REASON, PLACEHOLDER, errors_of, is_live, recorded_error, safe_id, strings
from goodvibes_memory.store.files import QUOTE, REMARK, Store
from goodvibes_memory.store.git import git
from goodvibes_memory.store.location import home, is_within, real, relative
from goodvibes_memory.store.redact import REDACTED, home_as_tilde, redact

_CLOSE = 2 / 9  # of two headlines' words: one subject and another choice
_ADDRESS = r"(?<![\w.+-])(?!git@)[\w.+-]+@[\w.-]+\.[A-Za-z]{2,}"


def prepared(name: str, given: Entry, root: str) -> Entry:
    """`name` is a kind's, or "lesson" or "rule"."""
    fields = dict(given)
    if "files" in fields:
        fields["files"] = [_portable(path, root) for path in strings(fields, "files")]
    if name in ("failure", "lesson"):
        _prepare_failure(fields, root)
    if name == "lesson":
        if "suggestion" not in fields:
            raise InvalidEntryError("A lesson needs a fix.")
        return {"approach": [*errors_of(fields), fields["suggestion"]][0], "reason": NO_REASON} | fields
    return _as_rule(fields) if name == "rule" else fields


def advise(store: Store, entries: list[Entry]) -> None:
    """Say what would keep stored entries from reaching an agent."""
    for entry in entries[:10]:
        _advise_on_its_moments(store, entry)
    if standing_rules(entries):
        for _, advice in crowding(live_entries(Store(store.root))):
            store.warn(advice)


def _advise_on_its_moments(store: Store, entry: Entry) -> None:
    for named in strings(entry, "files"):
        if fits_no_file(named, store.root):
            store.warn(f"{named} fits no file. Paths start from the project's top folder.")
    if not all(map(is_specific, errors_of(entry) or filter(None, [recorded_error(entry)]))):
        edit = store.command("edit", safe_id(entry), "--error", "TEXT")
        store.warn(f"That error is too general to bring up this entry. Give its telling words: {edit}")


def name_the_closest(store: Store, entry: Entry, others: list[Entry]) -> None:
    """Whether they say the same or the opposite is for a reader to judge."""

    def likeness(other: Entry) -> float:
        theirs = _title_words(other)
        return len(words & theirs) / max(len(words | theirs), 1)

    words = _title_words(entry)
    live = [other for other in filter(is_live, others) if other is not entry]
    close = [other for other in nlargest(3, live, likeness) if likeness(other) >= _CLOSE]
    if close:
        edit = store.command("edit", safe_id(entry), "--supersedes", safe_id(close[0]))
        store.tell(REMARK, f"It is close to these, which are kept. To replace one: {edit}")
    for other in close:
        store.tell(QUOTE, f"[{safe_id(other)}] {one_line(lines.title(other), 80)}")


def _title_words(entry: Entry) -> set[str]:
    """`packageManager` and `package_manager` have the same."""
    words = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])|[^\W_]", lines.title(entry))
    return set(map(str.lower, words)) - STOP_WORDS


def fits_no_file(named: str, root: str) -> bool:
    if root == home():  # the user's own entries are about any project
        return False
    if is_glob(named) and (listed := git(root, "ls-files", "-zco", "--exclude-standard")):
        return not any(fits(path, named) for path in listed.split("\0"))
    return is_gone(named, root)


def _portable(path: str, root: str) -> str:
    """Relative to the project and with forward slashes, so that it means the same in every clone."""
    if os.path.isabs(path) and path.isprintable() and is_within(real(path), root):
        return relative(real(path), root)
    return path.replace("\\", "/")


def _prepare_failure(fields: Entry, root: str) -> None:
    if "fix" in fields:
        fields["suggestion"] = fields.pop("fix")
    # A command that was run as printed must not replace somebody's fix with its placeholder.
    if re.fullmatch(rf"(?i)\W*(<[^<>]*>|text|fix|todo|{PLACEHOLDER})?\W*", str(fields.get("suggestion"))):
        raise InvalidEntryError("That fix is a placeholder. Say what works. Nothing was written.")
    for text in strings(fields, "error"):
        fields["error"] = _telling_words(text, root)
        fields["fingerprint"] = signature(Diagnosis(fields["error"], root).headline or fields["error"]).fingerprint
    if "errors" in fields:
        fields["errors"] = [_telling_words(text, root) for text in strings(fields, "errors")]


def _telling_words(error: str, root: str) -> str:
    """An error is often pasted. So it is redacted as a captured one is, and a whole output is cut to its root error."""
    if len(error) > MAX_HEADLINE or "\n" in error.strip() or root in error:
        error = Diagnosis(error, root).headline or error
    return one_line(re.sub(_ADDRESS, "…", impersonal(error, root)).replace(REDACTED, "…"), MAX_HEADLINE)


def _as_rule(fields: Entry) -> Entry:
    """A preference whose key follows from all its words, so that no rule replaces another by chance."""
    text = str(fields.pop("text", fields.get("value", "")))
    if not any(map(str.isalnum, text)):
        raise InvalidEntryError('A rule needs its words, as "text".')
    if len(text.encode(errors="replace")) > lines.MAX_TEXT:
        raise InvalidEntryError("A rule may have 4,000 bytes. Split it, or keep it in a file and name that.")
    said = redact(home_as_tilde(text))
    opening = one_line(" ".join(said.split()[:5]), 60)
    return fields | {"key": f"{opening} #{short_hash(said, length=8)}", "value": text}
