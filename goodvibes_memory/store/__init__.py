"""The four files: finding, reading and writing them. This room knows no client and no command.

To be sure that no entry can be lost, read these in order:

- files: a project's four files, and reading them.
- writing: the one way in which they change.
- draft: the checks on a new or changed entry.
- layout: how a change keeps every other byte.
- disk: the atomic replacement.

`jsontext`, `entries` and `dates` read what people type. `adding` and `redact` decide what goes in.
`merge` joins two versions of a file, and `undo` keeps a copy of each change.
"""

from _blake2 import blake2b  # what hashlib hands out, without the cost of loading OpenSSL

# Importing `typing` would add a seventh to the hook's time, so the modules that it loads take `Any` from here.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = Any
else:
    Json = object

Entry = dict[str, Json]


def short_hash(*parts: str, length: int = 16) -> str:
    """The one hash behind ids and fingerprints. Both are stored data, so it must never change."""
    data = "\0".join(parts).encode("utf-8", "surrogatepass")
    return blake2b(data, digest_size=8).hexdigest()[:length]
