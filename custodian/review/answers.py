"""Acts on the owner's answers at once, and keeps each as a labelled example."""

import socket
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal

from custodian import clock
from custodian.domain.changes import Change, Link, LinkType, Mention, Ruling, Settle, edit, next_version, supersede
from custodian.domain.decision import OWNER, Logged, quote
from custodian.domain.errors import RefusedError
from custodian.domain.judging.findings import Relation
from custodian.domain.record import Basis, Provenance, Record, Status, Value
from custodian.owner import approvals
from custodian.owner.decisions import by_owner, enact
from custodian.owner.edit import add, archive
from custodian.owner.undo import undo
from custodian.review.items import Answer, Item, Topic
from custodian.review.questions import Questions
from custodian.review.selection import WEEK
from custodian.runtime.process import Runtime
from custodian.store.queries import review
from custodian.store.writer import Writer

# A record that the owner has just confirmed comes up again after this long.
NEXT_LOOK = timedelta(days=180)

# What an answer says about a pair. That the older one is true says nothing of how the two relate.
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
    """`gone`: items that no longer needed an answer."""

    answered: list[str]
    gone: list[str]
    decisions: list[Logged]


def answer(runtime: Runtime, ids: list[str], given: Answer, text: str | None, random: set[str]) -> Reply:
    """Give one answer to several items, all or none."""
    if (given is Answer.EDIT) != bool(text and text.strip()) or (text and len(ids) > 1):
        raise RefusedError("An edit needs one item and its new text, and no other answer takes a text.")
    answered, decisions, now = [], [], clock.now()
    with runtime.writing() as writer:
        # All are found first: what the owner did not see must not be answered for being moved up by an earlier answer.
        questions = Questions(writer, runtime.settings)
        for item in [item for item in map(questions.find, dict.fromkeys(ids)) if item]:
            if _shown(questions.find(item.id)) != _shown(item):
                continue
            made = _Repair(runtime, writer, item).make(given, text or "")
            review.save(writer, _example(item, given, made, item.id in random, now))
            answered.append(item.id)
            decisions += made
    return Reply(answered=answered, gone=[name for name in ids if name not in answered], decisions=decisions)


def take_back(runtime: Runtime) -> list[str]:
    """Undo the latest answer, or the latest group of answers, and return the items that are open again."""
    with runtime.writing() as writer:
        if not (given := review.answers(writer, since=clock.now() - WEEK)):
            raise RefusedError("There is no recent answer to take back. `custodian undo` reverses any decision.")
        latest = [earlier for earlier in given if earlier.at == given[-1].at]
        if decisions := [name for earlier in latest for name in earlier.decisions]:
            undo(runtime, decisions)
        for earlier in latest:
            review.withdraw(writer, earlier.n)
    return [earlier.item for earlier in latest]


def _shown(item: Item | None) -> list[str]:
    return [statement.id for _, statement in item.sides] if item else []


def _example(item: Item, given: Answer, made: list[Logged], random: bool, at: datetime) -> review.Answered:
    # A change that a sender asked for by name was never the judge's to get right.
    judged = item.topic is not Topic.APPROVAL or item.certainty is not None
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


