"""The owner's own additions, and archiving, restoring and pinning records."""

import getpass
from typing import Any

from custodian import clock
from custodian.domain import changes as change
from custodian.domain.changes import Change, Settle
from custodian.domain.decision import OWNER, Logged, Seen, quote
from custodian.domain.errors import RefusedError
from custodian.domain.receipt import Result
from custodian.domain.record import Basis, Record, Status
from custodian.intake.admit import Entry, admit
from custodian.intake.batch import take
from custodian.intake.inbox.parse import Item
from custodian.owner.decisions import by_owner, enact
from custodian.runtime.process import Runtime
from custodian.store.reader import Reader
from custodian.transport.stamp import stamp


def add(runtime: Runtime, submission: dict[str, Any]) -> Result:
    """Send the owner's own words down the intake. They are stated and approved, and wait for nobody."""
    (result,) = take(runtime, [admitted(runtime, submission)])
    assert result, "only an entry from a file is deferred"
    return result


def admitted(runtime: Runtime, submission: dict[str, Any]) -> Entry:
    """Return what the owner wrote, stamped, masked and checked."""
    now = clock.now().astimezone(runtime.settings.zone)
    item = Item({"basis": Basis.STATED, **submission, "provenance": stamp(OWNER, OWNER, at=now)})
    entry = admit(item, runtime.settings.zone, Seen(channel=OWNER, sender=getpass.getuser(), at=now))
    if entry.fault:
        raise RefusedError(entry.fault)
    return entry


def forget(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Archive records, all or none. They leave search and stay in history."""
    with runtime.writing() as writer:
        logged = []
        for record in map(writer.get, dict.fromkeys(ids)):
            if record.status not in (Status.ACTIVE, Status.PENDING):
                raise RefusedError(f"{record.id} is already {record.status}. To erase it, use `custodian purge`.")
            reason = f"The owner archived {quote(record)}."
            logged.append(enact(writer, by_owner("forgotten", reason, record, archive(writer, record))))
        return logged


def restore(runtime: Runtime, ids: list[str]) -> list[Logged]:
    """Make archived records active again, all or none."""
    with runtime.writing() as writer:
        logged = []
        for record in map(writer.get, dict.fromkeys(ids)):
            if record.purged or record.status is not Status.ARCHIVED:
                state = "purged" if record.purged else record.status
                raise RefusedError(f"{record.id} is {state}. Only an archived record can be restored.")
            expiry = None if record.expired(clock.now()) else record.expires_at
            changes = change.edit(record, status=Status.ACTIVE, completed_at=None, expires_at=expiry)
            if writer.active_versions(record):
                changes += change.edit(record, **change.OWN_LINEAGE)
            logged.append(enact(writer, by_owner("restored", f"The owner restored {quote(record)}.", record, changes)))
        return logged


def pin(runtime: Runtime, id: str, pinned: bool = True) -> Logged:
    """A pinned record is never replaced or retracted unasked."""
    outcome = "pinned" if pinned else "unpinned"
    with runtime.writing() as writer:
        record = writer.get(id)
        changes = change.edit(record, pinned=pinned)
        return enact(writer, by_owner(outcome, f"The owner {outcome} {quote(record)}.", record, changes))


def archive(memory: Reader, record: Record) -> list[Change]:
    """Take an active or pending record out of service, and close the question that it posed or was posed about it."""
    if record.status not in (Status.ACTIVE, Status.PENDING):
        return []
    moot = memory.proposals(record_id=record.id) if record.status is Status.PENDING else []
    moot += [proposal for proposal in record.proposed if proposal.action == "retract"]
    closed = [Settle(proposal_id=proposal.id, after="withdrawn") for proposal in moot]
    return [*closed, *change.edit(record, status=Status.ARCHIVED)]
