"""Fuse keyword scores with a small local embedding model. Needs the `semantic` extra; hooks never use it."""

import io
import os
import sys
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

import click

from goodvibes_memory.errors import StoreError
from goodvibes_memory.extras import install_command
from goodvibes_memory.recall.by_words import fields
from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.store import Store
from goodvibes_memory.words import unaccented

try:
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from numpy.typing import NDArray
    from tokenizers import Tokenizer
except ImportError:
    raise StoreError(f"--semantic needs an extra. Run: {install_command('semantic')}") from None

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_MEANING = 0.5  # the model's share of a fused score
_RELATED = 0.3  # below this cosine, the model alone makes no hit
_MAX_TOKENS = 256
_CACHE = "vectors"  # records of one size: the hash of a model and a text, then the vector
_KEY = 16
_QUICK = 32  # so few new entries need no progress bar


def fused(store: Store, entries: list[Entry], query: str, keyword_scores: dict[int, float]) -> dict[int, float]:
    model = _Model(os.environ.get("GV_MEMORY_MODEL") or DEFAULT_MODEL)
    cosines = _cosines(store, model, [" ".join(fields(entry)) for entry in entries], query)
    top_keyword = max(keyword_scores.values(), default=1)
    top_cosine = max([*cosines, _RELATED])
    return {
        number: _MEANING * cosine / top_cosine + (1 - _MEANING) * keyword_scores.get(number, 0) / top_keyword
        for number, cosine in enumerate(cosines)
        if cosine >= _RELATED or number in keyword_scores
    }


class _Model:
    """A sentence-embedding model in ONNX form, from a folder or from the Hugging Face hub."""

    def __init__(self, name: str) -> None:
        try:
            weights = _file(name, "onnx/model.onnx")
            tokenizer = Tokenizer.from_file(_file(name, "tokenizer.json"))
            self._tokenizer: Any = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # new in 1.0
            self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        except Exception as error:  # each of the three libraries has its own classes
            raise StoreError(
                f"Cannot load the model {name}: {str(error).strip().splitlines()[0]}\n"
                "Set GV_MEMORY_MODEL to a hub name, or to a folder with model.onnx and tokenizer.json."
            ) from None
        self.key = f"{weights} {os.path.getmtime(weights)}"

    def embed(self, text: str) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(unaccented(text[:2000]))
        ids = list(compress(encoding.ids, encoding.attention_mask))  # a tokenizer's file may ask for padding
        del ids[_MAX_TOKENS - 1 : -1]
        tokens = np.array([ids], np.int64)
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        states = self._session.run(None, {slot.name: inputs[slot.name] for slot in self._session.get_inputs()})[0]
        pooled = states[0].sum(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled), np.float32)


def _file(model: str, name: str) -> str:
    if os.path.isdir(model):
        nested = os.path.join(model, name)
        return nested if os.path.exists(nested) else os.path.join(model, os.path.basename(name))
    cached = try_to_load_from_cache(model, name)  # once it is here, the network is left alone
    return cached if isinstance(cached, str) else str(hf_hub_download(model, name))


def _cosines(store: Store, model: _Model, texts: list[str], query: str) -> list[float]:
    asked = model.embed(query)
    size = _KEY + asked.nbytes
    data = b""
    with suppress(OSError):  # the cache is disposable
        data = Path(store.state.path(_CACHE)).read_bytes()
    records = {data[at : at + _KEY]: data[at : at + size] for at in range(0, len(data) - size + 1, size)}
    keys = [short_hash(model.key, text, length=_KEY).encode() for text in texts]
    missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in records}
    if missing:
        stream = sys.stderr if len(missing) > _QUICK else io.StringIO()
        with click.progressbar(missing, label=f"Embedding {len(missing)} entries, once", file=stream) as bar:
            for key in bar:
                records[key] = key + model.embed(missing[key]).tobytes()
        store.state.note(b"".join(list(records.values())[-max(2 * len(keys), 10_000) :]), _CACHE)
    return [float(np.frombuffer(records[key], np.float32, offset=_KEY) @ asked) for key in keys]
