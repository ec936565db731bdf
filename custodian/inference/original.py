"""A model as torch runs it, and the inputs that every way of running a model takes."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from custodian.inference.downloads import WEIGHTS

# One text's inputs by name, each with a row for every token.
Feed = Mapping[str, NDArray[Any]]
Output = NDArray[np.float32]

# Padded tokens in one batch. More than this outgrows a processor's cache; a GPU needs far more to be busy.
CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 1024, 16384
# A GPU keeps a kernel, and MPS leaks one, for each shape of input. Rounding the lengths up keeps the shapes few.
GPU_LENGTH_STEP = 16
# Reading a vector from the file is slow beside a small model, so this many are kept at hand.
_COMMON_TOKENS = 1024
# Of unlike lengths, so that a copy which froze the length that it was traced with is caught.
PROBES = (
    ("Where is the spare key?", "The spare key hangs on a hook beside the boiler, behind the cellar door."),
    ("ferry", "Bees swarm in May."),
)
BERT_WORDS = "embeddings.word_embeddings.weight"

# transformers imports lazily and patches torch while it builds a model: two threads at once break both.
LOADING = threading.RLock()


@dataclass(frozen=True)
class Original:
    """`forward` takes a batch of feeds as tensors, and `probes` are the feeds that an 8-bit copy is checked on.

    `facts` are what the caller wants to know later without torch. A `precise` copy is slower, and all but exact.
    """

    module: Any
    forward: Callable[[dict[str, Any]], Any]
    probes: Sequence[Feed]
    facts: Mapping[str, Any] = field(default_factory=dict)
    tokenizer_json: str = ""
    precise: bool = False


# Opens a model. It is sent to another process, so it must be a module's function, or a partial of one.
Opener = Callable[[], Original]


class TorchModel:
    """The original model, in length-sorted batches. An output that has a row for each token may end in padding."""

    def __init__(self, original: Original, device: str, dtype: Any) -> None:
        self.facts = dict(original.facts)
        self.tokenizer_json = original.tokenizer_json
        self._forward = original.forward
        self._device, self._dtype = device, dtype
        original.module.to(device, dtype)

    def run(self, feeds: Sequence[Feed]) -> list[Output]:
        step, budget = (1, CPU_BATCH_TOKENS) if self._device == "cpu" else (GPU_LENGTH_STEP, GPU_BATCH_TOKENS)
        lengths = [-(-_length(feed) // step) * step for feed in feeds]
        outputs: dict[int, Output] = {}
        for batch in batches(lengths, budget):
            rows = self._run_batch([feeds[index] for index in batch], lengths[batch[-1]])
            outputs.update(zip(batch, rows, strict=True))
        return [outputs[index] for index in range(len(feeds))]

    def _run_batch(self, feeds: Sequence[Feed], length: int) -> Any:
        import torch

        masked = [{**feed, "attention_mask": np.ones(_length(feed), dtype=np.int64)} for feed in feeds]
        inputs = {}
        for name in masked[0]:
            tensor = torch.from_numpy(_padded([feed[name] for feed in masked], length))
            inputs[name] = tensor.to(self._device, self._dtype if tensor.is_floating_point() else tensor.dtype)
        with torch.inference_mode():
            return self._forward(inputs).float().cpu().numpy()


class WordTable:
    """A model's vectors for tokens. They are most of its size and few are ever used, so they stay in the file."""

    def __init__(self, folder: Path, name: str) -> None:
        from safetensors import safe_open

        table = safe_open(folder / WEIGHTS, "numpy").get_slice(name)
        self._row = lru_cache(_COMMON_TOKENS)(lambda token: table[token : token + 1])

    def rows(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        return np.concatenate([self._row(token) for token in tokens], dtype=np.float32)


def batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indexes into `lengths`, shortest first, in groups of at most `budget` tokens once padded."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def without_surrogates(text: str) -> str:
    """The same length of text with lone surrogates replaced, which tokenizers refuse."""
    return text.encode("utf-8", "replace").decode("utf-8")


def softmax(logits: Output) -> Output:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    chances: Output = odds / odds.sum(-1, keepdims=True)
    return chances


def _length(feed: Feed) -> int:
    return len(next(iter(feed.values())))


def _padded(arrays: Sequence[NDArray[Any]], length: int) -> NDArray[Any]:
    rows = np.zeros((len(arrays), length, *arrays[0].shape[1:]), dtype=arrays[0].dtype)
    for row, array in zip(rows, arrays, strict=True):
        row[: len(array)] = array
    return rows
