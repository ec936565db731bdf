"""The passages' vectors in memory: as they are in a store of any usual size, and rounded in a very large one.

sqlite-vec has the durable copy. Nothing here is written to disk, so a crash, a purge and a restore leave nothing to
repair. Rows are only ever added, in blocks, so that growing copies none and earlier snapshots stay true.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from custodian.store.index.arrays import Mask, Rows, Scores, least

# Up to about this many, scanning every vector is as quick as choosing among them first.
EXACT_UP_TO = 65_536
EXACT_BLOCK, ROUNDED_BLOCK = 4096, 65_536  # Rows.
GATHER_BELOW = 0.25  # Copying the wanted rows out of a block pays only when they are under this share of it.
NEAREST_BY_SIGNS = 2000  # So many rows are compared more closely, to find a text's nearest few.

Nearest = list[tuple[Rows, Scores]]


@dataclass(frozen=True)
class ExactVectors:
    size: int = 0  # Of one vector. Zero while there is none.
    count: int = 0
    blocks: tuple[Scores, ...] = ()

    def extended(self, matrix: Scores) -> "ExactVectors":
        blocks = _written(self.blocks, EXACT_BLOCK, self.count, matrix)
        return ExactVectors(matrix.shape[1], self.count + len(matrix), blocks)

    def at(self, rows: Rows) -> Scores:
        return _gathered(self.blocks, rows)

    def cosines(self, vector: Scores, wanted: Mask) -> Scores:
        """Each wanted row's cosine with a unit vector."""
        found = np.zeros(self.count, np.float32)
        for rows, vectors in self._wanted(wanted):
            found[rows] = np.vecdot(vectors, vector)  # Unlike `@`, wakes no BLAS threads to spin beside the reranker.
        return found

    def nearest(self, matrix: Scores, wanted: Mask, count: int) -> Nearest:
        """One pass over the vectors for the whole batch. Few rows beat the best so far, so few are ever sorted."""
        best = [(np.zeros(0, np.int64), np.zeros(0, np.float32))] * len(matrix)
        floors = np.full(len(matrix), -np.inf, np.float32)
        for rows, vectors in self._wanted(wanted):
            cosines = matrix @ vectors.T
            better = (cosines >= floors[:, None]) & wanted[rows]
            for text in np.flatnonzero(better.any(axis=1)):
                merged_rows = np.concatenate([rows[better[text]], best[text][0]])
                merged = np.concatenate([cosines[text, better[text]], best[text][1]])
                if len(merged) > count:
                    kept = np.argpartition(-merged, count - 1)[:count]
                    merged_rows, merged = merged_rows[kept], merged[kept]
                    floors[text] = merged.min()
                best[text] = (merged_rows, merged)
        return best

    def rounded(self) -> "RoundedVectors":
        used = [block[: self.count - first] for first, block in self._numbered()]
        vectors = RoundedVectors(self.size, np.sum([block.sum(0) for block in used], 0) / self.count)
        for block in used:
            vectors = vectors.extended(block)
        return vectors

    def _numbered(self) -> Iterator[tuple[int, Scores]]:
        return zip(range(0, self.count, EXACT_BLOCK), self.blocks, strict=True)

    def _wanted(self, wanted: Mask) -> Iterator[tuple[Rows, Scores]]:
        """Rows and their vectors, block by block. Includes unwanted rows where leaving them out would cost more."""
        for first, block in self._numbered():
            part = wanted[first : first + EXACT_BLOCK]
            chosen = np.flatnonzero(part)
            if len(chosen) > GATHER_BELOW * len(part):
                yield np.arange(first, first + len(part)), block[: len(part)]
            elif len(chosen):
                yield first + chosen, block[chosen]