class _Repair:
    """The decisions that one answer to one item comes to."""

    def __init__(self, runtime: Runtime, writer: Writer, item: Item) -> None:
        self._runtime, self._writer, self._item = runtime, writer, item

    def make(self, given: Answer, text: str) -> list[Logged]:
        item = self._item
        if given not in (offered := [choice.answer for choice in item.choices]):
            raise RefusedError(f"{item.id} cannot be answered with {given}. Answer with {', '.join(offered)}.")
        if given is Answer.EDIT:
            return self._edit(text)
        repairs: dict[tuple[Topic, Answer], Callable[[], list[Logged]]] = {
            (Topic.APPROVAL, Answer.AGREE): self._approve,
            (Topic.APPROVAL, Answer.OVERTURN): self._decline,
            (Topic.APPROVAL, Answer.BOTH): self._admit_beside,
            (Topic.RETRACTION, Answer.AGREE): self._approve,
            (Topic.RETRACTION, Answer.OVERTURN): self._decline,
            (Topic.RULE, Answer.AGREE): self._approve,
            (Topic.RULE, Answer.OVERTURN): self._decline,
            (Topic.CONFLICT, Answer.AGREE): self._replace,
            (Topic.CONFLICT, Answer.OLDER): self._drop_newer,
            (Topic.CONFLICT, Answer.OVERTURN): self._keep_both,
            (Topic.CONFLICT, Answer.SAME): self._merge,
            (Topic.COMPLAINT, Answer.AGREE): self._confirm,
            (Topic.COMPLAINT, Answer.OVERTURN): self._retract,
            (Topic.REPLACEMENT, Answer.OVERTURN): self._undo,
            (Topic.REPLACEMENT, Answer.OLDER): lambda: self._undo() + self._drop_newer(),
            (Topic.MERGE, Answer.OVERTURN): self._undo,
            (Topic.SKIP, Answer.OVERTURN): self._undo,
            (Topic.DUE, Answer.AGREE): self._confirm,
            (Topic.DUE, Answer.OVERTURN): self._retract,
            (Topic.APART, Answer.OVERTURN): self._replace,
            (Topic.APART, Answer.SAME): self._merge,
        }
        # To skip, or to agree with what was done, changes nothing.
        return repairs.get((item.topic, given), list)()

    @property
    def _old(self) -> Record:
        return self._writer.get(self._item.sides[0][1].id)

    @property
    def _new(self) -> Record:
        return self._writer.get(self._item.subject.id)

    def _approve(self) -> list[Logged]:
        made = approvals.approve(self._runtime, [self._item.id])
        if made[-1].outcome == "pending":
            # The record had moved on since the proposal, but the item showed the owner its present version.
            made += approvals.approve(self._runtime, [made[-1].id])
        return made

    def _decline(self) -> list[Logged]:
        return approvals.decline(self._runtime, [self._item.id])

    def _undo(self) -> list[Logged]:
        return undo(self._runtime, [self._item.id])

    def _admit_beside(self) -> list[Logged]:
        old, new = self._old, self._new
        changes = [
            Settle(proposal_id=self._item.id, after="withdrawn"),
            *edit(new, status=Status.ACTIVE, approved=True),
            Ruling(old=old.id, new=new.id, relation=Relation.NEW),
        ]
        return self._enact("approved", f"The owner keeps {quote(new)} beside {quote(old)}.", new, changes)

    def _keep_both(self) -> list[Logged]:
        old, new = self._old, self._new
        changes = [*self._end_conflict(), Ruling(old=old.id, new=new.id, relation=Relation.NEW)]
        return self._enact("resolved", f"The owner says that {quote(old)} and {quote(new)} both hold.", new, changes)

    def _replace(self) -> list[Logged]:
        old, new = self._old, self._new
        lineage = [] if new.parent else edit(new, **next_version(old))
        changes = [*self._end_conflict(), *supersede(old, new.id), *lineage]
        return self._enact("resolved", f"The owner says that {quote(new)} replaces {quote(old)}.", new, changes)

    def _merge(self) -> list[Logged]:
        old, new = self._old, self._new
        changes = [
            *self._end_conflict(),
            *supersede(new, old.id),
            Link(source=new.id, type=LinkType.DUPLICATES, target=old.id),
            Mention(record_id=old.id, type="duplicate", provenance=new.provenance, at=new.current_as_of),
            Ruling(old=old.id, new=new.id, relation=Relation.DUPLICATE),
        ]
        return self._enact("resolved", f"The owner says that {quote(new)} repeats {quote(old)}.", old, changes)

    def _drop_newer(self) -> list[Logged]:
        old, new = self._old, self._new
        # Said again, the wrong one may come true; it is then a question for the owner, never a replacement.
        ruling = Ruling(old=old.id, new=new.id, relation=Relation.CONFLICT)
        changes = [*self._end_conflict(), *archive(self._writer, new), _said(new, "retract"), ruling]
        return self._enact("resolved", f"The owner says that {quote(old)} holds, not {quote(new)}.", old, changes)

    def _confirm(self) -> list[Logged]:
        record, now = self._old, clock.now()
        next_look = record.review_at and max(record.review_at, now + NEXT_LOOK)
        changes = [_said(record, "confirm"), *edit(record, basis=Basis.STATED, confidence=1.0, review_at=next_look)]
        return self._enact("confirmed", f"The owner says that {quote(record)} still holds.", record, changes)

    def _retract(self) -> list[Logged]:
        record = self._old
        changes = [_said(record, "retract"), *archive(self._writer, record)]
        return self._enact("retracted", f"The owner says that {quote(record)} no longer holds.", record, changes)

    def _edit(self, text: str) -> list[Logged]:
        """The owner's words take the place of whatever in the item is being served."""
        item = self._item
        served = [r for _, s in item.sides if (r := self._writer.find(s.id)) and r.status is Status.ACTIVE]
        target = served[-1] if served else None
        fields = {"text": text, "kind": (target or item.subject).kind, "scope": item.subject.scope}
        declined = self._decline() if item.topic in (Topic.APPROVAL, Topic.RETRACTION) else []
        result = add(self._runtime, {**fields, "replaces": target and target.id})
        if result.outcome == "rejected" or not result.record_id or not result.decision_id:
            raise RefusedError(result.reason)
        made = [*declined, self._writer.decision(result.decision_id)]
        if item.topic is Topic.CONFLICT and (old := self._old).status is Status.ACTIVE and old.id != result.record_id:
            mine = self._writer.get(result.record_id)
            reason = f"The owner's {quote(mine)} also replaces {quote(old)}."
            made += self._enact("resolved", reason, mine, [*self._end_conflict(), *supersede(old, mine.id)])
        return made

    def _end_conflict(self) -> list[Change]:
        link = review.conflict(self._writer, self._old.id, self._new.id)
        return [Link(source=link.source, type=LinkType.CONFLICTS, target=link.target, on=False)] if link else []

    def _enact(self, outcome: str, reason: str, record: Record, changes: list[Change]) -> list[Logged]:
        return [enact(self._writer, by_owner(outcome, reason, record, changes))]


def _said(record: Record, what: Literal["confirm", "retract"]) -> Change:
    now = clock.now()
    stamp = Provenance(agent=OWNER, machine=socket.gethostname(), session="review", at=now)
    return Mention(record_id=record.id, type=what, provenance=stamp, at=now)
