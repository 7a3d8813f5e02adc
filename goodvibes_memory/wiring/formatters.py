"""Keep a project's Biome or Prettier passing. Both would lay out our files differently, and each new entry too."""

import glob
import json

from goodvibes_memory.wiring.install import read_text


def advice(root: str, written: list[str]) -> list[str]:
    """The lines that exclude our files, for each formatter that the project uses and that lacks them."""
    paths = [".goodvibes", *dict.fromkeys(path for path in written if path.endswith((".json", ".js", ".md")))]
    signs = " ".join([read_text(root, "package.json"), *glob.glob("*", root_dir=root), *glob.glob(".*", root_dir=root)])
    steps = []
    ignored = read_text(root, ".prettierignore").split()
    if "prettier" in signs and (missing := [path for path in paths if path not in ignored]):
        steps.append("\n    ".join(["Add these lines to .prettierignore:", *missing]))
    settings = read_text(root, "biome.json") + read_text(root, "biome.jsonc")
    patterns = [f"!{path}" for path in paths]
    if (settings or "@biomejs" in signs) and not all(pattern in settings for pattern in patterns):
        includes = json.dumps(["**", *patterns])
        steps.append(
            f'Add this to biome.json, then run `biome format --write` on that:\n    "files": {{"includes": {includes}}}'
        )
    return steps
