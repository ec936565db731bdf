"""The review's operations. All are the owner's: the queue spans every scope."""

from custodian.domain.record import Kind
from custodian.owner import clearing
from custodian.review import answers, selection
from custodian.review.items import Answer, Queue
from custodian.review.learning import refitting
from custodian.runtime.process import Runtime


def queue(runtime: Runtime, more: bool = False) -> Queue:
    with runtime.reading() as reader:
        return selection.select(reader, runtime.settings, more)


def answer(
    runtime: Runtime, ids: list[str], answer: Answer, text: str | None = None, random: bool | None = None
) -> answers.Reply:
    """`random` says whether the items were shown as random checks. Left out, the present queue says."""
    drawn = [item.id for item in queue(runtime).items if item.random] if random is None else ids if random else []
    return answers.answer(runtime, ids, answer, text, set(drawn))


def take_back(runtime: Runtime) -> list[str]:
    return answers.take_back(runtime)


def refit(runtime: Runtime) -> refitting.Refit:
    return refitting.refit(runtime)


def roll_back(runtime: Runtime) -> str:
    return refitting.roll_back(runtime)


def clear(runtime: Runtime, through: int, kind: Kind | None = None, scope: str | None = None) -> clearing.Cleared:
    return clearing.clear(runtime, kind, scope, through)
