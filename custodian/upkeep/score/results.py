"""What a self-score found, and how that compares with earlier ones."""

from datetime import datetime
from typing import Literal

from pydantic import Field, TypeAdapter, computed_field

from custodian import clock
from custodian.domain.record import Value
from custodian.store import rated, scores
from custodian.store.reader import Reader
from custodian.upkeep.score.changes import change_of
from custodian.upkeep.score.generating import question_from

Origin = Literal["owner", "rated", "changed", "generated"]
Cause = Literal["never stored", "not retrieved", "outranked", "stale served"]
LABELS: dict[Origin, str] = {
    "owner": "your questions",
    "rated": "questions that agents rated",
    "changed": "questions about what changed",
    "generated": "generated questions",
}

WEEKS = 104
# A slow slide shows only against several weeks back.
COMPARED_RUNS = 4
# One lost answer is the ordinary effect of a growing memory.
LEAST_LOST, LEAST_FALL = 2, 0.1


class QuestionResult(Value):
    """How one question fared."""

    origin: Origin
    question: str = Field(
        default="", description="Only the owner's are stored. The others are looked up or made again."
    )
    rank: int | None = Field(default=None, description="The answer's place among the hits, if it was retrieved.")
    cause: Cause | None = Field(default=None, description="Why it was missed; null if it was found.")
    record_id: str | None = Field(default=None, description="The record that answers it, if there is one.")
    status: str | None = Field(default=None, description="What became of that record, if it is not current.")
    outranked_by: list[str] = []
    source: str | None = Field(default=None, description="The record that changed, or the number of the rating.")
    forbids: bool = Field(default=False, description="Whether a stale answer to the question is known.")
    stale_id: str | None = Field(default=None, description="The hit that gave it as current.")

    @property
    def key(self) -> str:
        return self.question if self.origin == "owner" else str(self.source or self.record_id)


class Tally(Value):
    asked: int
    found: int
    first: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def share(self) -> float | None:
        return self.found / self.asked if self.asked else None


class ScoreRun(Value):
    at: datetime
    owner: Tally
    generated: Tally
    rated: Tally
    changed: Tally
    stale_share: float | None = Field(description="Of the questions with a known stale answer, those that got it.")
    misses: list[QuestionResult]


ANSWERS = TypeAdapter(list[QuestionResult])


def trend(reader: Reader, limit: int = WEEKS) -> list[ScoreRun]:
    """Return the latest self-scores, oldest first. They span every scope, so a confined reader gets none."""
    return [
        ScoreRun(
            at=at,
            owner=tally(answers, "owner"),
            generated=tally(answers, "generated"),
            rated=tally(answers, "rated"),
            changed=tally(answers, "changed"),
            stale_share=_stale_share(answers),
            misses=[_spelled_out(reader, answer) for answer in answers if answer.cause],
        )
        for at, answers in _runs(reader, limit)
    ]


def stale_share(reader: Reader) -> float | None:
    """Return how often the latest self-score was served a stale statement, or None if it knew of none to be served."""
    return next((_stale_share(answers) for _, answers in _runs(reader, 1)), None)


def falling(reader: Reader) -> str | None:
    """Return a sentence if search has got worse.

    Only questions asked both times count, so a hard new one is no fall.
    """
    runs = _runs(reader, COMPARED_RUNS + 1)
    for origin, label in LABELS.items():
        whose = label if origin == "owner" else f"the {label}"
        for at, answers in reversed(runs[:-1]):
            # An answer that was retracted or has expired since is no fault of search.
            now = {a.key: not a.cause for a in runs[-1][1] if a.origin == origin and not a.status}
            then = {a.key: not a.cause for a in answers if a.origin == origin and a.key in now}
            before, after = sum(then.values()), sum(now[key] for key in then)
            if before - after >= max(min(LEAST_LOST, len(then)), LEAST_FALL * len(then), 1):
                return f"Search answers {after} of {len(then)} of {whose}, down from {before} on {at:%Y-%m-%d}."
    return None


def tally(answers: list[QuestionResult], origin: Origin) -> Tally:
    own = [answer for answer in answers if answer.origin == origin]
    return Tally(asked=len(own), found=sum(not a.cause for a in own), first=sum(a.rank == 1 for a in own))


def _stale_share(answers: list[QuestionResult]) -> float | None:
    served = [bool(answer.stale_id) for answer in answers if answer.forbids]
    return sum(served) / len(served) if served else None


def _runs(reader: Reader, limit: int) -> list[tuple[datetime, list[QuestionResult]]]:
    stored = scores.latest(reader, limit)
    return [(at, ANSWERS.validate_json(answers)) for at, answers in stored]


def _spelled_out(reader: Reader, answer: QuestionResult) -> QuestionResult:
    if answer.origin == "owner":
        return answer
    if answer.origin == "rated":
        question = rated.question(reader, int(answer.source or 0))
    elif not (record := reader.find(answer.source or answer.record_id or "")):
        return answer
    elif answer.origin == "changed":
        change = change_of(reader, record, clock.now())
        question = change.question if change else "(no longer known)"
    else:
        question = question_from(record.text)
    return answer.model_copy(update={"question": question or "(purged)"})
