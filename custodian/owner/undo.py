"""Undoing a decision with a compensating one.

Undoing a judgement (a skip, a merge, a replacement, a link) reverses the judgement and keeps the statement. Undoing
anything else, or a whole batch, takes back all that it did.
"""

from custodian import clock
from custodian.domain.changes import (
    OWN_LINEAGE,
    Change,
    Create,
    Created,
    Erase,
    Link,
    LinkType,
    Mention,
    Overtake,
    Propose,
    Regroup,
    Ruling,
    Set,
    Settle,
    edit,
    plain,
    records_touched,
)
from custodian.domain.decision import INTAKE, OWNER, Decision, Logged, Outcome
from custodian.domain.errors import NotFoundError, RefusedError
from custodian.domain.judging.findings import Relation
from custodian.domain.record import Record, Status
from custodian.domain.submission import Submission
from custodian.intake.outcomes import AS_INSTRUCTED
from custodian.runtime.process import Runtime
from custodian.store.reader import Reader

_LINEAGE = ("status", "superseded_by", "parent")
_OVERTURNED = {
    Outcome.SKIPPED: "It is stored after all.",
    Outcome.DUPLICATE: "It is stored as a record of its own.",
    Outcome.HISTORICAL: "It is active.",
}


def undo(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Undo decisions, the latest first, all or none."""
    with runtime.writing() as writer:
        decisions = sorted(map(writer.decision, set(ids)), key=lambda decision: -decision.n)
        return [runtime.commit(_compensate(writer, decision, _is_judgement(decision)))[0] for decision in decisions]


def undo_batch(runtime: Runtime, batch: str) -> int:
    """Take back every standing decision of a batch, such as an import, all or none. Returns how many."""
    with runtime.writing() as writer:
        decisions = writer.decisions(batch=batch)
        if not decisions:
            raise NotFoundError(f"There is no batch {batch}. `custodian log --json` shows each decision's batch.")
        standing = [d for d in reversed(decisions) if d.changes and not d.undone_by and not d.erased]
        for decision in standing:
            writer.apply(_compensate(writer, decision, keep_statement=False))
        return len(standing)


def _is_judgement(decision: Logged) -> bool:
    if decision.outcome == Outcome.DUPLICATE and decision.submission:
        return True
    if decision.outcome == Outcome.PENDING and not any(isinstance(change, Created) for change in decision.changes):
        return False
    taken_in = decision.actor == INTAKE or decision.submission is not None
    return taken_in and decision.method != AS_INSTRUCTED and decision.outcome != Outcome.STORED


def _compensate(memory: Reader, decision: Logged, keep_statement: bool) -> Decision:
    _check_possible(memory, decision)
    changes = [inverse for change in reversed(decision.changes) for inverse in _invert(change, decision, memory)]
    made = next((memory.get(c.record_id) for c in decision.changes if isinstance(c, Created)), None)
    record_id, result = decision.record_id, ""
    if keep_statement:
        changes = _overturn(decision, changes, made)
        record_id = next((c.record.id for c in changes if isinstance(c, Create)), record_id)
        result = _OVERTURNED.get(Outcome(decision.outcome), "Both statements stand.")
    elif decision.actor.startswith("job:"):
        changes += _kept_apart(decision)
    if dependents := _dependents(memory, decision, changes):
        raise RefusedError(
            f"Decision {decision.id} cannot be undone, because later ones depend on it: {', '.join(dependents)}. "
            "Undo those first, or name them all in one command."
        )
    return Decision(
        outcome="undone",
        reason=f"The owner undid decision {decision.id} ({decision.outcome}). {result}".strip(),
        actor=OWNER,
        method=OWNER,
        scope=decision.scope,
        record_id=record_id,
        undoes=decision.id,
        changes=changes,
    )


def _check_possible(memory: Reader, decision: Logged) -> None:
    moved = {c.record_id for c in decision.changes if isinstance(c, Set) and c.field == "status"}
    if any(isinstance(change, Erase) for change in decision.changes):
        why = "a purge erases for good"
    elif decision.erased or any(record.purged for record in memory.by_ids(moved).values()):
        why = "what it concerned has been purged"
    elif decision.undone_by:
        why = f"{decision.undone_by} has undone it already"
    elif not decision.changes and decision.outcome != Outcome.SKIPPED:
        why = "it changed nothing"
    else:
        return
    raise RefusedError(f"Decision {decision.id} cannot be undone: {why}.")


def _invert(change: Change, decision: Logged, memory: Reader) -> list[Change]:
    match change:
        case Created():
            record = memory.get(change.record_id)
            return edit(record, status=Status.ARCHIVED, superseded_by=None, **OWN_LINEAGE)
        case Set():
            # Filing and dates that were changed again since are left as they are now.
            overwritten = plain(getattr(memory.get(change.record_id), change.field)) != change.after
            inverse = change.model_copy(update={"before": change.after, "after": change.before})
            return [] if overwritten and change.field not in _LINEAGE else [inverse]
        case Link(type=LinkType.SOURCE | LinkType.CITES):
            return []  # Where a text came from stays true, and a purge needs to know it.
        case Link() | Ruling() | Overtake():
            return [change.model_copy(update={"on": not change.on})]
        case Mention():
            return [change.model_copy(update={"on": not change.on, "decision_id": change.decision_id or decision.id})]
        case Propose():
            return [Settle(proposal_id=decision.id, after="withdrawn")]
        case Settle():
            return [change.model_copy(update={"before": change.after, "after": change.before})]
        case Regroup():
            return [Regroup(do=change.undo, undo=change.do)]
    return []


def _overturn(decision: Logged, inverse: list[Change], made: Record | None) -> list[Change]:
    """The inverse, but with the statement active, and a ruling that keeps it apart from what it was matched with."""
    if made is None:
        made = Submission.model_validate(decision.submission).to_record(clock.now())
        kept: list[Change] = [Create(record=made)]
        others = {decision.record_id}
    else:
        misjudged = decision.outcome not in (Outcome.EXTENDED, Outcome.CONFLICT)
        kept = edit(made, status=Status.ACTIVE, superseded_by=None, **OWN_LINEAGE) if misjudged else []
        others = {made.superseded_by if decision.outcome == Outcome.HISTORICAL else None}
        others |= {name for change in inverse for name in records_touched(change)} - {made.id}
    rest = [change for change in inverse if not (isinstance(change, Set) and change.record_id == made.id)]
    return [
        *rest,
        *kept,
        *(Ruling(old=old, new=made.id, relation=Relation.NEW) for old in sorted(filter(None, others))),
    ]


def _kept_apart(decision: Logged) -> list[Change]:
    """Rulings that stop a job from pairing the same records again."""
    pairs = {(c.record_id, c.after) for c in decision.changes if isinstance(c, Set) and c.field == "superseded_by"}
    pairs |= {(c.target, c.source) for c in decision.changes if isinstance(c, Link) and c.type is LinkType.CONFLICTS}
    return [Ruling(old=old, new=new, relation=Relation.NEW) for old, new in sorted(pairs) if new]


def _dependents(memory: Reader, decision: Logged, changes: list[Change]) -> list[str]:
    """The standing later decisions that built on what these changes would move."""
    moved = {c.record_id for c in changes if isinstance(c, Set) and c.field in _LINEAGE}
    if decision.outcome not in (Outcome.EXTENDED, Outcome.CONFLICT) or not _is_judgement(decision):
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
                return outdated_by_it or (change.field in _LINEAGE and change.record_id in moved)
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

    return [d.id for d in sorted(later.values(), key=lambda d: d.n) if stands(d) and any(map(depends, d.changes))]


def _cancels(memory: Reader, undoing: Logged, decision: Logged) -> bool:
    """Whether an undo only cancels something that itself came after `decision`, or toggles `decision` itself."""
    return undoing.undoes is not None and memory.decision(undoing.undoes).n >= decision.n
