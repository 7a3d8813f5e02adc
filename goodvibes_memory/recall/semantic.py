"""Fuse keyword scores with a small local embedding model. Needs the `semantic` extra; hooks never use it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

from goodvibes_memory.errors import StoreError, missing_extra
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall.by_words import fields
from goodvibes_memory.store import Entry, short_hash
from goodvibes_memory.store.files import Store

try:
    import numpy as np
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer
except ImportError:
    raise missing_extra("--semantic", "huggingface-hub numpy onnxruntime tokenizers") from None

_RELATED = 0.3  # below this cosine, the model alone makes no hit
_CACHE = "vectors"  # records of one size: the hash of a model and a text, then the vector
_KEY = 16


def fused(store: Store, entries: Sequence[Entry], query: str, keyword_scores: dict[int, float]) -> dict[int, float]:
    name = os.getenv("GV_MEMORY_MODEL") or "Xenova/all-MiniLM-L6-v2"
    model = _load(name)
    asked = _embedded(query, *model)
    size, data = _KEY + asked.nbytes, store.state.read(_CACHE)
    records = {data[at : at + _KEY]: data[at : at + size] for at in range(0, len(data) - size + 1, size)}
    known = len(records)
    cosines = []
    for text in (" ".join(fields(entry)) for entry in entries):
        key = short_hash(name, text).encode()
        if key not in records:
            records[key] = key + _embedded(text, *model).tobytes()
        cosines.append(float(np.frombuffer(records[key], np.float32, offset=_KEY) @ asked))
    if len(records) > known:
        with suppress(StoreError):
            store.state.write(b"".join(list(records.values())[-10_000 - len(entries) :]), _CACHE)
    top_keyword, top_cosine = max(keyword_scores.values(), default=1), max([*cosines, _RELATED])
    return {
        number: cosine / top_cosine + keyword_scores.get(number, 0) / top_keyword
        for number, cosine in enumerate(cosines)
        if cosine >= _RELATED or number in keyword_scores
    }


def _load(model: str) -> tuple[Any, Any]:
    """The tokenizer and the session of a sentence-embedding model in ONNX form."""
    try:
        tokenizer: Any = Tokenizer.from_file(_file(model, "tokenizer.json"))
        if hasattr(tokenizer, "compile"):  # new in tokenizers 1.0
            tokenizer = tokenizer.compile()
        return tokenizer, InferenceSession(_file(model, "onnx/model.onnx"), providers=["CPUExecutionProvider"])
    except Exception as error:  # each of the three libraries has its own classes
        raise StoreError(
            f"Cannot load the model {model}: {one_line(str(error), 200)}\n"
            "Set GV_MEMORY_MODEL to a hub name, or a folder with model.onnx and tokenizer.json."
        ) from None


def _embedded(text: str, tokenizer: Any, session: Any) -> Any:
    encoding = tokenizer.encode(one_line(text, 2000))
    ids = list(compress(encoding.ids, encoding.attention_mask))  # a tokenizer's file may ask for padding
    del ids[255:-1]  # the most that such models were trained on
    tokens = np.array([ids], np.int64)
    inputs = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
    pooled = session.run(None, {slot.name: inputs[slot.name] for slot in session.get_inputs()})[0][0].sum(0)
    return np.float32(pooled / np.linalg.norm(pooled))


def _file(model: str, name: str) -> str:
    for path in Path(model).rglob(Path(name).name):
        return str(path)
    cached = try_to_load_from_cache(model, name)  # once it is here, the network is left alone
    return cached if isinstance(cached, str) else hf_hub_download(model, name)
