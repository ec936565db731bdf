"""Which later decisions stand in the way of an undo."""

from custodian.domain.changes import Change, Created, Mention, Propose, Set, Settle
from custodian.domain.decision import Logged, Outcome
from custodian.domain.record import Status
from custodian.store.reader import Reader

LINEAGE = ("status", "superseded_by", "parent")


def dependents_of(memory: Reader, decision: Logged, changes: list[Change], keep_statement: bool) -> list[Logged]:
    """Return the standing later decisions that built on what these changes would move."""
    moved = {c.record_id for c in changes if isinstance(c, Set) and c.field in LINEAGE}
    if decision.outcome not in (Outcome.EXTENDED, Outcome.CONFLICT) or not keep_statement:
        moved |= {c.record_id for c in decision.changes if isinstance(c, Created)}
    leaving = {c.record_id for c in changes if isinstance(c, Set) and c.field == "status" and c.after != Status.ACTIVE}
    proposals = {c.proposal_id for c in changes if isinstance(c, Settle)}
    watched = {*moved, *filter(None, [decision.record_id])}
    later = {
        d.id: d for name in watched for d in memory.decisions(record_id=name, scope=decision.scope, after=decision.n)
    }
    for name in leaving:
        # A late arrival points at the record that outdates it, without touching it.
        for past in memory.predecessors(name):
            later |= {d.id: d for d in memory.decisions(record_id=past.id, scope=decision.scope, after=decision.n)}

    def depends(change: Change) -> bool:
        match change:
            case Set():
                outdated_by_it = change.field == "superseded_by" and change.after in leaving
                return outdated_by_it or (change.field in LINEAGE and change.record_id in moved)
            case Created():
                return change.state.get("superseded_by") in leaving
            case Mention():
                return change.type == "duplicate" and change.record_id in leaving
            case Propose():
                return change.target in leaving
            case Settle():
                return change.proposal_id in proposals
        return False

    def stands(other: Logged) -> bool:
        return not other.undone_by and not (other.undoes and _cancels(memory, other, decision))

    return [d for d in sorted(later.values(), key=lambda d: d.n) if stands(d) and any(map(depends, d.changes))]


def _cancels(memory: Reader, undoing: Logged, decision: Logged) -> bool:
    """Return whether an undo only cancels something that itself came after `decision`, or toggles `decision` itself."""
    return undoing.undoes is not None and memory.decision(undoing.undoes).n >= decision.n
