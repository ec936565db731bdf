"""Approving and declining what waits for the owner."""

from collections.abc import Callable

from custodian.domain.changes import Change, Propose, Settle, edit, next_version, supersede
from custodian.domain.decision import Decision, Logged, Outcome, quote
from custodian.domain.errors import RefusedError
from custodian.domain.record import Kind, Overtaking, Proposal, Record, Status
from custodian.intake.reconcile import arrived_late
from custodian.intake.statements.marking import marking
from custodian.owner.decisions import by_owner, enact
from custodian.runtime.process import Runtime
from custodian.store.reader import Reader


def approve(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Approve waiting changes, or records such as rules, all or none."""
    return _answer(runtime, ids, _approve)


def decline(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Decline waiting changes, or rules that were never approved, all or none."""
    return _answer(runtime, ids, _decline)


def _answer(runtime: Runtime, ids: list[str], decide: Callable[[Reader, Proposal | Record], Decision]) -> list[Logged]:
    with runtime.writing() as writer:
        # All are looked up first, so that an id never comes to mean something that an earlier answer made of it.
        subjects = {subject.id: subject for subject in (_subject(writer, name) for name in ids)}
        return [enact(writer, decide(writer, subject)) for subject in subjects.values()]


def _subject(memory: Reader, name: str) -> Proposal | Record:
    """What an id from a receipt, a list or the log asks about."""
    for proposal in memory.proposals():
        if name in (proposal.id, proposal.record_id):
            return proposal
        if name == proposal.target and not proposal.record_id:
            if (rule := memory.get(name)).kind is Kind.RULE and not rule.approved:
                stored = memory.decisions(record_id=name, scope=rule.scope)[0]
                raise RefusedError(
                    f"Two questions wait about {name}: answer {stored.id} for the new rule, "
                    f"or {proposal.id} for its retraction."
                )
            return proposal
    if not name.startswith("d_"):
        return memory.get(name)
    decision = memory.decision(name)
    if decision.outcome == Outcome.PENDING and decision.record_id:
        if isinstance(subject := _subject(memory, decision.record_id), Proposal):
            return subject
    elif decision.record_id and (record := memory.get(decision.record_id)).kind is Kind.RULE:
        return record
    raise RefusedError(f"Decision {name} does not wait for an answer. `custodian waiting` lists those that do.")


def _approve(memory: Reader, subject: Proposal | Record) -> Decision:
    if isinstance(subject, Record):
        record = memory.get(subject.id)
        if record.status is not Status.ACTIVE or record.approved:
            raise RefusedError(
                f"{record.id} is already {'approved' if record.status is Status.ACTIVE else record.status}."
            )
        return by_owner("approved", f"The owner approved {quote(record)}.", record, edit(record, approved=True))
    target = memory.get(subject.target)
    new = memory.get(subject.record_id) if subject.record_id else None
    if subject.overtaking and new:
        return _approve_mark(memory, subject.id, subject.overtaking, target, new)
    current = memory.head(target)
    if current is not target and current.status is Status.ACTIVE:
        return _ask_again(subject, target, current, new)
    changes: list[Change] = [Settle(proposal_id=subject.id, after="approved")]
    if new is None:
        changes += edit(target, status=Status.ARCHIVED) if target.status is Status.ACTIVE else []
        return by_owner("approved", f"The owner approved retracting {quote(target)}.", target, changes)
    if target.status is Status.ACTIVE:
        changes += [*supersede(target, new.id), *edit(new, **next_version(target))]
    changes += edit(new, status=Status.ACTIVE, approved=True)
    return by_owner("approved", f"The owner approved {quote(new)} in place of {quote(target)}.", new, changes)


def _approve_mark(memory: Reader, proposal_id: str, mark: Overtaking, target: Record, new: Record) -> Decision:
    changes = [Settle(proposal_id=proposal_id, after="approved"), *marking(memory, mark, answered=proposal_id)]
    later, earlier = quote(new, mark.by_start, mark.by_end), quote(target, mark.start, mark.end)
    return by_owner("approved", f"The owner approved {later} in place of {earlier}.", target, changes)


def _ask_again(proposal: Proposal, target: Record, current: Record, new: Record | None) -> Decision:
    """The owner agreed to change one version. That is no agreement to change the next."""
    changes: list[Change] = [
        Settle(proposal_id=proposal.id, after="withdrawn"),
        Propose(target=current.id, record_id=proposal.record_id, agent=proposal.agent),
    ]
    reason = (
        f"Not applied: {quote(target)} has since become {quote(current)}. "
        f"Approve again to {f'replace that with {quote(new)}' if new else 'retract that'}."
    )
    if new and arrived_late(new, current):
        reason += " It is the older of the two statements, so you may want to decline it."
    return by_owner(Outcome.PENDING, reason, new or current, changes)


def _decline(memory: Reader, subject: Proposal | Record) -> Decision:
    if isinstance(subject, Record):
        if subject.kind is not Kind.RULE or subject.approved or subject.status is not Status.ACTIVE:
            raise RefusedError(f"{subject.id} does not wait for an answer. To archive it, use `custodian forget`.")
        changes = edit(subject, status=Status.ARCHIVED)
        return by_owner("declined", f"The owner declined the rule {quote(subject)}.", subject, changes)
    target = memory.get(subject.target)
    closed = Settle(proposal_id=subject.id, after="declined")
    if subject.record_id is None:
        return by_owner("declined", f"The owner declined to retract {quote(target)}.", target, [closed])
    new = memory.get(subject.record_id)
    if mark := subject.overtaking:
        reason = f"The owner declined to mark {quote(target, mark.start, mark.end)}. Both statements stand."
        return by_owner("declined", reason, target, [closed])
    reason = f"The owner declined {quote(new)} in place of {quote(target)}."
    return by_owner("declined", reason, new, [closed, *edit(new, status=Status.ARCHIVED)])
