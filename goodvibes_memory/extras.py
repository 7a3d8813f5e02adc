"""Say how to add an optional extra to this very install."""

import os
import shlex
import sys
from importlib.util import find_spec

# The advice names an extra's own requirements: this package is in no index, so `goodvibes-memory[mcp]` would fail.
REQUIREMENTS = {
    "mcp": ["mcp>=2.0,<3"],
    "semantic": ["huggingface-hub>=0.30", "numpy>=1.24", "onnxruntime>=1.18", "tokenizers>=0.20"],
}


def install_command(extra: str) -> str:
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        installer = ["pipx", "inject", os.path.basename(sys.prefix)]
    elif find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:  # uv makes its environments without pip
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return " ".join(map(_quoted, installer + REQUIREMENTS[extra]))


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    return f'"{word}"' if set(word) & set(" <>") else word
