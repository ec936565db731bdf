"""What may be done about two active records. Nobody is watching, so in any doubt both stay."""

from custodian.domain import policy
from custodian.domain.changes import Change, Link, LinkType, edit, next_version, supersede
from custodian.domain.decision import Decision, Outcome, quote
from custodian.domain.judging.findings import Finding, Relation
from custodian.domain.policy import Approval
from custodian.domain.record import Record
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.intake.outcomes import conflict_links, corroborate
from custodian.store.queries import reflection as store
from custodian.store.reader import Reader
from custodian.upkeep.reflection.run import decided


def resolve(
    memory: Reader, old: Record, new: Record, finding: Finding, approval: Approval, method: str
) -> Decision | None:
    if any(mark.by == new.id for mark in old.marks) or any(p.record_id == new.id for p in old.proposed):
        return None  # The statement that changed is marked, or waits to be, and the rest stands.
    relation = policy.permitted(finding.relation, old, new)
    if relation is Relation.DUPLICATE:
        return merge(memory, old, new, finding, method)
    if relation is Relation.CONFLICT:
        return _conflict(old, new, finding.why, method)
    if relation is not Relation.UPDATES:
        return None
    if why := _why_both_stay(memory, old, new, approval):
        return _conflict(old, new, f"it reads like a correction, but {why}", method)
    changes = [*supersede(old, new.id), *edit(new, **next_version(old))]
    return decided(Outcome.REPLACED, f"{quote(new)} replaces {quote(old)}: {finding.why}.", new, changes, method)


def merge(memory: Reader, kept: Record, repeat: Record, finding: Finding, method: str) -> Decision | None:
    """Retire `repeat` in favour of `kept`, unless that would lose something that only the repeat has."""
    outlives = kept.expires_at and (repeat.expires_at is None or repeat.expires_at > kept.expires_at)
    other_date = kept.due_at and repeat.due_at and kept.due_at != repeat.due_at
    if not policy.may_merge(kept, repeat) or outlives or other_date or repeat.id in kept.conflicts_with:
        return None
    if kept.marks or repeat.proposed or store.vouched_for(memory, repeat):
        return None
    rivals = memory.by_ids(set(repeat.conflicts_with) - set(kept.conflicts_with))
    changes: list[Change] = [
        *supersede(repeat, kept.id),
        Link(source=repeat.id, type=LinkType.DUPLICATES, target=kept.id),
        *corroborate(kept, repeat, "duplicate"),
        *conflict_links(kept, list(rivals.values())),
    ]
    reason = f"Merged {quote(repeat)} into {quote(kept)}: {finding.why}. The sender is recorded on it."
    return decided(Outcome.DUPLICATE, reason, kept, changes, method)


def _why_both_stay(memory: Reader, old: Record, new: Record, approval: Approval) -> str | None:
    if why := ApprovalPolicy(memory, approval).why_protected(old, new):
        return why
    if old.proposed or store.vouched_for(memory, old):
        return "the owner has a say in the older one"
    if new.expires_at:
        return "the newer one holds only for a while"
    if new.parent:
        return "it has already replaced another record"
    return None if new.current_as_of > old.current_as_of else "neither is the newer"


def _conflict(old: Record, new: Record, why: str, method: str) -> Decision:
    reason = f"{quote(new)} may conflict with {quote(old)}: {why}. Both are kept until the owner decides."
    return decided(Outcome.CONFLICT, reason, new, conflict_links(new, [old]), method)
