"""Puts a proposal, a conflict, a judgement or a record to the owner as an item, if it still needs an answer."""

import re
from collections.abc import Iterable
from datetime import datetime

from custodian import clock
from custodian.authority.terms import terms_of
from custodian.config.settings import Settings
from custodian.domain.changes import Created, Link, LinkType, Set
from custodian.domain.decision import Logged, Outcome
from custodian.domain.record import Kind, Proposal, Record, Status
from custodian.domain.submission import Submission
from custodian.review.items import Item, Statement, Topic
from custodian.store.queries import review
from custodian.store.reader import Reader

TOPIC_OF = {
    Outcome.REPLACED.value: Topic.REPLACEMENT,
    Outcome.HISTORICAL.value: Topic.REPLACEMENT,
    Outcome.DUPLICATE.value: Topic.MERGE,
    Outcome.SKIPPED.value: Topic.SKIP,
    Outcome.STORED.value: Topic.APART,
    Outcome.EXTENDED.value: Topic.APART,
}
# A conflict's id is those of its two records, joined by this.
_VERSUS = "~"
# How a reason names the statements that stand beside it.
_OLDER, _NEWER, _KEPT = "the older one", "the newer one", "the kept one"
# What a receipt's reason says about the next step, which here is a key away.
_NEEDLESS = re.compile(r" (Undo this decision to store it after all|Both are kept until the owner decides)\.$")


