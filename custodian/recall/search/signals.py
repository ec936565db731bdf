"""The first stage of search: cheap evidence about the passages that passed the filters.

In a very large store a signal is given only a part of the snapshot. What it must know of the whole is in the census.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from custodian.domain.record import Kind
from custodian.recall.search.census import UNSEEN_PASSAGES, Census
from custodian.recall.search.weights import Weights
from custodian.store.index.arrays import Mask, Rows, Scores, among
from custodian.store.index.cache import Snapshot
from custodian.text.dates.periods import Period

LENGTH_DISCOUNT = 0.27  # BM25's k1 * b / (k1 + 1), with k1 = 1.2 and b = 0.5; a word counts once in a passage.
USUAL_TURN, SHORT_TURN, LONG_TURN = 150, 30, 350  # Characters. Outside the last two, length says no more.

DAY = 86400
DAYS_AFTER, DAYS_BEFORE = 7, 1  # Things are told in the days after they happen.
EARLIER_YEAR = 0.9  # "In May" more likely means the last May than the one before.
# In days on which something was logged. A line of the first age counts like one with no date. Beyond the second,
# age says no more, so that what was noted once and never changed is still found.
USUAL_AGE, OLD_AGE = 4, 12
LASTING = (Kind.PROFILE, Kind.RULE, Kind.EXPERIENCE)  # Age does not count against these.
DATED = (Kind.SUMMARY, Kind.EVENT, Kind.TURN, Kind.DOCUMENT)  # True of their day. A fact holds until it is replaced.


def keyword_worth(census: Census, word: str, lengths: Scores) -> Scores:
    """BM25 of one word, in passages of these lengths."""
    rarity = census.rarity(len(census.postings[word]))
    return np.asarray(rarity / (1 + LENGTH_DISCOUNT * (lengths / census.usual_length - 1)), np.float32)


def keyword_signal(snapshot: Snapshot, census: Census, postings: Mapping[str, Rows], weights: Weights) -> Scores:
    """BM25, with some credit for the words of an entry's section, and of the turns around a turn."""
    before, after, stretch = snapshot["before"], snapshot.after, snapshot["stretch"]
    group = np.where(snapshot["section"] > 0, snapshot["section"] + stretch.max(), stretch)
    score = np.zeros(len(snapshot), np.float32)
    by_group = np.zeros(group.max() + 1, np.float32)
    for word, rows in postings.items():
        worth = keyword_worth(census, word, snapshot.lengths(rows))
        spoken = stretch[rows] > 0
        alone = group[rows] == 0
        score[rows[~spoken]] += (weights.keywords + weights.surrounding_keywords * alone[~spoken]) * worth[~spoken]
        best = np.zeros_like(by_group)
        np.maximum.at(best, group[rows[~alone]], worth[~alone])
        by_group += weights.surrounding_keywords * best
        if not spoken.any():
            continue
        turns, worth = rows[spoken], worth[spoken]
        nearby = np.zeros_like(score)
        nearby[turns] = worth
        for borrowers, share in (
            (after[turns], weights.from_previous),
            (before[turns], weights.from_next),
            (after[after[turns]], weights.from_second_previous),
            (before[before[turns]], weights.from_second_next),
        ):
            nearby[borrowers] = np.maximum(nearby[borrowers], share * worth)
        score += weights.keywords * nearby
    return score + by_group.take(group)


def meaning_signal(snapshot: Snapshot, wanted: Mask, cosines: Scores, census: Census, weights: Weights) -> Scores:
    """Standardised cosines, so that embedders compare. A passage without neighbours stands in for them itself."""
    own = (cosines - census.sampled_closeness.mean()) / census.spread
    score: Scores = (weights.own_meaning + weights.next_meaning + weights.earlier_meaning) * own
    turns = np.flatnonzero(wanted & (snapshot["stretch"] > 0))
    previous = snapshot["before"][turns]
    for others, weight in (
        (snapshot.after[turns], weights.next_meaning),
        (snapshot["before"][previous], weights.earlier_meaning),
    ):
        score[turns] += weight * np.where(wanted[others], own[others] - own[turns], 0)
    score[turns] += weights.answered_meaning * np.where(wanted[previous] & snapshot["asks"][previous], own[previous], 0)
    return score


