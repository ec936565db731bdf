"""The vectors in memory, rounded as in a very large store."""

import numpy as np
import pytest

from custodian.store.index import vectors
from custodian.store.index.arrays import Growing, least


def unit(matrix):
    return (matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)).astype(np.float32)


@pytest.fixture
def small_blocks(monkeypatch):
    for name, rows in {"EXACT_BLOCK": 64, "ROUNDED_BLOCK": 256, "NEAREST_BY_SIGNS": 100}.items():
        monkeypatch.setattr(vectors, name, rows)


def stored(size, shared=0.0):
    """Vectors on 60 subjects. `shared` is what they all have in common, as those of some embedders do."""
    rng = np.random.default_rng(0)
    subjects = rng.normal(size=(60, size))
    return unit(subjects[rng.integers(60, size=2048)] + rng.normal(size=(2048, size)) + shared)


@pytest.mark.parametrize(("size", "shared"), [(384, 0), (384, 3), (100, 0)])
def test_the_nearest_by_rounded_vectors_are_the_nearest_by_exact_ones(small_blocks, size, shared):
    matrix, wanted = stored(size, shared), np.arange(2048) % 3 > 0
    exact = vectors.ExactVectors().extended(matrix)
    rounded = vectors.ExactVectors().extended(matrix[:300]).rounded().extended(matrix[300:999]).extended(matrix[999:])

    pairs = zip(exact.nearest(matrix[:40], wanted, 5), rounded.nearest(matrix[:40], wanted, 5), strict=True)
    for (_, best), (rows, cosines) in pairs:
        assert wanted[rows].all()
        assert cosines == pytest.approx(np.sort(best)[::-1], abs=0.004)


def test_growing_leaves_what_an_earlier_search_holds_as_it_was(small_blocks):
    matrix = stored(64)
    earlier = vectors.ExactVectors().extended(matrix[:300]).rounded()
    later = earlier.extended(matrix[300:600])

    assert earlier.distances(matrix[7]).tolist() == later.distances(matrix[7])[:300].tolist()
    assert later.distances(matrix[599]).argmin() == 599
    assert later.at(np.array([599, 7, 300])) == pytest.approx(matrix[[599, 7, 300]], abs=0.004)

    column = Growing(np.zeros(1))
    first, second = column.extend([1] * 7), column.extend([2])
    assert (first.sum(), second.sum()) == (7, 9)


def test_the_least_are_found_where_the_probes_mislead_and_the_later_of_equals_is_taken():
    distances, wanted = np.full(61 * 100, 500, np.float32), np.ones(61 * 100, np.bool_)
    distances[::61] = np.arange(100)

    assert sorted(least(distances, wanted, 102)) == [*range(0, 6100, 61), 6098, 6099]
    assert least(distances, ~wanted, 5).tolist() == []