class Questions:
    def __init__(self, reader: Reader, settings: Settings) -> None:
        self._reader, self._settings = reader, settings
        self._fetched: dict[str, Record] = {}

    def fetch(self, record_ids: Iterable[str | None]) -> None:
        """Read at once the records that many items will show. Only for a reader whose view does not change."""
        self._fetched |= self._reader.by_ids(filter(None, record_ids))

    def find(self, item_id: str) -> Item | None:
        """The item with this id as it stands now, whether or not this week's queue holds it."""
        reader = self._reader
        if _VERSUS in item_id:
            link = review.conflict(reader, *item_id.split(_VERSUS, 1))
            return link and self.conflict(link)
        if record := reader.find(item_id):
            if waiting := reader.proposals(record_id=record.id):
                return self.proposal(waiting[0])
            return self.rule(record) or self.due(record)
        if proposal := review.proposal(reader, item_id):
            return self.proposal(proposal)
        if complaints := review.complaints(reader, 1, item_id):
            return self.complaint(complaints[0])
        if review.is_answered(reader, item_id):
            return None
        decision = reader.find_decision(item_id)
        return self.judgement(decision) if decision else None

    def proposal(self, proposal: Proposal) -> Item:
        old, decision = self._record(proposal.target), self._reader.decision(proposal.id)
        new = self._record(proposal.record_id) if proposal.record_id else None
        # It is the current version that an approval would end up replacing.
        head = self._reader.head(old)
        shown = head if head.status is Status.ACTIVE else old
        names = {old.id: "the current one" if shown is old else "an earlier version"}
        return Item(
            id=proposal.id,
            topic=Topic.APPROVAL if new else Topic.RETRACTION,
            old=self._statement(shown),
            new=new and self._statement(new),
            reason=self._reason(decision.id, names) + ("" if new else f" {proposal.agent} asks."),
            decision_id=decision.id,
            certainty=decision.certainty,
            terms=terms_of(new) if new and new.kind is Kind.RULE else [],
        )

    def rule(self, rule: Record) -> Item | None:
        if rule.kind is not Kind.RULE or rule.approved or rule.status is not Status.ACTIVE:
            return None
        reason = "A rule permits nothing until you approve it."
        return Item(id=rule.id, topic=Topic.RULE, new=self._statement(rule), reason=reason, terms=terms_of(rule))

    def conflict(self, link: review.Conflict) -> Item | None:
        old, new = _in_order(self._record(link.target), self._record(link.source))
        if not old.is_current(clock.now()) or not new.is_current(clock.now()):
            return None
        decision = self._reader.decision(link.decision_id)
        item = self._pair(decision, Topic.CONFLICT, old, new)
        reason, certainty = item.reason, item.certainty
        if decision.outcome != Outcome.CONFLICT:
            # That decision did something else, and noted this conflict on the side.
            reason, certainty = "They may not both be true.", None
        if advice := review.advice(self._reader, link):
            reason += " " + self._reason(advice, {old.id: _OLDER, new.id: _NEWER})
        return item.model_copy(update={"id": f"{old.id}{_VERSUS}{new.id}", "reason": reason, "certainty": certainty})

    def complaint(self, complaint: review.Complaint) -> Item:
        return Item(
            id=complaint.decision_id,
            topic=Topic.COMPLAINT,
            old=self._statement(self._record(complaint.record_id)),
            reason=f"{complaint.agent} reported this as {complaint.verdict}.",
            decision_id=complaint.decision_id,
        )

    def due(self, record: Record) -> Item | None:
        now = clock.now()
        confidence = record.confidence_at(now, self._settings.monthly_decay)
        if not record.is_current(clock.now()):
            return None
        if record.review_at and record.review_at <= now:
            reason = f"It was to be looked at again on {self._day(record.review_at)}."
        elif confidence < self._settings.review_below:
            reason = f"Nobody has mentioned or used it for so long that confidence in it is down to {confidence:.0%}."
        else:
            return None
        return Item(id=record.id, topic=Topic.DUE, old=self._statement(record), reason=reason)

    def judgement(self, decision: Logged) -> Item | None:
        """None once memory has moved on, so that an answer would repair nothing."""
        topic = TOPIC_OF.get(decision.outcome)
        if not topic or decision.undone_by or decision.erased:
            return None
        if topic is Topic.SKIP:
            return self._not_stored(decision, topic, None)
        if decision.certainty is None or not decision.record_id:
            return None
        if topic is Topic.MERGE and decision.submission:
            kept = self._record(decision.record_id)
            return self._not_stored(decision, topic, kept) if kept.is_current(clock.now()) else None
        if topic is Topic.APART:
            nearest = _nearest(decision)
            pair = nearest and _in_order(self._record(nearest), self._record(decision.record_id))
            current = all(record.is_current(clock.now()) for record in pair or ())
            standing = pair and current and not self._reader.ruling(pair[0].text, pair[1].text)
            return self._pair(decision, topic, *pair) if pair and standing else None
        hidden = self._record(name) if (name := _hidden(decision)) else None
        if not hidden or hidden.purged or not hidden.superseded_by:
            return None
        if not (kept := self._record(hidden.superseded_by)).is_current(clock.now()):
            return None
        return self._pair(decision, topic, *((kept, hidden) if topic is Topic.MERGE else (hidden, kept)))

    def _pair(self, decision: Logged, topic: Topic, old: Record, new: Record) -> Item:
        names = {old.id: _KEPT, new.id: "the other"} if topic is Topic.MERGE else {old.id: _OLDER, new.id: _NEWER}
        return Item(
            id=decision.id,
            topic=topic,
            old=self._statement(old),
            new=self._statement(new),
            reason=self._reason(decision.id, names),
            decision_id=decision.id,
            certainty=decision.certainty,
        )

    def _not_stored(self, decision: Logged, topic: Topic, kept: Record | None) -> Item | None:
        if not (decision.submission or {}).get("text"):
            return None
        unstored = Submission.model_validate(decision.submission).to_record(decision.at)
        if any(twin.status is Status.ACTIVE for twin in self._reader.same_text(unstored.text, unstored.scope)):
            return None
        return Item(
            id=decision.id,
            topic=topic,
            old=kept and self._statement(kept),
            new=self._statement(unstored.model_copy(update={"id": decision.id})),
            reason=self._reason(decision.id, {kept.id: _KEPT} if kept else {}),
            decision_id=decision.id,
            certainty=decision.certainty,
        )

    def _record(self, record_id: str) -> Record:
        return self._fetched.get(record_id) or self._reader.get(record_id)

    def _reason(self, decision_id: str, names: dict[str, str]) -> str:
        return _NEEDLESS.sub("", review.reason(self._reader, decision_id, names))

    def _statement(self, record: Record) -> Statement:
        return Statement(
            id=record.id,
            text=record.text,
            kind=record.kind,
            scope=record.scope,
            agent=record.provenance.agent,
            at=record.occurred_at,
            uses=review.uses(self._reader, [record.id]).get(record.id, 0),
        )

    def _day(self, moment: datetime) -> str:
        local = moment.astimezone(self._settings.zone)
        return f"{local.day} {local:%b %Y}"


def _in_order(one: Record, other: Record) -> tuple[Record, Record]:
    older, newer = sorted((one, other), key=lambda record: (min(record.occurred_at, record.recorded_at), record.n))
    return older, newer


def _nearest(decision: Logged) -> str | None:
    """The record that a stored statement came closest to replacing or repeating."""
    for change in decision.changes:
        if isinstance(change, Link) and change.type is LinkType.EXTENDS:
            return change.target
    closest = max(decision.candidates, key=lambda candidate: candidate.similarity, default=None)
    return closest.record_id if closest else None


def _hidden(decision: Logged) -> str | None:
    """The record that a decision put behind another."""
    for change in decision.changes:
        if isinstance(change, Set) and change.field == "superseded_by":
            return change.record_id
        if isinstance(change, Created) and change.state.get("superseded_by"):
            return change.record_id
    return None
