"""Pages and the self-score's questions, as operations."""

from pydantic import NonNegativeInt

from custodian.domain.record import Value
from custodian.recall.pages import catalog
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime
from custodian.upkeep.score import Answer, ScoreRun, falling, questions, trend
from custodian.upkeep.score.questions import Question
from custodian.upkeep.score.run import RECORD_ID, ask


class Scores(Value):
    runs: list[ScoreRun]
    falling: str | None
    texts: dict[str, str]


def page(call: Call, name: str, scope: str | None = None, budget: NonNegativeInt | None = None) -> str:
    return catalog.page(call.reader, call.runtime.settings, name, scope=scope, budget=budget)


def add_question(runtime: Runtime, question: str, expect: list[str], scope: str | None = None) -> Answer:
    """Add a fixed question, and say how it fares now."""
    with runtime.reading() as reader:
        for name in filter(RECORD_ID.fullmatch, expect):
            reader.get(name)
        return ask(runtime, reader, questions.add(runtime.home, {"ask": question, "expect": expect, "scope": scope}))


def list_questions(runtime: Runtime) -> list[Question]:
    return questions.load(runtime.home)


def remove_question(runtime: Runtime, number: int) -> Question:
    return questions.remove(runtime.home, number)


def scores(runtime: Runtime) -> Scores:
    """The trend, with the texts of the records that the latest misses name."""
    with runtime.reading() as reader:
        runs = trend(reader)
        named = [name for run in runs[-1:] for miss in run.misses for name in (miss.record_id, *miss.outranked_by)]
        texts = {name: record.text for name, record in reader.by_ids(filter(None, named)).items()}
        return Scores(runs=runs, falling=falling(reader), texts=texts)
