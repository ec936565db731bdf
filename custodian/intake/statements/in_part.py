"""Corrections that must not retire a record: they change only a part of it, or hold only for a time."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from custodian.domain.changes import Change, Create, Overtake, Propose
from custodian.domain.decision import Decision, Outcome
from custodian.domain.judging.findings import Finding, Relation
from custodian.domain.judging.overtaking import Period, Said, leaves_a_name, period_of
from custodian.domain.judging.rows import items_about
from custodian.domain.record import How, Overtaking, Record, Status
from custodian.domain.statement import Statement
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.intake.outcomes import conflict_links
from custodian.intake.reconcile import Comparison
from custodian.intake.statements.marking import describe
from custodian.store import statements
from custodian.store.reader import Reader


def with_leftovers_doubted(
    comparisons: Sequence[Comparison], parts: Sequence[Statement], memory: Reader
) -> list[Comparison]:
    """Turn an update into a conflict if it says nothing of a name in the older record, or of its other items.

    The conflict lasts until the statement that changed is marked.
    """
    updated = statements.of(memory, [c.record for c in comparisons if c.finding.relation is Relation.UPDATES])

    def leaves_the_rest(record: Record, old: Statement) -> bool:
        return (len(parts) == 1 and leaves_a_name(old, parts[0])) or bool(
            items_about(record.text, old.span, parts[0].text)
        )

    def doubted(c: Comparison) -> Comparison:
        if not c.late and parts and any(leaves_the_rest(c.record, old) for old in updated[c.record.id]):
            why = "it changes only part of the older one"
            return replace(c, finding=Finding(Relation.CONFLICT, c.finding.certainty, why))
        return c

    return [doubted(c) for c in comparisons]


def for_a_time(
    new: Record,
    parts: Sequence[Statement],
    comparisons: Sequence[Comparison],
    approvals: ApprovalPolicy,
    zone: tzinfo,
    method: str,
) -> Decision | None:
    """If `new` is an exception or a change to come, return a decision that marks the record which it would otherwise
    retire.
    """
    active = [c for c in comparisons if c.record.status is Status.ACTIVE]
    updates = [c for c in active if c.finding.relation is Relation.UPDATES and not c.late]
    periods = [period_of(Said(new, part), zone) for part in parts]
    period = next((one for one in periods if one.is_exception or one.since > new.recorded_at), None)
    if not updates or not period or any(c.finding.relation is Relation.DUPLICATE for c in comparisons):
        return None
    if period.until and period.until <= new.recorded_at and new.expires_at:
        return None
    old = updates[0].record
    if len(parts) == 1 and period.until and not new.expires_at:
        new = new.model_copy(update={"expires_at": period.until})
    mark, doubts = _mark(old, new, period), [c.record for c in updates[1:]]
    changes: list[Change] = [Create(record=new), *conflict_links(new, doubts)]
    if why := approvals.why_ask(old, new):
        if approvals.approval == "none":
            return None
        outcome, ending = Outcome.PENDING, f", if the owner agrees: {why}."
        changes.append(Propose(target=old.id, record_id=new.id, agent=new.provenance.agent, overtaking=mark))
    else:
        outcome, ending = Outcome.EXTENDED, ". Both are kept."
        changes.append(Overtake(overtaking=mark))
    return Decision(
        outcome=outcome,
        reason=describe(mark, old, new, zone) + ending,
        method=method,
        record_id=new.id,
        certainty=updates[0].finding.certainty,
        candidates=[c.candidate() for c in comparisons],
        changes=changes,
    )


def _mark(old: Record, new: Record, period: Period) -> Overtaking:
    return Overtaking(
        record_id=old.id,
        start=0,
        end=len(old.text),
        how=How.COVERED if period.is_exception else How.OVERTAKEN,
        by=new.id,
        by_end=len(new.text),
        since=period.since,
        until=period.until,
    )
