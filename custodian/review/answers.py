"""Acts on the owner's answers at once, and keeps each as a labelled example."""

from dataclasses import dataclass
from datetime import datetime

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.decision import Logged
from custodian.domain.errors import RefusedError
from custodian.domain.judging.findings import Relation
from custodian.domain.record import Value, excerpt
from custodian.owner import undo
from custodian.owner.correcting import Edits
from custodian.owner.decisions import transaction
from custodian.review import repairs
from custodian.review.items import AS_SHOWN, Answer, Given, ReviewItem, Topic, label_of
from custodian.review.selection import ANSWERS_COUNT_FOR, find
from custodian.review.showing import Showing
from custodian.runtime.process import Runtime
from custodian.store.queries import review
from custodian.store.reader import Reader

# This is what an answer says about a pair. That the older one is true says nothing of how the two relate.
_LABELS: dict[tuple[Topic, Answer], str] = {
    (Topic.APPROVAL, Answer.AGREE): Relation.UPDATES,
    (Topic.APPROVAL, Answer.BOTH): Relation.NEW,
    (Topic.CONFLICT, Answer.AGREE): Relation.UPDATES,
    (Topic.CONFLICT, Answer.OVERTURN): Relation.NEW,
    (Topic.CONFLICT, Answer.SAME): Relation.DUPLICATE,
    (Topic.REPLACEMENT, Answer.AGREE): Relation.UPDATES,
    (Topic.REPLACEMENT, Answer.OVERTURN): Relation.NEW,
    (Topic.MERGE, Answer.AGREE): Relation.DUPLICATE,
    (Topic.MERGE, Answer.OVERTURN): Relation.NEW,
    (Topic.APART, Answer.AGREE): Relation.NEW,
    (Topic.APART, Answer.OVERTURN): Relation.UPDATES,
    (Topic.APART, Answer.SAME): Relation.DUPLICATE,
    (Topic.SKIP, Answer.AGREE): "skip",
    (Topic.SKIP, Answer.OVERTURN): "keep",
}


class Reply(Value):
    """The result of an answer.

    `gone` has the items that were left alone, because they were settled or changed meanwhile, and `moved` has those of
    them that still wait. `n` names the answer, so that it can be taken back.
    """

    answered: list[str]
    gone: list[str]
    moved: list[str] = []
    decisions: list[Logged]
    n: int | None = None


@dataclass(frozen=True)
class _Named:
    """An item as an answer names it. `version` is empty if it gave only the id."""

    id: str
    version: str

    def find(self, memory: Reader, settings: Settings) -> ReviewItem | None:
        # An id alone says nothing of proposals that came after it.
        return find(memory, settings, self.id, without_later=not self.version)


def answer(
    runtime: Runtime, refs: list[str], given: Answer, edits: Edits | None, only: list[str] | None, random: set[str]
) -> Reply:
    """Give one answer to several items, all or none."""
    if (given is Answer.EDIT) != (edits is not None) or (edits is not None and len(refs) > 1):
        raise RefusedError("An edit needs one item and its new text, and no other answer takes a text.")
    settings, now = runtime.settings, clock.now()
    named = [_Named(*ref.partition(AS_SHOWN)[::2]) for ref in dict.fromkeys(refs)]
    with runtime.reading() as reader:
        found = {one: item for one in named if (item := one.find(reader, settings))}
    as_shown = {one: item for one, item in found.items() if one.version in ("", item.version)}
    plans = {
        one: repairs.plan(runtime, item, given, one.id, edits, only)
        for one, item in as_shown.items()
        if not any(set(item.proposals) < set(other.proposals) for other in as_shown.values() if item.proposals)
    }
    done: list[ReviewItem] = []
    decisions, n = [], None
    with transaction(runtime, [text for plan in plans.values() for text in plan.texts]) as change:
        for one, plan in plans.items():
            # An earlier answer of this group, or another writer, may have moved it.
            if (item := one.find(change.memory, settings)) and item.version == plan.item.version:
                made = repairs.carry_out(change, plan)
                n = review.save(change.memory, _example(item, given, made, one.id in random, now))
                done.append(item)
                decisions += made
        settled = {name for item in done for name in (item.id, *item.proposals)}
        answered = [one.id for one, item in as_shown.items() if item.id in settled]
        gone = [one for one in named if one.id not in answered]
        moved = [item.id for one in gone if (item := one.find(change.memory, settings))]
    return Reply(answered=answered, gone=[one.id for one in gone], moved=moved, decisions=decisions, n=n)


def take_back(runtime: Runtime, n: int | None = None) -> list[str]:
    """Undo the answer with this number, or else the latest, with its group. Return the items that are open again."""
    with transaction(runtime) as change:
        if not (group := _group(change.memory, n)):
            raise RefusedError("There is no such recent answer to take back. `custodian undo` reverses any decision.")
        undo.take_back(change, [name for given in group for name in given.decisions])
        for given in group:
            review.withdraw(change.memory, given.n)
    return [given.item for given in group]


def describe(reader: Reader, settings: Settings, n: int | None = None) -> Given | None:
    """Return what `take_back` would undo, in the owner's words."""
    if not (group := _group(reader, n)):
        return None
    last = group[-1]
    name = last.new or last.old
    about = excerpt(Showing(reader, settings).text_of(name), 60) if name else "a list"
    others = f" and {len(group) - 1} more" if len(group) > 1 else ""
    return Given(n=last.n, label=label_of(last.topic, last.answer), about=about + others)


def _group(memory: Reader, n: int | None) -> list[review.Answered]:
    """The answers that were given together share their time."""
    recent = review.answers(memory, since=clock.now() - ANSWERS_COUNT_FOR)
    times = [given.at for given in recent if n in (None, given.n)]
    return [given for given in recent if times and given.at == times[-1]]


def _example(item: ReviewItem, given: Answer, made: list[Logged], random: bool, at: datetime) -> review.Answered:
    # The judge did not find a change that a sender asked for by name, and never compared the ends of a sequence.
    judged = item.topic is not Topic.APPROVAL or (item.certainty is not None and not item.needs_reading)
    return review.Answered(
        at=at,
        item=item.id,
        topic=item.topic,
        answer=given,
        random=random,
        old=item.old and item.old.id,
        new=item.new and item.new.id,
        label=_LABELS.get((item.topic, given)) if judged else None,
        decisions=[decision.id for decision in made],
    )
