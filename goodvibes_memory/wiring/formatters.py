"""Keep a project's Biome or Prettier passing. Both would lay out our files differently, and each new entry too."""

import json
import os
from collections.abc import Iterator

from goodvibes_memory.wiring.install import read_text
from goodvibes_memory.wiring.parts import Part


def advice(root: str, parts: list[Part]) -> Iterator[str]:
    """The lines that exclude our files, for each formatter that the project uses and that lacks them."""
    paths = sorted({".goodvibes"} | {part.path for part in parts if part.path.endswith((".json", ".js", ".md"))})
    signs = " ".join([read_text(root, "package.json"), *os.listdir(root)])

    def lacks(*names: str) -> bool:
        settings = "".join(read_text(root, name) for name in names)
        return not all(path in settings for path in paths)

    if "prettier" in signs and lacks(".prettierignore"):
        yield "\n    ".join(["Add these lines to .prettierignore:", *paths])
    if "biome" in signs and lacks("biome.json", "biome.jsonc"):
        includes = json.dumps(["**", *(f"!{path}" for path in paths)])
        yield f'Add this to biome.json, then format that file:\n    "files": {{"includes": {includes}}}'
