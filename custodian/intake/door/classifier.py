"""The door: which submissions have no lasting content.

A glance at a text's vector and words lets most facts in. What looks doubtful gets a closer reading, and the two scores
together decide. Without a vector the words alone do, more cautiously. `python -m training.train_door` trains all three.
"""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
import structlog

from custodian.domain.errors import ModelError
from custodian.inference.door_model import ADAPTER, DoorModel
from custodian.inference.downloads import MINILM, is_copy_of
from custodian.inference.protocols import Embedder, Vectors
from custodian.text.names.lexicon import is_common
from custodian.text.sentences import sentences

VERSION = "door-3"
WEIGHTS = "door_weights.npz"
BUCKETS = 1 << 15
REASONS = {
    "routine": "It reports a routine run or check in which nothing happened.",
    "pleasantry": "It is a greeting, thanks or an acknowledgement, with nothing to remember.",
    "status": "It is passing status, which will not matter later.",
    "noise": "It is tool output or boilerplate, with nothing to remember.",
}

# Below this margin a text is kept with no closer reading, so that neither model can skip a text on its own.
# docs/benchmarks.md gives the errors at these thresholds.
DOUBTFUL_FROM = -0.15
# The least score, and for words alone the least probability, at which a text is skipped.
SKIP_AT = 1.5
SKIP_AUTOMATED_AT = 0.6
SKIP_UNFAMILIAR_AT = 1.8
SKIP_BY_WORDS_AT = 0.95
# Facts about the owner are the costliest to lose, and share their opening with notes on a chat ("The user said hi").
SKIP_ABOUT_OWNER_AT = 1.8
_ABOUT_OWNER = re.compile(r"(the )?(user|owner)\b(?!:)", re.IGNORECASE)
# The closer reading's logits spread about twice as wide as the margins.
_CLOSER_WEIGHT = 0.5
# One clause that is this unlikely to be junk saves the whole text.
CLAUSE_SAVES_AT = 0.05
_MIN_CLAUSE_WORDS = 3
# A fact can hide in a longer text without moving its vector.
_MAX_WORDS = 60
_MAX_CHARACTERS = 600
# So the longer report of an automated run is read a sentence at a time, if it has no more than this many.
_MAX_SENTENCES = 30
# One sentence with a score below the first saves the report, and so does a mean below the second.
LEAST_OF_A_REPORT, USUAL_OF_A_REPORT = 0.0, 1.0
# Shares of a text's words: that are English, and that are English or familiar from junk.
_ENGLISH = 0.5
_WELL_KNOWN = 0.75
_BARELY_KNOWN = 0.25

# The vector says next to nothing about other scripts.
_NOT_LATIN = re.compile("[^\0-\u024f\u1e00-\u1eff]")
# Chinese, Japanese and Korean are read a character at a time.
_CJK = "\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[{_CJK}]|[^\W\d_{_CJK}]+(?:'[a-z]+)?|\d+(?:[.,:/-]\d+)*|\.\.\.|[?!%=:$<\[{{]")
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|\n+|,? (?=(?:but|except|because|although|however|by the way)\b)")


@dataclass(frozen=True)
class WordModel:
    """Multinomial logistic regression over word features. Column 0 is "keep"; the others follow `REASONS`."""

    words: Vectors
    bias: Vectors

    def probabilities(self, text: str) -> Vectors:
        buckets, weight = features(text)
        logits = self.bias + self.words[buckets].sum(axis=0) * weight
        odds: Vectors = np.exp(logits - logits.max())
        return odds / float(odds.sum())


@dataclass(frozen=True)
class MeaningModel:
    """A support vector machine: linear in the word features, and weighing the vector's nearness to examples."""

    words: Vectors
    examples: Vectors
    weights: Vectors
    bias: Vectors

    def margin(self, text: str, vector: Vectors) -> float:
        """Positive for junk and negative for a keeper; the clear examples of each lie beyond 1 and -1."""
        buckets, weight = features(text)
        return float(self.bias[0] + self.words[buckets].sum() * weight + nearness(self.examples, vector) @ self.weights)


