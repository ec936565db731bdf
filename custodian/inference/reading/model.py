"""The reading model: all-MiniLM-L6-v2 with an adapter and heads of Custodian's own."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from custodian.domain.reading import InContext, Reading
from custodian.inference.backends import LazyModel
from custodian.inference.compact import short_digest
from custodian.inference.devices import Device
from custodian.inference.downloads import MINILM, folder_of
from custodian.inference.original import BERT_WORDS, PROBES, Feed, Opener, Original, WordTable
from custodian.inference.reading.decoding import decode
from custodian.inference.reading.layout import Tokens, Vocabulary

ADAPTER = Path(__file__).with_name("adapter.safetensors")
# Statements that are read at once. Their inputs and outputs take 100 KB each.
CHUNK = 256
# So many readings are kept. An import reads its entries to settle their kinds, and intake reads ahead of its batches.
REMEMBERED = 4096


class EncoderReadingModel:
    """Loads on first use, and may be shared between threads. Only `checked` weights meet the adapter."""

    def __init__(
        self, name: str = MINILM.name, device: str | Device = "auto", *, adapter: Path = ADAPTER, checked: bool = True
    ) -> None:
        self._name, self._adapter, self._checked = name, adapter, checked
        self._model = LazyModel(name, "reading model", device, self._opener, adapter)
        # Gives a list that holds the statement's reading, or is empty until there is one.
        self._place_for: Callable[[InContext], list[Reading]] = lru_cache(REMEMBERED)(lambda _: [])

    @property
    def version(self) -> str:
        """The same wherever the base model's files are kept, so that moving them has nothing read again."""
        return f"{Path(MINILM.name).name}+{short_digest(self._adapter)}"

    def read(self, statements: Sequence[InContext]) -> list[Reading]:
        places = {statement: self._place_for(statement) for statement in statements}
        unread = [statement for statement, place in places.items() if not place]
        for start in range(0, len(unread), CHUNK):
            chunk = unread[start : start + CHUNK]
            tokens = [self._vocabulary.tokens(statement) for statement in chunk]
            outputs = self._model.run([self._feed(each) for each in tokens])
            for statement, its_tokens, output in zip(chunk, tokens, outputs, strict=True):
                places[statement][:] = [decode(statement, its_tokens, output)]
        return [places[statement][0] for statement in statements]

    @cached_property
    def _folder(self) -> Path:
        return folder_of(self._name, MINILM if self._checked else None)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._folder)

    @cached_property
    def _words(self) -> WordTable:
        return WordTable(self._folder, BERT_WORDS)

    def _feed(self, tokens: Tokens) -> Feed:
        shapes, parts = np.array([tokens.shapes, tokens.parts], dtype=np.int64)
        return {"words": self._words.rows(tokens.ids), "shapes": shapes, "parts": parts}

    def _opener(self) -> Opener:
        probes = [self._feed(self._vocabulary.tokens(InContext(text, context))) for context, text in PROBES]
        return partial(_open, self._folder, self._adapter, probes)


def _open(folder: Path, adapter: Path, probes: list[Feed]) -> Original:
    from safetensors.torch import load_file

    from custodian.inference.bert import Bert

    network = Bert(folder)
    network.merge(load_file(adapter))
    return Original(network, network.read, probes)
