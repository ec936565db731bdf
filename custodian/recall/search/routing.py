"""Which kinds of record suit which question, and why routine output cannot fill a page of results."""

import math

import numpy as np

from custodian.domain.record import Kind
from custodian.recall.search.question import Route
from custodian.recall.search.signals import DATED
from custodian.store.index.cache import KINDS, Mask, Scores, Snapshot

# In log-odds, against zero for a fact.
PREFERENCES: dict[Route, dict[Kind, float]] = {
    Route.TRUTH: {Kind.TURN: -2.0, Kind.DOCUMENT: -1.5, Kind.SUMMARY: -1.0},
    Route.CONVERSATION: {Kind.TURN: 3.0, Kind.DOCUMENT: -1.5, Kind.SUMMARY: -1.0},
    Route.NOTES: {Kind.DOCUMENT: 2.0, Kind.TURN: -2.0, Kind.SUMMARY: -1.0},
    Route.RUNS: {Kind.TURN: -2.0, Kind.DOCUMENT: -1.5, Kind.SUMMARY: 1.0, Kind.EVENT: 1.0},
}
ROUTINE_PENALTY = 2.0  # For a scheduled job's report of its run, unless the question is about runs.
ANSWER_BONUS = 5.0  # For a statement that answers a question about what is true: it is the judged, current version.
CROWDING = 1.5  # The n-th best of a crowd loses this times log(n): the tenth near copy adds little.
CROWD_RANKED = 200  # Beyond this place, all lose the same.


def route_signal(snapshot: Snapshot, route: Route) -> Scores:
    by_kind = np.array([PREFERENCES[route].get(kind, 0) for kind in KINDS], np.float32)
    score: Scores = by_kind[snapshot["kind"]]
    score[snapshot.compiled()] = 0
    if route is not Route.RUNS:
        score[_routine(snapshot) & snapshot.of_kinds(DATED)] -= ROUTINE_PENALTY
    return score


def statements(snapshot: Snapshot) -> Mask:
    """What holds until it is replaced: facts and their like, and the pages compiled from them."""
    return ~snapshot.of_kinds(DATED) | snapshot.compiled()


def crowds(snapshot: Snapshot) -> list[Mask]:
    """What comes by the thousand: the output of scheduled jobs, and the passages of notes."""
    routine = _routine(snapshot)
    return [routine, snapshot.of_kinds([Kind.DOCUMENT]) & ~routine]


def crowding_signal(crowd: Mask, relevance: Scores) -> Scores:
    """Keeps the crowd's own order, and opens gaps in it for other records."""
    rows = np.flatnonzero(crowd)
    if len(rows) > CROWD_RANKED:
        rows = rows[np.argpartition(-relevance[rows], CROWD_RANKED)[:CROWD_RANKED]]
    score = crowd * np.float32(crowding(CROWD_RANKED))
    score[rows[np.argsort(-relevance[rows])]] = [crowding(place) for place in range(len(rows))]
    return score


def crowding(place: int) -> float:
    return -CROWDING * math.log1p(place)


def _routine(snapshot: Snapshot) -> Mask:
    unscheduled = snapshot.by_custodian() | snapshot.of_kinds([Kind.RULE, Kind.TASK, Kind.PROFILE])
    routine: Mask = snapshot["automated"] & ~unscheduled
    return routine