@dataclass(frozen=True)
class Door:
    """`familiar` holds the words of the junk that it was trained on, such as "brb", which no dictionary has."""

    by_meaning: MeaningModel
    by_words: WordModel
    familiar: frozenset[str]
    embedder: str = MINILM.name
    adapter: Path = ADAPTER

    def reason_to_skip(self, text: str, vector: Vectors | None, *, automated: bool = False) -> str | None:
        if not any(character.isalnum() for character in text):
            return "It has no words."
        if is_long(text):
            return None
        if not self._is_junk(text, vector, automated) or self._has_a_lasting_clause(text):
            return None
        return list(REASONS.values())[int(self.by_words.probabilities(text)[1:].argmax())]

    def is_routine_throughout(self, parts: Sequence[str], vectors: Vectors) -> bool:
        """Return whether the sentences of a report are junk on the whole, and none of them leans the other way."""
        if _NOT_LATIN.search("".join(words_of(" ".join(parts)))):
            return False
        scores = list(map(self.score, parts, vectors))
        return min(scores) >= LEAST_OF_A_REPORT and fmean(scores) >= USUAL_OF_A_REPORT

    def score(self, text: str, vector: Vectors) -> float:
        """The higher, the surer that it is junk."""
        margin = self.by_meaning.margin(text, vector)
        if margin < DOUBTFUL_FROM or not self.closer:
            return margin
        return margin + _CLOSER_WEIGHT * self.closer.logit(text)

    @cached_property
    def closer(self) -> DoorModel | None:
        try:
            return DoorModel(self.embedder, self.adapter)
        except ModelError as error:
            structlog.get_logger().warning("the door will let more junk in", error=str(error))
            return None

    def _is_junk(self, text: str, vector: Vectors | None, automated: bool) -> bool:
        """The less of the text the models can read, the surer they must be."""
        if not (words := words_of(text)):
            return False
        is_english = [is_common(word.partition("'")[0]) for word in words]
        is_familiar = [word in self.familiar for word in words]
        known = fmean(map(max, is_english, is_familiar))
        if vector is None or vector.shape != self.by_meaning.examples.shape[1:] or _NOT_LATIN.search("".join(words)):
            return known >= _WELL_KNOWN and 1 - self.by_words.probabilities(text)[0] >= SKIP_BY_WORDS_AT
        if fmean(is_english) >= _ENGLISH or known >= _WELL_KNOWN:
            least = SKIP_ABOUT_OWNER_AT if _ABOUT_OWNER.match(text) else SKIP_AUTOMATED_AT if automated else SKIP_AT
            return self.score(text, vector) >= least
        return known >= _BARELY_KNOWN and self.score(text, vector) >= SKIP_UNFAMILIAR_AT

    def _has_a_lasting_clause(self, text: str) -> bool:
        clauses = [clause for clause in _CLAUSE_END.split(text.strip()) if clause]
        return len(clauses) > 1 and any(
            len(clause.split()) >= _MIN_CLAUSE_WORDS and 1 - self.by_words.probabilities(clause)[0] < CLAUSE_SAVES_AT
            for clause in clauses
        )


def reason_to_skip(
    text: str, vector: Vectors | None, *, automated: bool = False, embedder: str = MINILM.name
) -> str | None:
    """Why the text is not worth keeping, in a sentence that does not quote it, or None to keep it.

    `vector` is the text's unit vector from the named embedder. The door knows only those of all-MiniLM-L6-v2.
    """
    known = vector if is_copy_of(embedder, MINILM) else None
    return _shipped(embedder).reason_to_skip(text, known, automated=automated)


def reason_to_skip_report(text: str, embedder: Embedder) -> str | None:
    """The same for the report of an automated run that `is_long`."""
    parts = [span.of(text) for span in sentences(text)] if len(text) <= _MAX_SENTENCES * _MAX_CHARACTERS else []
    if not 0 < len(parts) <= _MAX_SENTENCES or any(map(is_long, parts)) or not is_copy_of(embedder.name, MINILM):
        return None
    return REASONS["routine"] if _shipped(embedder.name).is_routine_throughout(parts, embedder.embed(parts)) else None


def is_long(text: str) -> bool:
    return len(text) > _MAX_CHARACTERS or len(text.split()) > _MAX_WORDS


def load(embedder: str = MINILM.name) -> None:
    """Read the door's models now, so that no submission waits for them."""
    if is_copy_of(embedder, MINILM):
        _ = _shipped(embedder).closer


def words_of(text: str) -> list[str]:
    return [token for token in _tokens(text) if token[0].isalpha()]


def features(text: str) -> tuple[list[int], float]:
    """The hash buckets of the text's words, stems, word pairs and shape, and the weight that each one has."""
    tokens = _tokens(text)
    names = {*tokens, *(f"{left} {right}" for left, right in pairwise(["^", *tokens, "$"]))}
    names |= {f"{token[:5]}-" for token in tokens if token.isalpha()}
    names |= {f"length {min(len(tokens), 24) // 3}", f"opens -{tokens[0][-3:] if tokens else ''}"}
    names |= {f"names {min(len(re.findall(r'[a-z,] [A-Z][a-z]', text)), 2)}"}
    return sorted({zlib.crc32(name.encode()) % BUCKETS for name in names}), 1 / math.sqrt(len(names))


def nearness(examples: Vectors, vectors: Vectors) -> Vectors:
    """The Gaussian kernel, for unit vectors."""
    kernel: Vectors = np.exp(2 * (examples @ vectors.T - 1))
    return kernel


def _tokens(text: str) -> list[str]:
    """Lower-case words and telling marks. Of a number only its sort is kept: zero, a time of day, or any other."""
    tokens = _TOKEN.findall(text.lower().replace("’", "'").replace("…", "..."))
    return [token if not token[0].isdigit() or token == "0" else "1:1" if ":" in token else "1" for token in tokens]


@cache
def _shipped(embedder: str) -> Door:
    with files("custodian.intake.door").joinpath(WEIGHTS).open("rb") as file, np.load(file) as saved:

        def arrays(model: str) -> dict[str, Vectors]:
            names = (name for name in saved if name.startswith(f"{model}."))
            return {name.partition(".")[2]: saved[name].astype(np.float32) for name in names}

        familiar, by_meaning = frozenset(saved["familiar"].tolist()), arrays("by_meaning")
        by_meaning["examples"] /= np.linalg.norm(by_meaning["examples"], axis=1, keepdims=True)
        return Door(MeaningModel(**by_meaning), WordModel(**arrays("by_words")), familiar, embedder)
