"""What a passage is measured against: all those that passed the filters, even if only some of them are weighed."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from custodian.runtime.background import in_background
from custodian.store.index.arrays import Mask, Rows, Scores
from custodian.store.index.cache import Snapshot
from custodian.store.index.vectors import ExactVectors

SAMPLE = 8192  # Passages. In a very large store, so many give the spread of the cosines to within a hundredth.
UNSEEN_PASSAGES = 50  # Added to the count, so that a word is not taken for common in a store of three records.
USUAL_SPREAD, SPREAD_SAMPLES = 0.1, 5  # A prior for the deviation, which a handful of cosines cannot show.


@dataclass(frozen=True)
class Meaning:
    vector: Scores
    unrelated: float  # The embedder's usual cosine for texts that have nothing to do with each other.


def scan_bits(snapshot: Snapshot, meaning: Meaning | None) -> Future[Scores] | None:
    """In a very large store, begin to find each row's distance in bits, while the caller looks the keywords up."""
    if not meaning or isinstance(snapshot.vectors, ExactVectors):
        return None
    return in_background("scan", partial(snapshot.vectors.distances, meaning.vector))


@dataclass(frozen=True)
class Census:
    """`postings` has the wanted rows about each keyword. `meaning` is None in a search by keyword only.

    `bits` is from `scan_bits`.
    """

    snapshot: Snapshot
    wanted: Mask
    postings: Mapping[str, Rows]
    meaning: Meaning | None
    bits: Future[Scores] | None = None

    @cached_property
    def passages(self) -> int:
        return int(np.count_nonzero(self.wanted))

    @cached_property
    def sample(self) -> Rows:
        """Every wanted row, or in a very large store one chosen by chance from each of many equal runs of rows."""
        if self.snapshot.is_exact or self.passages <= 2 * SAMPLE:
            return np.flatnonzero(self.wanted)
        step = self.passages // SAMPLE
        starts = np.arange(0, len(self.snapshot) - step, step)
        rows: Rows = starts + np.random.default_rng(0).integers(step, size=len(starts))
        return rows[self.wanted[rows]]

    @cached_property
    def sampled_closeness(self) -> Scores:
        return self.closeness(self.sample)

    @cached_property
    def usual_length(self) -> float:
        return max(float(self.snapshot.lengths(self.sample).mean()), 1)

    @cached_property
    def spread(self) -> np.float32:
        """The standard deviation of closeness."""
        seen = self.sampled_closeness
        variance = (len(seen) * seen.var() + SPREAD_SAMPLES * USUAL_SPREAD**2) / (len(seen) + SPREAD_SAMPLES)
        return np.float32(np.sqrt(variance))

    def rarity(self, matches: int) -> float:
        """BM25's inverse document frequency."""
        return float(np.log1p((self.passages + UNSEEN_PASSAGES - matches + 0.5) / (matches + 0.5)))

    def closeness(self, rows: Rows) -> Scores:
        """Cosines, rescaled so that unrelated texts are at zero, whichever the embedder. True of wanted rows only."""
        assert self.meaning
        vectors, unrelated = self.snapshot.vectors, np.float32(self.meaning.unrelated)
        if isinstance(vectors, ExactVectors):
            cosines = self._cosines.take(rows)
        else:
            cosines = vectors.cosines_at(self.meaning.vector, rows)
        return (cosines - unrelated) / (1 - unrelated)

    @cached_property
    def _cosines(self) -> Scores:
        assert self.meaning and isinstance(self.snapshot.vectors, ExactVectors)
        return self.snapshot.vectors.cosines(self.meaning.vector, self.wanted)
