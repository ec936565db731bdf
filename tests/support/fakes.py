"""Stand-ins for the models, for tests of everything else."""

import re
import zlib

import numpy as np

from custodian.domain.judging.findings import PairScores
from custodian.inference.models import Models
from tests.support.fake_reading import RuleReader

NEW = PairScores(duplicate=0.0, updates=0.0, extends=0.0, new=1.0)
VERDICTS = {
    "duplicate": PairScores(duplicate=1.0, updates=0.0, extends=0.0, new=0.0),
    "updates": PairScores(duplicate=0.0, updates=1.0, extends=0.0, new=0.0),
    "extends": PairScores(duplicate=0.0, updates=0.0, extends=1.0, new=0.0),
    "conflict": PairScores(duplicate=0.0, updates=0.0, extends=0.0, new=0.0, partial=1.0),
}


def words(text):
    return re.findall(r"\w+", text.lower())


class WordEmbedder:
    """Texts are near when they share words."""

    def __init__(self, name="words", size=128):
        self.name, self.size = name, size

    def split(self, text):
        return [(start, min(start + 1000, len(text))) for start in range(0, len(text) or 1, 1000)]

    def embed(self, texts):
        vectors = np.full((len(texts), self.size), 1e-3, dtype=np.float32)
        for row, text in enumerate(texts):
            for word in words(text):
                vectors[row, zlib.crc32(word.encode()) % self.size] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def embed_query(self, query):
        return self.embed([query])[0]


class WordReranker:
    def score(self, query, texts):
        asked = set(words(query))
        return [20 * len(asked & set(words(text))) / max(len(asked), 1) - 10 for text in texts]


class ScriptedJudge:
    """Finds every pair new, but for those that a test has told it about."""

    version = "scripted"

    def __init__(self):
        self.script = {}

    def tell(self, old, new, verdict):
        self.script[old, new] = VERDICTS.get(verdict, verdict)

    def compare(self, pairs):
        return [self.script.get(pair, NEW) for pair in pairs]

    def entails(self, pairs):
        return [float(set(words(claim)) <= set(words(evidence))) for evidence, claim in pairs]


class ScriptedStatementJudge:
    """Finds every pair new, but for those that a test has told it about. `seen` holds every pair that it was given."""

    version = "scripted"

    def __init__(self):
        self.script = {}
        self.seen = []

    def tell(self, old, new, verdict):
        """The verdict holds for each pair whose older text contains `old` and whose newer text contains `new`."""
        self.script[old, new] = VERDICTS.get(verdict, verdict)

    def compare(self, pairs):
        self.seen += pairs
        return [self._compare(older.text, newer.text) for older, newer in pairs]

    def _compare(self, older, newer):
        return next((scores for (old, new), scores in self.script.items() if old in older and new in newer), NEW)


def fake_models():
    return Models(WordEmbedder(), WordReranker(), ScriptedJudge(), RuleReader(), ScriptedStatementJudge())
