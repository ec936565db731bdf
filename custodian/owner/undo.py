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
    Propose,
    Regroup,
    Ruling,
    Set,
    Settle,
    edit,
    records_touched,
    to_json_value,
)
from custodian.domain.decision import INTAKE, OWNER, Decision, Logged, Outcome
from custodian.domain.errors import NotFoundError, RefusedError
from custodian.domain.judging.findings import Relation
from custodian.domain.record import Record, Status, excerpt
from custodian.domain.submission import Submission
from custodian.intake.outcomes import AS_INSTRUCTED
from custodian.owner import marks
from custodian.owner.decisions import Transaction, transaction
from custodian.owner.dependents import LINEAGE, dependents_of
from custodian.runtime.process import Runtime
from custodian.store.reader import Reader

_OVERTURNED: dict[str, str] = {
    Outcome.SKIPPED: "It is stored after all.",
    Outcome.DUPLICATE: "It is stored as a record of its own.",
    Outcome.HISTORICAL: "It is active.",
}


def undo(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Undo decisions, the latest first, all or none."""
    with runtime.reading() as reader:
        texts = [_unstored(d).text for d in map(reader.decision, ids) if _is_judgement(d) and _stored_nothing(d)]
    with transaction(runtime, texts) as change:
        decisions = _latest_first(change.memory, ids)
        return [change.apply(_compensate(change.memory, d, _is_judgement(d))) for d in decisions]


def take_back(change: Transaction, ids: list[str]) -> list[Logged]:
    """Leave memory as it was before these decisions."""
    return [change.apply(_compensate(change.memory, d, False)) for d in _latest_first(change.memory, ids)]


def overturn(change: Transaction, decision_id: str) -> Logged:
    """Reverse what the judge found and keep the statement, though it was the owner who wrote it."""
    decision = change.memory.decision(decision_id)
    return change.apply(_compensate(change.memory, decision, keep_statement=not decision.actor.startswith("job:")))


def undo_batch(runtime: Runtime, batch: str) -> int:
    """Take back every standing decision of a batch, such as an import, all or none. Return how many there were."""
    with runtime.writing() as writer:
        decisions = writer.decisions(batch=batch)
        if not decisions:
            raise NotFoundError(f"There is no batch {batch}. `custodian log --json` shows each decision's batch.")
        open_to_undo = (_what_stands(writer, d) for d in reversed(decisions) if not d.undone_by)
        standing = [decision for decision in open_to_undo if decision.changes and not decision.erased]
        for decision in standing:
            writer.apply(_compensate(writer, decision, keep_statement=False))
        return len(standing)


def blockers(memory: Reader, decision: Logged) -> list[Logged]:
    """Return the later decisions that must be undone together with this one, the latest first."""
    found: dict[str, Logged] = {}
    unexamined = [decision]
    while unexamined:
        earlier = _what_stands(memory, unexamined.pop())
        later = {d.id: d for d in _in_the_way(memory, earlier, _is_judgement(earlier)) if d.id not in found}
        found |= later
        unexamined += later.values()
    return sorted(found.values(), key=lambda later: -later.n)


def _in_the_way(memory: Reader, decision: Logged, keep_statement: bool) -> list[Logged]:
    if _why_impossible(memory, decision):
        return []
    return dependents_of(memory, decision, _inverse(memory, decision, keep_statement), keep_statement)


def _latest_first(memory: Reader, ids: list[str]) -> list[Logged]:
    decisions = [_what_stands(memory, memory.decision(name)) for name in set(ids)]
    return sorted(decisions, key=lambda decision: -decision.n)


def _is_judgement(decision: Logged) -> bool:
    if decision.outcome == Outcome.SKIPPED:
        return True
    # The owner who undoes an addition of their own means all of it.
    if decision.actor == OWNER:
        return False
    if decision.outcome == Outcome.DUPLICATE and decision.submission:
        return True
    if decision.outcome == Outcome.PENDING and not any(isinstance(change, Created) for change in decision.changes):
        return False
    taken_in = decision.actor == INTAKE or decision.submission is not None
    return taken_in and decision.method != AS_INSTRUCTED and decision.outcome != Outcome.STORED


def _stored_nothing(decision: Logged) -> bool:
    has_text = bool((decision.submission or {}).get("text"))
    return has_text and not any(isinstance(change, Created) for change in decision.changes)


def _unstored(decision: Logged) -> Record:
    return Submission.model_validate(decision.submission).to_record(clock.now())


def _what_stands(memory: Reader, decision: Logged) -> Logged:
    """Return a decision whole or, of a clearing, the part about records that nobody has restored or purged since."""
    if decision.outcome != "forgotten" or decision.record_id:
        return decision
    standing: list[Change] = []
    changes: list[Change] = []
    for change in decision.changes:
        changes.append(change)
        # Each record's changes end with its status.
        if isinstance(change, Set):
            part = decision.model_copy(update={"changes": changes, "erased": False})
            if not _why_impossible(memory, part) and not _in_the_way(memory, part, keep_statement=False):
                standing += changes
            changes = []
    return decision.model_copy(update={"changes": standing, "erased": False})


def _compensate(memory: Reader, decision: Logged, keep_statement: bool) -> Decision:
    if why := _why_impossible(memory, decision):
        raise RefusedError(f"Decision {decision.id} cannot be undone: {why}.")
    changes = _inverse(memory, decision, keep_statement)
    if dependents := dependents_of(memory, decision, changes, keep_statement):
        named = "; ".join(f"{d.id} ({d.outcome}: {excerpt(d.text or d.reason)})" for d in dependents)
        raise RefusedError(
            f"Decision {decision.id} cannot be undone, because later ones depend on it: {named}. "
            "Undo those first, or name them all in one command."
        )
    result = _OVERTURNED.get(decision.outcome, "Both statements stand.") if keep_statement else ""
    return Decision(
        outcome="undone",
        reason=f"The owner undid decision {decision.id} ({decision.outcome}). {result}".strip(),
        actor=OWNER,
        method=OWNER,
        scope=decision.scope,
        record_id=next((c.record.id for c in changes if isinstance(c, Create)), decision.record_id),
        undoes=decision.id,
        changes=changes,
    )


def _inverse(memory: Reader, decision: Logged, keep_statement: bool) -> list[Change]:
    changes = [inverse for change in reversed(decision.changes) for inverse in _invert(change, decision, memory)]
    changes += marks.undoing(memory, decision)
    if keep_statement:
        made = next((memory.get(c.record_id) for c in decision.changes if isinstance(c, Created)), None)
        return _overturn(decision, changes, made)
    return changes + _kept_apart(decision) if decision.actor.startswith("job:") else changes


def _why_impossible(memory: Reader, decision: Logged) -> str | None:
    moved = {c.record_id for c in decision.changes if isinstance(c, Set) and c.field == "status"}
    if any(isinstance(change, Erase) for change in decision.changes):
        return "a purge erases for good"
    if decision.erased or any(record.purged for record in memory.by_ids(moved).values()):
        return "what it concerned has been purged"
    if decision.undone_by:
        return f"{decision.undone_by} has undone it already"
    if decision.outcome == Outcome.SKIPPED:
        return None if _stored_nothing(decision) else "its text was not kept"
    return None if decision.changes else "it changed nothing"


def _invert(change: Change, decision: Logged, memory: Reader) -> list[Change]:
    match change:
        case Created():
            record = memory.get(change.record_id)
            return edit(record, status=Status.ARCHIVED, superseded_by=None, **OWN_LINEAGE)
        case Set():
            # Filing and dates that were changed again since are left as they are now.
            overwritten = to_json_value(getattr(memory.get(change.record_id), change.field)) != change.after
            inverse = change.model_copy(update={"before": change.after, "after": change.before})
            return [] if overwritten and change.field not in LINEAGE else [inverse]
        case Link(type=LinkType.SOURCE | LinkType.CITES):
            return []  # Where a text came from stays true, and a purge needs to know it.
        case Link() | Ruling():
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
    """Return the inverse, but with the statement active, and a ruling that keeps it apart from what it was matched
    with.
    """
    if made is None:
        made = _unstored(decision)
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
    """Return rulings that stop a job from pairing the same records again."""
    pairs = {(c.record_id, c.after) for c in decision.changes if isinstance(c, Set) and c.field == "superseded_by"}
    pairs |= {(c.target, c.source) for c in decision.changes if isinstance(c, Link) and c.type is LinkType.CONFLICTS}
    return [Ruling(old=old, new=new, relation=Relation.NEW) for old, new in sorted(pairs) if new]
