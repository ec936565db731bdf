"""The kinds of array that the index is made of, and the few things done to them in several places."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]
Scores = NDArray[np.float32]

GROWTH = 1.25
PROBE_EVERY = 61  # Rows. A prime, so that the probes do not fall in step with a session's turns or a job's runs.


class Growing:
    """An array that is only appended to. Those that it gave out earlier stay as they were."""

    def __init__(self, first: NDArray[Any]) -> None:
        self._room, self._used = first, len(first)

    def extend(self, values: Sequence[Any]) -> NDArray[Any]:
        used = self._used + len(values)
        if used > len(self._room):
            room = np.empty(int(used * GROWTH), self._room.dtype)
            room[: self._used] = self._room[: self._used]
            self._room = room
        self._room[self._used : used] = values
        self._used = used
        return self._room[:used]


def among(codes: NDArray[Any], wanted: Sequence[int]) -> Mask:
    """np.isin for a handful of values, several times as fast."""
    found = np.zeros(len(codes), np.bool_)
    for code in wanted:
        found |= codes == code
    return found


def union(*groups: Rows) -> Rows:
    """Ascending and without repeats. np.unique hashes, and takes over ten times as long."""
    rows = np.sort(np.concatenate(groups))
    return rows[np.diff(rows, prepend=-1) > 0]


def holds(ascending: Rows, rows: Rows) -> Mask:
    return np.searchsorted(ascending, rows, "right") > np.searchsorted(ascending, rows, "left")


def least(distances: Scores, wanted: Mask, count: int) -> Rows:
    """The `count` wanted rows with the least distances, in no order.

    A few probes suggest a limit that about twice as many rows are within, so that only those are compared.
    """
    probed = distances[::PROBE_EVERY][wanted[::PROBE_EVERY]]
    place = 2 * count // PROBE_EVERY + 5
    limit = np.partition(probed, place)[place] if place < len(probed) else np.inf
    rows = np.flatnonzero((distances <= limit) & wanted)
    if len(rows) < count:
        rows = np.flatnonzero(wanted)
    if len(rows) <= count:
        return rows
    near = distances[rows]
    limit = np.partition(near, count - 1)[count - 1]
    within, level = rows[near < limit], rows[near == limit]
    return np.concatenate([within, level[len(within) - count :]])  # Of equals, the later stored.
