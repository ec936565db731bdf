"""What becomes of a submission that adds something and names no record."""

from collections.abc import Sequence

from custodian.domain import policy
from custodian.domain.decision import Decision
from custodian.domain.judging.findings import Relation
from custodian.domain.judging.overtaking import is_dated
from custodian.domain.record import Basis, Record, Status
from custodian.intake import outcomes
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.intake.neighbours import was_withdrawn_after
from custodian.intake.reconcile import Comparison
from custodian.store.reader import Reader


def by_same_text(new: Record, memory: Reader, approvals: ApprovalPolicy) -> Decision | None:
    """Return the decision for a text whose very words are stored already, or None if it has to be judged."""
    twins = [twin for twin in memory.same_text(new.text, new.scope) if policy.may_merge(twin, new)]
    for twin in twins:
        if _absorbs(twin, new, memory, approvals):
            return outcomes.duplicate(new, twin, "the same words", outcomes.SAME_TEXT)
    for twin in twins:
        if twin.status is Status.SUPERSEDED and policy.surely_before(new, (head := memory.head(twin)).current_as_of):
            return outcomes.historical(new, head, outcomes.SAME_TEXT)
        if was_withdrawn_after(twin, new, memory):
            return outcomes.retracted_since(new, twin, outcomes.SAME_TEXT)
    return None


def by_judgement(
    new: Record, comparisons: Sequence[Comparison], memory: Reader, approvals: ApprovalPolicy, method: str
) -> Decision:
    decision, decisive = _weigh(new, comparisons, memory, approvals, method)
    certainty = decisive.finding.certainty if decisive else None
    return decision.model_copy(update={"candidates": [c.candidate() for c in comparisons], "certainty": certainty})


def _weigh(
    new: Record, comparisons: Sequence[Comparison], memory: Reader, approvals: ApprovalPolicy, method: str
) -> tuple[Decision, Comparison | None]:
    def found(relation: Relation) -> list[Comparison]:
        return [c for c in comparisons if c.finding.relation is relation and c.record.status is Status.ACTIVE]

    for c in comparisons:
        if c.finding.relation is Relation.DUPLICATE and _absorbs(c.record, new, memory, approvals):
            return outcomes.duplicate(new, c.record, c.finding.why, method), c
    for c in comparisons:
        if c.record.status is Status.ARCHIVED:
            return outcomes.retracted_since(new, c.record, method), c

    updates, doubts = found(Relation.UPDATES), found(Relation.CONFLICT)
    for c in updates:
        outranks = c.record.basis is Basis.INFERRED and new.basis is not Basis.INFERRED
        if policy.surely_before(new, c.record.current_as_of) and not outranks:
            return outcomes.historical(new, c.record, method), c
    doubts += [c for c in updates if c.late]
    # What has expired already would leave nothing in the place of the record that it retires.
    outdated = [c for c in updates if not c.late and not new.expired(new.recorded_at)]

    guarded = [(c, why) for c in outdated if (why := approvals.why_ask(c.record, new))]
    if guarded and approvals.approval == "none":
        # Nothing waits for approval under this setting, so the protected record stays, and the new one is stored beside
        # it.
        c, why = guarded[0]
        return outcomes.conflict(new, [c.record for c in (*outdated, *doubts)], why, method), c
    if guarded:
        c, why = guarded[0]
        rest = [other for other in (*outdated, *doubts) if other is not c]
        return _also_in_conflict(outcomes.pending(new, c.record, why, method), new, rest), c
    if outdated:
        decision = outcomes.replaced(new, [c.record for c in outdated], outdated[0].finding.why, method)
        return _also_in_conflict(decision, new, doubts), outdated[0]
    if doubts:
        return outcomes.conflict(new, [c.record for c in doubts], _why_in_doubt(doubts[0], new), method), doubts[0]
    if extended := found(Relation.EXTENDS):
        return outcomes.extended(new, extended[0].record, extended[0].finding.why, method), extended[0]
    reason = "New: no record says the same, and it makes none out of date."
    return outcomes.stored(new, reason, method), comparisons[-1] if comparisons else None


def _why_in_doubt(doubt: Comparison, new: Record) -> str:
    if doubt.finding.relation is Relation.UPDATES:
        return "one corrects the other, but it is not certain which is current"
    return policy.why_distinct(doubt.record, new) or doubt.finding.why


def _absorbs(kept: Record, repeat: Record, memory: Reader, approvals: ApprovalPolicy) -> bool:
    """Return whether a record can stand for a repeat of it: it is served, or waits for an answer that the repeat needs
    too.
    """
    # What was overtaken and is then said again is news, as after a rollback.
    is_news = any(mark.since <= repeat.current_as_of for mark in kept.marks_at(repeat.recorded_at)) and is_dated(repeat)
    if kept.expired(repeat.recorded_at) or is_news:
        return False
    if kept.status is Status.PENDING:
        targets = [memory.get(proposal.target) for proposal in memory.proposals(record_id=kept.id)]
        return any(target.status is Status.ACTIVE and approvals.why_ask(target, repeat) for target in targets)
    return kept.status is Status.ACTIVE


def _also_in_conflict(decision: Decision, new: Record, doubts: Sequence[Comparison]) -> Decision:
    links = outcomes.conflict_links(new, [c.record for c in doubts])
    return decision.model_copy(update={"changes": [*decision.changes, *links]})
