"""In a very large store, which passages are worth weighing at all.

A rough match is worked out for every passage, from its keywords and one bit for each number of its vector. The best
are taken, and so are the best of each group that a signal favours, which may win with a poorer match.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from custodian.domain.record import Kind
from custodian.recall.search import routing, signals
from custodian.recall.search.census import Census
from custodian.recall.search.question import Question, Route
from custodian.recall.search.weights import Weights
from custodian.store.index.arrays import Mask, Rows, Scores, among, least, union
from custodian.store.index.cache import Snapshot

LIKELY, LIKELY_OF_A_GROUP = 5000, 1000  # Passages that are weighed alone.
LIKELY_FOR_EACH = 20  # At least so many, for each record that is asked for.
LEADING, LEADING_OF_A_GROUP = 150, 10  # Of those, records that are weighed again, with the passages around them.


def groups(snapshot: Snapshot, question: Question, recent: Rows) -> Iterator[Mask]:
    """The sorts of passage that may have a lead which their words and meaning do not show."""
    yield routing.judged(snapshot)
    if (crowded := np.logical_or(*routing.crowds(snapshot))).any():
        yield ~crowded
    if question.route is not Route.TRUTH:
        favoured: list[Kind] = [kind for kind, lead in routing.PREFERENCES[question.route].items() if lead > 0]
        yield snapshot.of_kinds(favoured)
    if speakers := snapshot.speakers.known(question.speakers):
        yield among(snapshot["speaker"], speakers)
    if question.periods:
        yield signals.near_periods(snapshot, question.periods)
    if len(recent):
        lately = np.zeros(len(snapshot), np.bool_)
        lately[recent] = True
        yield lately


def likely_rows(
    census: Census, eligible: Mask, favoured: Sequence[Mask], weights: Weights, by_keyword: bool, depth: int
) -> Rows:
    count = max(LIKELY, LIKELY_FOR_EACH * depth)
    if np.count_nonzero(eligible) <= 2 * count:
        return np.flatnonzero(eligible)
    distances = _rough_distances(census, weights, by_keyword)
    of_groups = (least(distances, eligible & group, LIKELY_OF_A_GROUP) for group in favoured)
    likely, snapshot = least(distances, eligible, count), census.snapshot
    # A turn also scores by the words of those beside it.
    return union(likely, snapshot["before"][likely], snapshot.after[likely], *of_groups)


def _rough_distances(census: Census, weights: Weights, by_keyword: bool) -> Scores:
    """Minus what the keywords and the meaning are likely to score, give or take a constant."""
    snapshot = census.snapshot
    if census.bits:
        distances = census.bits.result() * _worth_of_a_bit(census, census.bits.result(), weights)
    else:
        distances = np.zeros(len(snapshot), np.float32)
    for word, rows in census.postings.items() if by_keyword else ():
        worth = signals.keyword_worth(census, word, snapshot.lengths(rows))
        distances[rows] -= (weights.keywords + weights.surrounding_keywords) * worth
    return distances


def _worth_of_a_bit(census: Census, distances: Scores, weights: Weights) -> np.float32:
    """As much as makes the bits spread as widely as the signal of meaning does."""
    meaning = weights.own_meaning + weights.next_meaning + weights.earlier_meaning
    return np.float32(meaning * census.sampled_closeness.std() / census.spread / max(distances[census.sample].std(), 1))
