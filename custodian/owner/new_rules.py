"""The owner's answers to rules that were never approved."""

from collections.abc import Sequence

from custodian import clock
from custodian.domain.changes import Create, edit, next_version, supersede
from custodian.domain.decision import Decision, quote
from custodian.domain.errors import RefusedError
from custodian.domain.reading import Role
from custodian.domain.record import CURATED, Kind, Record, Status, new_id
from custodian.intake.statements.reading import read_stored
from custodian.owner.decisions import by_owner
from custodian.runtime.process import Runtime
from custodian.store import statements

_NO_TERMS: dict[str, object] = {"governs": [], "effect": None, "requires": []}


def approval(record: Record) -> Decision:
    if record.status is not Status.ACTIVE or record.approved:
        raise RefusedError(f"{record.id} is already {'approved' if record.status is Status.ACTIVE else record.status}.")
    return by_owner("approved", f"The owner approved {quote(record)}.", record, edit(record, approved=True))


def refusal(rule: Record, keep_as_fact: bool) -> Decision:
    if not _waits(rule):
        raise RefusedError(f"{rule.id} does not wait for an answer. To archive it, use `custodian forget`.")
    if not keep_as_fact:
        return by_owner(
            "declined", f"The owner declined the rule {quote(rule)}.", rule, edit(rule, status=Status.ARCHIVED)
        )
    fact = rule.model_copy(
        update={"id": new_id("r"), "kind": Kind.FACT, "recorded_at": clock.now(), **_NO_TERMS, **next_version(rule)}
    )
    reason = f"The owner declined {quote(rule)} as a rule. It governs nothing, and is kept as a fact."
    return by_owner("declined", reason, fact, [Create(record=fact), *supersede(rule, fact.id)])


def really_settings(runtime: Runtime, records: Sequence[Record]) -> list[Record]:
    """Return the records that an import took for rules by their heading, though they only tell how things are."""
    imported = [record for record in records if _waits(record) and CURATED in record.tags]
    read_stored(runtime, imported)
    with runtime.reading() as reader:
        parts = statements.of(reader, imported)
    return [rule for rule in imported if all(part.reading.role is not Role.RULE for part in parts[rule.id])]


def _waits(record: Record) -> bool:
    return record.kind is Kind.RULE and not record.approved and record.status is Status.ACTIVE
