"""The pair judge: two NLI cross-encoders, each with an adapter of Custodian's own.

The quick one reads every pair, and settles those where both statements plainly stay. Nothing is merged or replaced
without the careful one, which is four times its size.
"""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace
from functools import cache, cached_property
from itertools import chain, starmap
from pathlib import Path
from typing import TYPE_CHECKING

from custodian.domain.errors import ModelError
from custodian.domain.judging.findings import PairScores
from custodian.inference.loading import load_model, pick_device, pick_dtype, worker_count
from custodian.text.numbers.spelling import respell_pair

if TYPE_CHECKING:
    from custodian.inference.judge.deberta import Deberta, Vocabulary

CAREFUL_MODEL = "cross-encoder/nli-deberta-v3-base"
ADAPTERS = Path(__file__).parent / "adapter"
QUICK, CAREFUL = ADAPTERS / "quick.safetensors", ADAPTERS / "careful.safetensors"
# The quick model has the last word only when it is this sure that both statements stay.
SETTLED = 0.95
# The careful model's share in a joint verdict. The two err on different pairs, so the quick one keeps a vote.
CAREFUL_SHARE = 0.75
# The adapters have seen no longer pair, and a small difference is easily missed in more text than this.
PAIR_TOKENS = 256
# Evidence is read in overlapping windows, so that no sentence is only ever seen cut in two.
WINDOW_TOKENS, WINDOW_STEP, CLAIM_TOKENS = 320, 240, 180
# Padded tokens in one batch: beyond this the processor's cache is outgrown, and nothing is gained.
BATCH_TOKENS = 1024


class NliJudge:
    """Each model loads on first use. Safe to call from several threads."""

    def __init__(self, model_name: str, device: str = "auto", careful_name: str = CAREFUL_MODEL) -> None:
        self._name, self._careful_name, self._device = model_name, careful_name, device
        self._lock = threading.Lock()

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256(QUICK.read_bytes() + CAREFUL.read_bytes()).hexdigest()
        return f"{Path(self._name).name}+{Path(self._careful_name).name}+{digest[:8]}"

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[PairScores]:
        if not pairs:
            return []
        with self._lock:
            words = self._vocabulary
            sides = [(words.tokens(old), words.tokens(new)) for old, new in starmap(respell_pair, pairs)]
            whole = [len(old) + len(new) <= PAIR_TOKENS and words.unknown not in {*old, *new} for old, new in sides]
            rows = [words.join(*_shorten(old, new)) for old, new in sides]
            scores = [PairScores(*row) for row in _classify(self._quick, rows, "relation")]
            if doubtful := [index for index, score in enumerate(scores) if not is_settled(score)]:
                second = _classify(self._careful, [rows[index] for index in doubtful], "relation")
                for index, row in zip(doubtful, second, strict=True):
                    scores[index] = combine(scores[index], PairScores(*row))
        return [score if read else _without_hiding(score) for score, read in zip(scores, whole, strict=True)]

    def compare_quickly(self, pairs: Sequence[tuple[str, str]]) -> list[PairScores]:
        """By the quick model alone."""
        with self._lock:
            words = self._vocabulary
            rows = [words.join(*_shorten(words.tokens(old), words.tokens(new))) for old, new in pairs]
            return [PairScores(*row) for row in _classify(self._quick, rows, "relation")]

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """By the quick model without its adapter. A claim too long to be read whole counts as unsupported."""
        support = [0.0] * len(pairs)
        if not pairs:
            return support
        with self._lock:
            words, model = self._vocabulary, self._plain
            readings = [
                (index, words.join(window, claim))
                for index, (evidence, text) in enumerate(pairs)
                if len(claim := words.tokens(text)) <= CLAIM_TOKENS
                for window in _windows(words.tokens(evidence))
            ]
            results = _classify(model, [row for _, row in readings], "classifier")
        for (index, _), result in zip(readings, results, strict=True):
            support[index] = max(support[index], result[model.labels["entailment"]])
        return support

    @cached_property
    def _vocabulary(self) -> "Vocabulary":
        from custodian.inference.judge.deberta import Vocabulary, model_files

        return load_model(self._name, lambda local: Vocabulary(model_files(self._name, local)))

    @cached_property
    def _plain(self) -> "Deberta":
        return self._load(self._name)

    @cached_property
    def _quick(self) -> "Deberta":
        return _adapt(self._load(self._name), QUICK, self._name)

    @cached_property
    def _careful(self) -> "Deberta":
        return _adapt(self._load(self._careful_name), CAREFUL, self._careful_name)

    def _load(self, name: str) -> "Deberta":
        from custodian.inference.judge.deberta import Deberta, model_files

        device = pick_device(self._device)
        return load_model(name, lambda local: Deberta(model_files(name, local), device, pick_dtype(device)))


def is_settled(quick: PairScores) -> bool:
    return quick.new + quick.extends >= SETTLED


def combine(quick: PairScores, careful: PairScores) -> PairScores:
    """The weighted geometric mean, which a confident objection from either model pulls down."""
    mixed = [q ** (1 - CAREFUL_SHARE) * c**CAREFUL_SHARE for q, c in zip(astuple(quick), astuple(careful), strict=True)]
    return PairScores(*(share / sum(mixed) for share in mixed))


def _adapt(model: "Deberta", adapter: Path, name: str) -> "Deberta":
    from safetensors.torch import load_file

    try:
        model.merge(load_file(adapter))
    except (KeyError, RuntimeError) as error:
        raise ModelError(
            f"The judge's {adapter.stem} adapter was not trained for the model {name}. Remove that name from "
            "config.toml, or name a folder that holds a copy of the default model."
        ) from error
    return model


def _classify(model: "Deberta", rows: Sequence[Sequence[int]], head: str) -> list[list[float]]:
    """Class probabilities for each row, computed in batches of similar length."""
    import torch

    def classify(batch: list[int]) -> list[tuple[int, list[float]]]:
        with torch.inference_mode():
            logits = model.linear(model.pooled([rows[index] for index in batch]), head)
            return list(zip(batch, logits.float().softmax(-1).tolist(), strict=True))

    work = list(batches([len(row) for row in rows], BATCH_TOKENS))
    side_by_side = model.device == "cpu" and len(work) >= worker_count() > 1
    try:
        results = dict(chain.from_iterable(_workers().map(classify, work) if side_by_side else map(classify, work)))
    except RuntimeError as error:
        raise ModelError(f"The judge failed on {model.device} ({error}). Free some memory, or use the CPU.") from error
    return [results[index] for index in range(len(rows))]


@cache
def _workers() -> ThreadPoolExecutor:
    """A core for each batch is quicker than all cores on each of its many small operations in turn."""
    import torch

    return ThreadPoolExecutor(worker_count(), "judge", initializer=torch.set_num_threads, initargs=(1,))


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


def _shorten(old: list[int], new: list[int]) -> tuple[list[int], list[int]]:
    half = PAIR_TOKENS // 2
    return old[: max(half, PAIR_TOKENS - len(new))], new[: max(half, PAIR_TOKENS - len(old))]


def _without_hiding(scores: PairScores) -> PairScores:
    """What was not read may hold a fact of its own, so neither statement can stand in for the other."""
    return replace(
        scores,
        duplicate=0.0,
        extends=scores.extends + scores.duplicate,
        updates=0.0,
        partial=scores.partial + scores.updates,
    )


def _windows(tokens: list[int]) -> list[list[int]]:
    starts = range(0, max(1, len(tokens) - WINDOW_TOKENS + WINDOW_STEP), WINDOW_STEP)
    return [tokens[start : start + WINDOW_TOKENS] for start in starts]
