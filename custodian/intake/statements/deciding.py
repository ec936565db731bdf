"""The decision that marks a statement, and what follows from the mark for its record."""

from dataclasses import asdict
from datetime import tzinfo

from custodian import clock
from custodian.domain.changes import Change, Propose
from custodian.domain.decision import ComparedRecord, Decision, Outcome
from custodian.domain.judging.findings import Relation
from custodian.domain.judging.overtaking import Said, overtaking
from custodian.domain.record import How, Kind, Overtaking, Record
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.intake.statements.judging import Judged
from custodian.intake.statements.marking import describe, marking
from custodian.store.queries import overtaking as queries
from custodian.store.queries.reflection import batch_of
from custodian.store.reader import Reader

ACTOR = "job:statements"


def decide(judged: Judged, approvals: ApprovalPolicy, zone: tzinfo) -> Decision | None:
    """What the judge's scores come to, against memory as it stands now."""
    memory, pair, scores = approvals.memory, judged.pair, judged.scores
    if not (mark := overtaking(pair.old, pair.new, scores, zone)):
        return None
    old, new = (Said(memory.get(said.record.id), said.statement) for said in (pair.old, pair.new))
    if not _is_open(memory, old.record, new.record, mark) or _may_be_an_echo(judged, old.record, mark):
        return None
    reason = describe(mark, old.record, new.record, zone)
    # The conflict that intake flagged between the two records is hereby explained.
    changes: list[Change] = [*queries.lifting_conflict(memory, old.record, new.record)]
    if why := _why_ask(approvals, old, new, mark):
        if approvals.approval == "none":
            return None  # Nothing waits under this setting, so both statements stand.
        outcome, reason = Outcome.PENDING.value, f"{reason}, if the owner agrees: {why}."
        changes.append(
            Propose(target=mark.record_id, record_id=mark.by, agent=new.record.provenance.agent, overtaking=mark)
        )
    else:
        outcome, reason = mark.how.value, f"{reason}."
        changes += marking(memory, mark, judged.retires)
    rounded = {name: round(score, 3) for name, score in asdict(scores).items()}
    return Decision(
        outcome=outcome,
        reason=reason,
        actor=ACTOR,
        method=judged.method,
        scope=old.record.scope,
        record_id=old.record.id,
        certainty=scores.change,
        candidates=[
            ComparedRecord(
                record_id=new.record.id, similarity=round(pair.nearness, 3), relation=Relation.UPDATES, scores=rounded
            )
        ],
        changes=changes,
        # Undoing an import then takes back what its records overtook.
        batch=batch_of(memory, [old.record.id, new.record.id]),
    )


def _is_open(memory: Reader, old: Record, new: Record, mark: Overtaking) -> bool:
    """Whether both still stand, and neither another statement nor the owner has settled the matter."""
    return (
        old.is_current(clock.now())
        and new.is_current(clock.now())
        and not any(other.touches(mark.start, mark.end) and other.how is not How.COVERED for other in old.marks)
        and not any(other.by == old.id for other in new.marks)
        and not memory.ruling(old.text, new.text)
        and not queries.was_decided(memory, mark)
        and not queries.was_refused(memory, mark, old, new)
    )


def _may_be_an_echo(judged: Judged, old: Record, mark: Overtaking) -> bool:
    """Whether the verdict may only repeat the one for another statement of the record, which is marked already.

    A statement is read under its entry's first words, so a change to those can look like a change to it.
    """
    if judged.pair.old.is_disputed:
        return False
    earlier = [other for other in old.marks if other.by == mark.by]
    if judged.scores.partial > judged.scores.updates:
        return bool(earlier)
    return old.kind is not Kind.DOCUMENT and any(other.by_start == mark.by_start for other in earlier)


def _why_ask(approvals: ApprovalPolicy, old: Said, new: Said, mark: Overtaking) -> str | None:
    if mark.how is How.CLOSED:
        approvals = approvals.for_closing_a_task()
    return approvals.why_ask(old.record, new.record, old.statement)
