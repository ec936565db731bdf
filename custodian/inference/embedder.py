"""Text to vectors, with any sentence-transformers model."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from custodian.config.settings import DEFAULT_EMBEDDER
from custodian.inference.devices import Device
from custodian.inference.original import Original, without_surrogates
from custodian.inference.protocols import Vectors
from custodian.inference.text_model import LOADING_OPTIONS, TextModel, as_original

MOST_TOKENS = 256  # One vector blurs a longer passage, whatever the model could take.
SPARE_TOKENS = 16  # For the model's markers and prompt, and for a word that is tokenised differently once cut.
BREAKS = ("\n\n", "\n", ". ", "? ", "! ", "。", "; ", "，", " ")  # Where a passage may end, best first.


class SentenceEmbedder:
    """Loads on first use, and may be shared between threads."""

    def __init__(self, name: str = DEFAULT_EMBEDDER, device: str | Device = "auto") -> None:
        self._name = name
        self._model = TextModel(name, "embedder", device, partial(_open, name))

    @property
    def name(self) -> str:
        return self._name

    @property
    def size(self) -> int:
        return int(self._model.facts["size"])

    def split(self, text: str) -> list[tuple[int, int]]:
        """Offsets of passages that cover the text, ending at paragraphs or sentences where they can."""
        room = min(self._model.facts["max_tokens"], MOST_TOKENS) - SPARE_TOKENS
        if text.isascii() and len(text) <= room:
            return [(0, len(text))]
        starts = [
            start for start, _ in self._counter.encode(without_surrogates(text), add_special_tokens=False).offsets
        ]
        spans, start = [], 0
        while (first := bisect_left(starts, start)) + room < len(starts):
            end = max(_best_break(text, starts[first + room // 2], starts[first + room]), start + 1)
            spans.append((start, end))
            start = end
        return [*spans, (start, len(text))]

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.zeros((0, self.size), dtype=np.float32)
        return self._embed(texts, "document_prompt")

    def embed_query(self, query: str) -> Vectors:
        vector: Vectors = self._embed([query], "query_prompt")[0]
        return vector

    def _embed(self, texts: Sequence[str], prompt: str) -> Vectors:
        prefix = self._model.facts[prompt]
        rows = self._model.run([prefix + without_surrogates(text) for text in texts])
        unit: Vectors = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=np.finfo(np.float32).tiny)
        return unit

    @cached_property
    def _counter(self) -> Any:
        return self._model.new_tokenizer()


def _open(name: str, source: str, local_files_only: bool) -> Original:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(
        source, device="cpu", local_files_only=local_files_only, model_kwargs={**LOADING_OPTIONS}
    )
    model = model.float().eval()
    # The E5 family needs its prompts, and does not declare them.
    e5 = "e5" in Path(name).name.lower().split("-")
    facts = {
        "size": model.get_embedding_dimension(),
        "max_tokens": model.max_seq_length,
        "query_prompt": model.prompts.get("query") or ("query: " if e5 else ""),
        "document_prompt": model.prompts.get("document") or ("passage: " if e5 else ""),
    }
    return as_original(model, model.tokenizer, lambda inputs: model(inputs)["sentence_embedding"], **facts)


def _best_break(text: str, earliest: int, latest: int) -> int:
    for mark in BREAKS:
        if (found := text.rfind(mark, earliest, latest)) >= 0:
            return found + len(mark)
    return latest
