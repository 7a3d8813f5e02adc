"""Fuse keyword scores with a small local embedding model. Needs the `semantic` extra; hooks never use it."""

import os
import sqlite3
import sys
from contextlib import closing
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.extras import install_command
from goodvibes_memory.recall.by_words import fields
from goodvibes_memory.store.disk import discard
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
_BATCH = 32
_CACHE = "vectors.sqlite"


def fused(store: Store, entries: list[Entry], query: str, keyword_scores: dict[int, float]) -> dict[int, float]:
    model = _Model(os.environ.get("GV_MEMORY_MODEL") or DEFAULT_MODEL)
    if not entries:
        return {}
    texts = [unaccented(" ".join(fields(entry))[:2000]) for entry in entries]
    cosines = _vectors(store, model, texts) @ model.embed([unaccented(query[:2000])])[0]
    top_keyword, top_cosine = max(keyword_scores.values(), default=1), max(float(cosines.max()), _RELATED)
    return {
        number: _MEANING * cosine / top_cosine + (1 - _MEANING) * keyword_scores.get(number, 0) / top_keyword
        for number, cosine in enumerate(cosines.tolist())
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

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        rows = []
        for encoding in map(self._tokenizer.encode, texts):  # a tokenizer's file may ask for padding, or for no limit
            ids = [token for token, is_real in zip(encoding.ids, encoding.attention_mask, strict=True) if is_real]
            rows.append(ids if len(ids) <= _MAX_TOKENS else [*ids[: _MAX_TOKENS - 1], ids[-1]])
        width = max(map(len, rows))
        tokens = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
        mask = np.array([[1] * len(row) + [0] * (width - len(row)) for row in rows], np.int64)
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}
        states = self._session.run(None, {slot.name: inputs[slot.name] for slot in self._session.get_inputs()})[0]
        pooled = (states * mask[:, :, None]).sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


def _file(model: str, name: str) -> str:
    if os.path.isdir(model):
        nested = os.path.join(model, name)
        return nested if os.path.exists(nested) else os.path.join(model, os.path.basename(name))
    cached = try_to_load_from_cache(model, name)  # once it is here, the network is left alone
    return cached if isinstance(cached, str) else str(hf_hub_download(model, name))


def _vectors(store: Store, model: _Model, texts: list[str]) -> NDArray[np.float32]:
    keys = [short_hash(model.key, text) for text in texts]
    cached = _read_cache(store)
    missing = sorted(
        {key: text for key, text in zip(keys, texts, strict=True) if key not in cached}.items(),
        key=lambda pair: len(pair[1]),
    )
    for start in range(0, len(missing), _BATCH):
        batch = dict(missing[start : start + _BATCH])
        cached.update(zip(batch, (vector.tobytes() for vector in model.embed(list(batch.values()))), strict=True))
        done = start + len(batch)
        if len(missing) > _BATCH and (sys.stderr.isatty() or done == len(missing) or start % (16 * _BATCH) == 0):
            end = "\r" if sys.stderr.isatty() and done < len(missing) else "\n"
            print(f"Embedding entries, once: {done}/{len(missing)}", end=end, file=sys.stderr, flush=True)
    if missing:
        _write_cache(store, {key: cached[key] for key, _ in missing}, keep=max(2 * len(keys), 10_000))
    return np.stack([np.frombuffer(cached[key], np.float32) for key in keys])


def _read_cache(store: Store) -> dict[str, bytes]:
    path = store.state.path(_CACHE)
    if not os.path.exists(path):
        return {}
    try:
        with closing(sqlite3.connect(path)) as db:
            return dict(db.execute("SELECT key, vector FROM vectors"))
    except sqlite3.Error:
        discard(path)
        return {}


def _write_cache(store: Store, vectors: dict[str, bytes], keep: int) -> None:
    """The cache is disposable: if it cannot be written, the next search is only slower."""
    try:
        store.state.folder()
        with closing(sqlite3.connect(store.state.path(_CACHE))) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors(key TEXT UNIQUE, vector BLOB)")
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
            db.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [keep])
    except (OSError, sqlite3.Error):
        return
