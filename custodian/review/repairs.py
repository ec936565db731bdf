"""The decisions that one answer to one item comes to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from custodian import clock
from custodian.domain.changes import Change, Link, LinkType, Mention, Ruling, Settle, edit, next_version, supersede
from custodian.domain.decision import Logged, quote
from custodian.domain.errors import RefusedError
from custodian.domain.judging.findings import Relation
from custodian.domain.record import Basis, Proposal, Record, Status, same_text_key
from custodian.owner import approvals, correcting, new_rules, undo
from custodian.owner.decisions import Transaction, by_owner, holds_now, said_by_owner
from custodian.owner.edit import archive
from custodian.review import lapsed
from custodian.review.items import Answer, ReviewItem, Topic
from custodian.review.showing import Showing
from custodian.runtime.process import Runtime
from custodian.store.queries import review, waiting

# A record that the owner has just confirmed comes up again after this long.
NEXT_LOOK = timedelta(days=180)


@dataclass(frozen=True)
class PreparedAnswer:
    """An answer, with all that needs a model worked out, so that carrying it out needs none."""

    item: ReviewItem
    answer: Answer
    # This is the item itself or, of a list, the entries that the answer is for.
    entries: list[ReviewItem]
    # This is the step of a sequence that is to be current.
    pick: str | None = None
    revised: Record | None = None
    only_words_edited: bool = False
    rules_kept_as_facts: list[Record] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        """Those of the records that it may create."""
        unstored = [shown for _, shown in self.item.sides if shown.id == self.item.decision_id]
        stored = unstored if self.answer is Answer.OVERTURN else []
        return [*(s.text for s in stored), *(r.text for r in (self.revised, *self.rules_kept_as_facts) if r)]


def plan(
    runtime: Runtime,
    item: ReviewItem,
    given: Answer,
    named: str,
    edits: correcting.Edits | None,
    only: list[str] | None,
) -> PreparedAnswer:
    """`named` is the id that the answer gave, which may be that of one step."""
    entries = [part for part in item.parts if only is None or part.id in only] if item.parts else [item]
    planned, offered = PreparedAnswer(item, given, entries), [choice.answer for choice in item.choices]
    if given is Answer.OLDER and (steps := [step for step in item.steps if named in (step.proposal_id, step.id)]):
        return replace(planned, pick=steps[0].proposal_id)
    if given not in offered:
        raise RefusedError(f"{item.id} cannot be answered with {given}. Answer with {', '.join(offered)}.")
    if not entries and given is not Answer.SKIP:
        raise RefusedError("Nothing was changed. Choose the entries that your answer is for.")
    with runtime.reading() as reader:
        base = Showing(reader, runtime.settings).get(item.draft.id)
        rules = list(reader.by_ids(entry.id for entry in entries if entry.topic is Topic.RULE).values())
    if edits is not None:
        revised = correcting.revised(runtime, base, edits)
        revised = revised.model_copy(update={"approved": True, "review_at": _next_look(revised, edits)})
        return replace(planned, revised=revised, only_words_edited=edits.keys() <= {"text"})
    if given is Answer.OVERTURN:
        return replace(planned, rules_kept_as_facts=new_rules.really_settings(runtime, rules))
    return replace(planned, rules_kept_as_facts=rules if given is Answer.BOTH else [])


def _next_look(record: Record, edits: correcting.Edits) -> datetime | None:
    """The owner has just looked at it, so a day for review that has come would only ask the same again."""
    is_due = record.review_at and record.review_at <= clock.now() and "review_at" not in edits
    return clock.now() + NEXT_LOOK if is_due else record.review_at


def carry_out(change: Transaction, planned: PreparedAnswer) -> list[Logged]:
    return [made for entry in planned.entries for made in _Repair(change, planned, entry).make()]


class _Repair:
    def __init__(self, change: Transaction, planned: PreparedAnswer, item: ReviewItem) -> None:
        self._change, self._memory, self._plan, self._item = change, change.memory, planned, item

    def make(self) -> list[Logged]:
        if self._plan.revised:
            return self._edit(self._plan.revised)
        repairs: dict[tuple[Topic, Answer], Callable[[], list[Logged]]] = {
            (Topic.APPROVAL, Answer.AGREE): self._approve,
            (Topic.APPROVAL, Answer.OVERTURN): self._decline,
            (Topic.APPROVAL, Answer.OLDER): self._pick,
            (Topic.APPROVAL, Answer.BOTH): self._admit_beside,
            (Topic.RETRACTION, Answer.AGREE): self._approve,
            (Topic.RETRACTION, Answer.OVERTURN): self._decline,
            (Topic.UPDATE, Answer.AGREE): self._approve,
            (Topic.UPDATE, Answer.OVERTURN): self._decline,
            (Topic.UPDATE, Answer.OLDER): self._pick,
            (Topic.RULE, Answer.AGREE): lambda: [self._change.apply(new_rules.approval(self._new))],
            (Topic.RULE, Answer.OVERTURN): self._decline_rule,
            (Topic.RULE, Answer.BOTH): self._decline_rule,
            (Topic.CONFLICT, Answer.AGREE): self._replace,
            (Topic.CONFLICT, Answer.OLDER): self._drop_newer,
            (Topic.CONFLICT, Answer.OVERTURN): self._keep_both,
            (Topic.CONFLICT, Answer.SAME): self._merge,
            (Topic.COMPLAINT, Answer.AGREE): self._confirm,
            (Topic.COMPLAINT, Answer.OVERTURN): self._retract,
            (Topic.REPLACEMENT, Answer.OVERTURN): self._overturn,
            (Topic.REPLACEMENT, Answer.OLDER): lambda: self._overturn() + self._drop_newer(),
            (Topic.MARK, Answer.OVERTURN): self._overturn,
            (Topic.MERGE, Answer.OVERTURN): self._overturn,
            (Topic.SKIP, Answer.OVERTURN): self._overturn,
            (Topic.TASK, Answer.AGREE): lambda: [self._change.apply(lapsed.renewal(self._memory, self._item))],
            (Topic.TASK, Answer.OVERTURN): lambda: [self._change.apply(lapsed.closing(self._memory, self._item))],
            (Topic.DUE, Answer.AGREE): self._confirm,
            (Topic.DUE, Answer.OVERTURN): self._retract,
            (Topic.APART, Answer.OVERTURN): self._replace,
            (Topic.APART, Answer.SAME): self._merge,
        }
        # To skip, or to agree with what was done, changes nothing.
        return repairs.get((self._item.topic, self._plan.answer), list)()

    @property
    def _old(self) -> Record:
        return self._memory.get(self._item.sides[0][1].id)

    @property
    def _new(self) -> Record:
        return self._memory.get(self._item.subject.id)

    @property
    def _proposals(self) -> list[Proposal]:
        return [proposal for name in self._item.proposals if (proposal := waiting.proposal(self._memory, name))]

    def _approve(self) -> list[Logged]:
        return approvals.approve_each(self._change, self._proposals, shown=True)

    def _decline(self) -> list[Logged]:
        return approvals.decline_each(self._change, self._proposals)

    def _pick(self) -> list[Logged]:
        """The steps before the chosen one are history, and those after it never happened."""
        proposals = self._proposals
        place = [proposal.id for proposal in proposals].index(self._plan.pick or proposals[-1].id)
        chosen, later = proposals[place], proposals[place + 1 :]
        # One statement may overtake several, each by a proposal of its own.
        own = [p for p in proposals[: place + 1] if p.record_id == chosen.record_id]
        earlier = [p for p in proposals[:place] if p.record_id not in (None, chosen.record_id)]
        return [
            *approvals.decline_each(self._change, later),
            *approvals.approve_each(self._change, earlier, shown=True),
            *(approvals.approve_older(self._change, proposal) for proposal in own),
        ]

    def _decline_rule(self) -> list[Logged]:
        is_fact = any(rule.id == self._item.id for rule in self._plan.rules_kept_as_facts)
        return [self._change.apply(new_rules.refusal(self._new, keep_as_fact=is_fact))]

    def _overturn(self) -> list[Logged]:
        return [undo.overturn(self._change, self._item.id)]

    def _admit_beside(self) -> list[Logged]:
        made = approvals.decline_each(self._change, [p for p in self._proposals if p.action == "retract"])
        standing = [self._old]
        for step in self._item.steps:
            new = self._memory.get(step.id)
            changes = [
                Settle(proposal_id=step.proposal_id or "", after="withdrawn"),
                *edit(new, status=Status.ACTIVE, approved=True),
                *(Ruling(old=old.id, new=new.id, relation=Relation.NEW) for old in standing),
            ]
            made += self._enact("approved", f"The owner keeps {quote(new)} beside {quote(standing[0])}.", new, changes)
            standing.append(new)
        return made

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
        changes = [*self._end_conflict(), *archive(self._memory, new), said_by_owner(new, "retract"), ruling]
        return self._enact("resolved", f"The owner says that {quote(old)} holds, not {quote(new)}.", old, changes)

    def _confirm(self) -> list[Logged]:
        record, now = self._old, clock.now()
        next_look = record.review_at and max(record.review_at, now + NEXT_LOOK)
        changes = [
            said_by_owner(record, "confirm"),
            *edit(record, basis=Basis.STATED, confidence=1.0, review_at=next_look),
        ]
        return self._enact("confirmed", f"The owner says that {quote(record)} still holds.", record, changes)

    def _retract(self) -> list[Logged]:
        record = self._old
        changes = [said_by_owner(record, "retract"), *archive(self._memory, record)]
        return self._enact("retracted", f"The owner says that {quote(record)} no longer holds.", record, changes)

    def _edit(self, mine: Record) -> list[Logged]:
        """The owner's version takes the place of whatever in the item is being served."""
        made = self._decline()
        served = [r for _, s in self._item.sides if (r := self._memory.find(s.id)) and r.status is Status.ACTIVE]
        if self._item.topic is not Topic.CONFLICT:
            served = served[-1:]
        if kept := next((record for record in served if self._says_the_same(record, mine)), None):
            changes = [*edit(kept, approved=True), *holds_now(kept)]
            made += self._enact("confirmed", f"The owner says that {quote(kept)} holds.", kept, changes)
        else:
            made.append(self._change.apply(correcting.correction(self._memory, mine, served.pop() if served else None)))
        mine = kept or mine
        for other in (record for record in served if record is not kept):
            reason = f"The owner's {quote(mine)} also replaces {quote(other)}."
            made += self._enact("resolved", reason, mine, [*self._end_conflict(), *supersede(other, mine.id)])
        return made

    def _says_the_same(self, served: Record, mine: Record) -> bool:
        """To type the words of what is current is to keep it, with its own dates and terms."""
        same_words = same_text_key(served.text) == same_text_key(mine.text)
        is_another = served.id != self._item.draft.id
        return correcting.says_the_same(served, mine) or (same_words and is_another and self._plan.only_words_edited)

    def _end_conflict(self) -> list[Change]:
        link = review.conflict(self._memory, self._old.id, self._new.id)
        return [Link(source=link.source, type=LinkType.CONFLICTS, target=link.target, on=False)] if link else []

    def _enact(self, outcome: str, reason: str, record: Record, changes: list[Change]) -> list[Logged]:
        return [self._change.apply(by_owner(outcome, reason, record, changes))]
