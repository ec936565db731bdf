"""The review's operations. All are the owner's: the queue spans every scope."""

from custodian.domain.record import Kind
from custodian.owner import clearing
from custodian.owner.correcting import Edits
from custodian.review import answers, selection
from custodian.review.items import AS_SHOWN, Answer, Queue
from custodian.review.learning import refitting
from custodian.runtime.process import Runtime


def queue(runtime: Runtime, more: bool = False) -> Queue:
    with runtime.reading() as reader:
        return selection.select(reader, runtime.settings, more)


def answer(
    runtime: Runtime,
    ids: list[str],
    answer: Answer,
    text: str | None = None,
    edits: Edits | None = None,
    only: list[str] | None = None,
    random: bool | None = None,
) -> answers.Reply:
    """An id that ends in a version, as `Item.ref` does, is answered only if the item is still as it was shown.

    `only` names the entries of a list that the answer is for. `random` says whether the items were shown as random
    checks. Left out, the present queue says.
    """
    named = {ref.partition(AS_SHOWN)[0] for ref in ids}
    drawn = {item.id for item in queue(runtime).items if item.random} if random is None else named if random else set()
    edited = edits if text is None else {**(edits or {}), "text": text}
    return answers.answer(runtime, ids, answer, edited, only, drawn)


def take_back(runtime: Runtime, n: int | None = None) -> list[str]:
    return answers.take_back(runtime, n)


def refit(runtime: Runtime) -> refitting.Refit:
    return refitting.refit(runtime)


def roll_back(runtime: Runtime) -> str:
    return refitting.roll_back(runtime)


def clear(runtime: Runtime, through: int, kind: Kind | None = None, scope: str | None = None) -> clearing.Cleared:
    return clearing.clear(runtime, kind, scope, through)
