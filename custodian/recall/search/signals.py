"""The first stage of search: cheap evidence about every passage that passed the filters.

Each signal is in log-odds, so signals add up, and a lead of one means about three times as likely to be the answer.
The weights were fitted on conversations, leaving one out at a time, and then rounded.
"""

from collections.abc import Mapping
from datetime import datetime

import numpy as np

from custodian.domain.record import Kind
from custodian.store.index.cache import Mask, Rows, Scores, Snapshot, among
from custodian.text.dates.periods import Period

KEYWORD_WEIGHT = 0.35  # For each unit of BM25.
STRETCH_WEIGHT = 0.17  # The same, for a word that occurs anywhere in that stretch of the conversation.
# A turn leaves unsaid what the turns around it have said, so it borrows their words at these discounts.
FROM_PREVIOUS, FROM_NEXT, FROM_SECOND_PREVIOUS, FROM_SECOND_NEXT = 0.8, 0.6, 0.6, 0.4
LENGTH_DISCOUNT = 0.27  # BM25's k1 * b / (k1 + 1), with k1 = 1.2 and b = 0.5; a word counts once in a passage.
UNSEEN_PASSAGES = 50  # Added to the count, so that a word is not taken for common in a store of three records.

# For each standard deviation of cosine: its own, the reply's, the same speaker's last turn's, the question's before it.
OWN_MEANING, NEXT_MEANING, EARLIER_MEANING, ANSWERED_MEANING = 0.5, 0.2, 0.25, 0.45
USUAL_SPREAD, SPREAD_SAMPLES = 0.1, 5  # A prior for the deviation, which a handful of cosines cannot show.

SPEAKER_WEIGHT = 2.1
SUBSTANCE_WEIGHT = 1.4  # For each e-fold of a turn's length: "Thanks, see you!" answers nothing.
USUAL_TURN, SHORT_TURN, LONG_TURN = 150, 30, 350  # Characters. Outside the last two, length says no more.

PERIOD_WEIGHT = 3.7
DAY = 86400
DAYS_AFTER, DAYS_BEFORE = 7, 1  # Things are told in the days after they happen.
EARLIER_YEAR = 0.9  # "In May" more likely means the last May than the one before.
LATEST_WEIGHT = 0.4  # For each e-fold of age in days, when the question asks for the latest.
LATEST_RUN_WEIGHT = 1.5  # The runs of a job differ in little but their day.
DATED = (Kind.SUMMARY, Kind.EVENT, Kind.TURN, Kind.DOCUMENT)  # True of their day. A fact holds until it is replaced.


def rarity(matches: int, total: int) -> float:
    """BM25's inverse document frequency, among the passages that this search may return."""
    return float(np.log1p((total + UNSEEN_PASSAGES - matches + 0.5) / (matches + 0.5)))


def keyword_signal(snapshot: Snapshot, wanted: Mask, postings: Mapping[str, Rows]) -> Scores:
    """BM25, in which a turn also gets credit for the words of its neighbours and of its stretch of conversation."""
    lengths = (snapshot["end"] - snapshot["start"]).astype(np.float32)
    usual, total = max(float(lengths[wanted].mean()), 1), int(wanted.sum())
    before, after, stretch = snapshot["before"], snapshot.after, snapshot["stretch"]
    score = np.zeros(len(snapshot), np.float32)
    by_stretch = np.zeros(stretch.max() + 1, np.float32)
    for rows in postings.values():
        worth = rarity(len(rows), total) / (1 + LENGTH_DISCOUNT * (lengths[rows] / usual - 1))
        spoken = stretch[rows] > 0
        score[rows[~spoken]] += (KEYWORD_WEIGHT + STRETCH_WEIGHT) * worth[~spoken]
        if not spoken.any():
            continue
        turns, worth = rows[spoken], worth[spoken]
        nearby = np.zeros_like(score)
        nearby[turns] = worth
        for borrowers, share in (
            (after[turns], FROM_PREVIOUS),
            (before[turns], FROM_NEXT),
            (after[after[turns]], FROM_SECOND_PREVIOUS),
            (before[before[turns]], FROM_SECOND_NEXT),
        ):
            nearby[borrowers] = np.maximum(nearby[borrowers], share * worth)
        score += KEYWORD_WEIGHT * nearby
        best = np.zeros_like(by_stretch)
        np.maximum.at(best, stretch[turns], worth)
        by_stretch += STRETCH_WEIGHT * best
    return score + by_stretch.take(stretch)


def meaning_signal(snapshot: Snapshot, wanted: Mask, cosines: Scores) -> Scores:
    """Standardised cosines, so that embedders compare. A passage without neighbours stands in for them itself."""
    seen = cosines[wanted]
    variance = (len(seen) * seen.var() + SPREAD_SAMPLES * USUAL_SPREAD**2) / (len(seen) + SPREAD_SAMPLES)
    own = (cosines - seen.mean()) / np.float32(np.sqrt(variance))
    score: Scores = (OWN_MEANING + NEXT_MEANING + EARLIER_MEANING) * own
    turns = np.flatnonzero(wanted & (snapshot["stretch"] > 0))
    previous = snapshot["before"][turns]
    for others, weight in ((snapshot.after[turns], NEXT_MEANING), (snapshot["before"][previous], EARLIER_MEANING)):
        score[turns] += weight * np.where(wanted[others], own[others] - own[turns], 0)
    score[turns] += ANSWERED_MEANING * np.where(wanted[previous] & snapshot["asks"][previous], own[previous], 0)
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
    return named * np.float32(SPEAKER_WEIGHT)


def substance_signal(snapshot: Snapshot) -> Scores:
    lengths = (snapshot["end"] - snapshot["start"]).clip(SHORT_TURN, LONG_TURN).astype(np.float32)
    score: Scores = SUBSTANCE_WEIGHT * np.log(lengths / USUAL_TURN) * snapshot.of_kinds([Kind.TURN])
    return score


def latest_signal(snapshot: Snapshot, wanted: Mask, now: datetime) -> Scores:
    """Counted back from the newest record, so that it means the same in a store that has been idle."""
    newest = min(snapshot["occurred"][wanted].max(), now.timestamp())
    days = ((newest - snapshot["occurred"]) / DAY).clip(0).astype(np.float32)
    weight = np.where(snapshot["automated"], LATEST_RUN_WEIGHT, LATEST_WEIGHT).astype(np.float32)
    score: Scores = -weight * np.log1p(days) * snapshot.of_kinds(DATED)
    return score


def period_signal(snapshot: Snapshot, periods: list[Period]) -> Scores:
    """Full inside a period that the question names, fading outside it."""
    closeness = np.zeros(len(snapshot), np.float32)
    occurred = snapshot["occurred"]
    for period in periods:
        early = ((period.start.timestamp() - occurred) / (DAY * DAYS_BEFORE)).astype(np.float32)
        late = ((occurred - period.end.timestamp()) / (DAY * DAYS_AFTER)).astype(np.float32)
        share = 1 if period.start.year == periods[0].start.year else EARLIER_YEAR
        closeness = np.maximum(closeness, share * np.exp(-np.maximum(early, late).clip(0, 20)))
    return PERIOD_WEIGHT * closeness
