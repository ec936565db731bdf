"""The statement judge: does a newer statement overtake an older state, or end an older task?

It is the pair judge's two models with adapters of their own, trained on statements under their headings. The quick
one reads every pair, and the careful one those in which something may have changed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from custodian.domain.judging.findings import PairScores
from custodian.domain.reading import InContext
from custodian.inference.compact import short_digest
from custodian.inference.devices import Device
from custodian.inference.downloads import LARGE_NLI, SMALL_NLI
from custodian.inference.judge.classifier import ADAPTERS, PairClassifier, Vocabulary
from custodian.inference.judge.nli import combine, without_hiding

QUICK, CAREFUL = ADAPTERS / "statements.safetensors", ADAPTERS / "statements_careful.safetensors"
# From this probability of a change on, the quick model does not have the last word.
DOUBTFUL = 0.45
TEXT_TOKENS, CONTEXT_TOKENS = 96, 24
# This is far more than those tokens can cover. It spares the tokenizer the rest of a very long text.
MOST_CHARACTERS = 2000
# A token's part is the sum of those of these that hold for it.
SHARED, IN_CONTEXT, IN_NEWER = 1, 2, 4
PARTS = 8
_EMPHASIS = re.compile(r"\*\*|`|\[\[|\]\]")


@dataclass(frozen=True)
class PairTokens:
    """The input for one pair. `is_whole` says whether the older statement was read to its end."""

    ids: list[int]
    parts: list[int]
    is_whole: bool


class NliStatementJudge:
    """The statement judge, which loads on first use and may be shared between threads.

    The adapter is merged only into `checked` weights.
    """

    def __init__(
        self,
        name: str = SMALL_NLI.name,
        device: str | Device = "auto",
        careful_name: str = LARGE_NLI.name,
        *,
        adapters: tuple[Path, Path] = (QUICK, CAREFUL),
        checked: bool = True,
    ) -> None:
        self._adapters = adapters
        small, large = (SMALL_NLI, LARGE_NLI) if checked else (None, None)
        self._quick = PairClassifier(name, small, "quick statement judge", device, adapters[0], has_parts=True)
        self._careful = PairClassifier(
            careful_name, large, "careful statement judge", device, adapters[1], has_parts=True, precise=True
        )

    @property
    def version(self) -> str:
        return f"statements+{short_digest(*self._adapters)}"

    def compare(self, pairs: Sequence[tuple[InContext, InContext]]) -> list[PairScores]:
        encoded = [pair_tokens(older, newer, self._quick.vocabulary) for older, newer in pairs]
        scores = _classify(self._quick, encoded)
        doubtful = [index for index, score in enumerate(scores) if score.change >= DOUBTFUL]
        for index, second in zip(doubtful, _classify(self._careful, [encoded[n] for n in doubtful]), strict=True):
            scores[index] = combine(scores[index], second)
        return [score if pair.is_whole else without_hiding(score) for score, pair in zip(scores, encoded, strict=True)]


def _classify(model: PairClassifier, pairs: Sequence[PairTokens]) -> list[PairScores]:
    return [PairScores(*row) for row in model.classify([pair.ids for pair in pairs], [pair.parts for pair in pairs])]


def pair_tokens(older: InContext, newer: InContext, vocabulary: Vocabulary) -> PairTokens:
    """Return the input for a pair.

    Marking the tokens that both sides share lets a small model see at once where two look-alikes differ.
    """
    (old_context, old_text), (new_context, new_text) = (_tokens(side, vocabulary) for side in (older, newer))
    old, new = old_context + old_text[:TEXT_TOKENS], new_context + new_text[:TEXT_TOKENS]
    shared = set(old) & set(new)

    def parts(tokens: Sequence[int], context: int, side: int) -> list[int]:
        return [side + SHARED * (token in shared) + IN_CONTEXT * (at < context) for at, token in enumerate(tokens)]

    marks = [0, *parts(old, len(old_context), 0), 0, *parts(new, len(new_context), IN_NEWER), IN_NEWER]
    return PairTokens(vocabulary.join(old, new), marks, is_whole=len(old_text) <= TEXT_TOKENS)


def _tokens(statement: InContext, vocabulary: Vocabulary) -> tuple[list[int], list[int]]:
    """Return the tokens of a statement's context and of its text.

    What was said before a spoken statement is left out. Of long headings, the nearest are kept.
    """
    headings = "" if statement.spoken else statement.context[-MOST_CHARACTERS:].replace(" / ", " > ")
    context, text = (
        vocabulary.tokens(_EMPHASIS.sub("", part))
        for part in (headings and f"{headings}:", statement.text[:MOST_CHARACTERS])
    )
    return context[-CONTEXT_TOKENS:], text
