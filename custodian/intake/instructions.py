"""Submissions that name a record: replaces, retract, confirm, complete and feedback."""

from typing import Any

from custodian.domain import policy
from custodian.domain.changes import Change, Mention, Propose, Settle, edit, supersede
from custodian.domain.decision import Decision, Outcome, quote
from custodian.domain.record import Kind, Record, Status, same_text_key
from custodian.domain.submission import MalformedError, Op, Submission
from custodian.intake import outcomes
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.intake.outcomes import AS_INSTRUCTED, noted
from custodian.intake.statements.carrying import with_marks_carried
from custodian.store.reader import Reader
from custodian.text.respelling import is_respelling


class UnknownTargetError(MalformedError):
    """No record has that name yet."""


def follow(submission: Submission, new: Record, memory: Reader, approvals: ApprovalPolicy) -> Decision | None:
    """Return the decision that a submission's instruction asks for.

    It is None if the submission corrects an archived record, and so must be judged like any other statement. `new` is
    the submission as a record, with its stamp, time and basis, whether or not it will be stored.
    """
    target = named(submission.replaces or submission.target or "", submission, memory)
    if submission.op is Op.ADD:
        if "kind" not in submission.model_fields_set:
            new = new.model_copy(update={"kind": target.kind})
        return _replace(new, target, memory, approvals)
    if submission.op is Op.FEEDBACK:
        return noted(
            target, f"Feedback on {quote(target)}: {submission.verdict}.", [_say(new, target, submission.verdict)]
        )
    if submission.op is Op.RETRACT and target.status is Status.PENDING:
        return _withdraw(new, target, memory)
    if submission.op is Op.COMPLETE:
        return _complete(new, memory.head(target), approvals)
    if target.status is not Status.ACTIVE:
        return noted(target, f"Nothing to {submission.op}: {quote(target)} is {target.status}.")
    if submission.op is Op.CONFIRM:
        return _confirm(new, target)
    return _retract(new, target, approvals)


def named(name: str, submission: Submission, memory: Reader) -> Record:
    record = memory.resolve(name, submission.provenance.agent)
    # Both causes get one message, so that it tells a token nothing about scopes that it may not read.
    if record is None or record.scope != submission.scope:
        raise UnknownTargetError(
            f"{name} names no record in the scope {submission.scope}. Give a record id, or the id of one of "
            f"{submission.provenance.agent}'s own stored submissions, and the scope that it is in."
        )
    return record


def _replace(new: Record, target: Record, memory: Reader, approvals: ApprovalPolicy) -> Decision | None:
    old = memory.head(memory.challenged_by(target) or target)
    if old.status is not Status.ACTIVE:
        return None
    if _says_nothing_new(old, new):
        return outcomes.duplicate(new, old, "the same words", outcomes.SAME_TEXT)
    new = _with_unstated_fields(new, old)
    if policy.comes_too_late(new, old) and not new.approved:
        return outcomes.historical(new, old, AS_INSTRUCTED)
    twins = [twin for twin in memory.same_text(new.text, new.scope) if _says_nothing_new(twin, new)]
    if why := approvals.why_ask(old, new):
        if asked := [twin for twin in twins if twin.id in {proposal.record_id for proposal in old.proposed}]:
            return outcomes.duplicate(new, asked[0], "the same words", outcomes.SAME_TEXT)
        return outcomes.pending(new, old, why, AS_INSTRUCTED)
    if live := [twin for twin in twins if twin.is_current(new.recorded_at)]:
        changes = [*outcomes.corroborate(live[0], new, "duplicate"), *supersede(old, live[0].id)]
        return noted(live[0], f"Replaces {quote(old)} with a record that has these words.", changes, Outcome.REPLACED)
    decision = outcomes.replaced(new, [old], "the sender said so", AS_INSTRUCTED)
    # An agent that sends the same words again says that they hold. The owner has only left them in a note.
    is_an_edited_note = new.kind is Kind.DOCUMENT and new.approved
    return with_marks_carried(decision, old, new, memory) if is_an_edited_note else decision


