"""How much short texts say the same, by the rare words that they share."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from custodian.text.stems import stem
from custodian.text.words import keywords

Likeness = NDArray[np.float32]
# From these on, two items share a rare word or two, are related, or are about the same matter.
TOUCHED, RELATED, SAME_MATTER = 0.22, 0.3, 0.42


def likeness(texts: Sequence[str], by_rarity: bool = True) -> Likeness:
    """Return the cosine of each two texts' words. Numbers do not count: they are what changes."""
    holders: dict[str, list[int]] = defaultdict(list)
    for n, text in enumerate(texts):
        for word in _stems(text):
            holders[word].append(n)
    shared = np.zeros((len(texts), len(texts)), np.float32)
    lengths = np.full(len(texts), 1e-9, np.float32)
    for places in holders.values():
        weight = np.log(1 + len(texts) / len(places)) ** 2 if by_rarity else 1.0
        lengths[places] += weight
        if len(places) > 1:
            shared[np.ix_(places, places)] += weight
    shared /= np.sqrt(np.outer(lengths, lengths))
    np.fill_diagonal(shared, 0)
    return shared


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in keywords(text) if not word.lstrip("v")[:1].isdigit())
