"""Refits the judge to the owner's answers, adopts the result only if it proves itself, and measures its error rate."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

from custodian.domain.decision import OWNER, Decision
from custodian.domain.errors import RefusedError
from custodian.domain.judging.findings import PairScores, Relation
from custodian.domain.judging.subject import as_judged
from custodian.domain.judging.tuning import Tuning, origin_of
from custodian.domain.record import Record, Value
from custodian.domain.submission import Submission
from custodian.inference.models import as_model_error
from custodian.intake.exam import grading
from custodian.review.items import Answer
from custodian.runtime.process import Runtime
from custodian.store import tuning
from custodian.store.queries import review
from custodian.store.reader import Reader

# Fewer answers than this say more about chance than about the owner.
LEAST_ANSWERS, LEAST_NEW_ANSWERS = 20, 10
# Several recipes are tried, so one answer's lead may be luck.
LEAST_GAIN = 2
# The latest answers are the owner's present mind, and each costs the judge a reading.
MOST_ANSWERS = 600
_Z_95 = 1.96
_LABELS = (Relation.DUPLICATE, Relation.UPDATES, Relation.NEW)


class Refit(Value):
    adopted: bool
    summary: str


class ErrorRate(Value):
    """The error rate among the random checks. `low` and `high` bound a 95% Wilson interval."""

    checked: int
    wrong: int
    low: float
    high: float

    @property
    def sentence(self) -> str:
        if not self.checked:
            return "No random check has been answered yet, so the judge's real error rate is unknown."
        return (
            f"You overturned {self.wrong} of {self.checked} random checks, so the judge's real error rate is "
            f"between {self.low:.0%} and {self.high:.0%} (95% interval)."
        )


def error_rate(reader: Reader) -> ErrorRate:
    checks = [given for given in review.answers(reader) if given.random and given.answer != Answer.SKIP]
    # An edit changes the wording, and is no verdict on the judge.
    verdicts = [given.answer != Answer.AGREE for given in checks if given.answer != Answer.EDIT]
    count, wrong = len(verdicts), sum(verdicts)
    if not count:
        return ErrorRate(checked=0, wrong=0, low=0, high=1)
    middle = (wrong + _Z_95**2 / 2) / (count + _Z_95**2)
    half = _Z_95 * math.sqrt(wrong * (count - wrong) / count + _Z_95**2 / 4) / (count + _Z_95**2)
    return ErrorRate(checked=count, wrong=wrong, low=max(middle - half, 0), high=min(middle + half, 1))


def in_force(runtime: Runtime) -> Tuning:
    """Return the tuning in force. With no home yet, that is the judge as it ships."""
    if not runtime.home.database.exists():
        return Tuning()
    with runtime.reading() as reader:
        return tuning.current(reader, runtime.models.judge.version)


def graded(
    tuned: Tuning, scores: Mapping[grading.Pair, PairScores], nearness: Mapping[grading.Pair, float]
) -> grading.Grades:
    adjusted = {pair: tuned.adjust(*pair, score) for pair, score in scores.items()}
    return grading.grade(adjusted, tuned.thresholds, nearness)


def refit(runtime: Runtime) -> Refit:
    judge, present = runtime.models.judge, in_force(runtime)
    with runtime.reading() as reader:
        used, labelled = tuning.last_answer_used(reader, judge.version), _labelled(reader)
        owner = runtime.owner(reader)
    unseen = sum(n > used for n, *_ in labelled)
    if missing := max(LEAST_ANSWERS - len(labelled), LEAST_NEW_ANSWERS - unseen, 0):
        return Refit(
            adopted=False, summary=f"Answers about pairs still needed before the judge is refitted: {missing}."
        )

    from custodian.review.learning import fitting

    texts = [as_judged(owner, (old, new)) for _, old, new, _ in labelled]
    with as_model_error("judge"):
        scores = judge.compare(texts)
    examples = [
        fitting.Example(n, *read, score, origin_of(new), label)
        for (n, _, new, label), read, score in zip(labelled, texts, scores, strict=True)
    ]
    # The tuning in force has seen the older answers, so only the newer ones compare the two fairly.
    tested = [example for example in examples if example.n > used]
    before = fitting.agreement((present, example) for example in tested)
    overall = fitting.agreement((present, example) for example in examples)
    trials = [(recipe, fitting.kept_aside(recipe, examples, tested)) for recipe in fitting.RECIPES]
    sitting = cache(lambda: (grading.sit(judge), grading.cosines(runtime.models.embedder)))
    verdict = f"no refit did better on answers kept aside (it agrees with {before.agreed} of {len(tested)})"
    for recipe, after in sorted(trials, key=lambda trial: -trial[1].agreed):
        if after.agreed < before.agreed + LEAST_GAIN or after.hidden > before.hidden:
            continue
        candidate = fitting.fit(recipe, examples)
        if fitting.agreement((candidate, example) for example in examples).agreed < overall.agreed:
            continue
        with as_model_error("judge"):
            sat = sitting()
        if not _no_worse(graded(candidate, *sat), graded(present, *sat)):
            verdict = "each refit that suited your answers better did worse on the exam"
            continue
        summary = (
            f"Refitted on {len(examples)} answers. Of {len(tested)} kept aside it agrees with {after.agreed}, "
            f"up from {before.agreed}, and it does no worse on the exam.{_set_apart(candidate)}"
        )
        return _adopt(runtime, candidate, examples[-1].n, summary)
    return Refit(adopted=False, summary=f"The judge stays as it is: {verdict}.")


def roll_back(runtime: Runtime) -> str:
    """Put the tuning before the present one back in force."""
    version = runtime.models.judge.version
    with runtime.writing() as writer:
        if not (number := tuning.current(writer, version).number):
            raise RefusedError("The judge is as it ships, so there is nothing to roll back.")
        tuning.retire(writer, number)
        earlier = tuning.current(writer, version).number
        now = f"uses tuning {earlier} again" if earlier else "is as it ships"
        reason = f"The owner rolled back tuning {number}. The judge {now}."
        writer.apply(Decision(outcome="rolled back", reason=reason, actor=OWNER, method=OWNER))
    return reason


def _adopt(runtime: Runtime, candidate: Tuning, last_answer: int, summary: str) -> Refit:
    version = runtime.models.judge.version
    with runtime.writing() as writer:
        number = tuning.adopt(writer, candidate, version, last_answer, summary)
        reason = f"The judge adopted tuning {number}. {summary}"
        writer.apply(Decision(outcome="tuned", reason=reason, actor="job:report", method=version))
    return Refit(adopted=True, summary=reason)


def _no_worse(new: grading.Grades, old: grading.Grades) -> bool:
    return (
        new.lost <= old.lost
        and new.updates >= old.updates
        and new.duplicates >= old.duplicates
        and new.needless_conflicts <= old.needless_conflicts
    )


def _set_apart(tuned: Tuning) -> str:
    return f" It is more careful with: {', '.join(tuned.origins)}." if tuned.origins else ""


def _labelled(reader: Reader) -> Sequence[tuple[int, Record, Record, Relation]]:
    """Return the latest word on each pair, oldest first. What was purged is no longer learned from."""
    latest: dict[tuple[str, str], tuple[int, Record, Record, Relation]] = {}
    for given in [given for given in review.answers(reader) if given.label in _LABELS][-MOST_ANSWERS:]:
        old, new = _statement(reader, given.old), _statement(reader, given.new)
        if old and new and given.label:
            latest[old.text, new.text] = (given.n, old, new, Relation(given.label))
    return sorted(latest.values(), key=lambda labelled: labelled[0])


def _statement(reader: Reader, name: str | None) -> Record | None:
    if record := reader.find(name or ""):
        return None if record.purged else record
    decision = reader.decision(name or "")
    return Submission.model_validate(decision.submission).to_record(decision.at) if decision.submission else None