def _with_unstated_fields(new: Record, old: Record) -> Record:
    """Give a correction that only mends a typo the dates and terms that it does not mention."""
    if new.kind is not old.kind or not is_respelling(old.text, new.text):
        return new
    kept = {name: getattr(new, name) or getattr(old, name) for name in ("due_at", "review_at")}
    if not old.expired(new.recorded_at):
        kept["expires_at"] = new.expires_at or old.expires_at
    if new.effect in (None, old.effect):
        kept |= {name: getattr(new, name) or getattr(old, name) for name in ("effect", "governs", "requires")}
    if new.kind is Kind.EVENT and new.occurred_at == new.provenance.at and new.text != old.text:
        kept["occurred_at"] = old.occurred_at
    return new.model_copy(update=kept)


def _says_nothing_new(old: Record, new: Record) -> bool:
    """Return whether a replacement changes nothing.

    One with the same words still counts if it changes a date or a rule's terms.
    """
    if old.expired(new.recorded_at) and not new.expired(new.recorded_at):
        return False
    same_dates = all(getattr(new, name) in (None, getattr(old, name)) for name in ("expires_at", "due_at"))
    return same_text_key(old.text) == same_text_key(new.text) and policy.may_merge(old, new) and same_dates


def _confirm(new: Record, target: Record) -> Decision:
    reason = f"Confirms {quote(target)}."
    renewed = new.expires_at and not new.expired(new.recorded_at) and target.kind is not Kind.RULE
    if target.expired(new.recorded_at) and not renewed:
        reason += " It has expired, and stays out of search. If it holds again, submit its text."
    return noted(target, reason, outcomes.corroborate(target, new, "confirm"))


def _retract(new: Record, target: Record, approvals: ApprovalPolicy) -> Decision:
    if policy.surely_before(new, target.current_as_of):
        reason = f"Arrived late: {quote(target)} was held true after this retraction, and stays current."
        return noted(target, reason, outcome=Outcome.HISTORICAL)
    retraction = _say(new, target, "retract")
    if why := approvals.why_ask(target, new):
        if any(proposal.action == "retract" for proposal in target.proposed):
            reason = f"A retraction of {quote(target)} already waits for the owner."
            return noted(target, reason, [retraction], Outcome.PENDING)
        changes: list[Change] = [retraction, Propose(target=target.id, record_id=None, agent=new.provenance.agent)]
        return noted(
            target, f"Would retract {quote(target)}, and waits for the owner: {why}.", changes, Outcome.PENDING
        )
    archived = [retraction, *edit(target, status=Status.ARCHIVED)]
    return noted(target, f"Retracts {quote(target)}, which is kept as history.", archived, Outcome.RETRACTED)


def _withdraw(new: Record, target: Record, memory: Reader) -> Decision:
    proposers = {stamp.agent for stamp in (target.provenance, *target.corroborated_by)}
    if proposers != {new.provenance.agent} and not new.approved:
        reason = f"Another agent proposes {quote(target)}. The objection is recorded for the owner."
        return noted(target, reason, [_say(new, target, "wrong")])
    closed = [Settle(proposal_id=p.id, after="withdrawn") for p in memory.proposals(record_id=target.id)]
    changes = [*closed, *edit(target, status=Status.ARCHIVED)]
    return noted(target, f"Withdraws the proposal {quote(target)}.", changes, Outcome.RETRACTED)


def _complete(new: Record, task: Record, approvals: ApprovalPolicy) -> Decision:
    if task.kind is not Kind.TASK:
        raise MalformedError(f"only a task can be completed, and {task.id} is of kind {task.kind}. Use retract.")
    if task.status is not Status.ACTIVE:
        return noted(task, f"Nothing to complete: {quote(task)} is {task.status}.")
    if approvals.for_closing_a_task().why_ask(task, new):
        return _retract(new, task, approvals)
    return noted(task, f"Completes {quote(task)}.", edit(task, status=Status.ARCHIVED, completed_at=new.current_as_of))


def _say(new: Record, target: Record, what: Any) -> Mention:
    return Mention(record_id=target.id, type=str(what), provenance=new.provenance, at=new.current_as_of)
