"""A DeBERTa cross-encoder that sorts pairs of texts into classes, with or without one of Custodian's adapters."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from custodian.inference.backends import LazyModel
from custodian.inference.devices import Device
from custodian.inference.downloads import Pinned, folder_of
from custodian.inference.original import PROBES, Feed, Opener, Original, WordTable, softmax, without_surrogates

ADAPTERS = Path(__file__).parent / "adapter"
WORDS = "deberta.embeddings.word_embeddings.weight"


class Vocabulary:
    """Turns text into tokens. Every size of the model has the same."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._start, self._end, self.unknown = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]", "[UNK]"))

    def tokens(self, text: str) -> list[int]:
        """Stored text is data: a "[SEP]" in it does not end the statement."""
        ids = self._tokenizer.encode(without_surrogates(text), add_special_tokens=False).ids
        return [self.unknown if token in (self._start, self._end) else token for token in ids]

    def join(self, first: Sequence[int], second: Sequence[int]) -> list[int]:
        """Two texts' tokens as one input."""
        return [self._start, *first, self._end, *second, self._end]


class PairClassifier:
    """Loads on first use. With `has_parts`, each token also has a part, whose vector the adapter holds."""

    def __init__(
        self,
        name: str,
        trained_on: Pinned | None,
        role: str,
        device: str | Device,
        adapter: Path | None = None,
        *,
        has_parts: bool = False,
        precise: bool = False,
    ) -> None:
        self._find: Callable[[], Path] = cache(lambda: folder_of(name, trained_on))
        self._adapter, self._has_parts, self._precise = adapter, has_parts, precise
        self._model = LazyModel(name, role, device, self._opener, adapter)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return _shared_vocabulary(self._find())

    @property
    def labels(self) -> dict[str, int]:
        """The classes of the model without an adapter."""
        return dict(self._model.loaded.facts["labels"])

    def classify(self, rows: Sequence[Sequence[int]], parts: Sequence[Sequence[int]] = ()) -> list[list[float]]:
        """Class probabilities for each row of tokens."""
        feeds = [self._feed(row, parts[index] if parts else ()) for index, row in enumerate(rows)]
        return [softmax(logits).tolist() for logits in self._model.run(feeds)]

    @cached_property
    def _words(self) -> WordTable:
        return WordTable(self._find(), WORDS)

    def _feed(self, row: Sequence[int], parts: Sequence[int]) -> Feed:
        return {"words": self._words.rows(row)} | ({"parts": np.array(parts, np.int64)} if self._has_parts else {})

    def _opener(self) -> Opener:
        rows = [self.vocabulary.join(*map(self.vocabulary.tokens, pair)) for pair in PROBES]
        probes = [self._feed(row, [0] * len(row)) for row in rows]
        return partial(_open, self._find(), self._adapter, probes, self._precise)


def _open(folder: Path, adapter: Path | None, probes: list[Feed], precise: bool) -> Original:
    from safetensors.torch import load_file

    from custodian.inference.judge.deberta import Deberta

    network, head = Deberta(folder), "relation" if adapter else "classifier"
    if adapter:
        network.merge(load_file(adapter))
    facts = {"labels": network.labels}
    return Original(
        network, lambda inputs: network.linear(network.pooled(inputs), head), probes, facts, precise=precise
    )


@cache
def _shared_vocabulary(folder: Path) -> Vocabulary:
    """A tokenizer of this size takes as much memory as the small model, so the judges share it."""
    return Vocabulary(folder)
