"""Approving and declining what waits for the owner. The commands, the terminal review and the pages all end here."""

from collections.abc import Sequence

from custodian import clock
from custodian.domain.changes import Change, Propose, Settle, edit, next_version, supersede
from custodian.domain.decision import Decision, Logged, Outcome, quote
from custodian.domain.errors import RefusedError
from custodian.domain.record import How, Kind, Overtaking, Proposal, Record, Status, Value
from custodian.intake.statements.marking import marking
from custodian.owner import new_rules, waiting
from custodian.owner.decisions import Transaction, by_owner, holds_now, transaction
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.store.queries import waiting as queries
from custodian.store.reader import Reader


class AnsweredAll(Value):
    """What one answer to everything did, and the ids of what it left for the owner to read."""

    decisions: list[Logged]
    outdated: list[str] = []
    rule_changes: list[str] = []
    new_rules: int


def approve(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Approve waiting changes, or records such as rules, all or none."""
    with transaction(runtime) as change:
        proposals, records = _named(change.memory, ids)
        return [*(change.apply(new_rules.approval(record)) for record in records), *approve_each(change, proposals)]


def decline(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Decline waiting changes, or rules that were never approved, all or none."""
    with runtime.reading() as reader:
        _, rules = _named(reader, ids)
    settings = new_rules.really_settings(runtime, rules)
    with transaction(runtime, [rule.text for rule in settings]) as change:
        proposals, rules = _named(change.memory, ids)
        kept = {rule.id for rule in settings}
        declined = [change.apply(new_rules.refusal(rule, keep_as_fact=rule.id in kept)) for rule in rules]
        return [*declined, *decline_each(change, proposals)]


def approve_all(runtime: Runtime) -> AnsweredAll:
    """Approve every waiting change, except those to rules and those that something newer has outdated."""
    with transaction(runtime) as change:
        memory = change.memory
        asked = [waiting.question(memory, thread, runtime.settings.zone) for thread in waiting.threads(memory)]
        plain = [question for question in asked if not question.changes_a_rule]
        return AnsweredAll(
            decisions=approve_each(change, [p for q in plain if not q.is_outdated for p in q.proposals]),
            outdated=[p.id for q in plain if q.is_outdated for p in q.proposals],
            rule_changes=[p.id for q in asked if q.changes_a_rule for p in q.proposals],
            new_rules=len(queries.new_rules(memory, clock.now())),
        )


def decline_all(runtime: Runtime) -> AnsweredAll:
    with transaction(runtime) as change:
        declined = decline_each(change, change.memory.proposals())
        return AnsweredAll(decisions=declined, new_rules=len(queries.new_rules(change.memory, clock.now())))


def approve_each(change: Transaction, proposals: Sequence[Proposal], *, shown: bool = False) -> list[Logged]:
    """Approve in time order, so that the newest ends up current.

    `shown` says that the owner saw the current version beside them.
    """
    # A replacement does all that a retraction asks, and keeps the lineage.
    ordered = sorted(waiting.in_time_order(change.memory, proposals), key=lambda p: p.action == "retract")
    # Only a statement's nearest few are judged. With those marked, it is compared with the ones that they hid.
    for successor in change.memory.by_ids(p.record_id for p in proposals if p.overtaking and p.record_id).values():
        statements.enqueue(change.memory, successor.n)
    return [change.apply(_approval(change.memory, proposal, shown)) for proposal in ordered]


def approve_older(change: Transaction, proposal: Proposal) -> Logged:
    """Carry out a proposal though the owner knows of a newer statement. That is their word that it holds now."""
    memory = change.memory
    new = memory.get(proposal.record_id or proposal.target)
    if proposal.overtaking:
        decision = _mark(memory, proposal, proposal.overtaking)
    else:
        decision = _replace(proposal, waiting.current_version(memory, memory.get(proposal.target)), new)
    return change.apply(decision.model_copy(update={"changes": [*decision.changes, *holds_now(new)]}))


def decline_each(change: Transaction, proposals: Sequence[Proposal]) -> list[Logged]:
    return [change.apply(_refusal(change.memory, proposal)) for proposal in proposals]


def _named(memory: Reader, ids: list[str]) -> tuple[list[Proposal], list[Record]]:
    """Look all the ids up first, so that one never comes to mean something that an earlier answer made of it."""
    proposals = memory.proposals()
    subjects = {subject.id: subject for subject in (_subject(memory, proposals, name) for name in ids)}.values()
    return [s for s in subjects if isinstance(s, Proposal)], [s for s in subjects if isinstance(s, Record)]


def _subject(memory: Reader, proposals: list[Proposal], name: str) -> Proposal | Record:
    """Return what an id from a receipt, a list or the log asks about."""
    if not (named := [p for p in proposals if name == p.id or (name == p.record_id and not p.overtaking)]):
        named = [p for p in proposals if name == (p.record_id or p.target)]
    if not named:
        return _rule_or_proposal_of(memory, proposals, name) if name.startswith("d_") else memory.get(name)
    if name == named[0].id or named[0].action == "replace":
        return named[0]
    # This is the id of an active record, which several questions may concern.
    questions = [proposal.id for proposal in named]
    if (rule := memory.get(name)).kind is Kind.RULE and not rule.approved:
        questions.insert(0, f"{memory.decisions(record_id=name, scope=rule.scope)[0].id} for the new rule")
    if len(questions) > 1:
        raise RefusedError(f"Several questions wait about {name}. Answer {', or '.join(questions)}.")
    return named[0]


def _rule_or_proposal_of(memory: Reader, proposals: list[Proposal], decision_id: str) -> Proposal | Record:
    decision = memory.decision(decision_id)
    if decision.outcome == Outcome.PENDING and decision.record_id:
        if isinstance(subject := _subject(memory, proposals, decision.record_id), Proposal):
            return subject
    elif decision.record_id and (record := memory.get(decision.record_id)).kind is Kind.RULE:
        return record
    raise RefusedError(f"Decision {decision_id} does not wait for an answer. `custodian waiting` lists those that do.")


def _approval(memory: Reader, proposal: Proposal, shown: bool) -> Decision:
    target = memory.get(proposal.target)
    if proposal.record_id is None:
        retired = edit(target, status=Status.ARCHIVED) if target.status is Status.ACTIVE else []
        changes = [Settle(proposal_id=proposal.id, after="approved"), *retired]
        return by_owner("approved", f"The owner approved retracting {quote(target)}.", target, changes)
    new = memory.get(proposal.record_id)
    if mark := proposal.overtaking:
        is_older = waiting.is_older(new, target, proposal)
        return _mark_as_past(memory, proposal, mark) if is_older else _mark(memory, proposal, mark)
    current = waiting.current_version(memory, target)
    has_moved = current.id != target.id and current.status is Status.ACTIVE
    if has_moved and not shown and not queries.came_by_approval(memory, current):
        return _ask_again(proposal, target, current, new)
    if waiting.is_older(new, current, proposal):
        return _keep_as_history(proposal, current, new)
    return _replace(proposal, current, new)


def _replace(proposal: Proposal, current: Record, new: Record) -> Decision:
    changes: list[Change] = [Settle(proposal_id=proposal.id, after="approved")]
    if current.status is Status.ACTIVE:
        changes += [*supersede(current, new.id), *edit(new, **next_version(current), pinned=current.pinned)]
    changes += edit(new, status=Status.ACTIVE, approved=True)
    return by_owner("approved", f"The owner approved {quote(new)} in place of {quote(current)}.", new, changes)


def _keep_as_history(proposal: Proposal, current: Record, new: Record) -> Decision:
    reason = (
        f"The owner approved {quote(new)}, which is kept as history: {quote(current)} was said later and stays "
        "current. To put the older in its place, undo this and answer `older` in the review."
    )
    changes = [Settle(proposal_id=proposal.id, after="approved"), *supersede(new, current.id)]
    return by_owner(Outcome.HISTORICAL, reason, new, changes)


def _ask_again(proposal: Proposal, target: Record, current: Record, new: Record) -> Decision:
    """The owner agreed to change one version. That is no agreement to change one that came some other way."""
    changes: list[Change] = [
        Settle(proposal_id=proposal.id, after="withdrawn"),
        Propose(target=current.id, record_id=new.id, agent=proposal.agent),
    ]
    reason = f"Not applied: {quote(target)} has since become {quote(current)}. {quote(new)} waits for a new answer."
    return by_owner(Outcome.PENDING, reason, new, changes)


def _mark(memory: Reader, proposal: Proposal, mark: Overtaking) -> Decision:
    target, new = memory.get(mark.record_id), memory.get(mark.by or mark.record_id)
    changes = [Settle(proposal_id=proposal.id, after="approved"), *marking(memory, mark, answered=proposal.id)]
    later, earlier = quote(new, mark.by_start, mark.by_end), quote(target, mark.start, mark.end)
    return by_owner("approved", f"The owner approved {later} in place of {earlier}.", target, changes)


def _mark_as_past(memory: Reader, proposal: Proposal, mark: Overtaking) -> Decision:
    """The statement that was to be marked has been said again since, so it is the other that no longer holds."""
    restated, past = memory.get(mark.record_id), memory.get(mark.by or mark.record_id)
    reverse = Overtaking(
        record_id=past.id,
        start=mark.by_start,
        end=mark.by_end,
        by=restated.id,
        by_start=mark.start,
        by_end=mark.end,
        since=restated.current_as_of,
    )
    # An exception ends by itself, and that a task was once done stays true.
    marks = marking(memory, reverse, may_retire=False) if mark.how is How.OVERTAKEN else []
    reason = (
        f"The owner approved {quote(past, mark.by_start, mark.by_end)} as history: "
        f"{quote(restated, mark.start, mark.end)} was said later and stays current."
    )
    return by_owner(Outcome.HISTORICAL, reason, restated, [Settle(proposal_id=proposal.id, after="approved"), *marks])


def _refusal(memory: Reader, proposal: Proposal) -> Decision:
    target = memory.get(proposal.target)
    closed = Settle(proposal_id=proposal.id, after="declined")
    if proposal.record_id is None:
        return by_owner("declined", f"The owner declined to retract {quote(target)}.", target, [closed])
    if mark := proposal.overtaking:
        reason = f"The owner declined to mark {quote(target, mark.start, mark.end)}. Both statements stand."
        return by_owner("declined", reason, target, [closed])
    new = memory.get(proposal.record_id)
    reason = f"The owner declined {quote(new)} in place of {quote(waiting.current_version(memory, target))}."
    return by_owner("declined", reason, new, [closed, *edit(new, status=Status.ARCHIVED)])
