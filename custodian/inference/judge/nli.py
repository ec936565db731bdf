"""The pair judge: two NLI cross-encoders, each with an adapter of Custodian's own.

The quick one reads every pair, and settles those where both statements plainly stay. Nothing is merged or replaced
without the careful one, which is four times its size. Where they are unsure of a correction, the statement judge, which
learned from other text, tips the balance.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import astuple, replace
from itertools import starmap
from pathlib import Path

from custodian.domain.judging.findings import PairScores
from custodian.domain.reading import InContext
from custodian.inference.compact import short_digest
from custodian.inference.devices import Device
from custodian.inference.downloads import LARGE_NLI, SMALL_NLI
from custodian.inference.judge.classifier import ADAPTERS, PairClassifier, Vocabulary
from custodian.inference.protocols import StatementJudge
from custodian.text.language import looks_continental
from custodian.text.numbers.spelling import respell_pair

CAREFUL_MODEL = LARGE_NLI.name
QUICK, CAREFUL = ADAPTERS / "quick.safetensors", ADAPTERS / "careful.safetensors"
# The quick model has the last word only when it is this sure that both statements stay.
SETTLED = 0.95
# The careful model's share in a joint verdict. The two err on different pairs, so the quick one keeps a vote.
CAREFUL_SHARE = 0.75
# Between these probabilities of an update, the statement judge is asked too. It knows only English.
UNSURE_FROM, UNSURE_TO = 0.3, 0.97
# Its probability, less the one at which it is neutral, is added to the log-odds with this weight.
NEUTRAL, SECOND_WEIGHT = 0.45, 2.0
# The adapters have seen no longer pair, and a small difference is easily missed in more text than this.
PAIR_TOKENS = 256
# Evidence is read in overlapping windows, so that no sentence is only ever seen cut in two.
WINDOW_TOKENS, WINDOW_STEP, CLAIM_TOKENS = 320, 240, 180
_PICTURE = re.compile("[\u200d\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]")


class NliJudge:
    """The pair judge, which may be shared between threads.

    Each model loads on first use. An adapter is merged only into `checked` weights.
    """

    def __init__(
        self,
        model_name: str,
        device: str | Device = "auto",
        careful_name: str = CAREFUL_MODEL,
        *,
        second: StatementJudge | None = None,
        checked: bool = True,
    ) -> None:
        self._second = second
        self._names = f"{Path(model_name).name}+{Path(careful_name).name}"
        small, large = (SMALL_NLI, LARGE_NLI) if checked else (None, None)
        self._plain = PairClassifier(model_name, small, "entailment model", device, precise=True)
        self._quick = PairClassifier(model_name, small, "quick judge", device, QUICK)
        self._careful = PairClassifier(careful_name, large, "careful judge", device, CAREFUL, precise=True)

    @property
    def version(self) -> str:
        own = f"{self._names}+{short_digest(QUICK, CAREFUL)}"
        return f"{own}+{self._second.version}" if self._second else own

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[PairScores]:
        if not pairs:
            return []
        words = self._quick.vocabulary
        sides = [(words.tokens(old), words.tokens(new)) for old, new in starmap(respell_pair, pairs)]
        rows = [words.join(*_shorten(old, new)) for old, new in sides]
        scores = [PairScores(*row) for row in self._quick.classify(rows)]
        doubtful = [index for index, score in enumerate(scores) if not is_settled(score)]
        for index, row in zip(doubtful, self._careful.classify([rows[index] for index in doubtful]), strict=True):
            scores[index] = combine(scores[index], PairScores(*row))
        scores = [_as_far_as_read(*each, words) for each in zip(scores, pairs, sides, strict=True)]
        return _tipped(self._second, pairs, scores) if self._second else scores

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return how well each evidence supports its claim, by the quick model without its adapter.

        A claim too long to be read whole counts as unsupported.
        """
        support = [0.0] * len(pairs)
        if not pairs:
            return support
        words = self._plain.vocabulary
        readings = [
            (index, words.join(window, claim))
            for index, (evidence, text) in enumerate(pairs)
            if len(claim := words.tokens(text)) <= CLAIM_TOKENS
            for window in _windows(words.tokens(evidence))
        ]
        for (index, _), result in zip(readings, self._plain.classify([row for _, row in readings]), strict=True):
            support[index] = max(support[index], result[self._plain.labels["entailment"]])
        return support


def is_settled(quick: PairScores) -> bool:
    return quick.new + quick.extends >= SETTLED


def combine(quick: PairScores, careful: PairScores) -> PairScores:
    """Return the weighted geometric mean, which a confident objection from either model pulls down."""
    mixed = [q ** (1 - CAREFUL_SHARE) * c**CAREFUL_SHARE for q, c in zip(astuple(quick), astuple(careful), strict=True)]
    return _scaled(mixed)


def _as_far_as_read(
    scores: PairScores, texts: tuple[str, str], tokens: tuple[list[int], list[int]], words: Vocabulary
) -> PairScores:
    """The model cannot read most emoji. They seldom hold a fact of their own, but may be all that differs."""
    if sum(map(len, tokens)) > PAIR_TOKENS:
        return without_hiding(scores)
    if all(words.unknown not in side for side in tokens):
        return scores
    old, new = (_PICTURE.sub("", text).split() for text in texts)
    if words.unknown in words.tokens(" ".join([*old, *new])):
        return without_hiding(scores)
    before, after = (set(_PICTURE.findall(text)) for text in texts)
    may_differ = old == new or (before - after and after - before)
    return replace(scores, duplicate=0.0, extends=scores.extends + scores.duplicate) if may_differ else scores


def _tipped(second: StatementJudge, pairs: Sequence[tuple[str, str]], scores: list[PairScores]) -> list[PairScores]:
    """Return the scores, with each unsure update moved towards the second judge's opinion."""
    unsure = [
        index
        for index, score in enumerate(scores)
        if UNSURE_FROM <= score.updates < UNSURE_TO and not any(map(looks_continental, pairs[index]))
    ]
    asked = [(InContext(pairs[index][0]), InContext(pairs[index][1])) for index in unsure]
    for index, opinion in zip(unsure, second.compare(asked) if asked else (), strict=True):
        updates = scores[index].updates * math.exp(SECOND_WEIGHT * (opinion.updates - NEUTRAL))
        scores[index] = _scaled(astuple(replace(scores[index], updates=updates)))
    return scores


def _scaled(shares: Sequence[float]) -> PairScores:
    return PairScores(*(share / sum(shares) for share in shares))


def _shorten(old: list[int], new: list[int]) -> tuple[list[int], list[int]]:
    half = PAIR_TOKENS // 2
    return old[: max(half, PAIR_TOKENS - len(new))], new[: max(half, PAIR_TOKENS - len(old))]


def without_hiding(scores: PairScores) -> PairScores:
    """Return the scores with nothing left that could hide a record.

    What was not read may hold a fact of its own, so neither statement can stand in for the other.
    """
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
