"""The door's closer reading: all-MiniLM-L6-v2 with a small adapter that was trained to tell junk."""

from functools import partial
from pathlib import Path

from custodian.inference.backends import LazyModel
from custodian.inference.downloads import MINILM, folder_of
from custodian.inference.original import BERT_WORDS, PROBES, Feed, Opener, Original, WordTable, without_surrogates

ADAPTER = Path(__file__).with_name("door_adapter.safetensors")
MAX_TOKENS = 96


class DoorModel:
    """It reads only the few short texts that look doubtful, one at a time, so it stays on the processor."""

    def __init__(self, name: str = MINILM.name, adapter: Path = ADAPTER) -> None:
        from tokenizers import Tokenizer

        self._folder, self._adapter = folder_of(name, MINILM), adapter
        self._words = WordTable(self._folder, BERT_WORDS)
        self._tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._model = LazyModel(name, "door", "cpu", self._opener, adapter)
        _ = self._model.loaded

    def logit(self, text: str) -> float:
        """The log-odds that the text is junk."""
        return float(self._model.run([self._feed(text)])[0][0])

    def _feed(self, text: str) -> Feed:
        return {"words": self._words.rows(self._tokenizer.encode(without_surrogates(text)).ids)}

    def _opener(self) -> Opener:
        return partial(_open, self._folder, self._adapter, [self._feed(text) for _, text in PROBES])


def _open(folder: Path, adapter: Path, probes: list[Feed]) -> Original:
    from safetensors.torch import load_file

    from custodian.inference.bert import Bert

    network = Bert(folder)
    network.merge(load_file(adapter))
    return Original(network, network.junk_logit, probes, precise=True)
