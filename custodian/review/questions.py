"""Puts a conflict, a judgement or a record to the owner as an item, if it still needs an answer."""

from custodian import clock
from custodian.domain.changes import Created, Link, LinkType, Overtake, Set
from custodian.domain.decision import Logged, Outcome
from custodian.domain.record import How, Record, Status
from custodian.review.items import ReviewItem, Topic
from custodian.review.showing import Showing
from custodian.store.queries import review

TOPIC_OF = {
    Outcome.REPLACED.value: Topic.REPLACEMENT,
    Outcome.HISTORICAL.value: Topic.REPLACEMENT,
    Outcome.DUPLICATE.value: Topic.MERGE,
    Outcome.SKIPPED.value: Topic.SKIP,
    Outcome.STORED.value: Topic.APART,
    Outcome.EXTENDED.value: Topic.APART,
    **{how.value: Topic.MARK for how in How},
}
# A conflict's id is those of its two records, joined by this.
_VERSUS = "~"
# This is how a reason names the statements that stand beside it.
_OLDER, _NEWER, _KEPT = "the older one", "the newer one", "the kept one"


class Questions:
    def __init__(self, show: Showing) -> None:
        self._show, self._reader, self._settings = show, show.reader, show.settings

    def find(self, item_id: str) -> ReviewItem | None:
        reader = self._reader
        if _VERSUS in item_id:
            link = review.conflict(reader, *item_id.split(_VERSUS, 1))
            return link and self.conflict(link)
        if record := reader.find(item_id):
            return self.due(record)
        if complaints := review.complaints(reader, 1, item_id):
            return self.complaint(complaints[0])
        if review.is_answered(reader, item_id):
            return None
        decision = reader.find_decision(item_id)
        return self.judgement(decision) if decision else None

    def conflict(self, link: review.Conflict) -> ReviewItem | None:
        old, new = _in_order(self._show.get(link.target), self._show.get(link.source))
        if not old.is_current(clock.now()) or not new.is_current(clock.now()):
            return None
        decision = self._reader.decision(link.decision_id)
        item = self._pair(decision, Topic.CONFLICT, old, new)
        reason, certainty = item.reason, item.certainty
        if decision.outcome != Outcome.CONFLICT:
            # That decision did something else, and noted this conflict on the side.
            reason, certainty = "They may not both be true.", None
        if advice := review.advice(self._reader, link):
            reason += " " + self._show.reason(advice, {old.id: _OLDER, new.id: _NEWER})
        return item.model_copy(update={"id": f"{old.id}{_VERSUS}{new.id}", "reason": reason, "certainty": certainty})

    def complaint(self, complaint: review.Complaint) -> ReviewItem:
        return ReviewItem(
            id=complaint.decision_id,
            topic=Topic.COMPLAINT,
            old=self._show.record(self._show.get(complaint.record_id)),
            reason=f"{complaint.agent} reported this as {complaint.verdict}.",
            decision_id=complaint.decision_id,
        )

    def due(self, record: Record) -> ReviewItem | None:
        now = clock.now()
        confidence = record.confidence_at(now, self._settings.monthly_decay)
        if not record.is_current(clock.now()):
            return None
        if record.review_at and record.review_at <= now:
            reason = f"It was to be looked at again on {self._show.day(record.review_at)}."
        elif confidence < self._settings.review_below:
            reason = f"Nobody has mentioned or used it for so long that confidence in it is down to {confidence:.0%}."
        else:
            return None
        return ReviewItem(id=record.id, topic=Topic.DUE, old=self._show.record(record), reason=reason)

    def judgement(self, decision: Logged) -> ReviewItem | None:
        """Return the item for a judgement, or None if memory has moved on so that an answer would repair nothing."""
        topic = TOPIC_OF.get(decision.outcome)
        if not topic or decision.undone_by or decision.erased:
            return None
        if any(isinstance(change, Overtake) for change in decision.changes):
            return self._mark(decision)
        if topic is Topic.SKIP:
            return self._not_stored(decision, topic, None)
        if decision.certainty is None or not decision.record_id:
            return None
        if topic is Topic.MERGE and decision.submission:
            kept = self._show.get(decision.record_id)
            return self._not_stored(decision, topic, kept) if kept.is_current(clock.now()) else None
        if topic is Topic.APART:
            nearest = _nearest(decision)
            pair = nearest and _in_order(self._show.get(nearest), self._show.get(decision.record_id))
            current = all(record.is_current(clock.now()) for record in pair or ())
            standing = pair and current and not self._reader.ruling(pair[0].text, pair[1].text)
            return self._pair(decision, topic, *pair) if pair and standing else None
        hidden = self._show.get(name) if (name := _hidden(decision)) else None
        if not hidden or hidden.purged or not hidden.superseded_by:
            return None
        if not (kept := self._show.get(hidden.superseded_by)).is_current(clock.now()):
            return None
        return self._pair(decision, topic, *((kept, hidden) if topic is Topic.MERGE else (hidden, kept)))

    def _mark(self, decision: Logged) -> ReviewItem | None:
        (marked,) = (self._show.get(c.overtaking.record_id) for c in decision.changes if isinstance(c, Overtake))
        mark = next((mark for mark in marked.marks if mark.decision_id == decision.id), None)
        if not mark or not mark.by or decision.certainty is None:
            return None
        # A task is archived by the mark that closes it. Anything else that is archived needs no repair.
        is_gone = marked.status is Status.ARCHIVED and not marked.completed_at
        if is_gone or marked.superseded_by not in (None, mark.by) or self._show.get(mark.by).superseded_by:
            return None
        return ReviewItem(
            id=decision.id,
            topic=Topic.MARK,
            old=self._show.statement(marked, mark.start, mark.end),
            new=self._show.statement(self._show.get(mark.by), mark.by_start, mark.by_end),
            reason=self._show.reason(decision.id, {marked.id: _OLDER, mark.by: _NEWER}),
            decision_id=decision.id,
            certainty=decision.certainty,
        )

    def _pair(self, decision: Logged, topic: Topic, old: Record, new: Record) -> ReviewItem:
        names = {old.id: _KEPT, new.id: "the other"} if topic is Topic.MERGE else {old.id: _OLDER, new.id: _NEWER}
        return ReviewItem(
            id=decision.id,
            topic=topic,
            old=self._show.record(old),
            new=self._show.record(new),
            reason=self._show.reason(decision.id, names),
            decision_id=decision.id,
            certainty=decision.certainty,
        )

    def _not_stored(self, decision: Logged, topic: Topic, kept: Record | None) -> ReviewItem | None:
        if not (decision.submission or {}).get("text"):
            return None
        unstored = self._show.get(decision.id)
        if any(twin.status is Status.ACTIVE for twin in self._reader.same_text(unstored.text, unstored.scope)):
            return None
        return ReviewItem(
            id=decision.id,
            topic=topic,
            old=kept and self._show.record(kept),
            new=self._show.record(unstored),
            reason=self._show.reason(decision.id, {kept.id: _KEPT} if kept else {}),
            decision_id=decision.id,
            certainty=decision.certainty,
        )


def _in_order(one: Record, other: Record) -> tuple[Record, Record]:
    older, newer = sorted((one, other), key=lambda record: (record.current_as_of, record.n))
    return older, newer


def _nearest(decision: Logged) -> str | None:
    """Return the record that a stored statement came closest to replacing or repeating."""
    for change in decision.changes:
        if isinstance(change, Link) and change.type is LinkType.EXTENDS:
            return change.target
    closest = max(decision.candidates, key=lambda candidate: candidate.similarity, default=None)
    return closest.record_id if closest else None


def _hidden(decision: Logged) -> str | None:
    """Return the record that a decision put behind another."""
    for change in decision.changes:
        if isinstance(change, Set) and change.field == "superseded_by":
            return change.record_id
        if isinstance(change, Created) and change.state.get("superseded_by"):
            return change.record_id
    return None
