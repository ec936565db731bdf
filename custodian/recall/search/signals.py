"""The first stage of search: cheap evidence about every passage that passed the filters."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np

from custodian.domain.record import Kind
from custodian.recall.search.weights import Weights
from custodian.store.index.cache import Mask, Rows, Scores, Snapshot, among
from custodian.text.dates.periods import Period

LENGTH_DISCOUNT = 0.27  # BM25's k1 * b / (k1 + 1), with k1 = 1.2 and b = 0.5; a word counts once in a passage.
UNSEEN_PASSAGES = 50  # Added to the count, so that a word is not taken for common in a store of three records.
USUAL_SPREAD, SPREAD_SAMPLES = 0.1, 5  # A prior for the deviation, which a handful of cosines cannot show.
USUAL_TURN, SHORT_TURN, LONG_TURN = 150, 30, 350  # Characters. Outside the last two, length says no more.

DAY = 86400
DAYS_AFTER, DAYS_BEFORE = 7, 1  # Things are told in the days after they happen.
EARLIER_YEAR = 0.9  # "In May" more likely means the last May than the one before.
# In days on which something was logged. A line of the first age counts like one with no date. Beyond the second,
# age says no more, so that what was noted once and never changed is still found.
USUAL_AGE, OLD_AGE = 4, 12
LASTING = (Kind.PROFILE, Kind.RULE, Kind.EXPERIENCE)  # Age does not count against these.
DATED = (Kind.SUMMARY, Kind.EVENT, Kind.TURN, Kind.DOCUMENT)  # True of their day. A fact holds until it is replaced.


def rarity(matches: int, total: int) -> float:
    """BM25's inverse document frequency, among the passages that this search may return."""
    return float(np.log1p((total + UNSEEN_PASSAGES - matches + 0.5) / (matches + 0.5)))


def keyword_signal(snapshot: Snapshot, wanted: Mask, postings: Mapping[str, Rows], weights: Weights) -> Scores:
    """BM25, with some credit for the words of an entry's section, and of the turns around a turn."""
    lengths = (snapshot["end"] - snapshot["start"]).astype(np.float32)
    usual, total = max(float(lengths[wanted].mean()), 1), int(wanted.sum())
    before, after, stretch = snapshot["before"], snapshot.after, snapshot["stretch"]
    group = np.where(snapshot["section"] > 0, snapshot["section"] + stretch.max(), stretch)
    score = np.zeros(len(snapshot), np.float32)
    by_group = np.zeros(group.max() + 1, np.float32)
    for rows in postings.values():
        worth = rarity(len(rows), total) / (1 + LENGTH_DISCOUNT * (lengths[rows] / usual - 1))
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


def meaning_signal(snapshot: Snapshot, wanted: Mask, cosines: Scores, weights: Weights) -> Scores:
    """Standardised cosines, so that embedders compare. A passage without neighbours stands in for them itself."""
    seen = cosines[wanted]
    variance = (len(seen) * seen.var() + SPREAD_SAMPLES * USUAL_SPREAD**2) / (len(seen) + SPREAD_SAMPLES)
    own = (cosines - seen.mean()) / np.float32(np.sqrt(variance))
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
    lengths = (snapshot["end"] - snapshot["start"]).clip(SHORT_TURN, LONG_TURN).astype(np.float32)
    score: Scores = np.log(lengths / USUAL_TURN) * snapshot.of_kinds([Kind.TURN])
    return score


def latest_signal(snapshot: Snapshot, wanted: Mask, now: datetime, weights: Weights) -> Scores:
    """Counted back from the newest record, so that it means the same in a store that has been idle."""
    newest = min(snapshot["occurred"][wanted].max(), now.timestamp())
    days = ((newest - snapshot["occurred"]) / DAY).clip(0).astype(np.float32)
    weight = np.where(snapshot["automated"], weights.latest_run, weights.latest_turn).astype(np.float32)
    score: Scores = -weight * np.log1p(days) * (snapshot.of_kinds(DATED) & ~_logged(snapshot) & snapshot["dated"])
    return score


def recency_signal(snapshot: Snapshot, wanted: Mask, now: datetime) -> Scores:
    """Above zero for the last few days of the log, and below it for earlier ones.

    Only days with an entry count, so it means the same for a log that is written hourly, monthly or no longer.
    """
    score = np.zeros(len(snapshot), np.float32)
    rows = np.flatnonzero(wanted & _logged(snapshot))
    if not len(rows):
        return score
    rows = rows[np.argsort(snapshot["occurred"][rows], kind="stable")][::-1]  # Of equals, the later stored first.
    days = (snapshot["occurred"][rows] + (now.utcoffset() or timedelta()).total_seconds()) // DAY
    _, firsts, day, counts = np.unique(-days, return_index=True, return_inverse=True, return_counts=True)
    age = day + (np.arange(len(rows)) - firsts[day]) / (counts[day] + UNSEEN_PASSAGES)
    oldest = np.where(snapshot.of_kinds(LASTING)[rows], USUAL_AGE, OLD_AGE)
    score[rows] = np.log1p(USUAL_AGE) - np.log1p(np.minimum(age, oldest))
    return score


def _logged(snapshot: Snapshot) -> Mask:
    """What a log holds: events, and the lines of files that have a date."""
    logged: Mask = (
        (snapshot["from_file"] | snapshot.of_kinds([Kind.EVENT])) & snapshot["dated"] & ~snapshot["automated"]
    )
    return logged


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
