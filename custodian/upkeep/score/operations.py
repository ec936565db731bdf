"""The owner's questions and the self-score's results, as operations."""

from collections.abc import Sequence

from custodian.domain.record import Value
from custodian.runtime.process import Runtime
from custodian.upkeep.score import QuestionResult, ScoreRun, falling, questions, trend
from custodian.upkeep.score.questions import FixedQuestion
from custodian.upkeep.score.run import RECORD_ID, ask


class Scores(Value):
    runs: list[ScoreRun]
    falling: str | None
    texts: dict[str, str]


def add_question(
    runtime: Runtime,
    question: str,
    expect: list[str],
    scope: str | None = None,
    require: Sequence[str] = (),
    forbid: Sequence[str] = (),
) -> QuestionResult:
    """Add a fixed question, and say how it fares now."""
    with runtime.reading() as reader:
        for name in filter(RECORD_ID.fullmatch, [*expect, *require, *forbid]):
            reader.get(name)
        fields = {"ask": question, "expect": expect, "scope": scope, "require": [*require], "forbid": [*forbid]}
        return ask(runtime, reader, questions.add(runtime.home, fields))


def list_questions(runtime: Runtime) -> list[FixedQuestion]:
    return questions.load(runtime.home)


def remove_question(runtime: Runtime, number: int) -> FixedQuestion:
    return questions.remove(runtime.home, number)


def scores(runtime: Runtime) -> Scores:
    """Return the trend, with the texts of the records that the latest misses name."""
    with runtime.reading() as reader:
        runs = trend(reader)
        misses = runs[-1].misses if runs else []
        named = [name for miss in misses for name in (miss.record_id, miss.stale_id, *miss.outranked_by)]
        texts = {name: record.text for name, record in reader.by_ids(filter(None, named)).items()}
        return Scores(runs=runs, falling=falling(reader), texts=texts)
