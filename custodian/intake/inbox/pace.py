"""Sizes batches so that each takes about the same short time, on any machine and with any text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from custodian.domain.record import VERBATIM
from custodian.domain.submission import Op
from custodian.intake.admit import Entry

# One commit has at most this many items, which is enough to keep the models' batches full.
BATCH_ITEMS = 128
BATCH_CHARACTERS = 500_000
# A batch should take about this long, since a new file waits for the batch in hand and then for its own.
BATCH_SECONDS = 0.5

# An entry counts as one unit of work, and one more for every so many characters.
_CHARACTERS_PER_UNIT = 400
_NAMES_PER_UNIT = 10
# Batches shrink quickly and grow slowly, since a quick one may just have been lucky.
_SHRINKING, _GROWTH = 0.2, 1.25
# An entry is oversized if it has this many units, and would also fill this many batches.
_OVERSIZED_UNITS, _OVERSIZED_BATCHES = 10, 2


class _Bounds(NamedTuple):
    """The bounds on the units in a batch.

    The lower one keeps the fixed cost of a commit from shrinking a batch to nothing.
    """

    first: float
    least: float
    most: float


_JUDGED = _Bounds(first=6, least=4, most=96)
_UNJUDGED = _Bounds(first=32, least=8, most=1024)


class Pace:
    """Estimates how much of a batch each entry fills.

    With no limit in seconds, only the number of characters bounds a batch.
    """

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._units_in_batch = {bounds: bounds.first for bounds in (_JUDGED, _UNJUDGED)}

    def weigh(self, entry: Entry) -> float:
        """Return the part of a batch that the entry fills."""
        by_size = len(entry.submission.text) / BATCH_CHARACTERS if entry.submission else 0.0
        return max(by_size, self._by_time(entry)) if self._seconds else by_size

    def is_oversized(self, entry: Entry) -> bool:
        """Return whether this one entry would keep the other senders waiting."""
        return bool(self._seconds) and _units(entry) > _OVERSIZED_UNITS and self._by_time(entry) > _OVERSIZED_BATCHES

    def learn(self, entries: Sequence[Entry], seconds: float) -> None:
        """Correct the estimate for each class of entry, as far as that class made up the batch."""
        if not self._seconds or not entries:
            return
        parts: dict[_Bounds, float] = defaultdict(float)
        for entry in entries:
            parts[_bounds(entry)] += self._by_time(entry)
        filled = sum(parts.values())
        # A batch that is nearly empty and quick shows only the fixed costs.
        if filled < 0.5 and seconds < self._seconds:
            return
        correction = min(max(filled * self._seconds / max(seconds, 1e-6), _SHRINKING), _GROWTH)
        for bounds, part in parts.items():
            corrected = self._units_in_batch[bounds] * correction ** (part / filled)
            self._units_in_batch[bounds] = min(max(corrected, bounds.least), bounds.most)

    def _by_time(self, entry: Entry) -> float:
        return _units(entry) / self._units_in_batch[_bounds(entry)]


def _bounds(entry: Entry) -> _Bounds:
    submission = entry.submission
    judged = submission and submission.op is Op.ADD and submission.kind not in VERBATIM
    return _JUDGED if judged else _UNJUDGED


def _units(entry: Entry) -> float:
    if not (submission := entry.submission):
        return 1.0
    names = len(submission.about) + len(submission.tags) + len(submission.sources)
    return 1 + len(submission.text) / _CHARACTERS_PER_UNIT + names / _NAMES_PER_UNIT