@dataclass(frozen=True)
class RoundedVectors:
    """Each vector twice: a byte for each number, which gives a cosine to about 0.001, and a bit, which gives a hint.

    The bits say on which side of `centre` the numbers lie. Only they are ever scanned whole.
    """

    size: int
    centre: Scores
    count: int = 0
    blocks: tuple[NDArray[np.int8], ...] = ()
    scales: tuple[Scores, ...] = ()
    signs: tuple[NDArray[np.uint64], ...] = ()  # Stored by column, which NumPy scans twice as fast.

    def extended(self, matrix: Scores) -> "RoundedVectors":
        rounded, scales = _in_bytes(matrix)
        return replace(
            self,
            count=self.count + len(matrix),
            blocks=_written(self.blocks, ROUNDED_BLOCK, self.count, rounded),
            scales=_written(self.scales, ROUNDED_BLOCK, self.count, scales),
            signs=_written(self.signs, ROUNDED_BLOCK, self.count, self._signs(matrix), order="F"),
        )

    def at(self, rows: Rows) -> Scores:
        vectors: Scores = _gathered(self.blocks, rows) * _gathered(self.scales, rows)[:, None]
        return vectors

    def cosines_at(self, vector: Scores, rows: Rows) -> Scores:
        import numkong

        if not len(rows):
            return np.zeros(0, np.float32)
        rounded, scale = _in_bytes(vector[None])
        products = np.asarray(numkong.cdist(rounded, _gathered(self.blocks, rows), metric="dot"), np.float32)[0]
        cosines: Scores = products * _gathered(self.scales, rows) * scale
        return cosines

    def distances(self, vector: Scores) -> Scores:
        """For every row, in how many bits it differs from the vector. The fewer, the higher its cosine tends to be."""
        (signs,), found = self._signs(vector[None]), np.empty(len(self.signs) * ROUNDED_BLOCK, np.float32)
        for block, part in zip(self.signs, found.reshape(-1, ROUNDED_BLOCK), strict=True):
            differing = np.zeros(ROUNDED_BLOCK, np.uint16)
            for column, word in zip(block.T, signs, strict=True):
                differing += np.bitwise_count(column ^ word)
            part[:] = differing
        return found[: self.count]

    def nearest(self, matrix: Scores, wanted: Mask, count: int) -> Nearest:
        few = np.flatnonzero(wanted) if np.count_nonzero(wanted) <= 4 * NEAREST_BY_SIGNS else None
        found = []
        for vector in matrix:
            rows = np.sort(least(self.distances(vector), wanted, NEAREST_BY_SIGNS + count)) if few is None else few
            rows = rows[np.argsort(-self.cosines_at(vector, rows))[: 2 * count]]
            cosines = self.at(rows) @ vector
            best = np.argsort(-cosines)[:count]
            found.append((rows[best], cosines[best]))
        return found

    def _signs(self, matrix: Scores) -> NDArray[np.uint64]:
        bits = np.pad(matrix > self.centre, ((0, 0), (0, -self.size % 64)))
        return np.packbits(bits, axis=1).view(np.uint64)


Vectors = ExactVectors | RoundedVectors


def _in_bytes(matrix: Scores) -> tuple[NDArray[np.int8], Scores]:
    """Each row as whole numbers, and what to multiply them by."""
    scales = np.abs(matrix).max(1).clip(min=1e-12) / np.float32(127)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


def _written(
    blocks: tuple[NDArray[Any], ...], block_rows: int, used: int, values: NDArray[Any], order: Literal["C", "F"] = "C"
) -> tuple[NDArray[Any], ...]:
    """The blocks with the values after their first `used` rows, and with more blocks if those are needed."""
    while len(values):
        number, start = divmod(used, block_rows)
        if number == len(blocks):
            blocks = (*blocks, np.zeros((block_rows, *values.shape[1:]), values.dtype, order))
        taken, values = values[: block_rows - start], values[block_rows - start :]
        blocks[number][start : start + len(taken)] = taken
        used += len(taken)
    return blocks


def _gathered(blocks: tuple[NDArray[Any], ...], rows: Rows) -> NDArray[Any]:
    """Quickest when the rows are in order."""
    numbers, places = np.divmod(rows, len(blocks[0]))
    found = np.empty((len(rows), *blocks[0].shape[1:]), blocks[0].dtype)
    starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        blocks[numbers[start]].take(places[start:end], 0, found[start:end], "clip")
    return found
