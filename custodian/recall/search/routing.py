"""Which kinds of record suit which question, and why routine output cannot fill a page of results."""

import math

import numpy as np

from custodian.domain.record import Kind
from custodian.recall.search.question import Route
from custodian.recall.search.signals import DATED
from custodian.recall.search.weights import Weights
from custodian.store.index.arrays import Mask, Scores
from custodian.store.index.cache import KINDS, Snapshot

# Against zero for a fact, in units of `Weights.on_route` and `Weights.off_route`.
PREFERENCES: dict[Route, dict[Kind, float]] = {
    Route.TRUTH: {Kind.TURN: -2.0, Kind.DOCUMENT: -1.5, Kind.SUMMARY: -1.0},
    Route.CONVERSATION: {Kind.TURN: 3.0, Kind.DOCUMENT: -1.5, Kind.SUMMARY: -1.0},
    Route.NOTES: {Kind.DOCUMENT: 2.0, Kind.TURN: -2.0, Kind.SUMMARY: -1.0},
    Route.RUNS: {Kind.TURN: -2.0, Kind.DOCUMENT: -1.5, Kind.SUMMARY: 1.0, Kind.EVENT: 1.0},
}
ROUTINE_PENALTY = 2.0  # For a scheduled job's report of its run, unless the question is about runs.
CROWD_RANKED = 200  # Beyond this place, all lose the same.


def route_signal(snapshot: Snapshot, route: Route, weights: Weights) -> Scores:
    by_kind = np.array([PREFERENCES[route].get(kind, 0) for kind in KINDS], np.float32)
    score: Scores = by_kind[snapshot["kind"]]
    score[snapshot.compiled()] = 0
    if route is not Route.RUNS:
        score[_routine(snapshot) & snapshot.of_kinds(DATED)] -= ROUTINE_PENALTY
    return score * np.where(score > 0, weights.on_route, weights.off_route).astype(np.float32)


def judged(snapshot: Snapshot) -> Mask:
    """What was judged, and holds until it is replaced: facts and their like, and the pages compiled from them."""
    return snapshot.kept("judged", lambda: (~snapshot.of_kinds(DATED) & ~snapshot["from_file"]) | snapshot.compiled())


def crowds(snapshot: Snapshot) -> list[Mask]:
    """What comes by the thousand: the output of scheduled jobs, and the passages of notes."""
    routine = _routine(snapshot)
    return [routine, snapshot.kept("notes", lambda: snapshot.of_kinds([Kind.DOCUMENT]) & ~routine)]


def crowding_signal(crowd: Mask, relevance: Scores) -> Scores:
    """Keeps the crowd's own order, and opens gaps in it for other records."""
    rows = np.flatnonzero(crowd)
    if len(rows) > CROWD_RANKED:
        rows = rows[np.argpartition(-relevance[rows], CROWD_RANKED)[:CROWD_RANKED]]
    score = crowd * np.float32(crowding(CROWD_RANKED))
    score[rows[np.argsort(-relevance[rows])]] = [crowding(place) for place in range(len(rows))]
    return score


def crowding(place: int) -> float:
    return -math.log1p(place)


def _routine(snapshot: Snapshot) -> Mask:
    def make() -> Mask:
        unscheduled = snapshot.by_custodian() | snapshot.of_kinds([Kind.RULE, Kind.TASK, Kind.PROFILE])
        routine: Mask = snapshot["automated"] & ~unscheduled
        return routine

    return snapshot.kept("routine", make)