def speaker_signal(snapshot: Snapshot, wanted: Mask, speakers: list[str], postings: Mapping[str, Rows]) -> Scores:
    """Turns by a speaker whom the question names. Other records that name them keep level."""
    named = np.zeros(len(snapshot), np.bool_)
    for name in speakers:
        if (
            name in snapshot.speakers
            and (spoke := wanted & among(snapshot["speaker"], [snapshot.speakers[name]])).any()
        ):
            rows = postings.get(name.split()[0], np.flatnonzero(wanted))  # "I" is the subject of most records.
            named |= spoke
            named[rows[snapshot["stretch"][rows] == 0]] = True
    return named.astype(np.float32)


def substance_signal(snapshot: Snapshot) -> Scores:
    lengths = snapshot["length"].clip(SHORT_TURN, LONG_TURN).astype(np.float32)
    score: Scores = np.log(lengths / USUAL_TURN) * snapshot.of_kinds([Kind.TURN])
    return score


def latest_signal(snapshot: Snapshot, newest: float, weights: Weights) -> Scores:
    """Counted back from the newest record, so that it means the same in a store that has been idle."""
    days = ((newest - snapshot["occurred"]) / DAY).clip(0).astype(np.float32)
    weight = np.where(snapshot["automated"], weights.latest_run, weights.latest_turn).astype(np.float32)
    score: Scores = -weight * np.log1p(days) * (snapshot.of_kinds(DATED) & ~_logged(snapshot) & snapshot["dated"])
    return score


def recency_signal(snapshot: Snapshot, wanted: Mask, recent: Rows, ages: NDArray[np.float64]) -> Scores:
    """Above zero for the last few days of the log, and below it for earlier ones. The rest is from `recent_lines`."""
    oldest = np.where(snapshot.of_kinds(LASTING), USUAL_AGE, OLD_AGE).astype(np.float64)
    oldest[recent] = np.minimum(ages, oldest[recent])
    score: Scores = ((np.log1p(USUAL_AGE) - np.log1p(oldest)) * (wanted & _logged(snapshot))).astype(np.float32)
    return score


def recent_lines(snapshot: Snapshot, wanted: Mask, now: datetime) -> tuple[Rows, NDArray[np.float64]]:
    """The lines of the log that are not yet old, and their ages.

    Only days with an entry count, so it means the same for a log that is written hourly, monthly or no longer.
    """
    rows = np.flatnonzero(wanted & _logged(snapshot))
    if not len(rows):
        return rows, np.zeros(0)
    occurred = snapshot["occurred"].take(rows)
    days = np.floor((occurred + (now.utcoffset() or timedelta()).total_seconds()) / DAY)
    is_recent = days >= np.unique(days[np.diff(days, prepend=np.inf) != 0])[-OLD_AGE:][0]
    order = np.argsort(occurred[is_recent], kind="stable")[::-1]  # Of equals, the later stored first.
    rows, days = rows[is_recent][order], days[is_recent][order]
    _, firsts, day, counts = np.unique(-days, return_index=True, return_inverse=True, return_counts=True)
    ages = day + (np.arange(len(rows)) - firsts[day]) / (counts[day] + UNSEEN_PASSAGES)
    return rows, np.asarray(ages, np.float64)


def _logged(snapshot: Snapshot) -> Mask:
    """What a log holds: events, and the lines of files that have a date."""
    logged: Mask = (
        (snapshot["from_file"] | snapshot.of_kinds([Kind.EVENT])) & snapshot["dated"] & ~snapshot["automated"]
    )
    return logged


def near_periods(snapshot: Snapshot, periods: list[Period]) -> Mask:
    """Where `period_signal` is at a third of its height or more."""
    occurred, near = snapshot["occurred"], np.zeros(len(snapshot), np.bool_)
    for period in periods:
        first, last = period.start.timestamp() - DAY * DAYS_BEFORE, period.end.timestamp() + DAY * DAYS_AFTER
        near |= (first <= occurred) & (occurred <= last)
    near &= snapshot["dated"]
    return near


def period_signal(snapshot: Snapshot, periods: list[Period]) -> Scores:
    """Full inside a period that the question names, fading outside it."""
    closeness = np.zeros(len(snapshot), np.float32)
    occurred = snapshot["occurred"]
    for period in periods:
        early = ((period.start.timestamp() - occurred) / (DAY * DAYS_BEFORE)).astype(np.float32)
        late = ((occurred - period.end.timestamp()) / (DAY * DAYS_AFTER)).astype(np.float32)
        share = 1 if period.start.year == periods[0].start.year else EARLIER_YEAR
        closeness = np.maximum(closeness, share * np.exp(-np.maximum(early, late).clip(0, 20)))
    closeness[~snapshot["dated"]] = 0
    return closeness
