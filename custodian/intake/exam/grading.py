"""The exam: labelled cases that no model was trained on, to measure a judge, its thresholds or an LLM."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from custodian.domain.judging.findings import Finding, PairScores, Relation, Thresholds, relate, weigh_together
from custodian.inference.llm.base import NonsenseError
from custodian.inference.protocols import Embedder
from custodian.intake.door import classifier

CASES = Path(__file__).parent / "cases"
# These are the bars for passing. Hiding a true fact is the worst error, and a model that misses that bar is never
# trusted to retire one.
MOST_LOST, LEAST_UPDATES, LEAST_DUPLICATES, MOST_NEEDLESS = 0.01, 0.85, 0.92, 0.08
LEAST_JUNK, MOST_KEEPERS = 0.9, 1
# A question left without a usable answer changes nothing, and leaves the owner to decide.
UNANSWERED = PairScores(duplicate=0, updates=0, extends=0, new=0, partial=1)

Pair = tuple[str, str]


class Examinee(Protocol):
    def compare(self, pairs: Sequence[Pair]) -> list[PairScores]:
        """Return how each (older, newer) pair of statements relates."""


@dataclass(frozen=True)
class Case:
    """One labelled case. `label` says how `new` relates to `existing[target]`. To the other statements it is new."""

    id: str
    kind: str
    existing: list[str]
    new: str
    label: str
    target: int | None


@dataclass(frozen=True)
class Grades:
    """The results, as shares of the cases.

    `lost` counts those in which a true statement was hidden. `misses` has a line for each case that went wrong.
    """

    cases: int
    lost: float
    updates: float
    duplicates: float
    needless_conflicts: float
    misses: list[str]

    @property
    def passed(self) -> bool:
        return (
            self.lost <= MOST_LOST
            and self.updates >= LEAST_UPDATES
            and self.duplicates >= LEAST_DUPLICATES
            and self.needless_conflicts <= MOST_NEEDLESS
        )


@dataclass(frozen=True)
class DoorGrades:
    cases: int
    junk_skipped: float
    keepers_skipped: int
    misses: list[str]

    @property
    def passed(self) -> bool:
        return self.junk_skipped >= LEAST_JUNK and self.keepers_skipped <= MOST_KEEPERS


@cache
def cases() -> tuple[Case, ...]:
    return tuple(Case(**line) for line in _read("reconcile.jsonl"))


def pairs() -> list[Pair]:
    """Return every (older, newer) pair that `grade` needs scores for."""
    return list(dict.fromkeys((old, case.new) for case in cases() for old in case.existing))


def sit(
    examinee: Examinee, step: int = 64, advance: Callable[[int], None] = lambda count: None
) -> dict[Pair, PairScores]:
    """Score the pairs, `step` at a time. This is the slow part: its result can be graded under any thresholds."""
    scores: dict[Pair, PairScores] = {}
    questions = pairs()
    for start in range(0, len(questions), step):
        asked = questions[start : start + step]
        try:
            scores.update(zip(asked, examinee.compare(asked), strict=True))
        except NonsenseError:
            scores.update(dict.fromkeys(asked, UNANSWERED))
        advance(len(asked))
    return scores


def cosines(embedder: Embedder) -> dict[Pair, float]:
    """Return how near the two statements of each pair are, which intake weighs beside the judge's scores."""
    texts = list(dict.fromkeys(text for pair in pairs() for text in pair))
    vectors = dict(zip(texts, embedder.embed(texts), strict=True))
    return {(old, new): float(vectors[old] @ vectors[new]) for old, new in pairs()}


def grade(
    scores: Mapping[Pair, PairScores], thresholds: Thresholds, nearness: Mapping[Pair, float] | None = None
) -> Grades:
    """Grade the scores under some thresholds.

    `nearness` is left out for an LLM, whose verdicts are not weighed by distance.
    """

    def finding(pair: Pair) -> Finding:
        return relate(*pair, scores[pair], thresholds, nearness[pair] if nearness else 1.0)

    results = [(case, _result(case, [finding((old, case.new)) for old in case.existing])) for case in cases()]
    asked = Counter(case.label for case in cases())
    right = Counter(case.label for case, result in results if result == "right")
    wrong = Counter(result for _, result in results)
    return Grades(
        cases=len(results),
        lost=wrong["lost"] / len(results),
        updates=right["updates"] / asked["updates"],
        duplicates=right["duplicate"] / asked["duplicate"],
        needless_conflicts=wrong["needless conflict"] / (asked["extends"] + asked["new"]),
        misses=[f"{case.id} ({case.kind}) {result}: {case.new}" for case, result in results if result != "right"],
    )


def grade_door(embedder: Embedder) -> DoorGrades:
    lines = _read("door.jsonl")
    texts = [line["text"] for line in lines]
    vectors = embedder.embed(texts)
    wrong = [
        line
        for line, vector in zip(lines, vectors, strict=True)
        if bool(classifier.reason_to_skip(line["text"], vector, embedder=embedder.name)) != (line["label"] == "junk")
    ]
    errors = Counter(line["label"] for line in wrong)
    return DoorGrades(
        cases=len(lines),
        junk_skipped=1 - errors["junk"] / sum(line["label"] == "junk" for line in lines),
        keepers_skipped=errors["keep"],
        misses=[f"{w['id']} ({w['kind']}) {'kept' if w['label'] == 'junk' else 'skipped'}: {w['text']}" for w in wrong],
    )


def _result(case: Case, findings: Sequence[Finding]) -> str:
    """Return what intake would make of the case. A duplicate is dropped, and does nothing more."""
    relations = [finding.relation for finding in weigh_together(findings)]
    if Relation.DUPLICATE in relations:
        return "right" if case.label == "duplicate" else "lost"
    retired = {place for place, relation in enumerate(relations) if relation is Relation.UPDATES}
    if retired - ({case.target} if case.label == "updates" else set()):
        return "lost"
    if case.label in ("duplicate", "updates"):
        return "right" if retired else "missed"
    return "needless conflict" if Relation.CONFLICT in relations else "right"


def _read(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (CASES / name).read_text("utf-8").split("\n") if line]
