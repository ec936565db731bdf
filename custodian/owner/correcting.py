"""The owner's correction of a record: a new version in which only what was edited differs."""

from datetime import datetime
from typing import Any

from custodian import clock
from custodian.domain.changes import OWN_LINEAGE, Create, next_version, supersede
from custodian.domain.decision import OWNER, Decision, Logged, Outcome, quote
from custodian.domain.errors import RefusedError
from custodian.domain.record import VERBATIM, Basis, Kind, Record, Status, new_id
from custodian.owner import marks
from custodian.owner.decisions import by_owner, said_by_owner, transaction
from custodian.owner.edit import admitted
from custodian.runtime.process import Runtime
from custodian.store.reader import Reader
from custodian.text.respelling import is_respelling, same_words_in
from custodian.transport.stamp import new_submission_id

TERMS = ("effect", "governs", "requires")
DATES = ("occurred_at", "due_at", "expires_at", "review_at")
EDITABLE = ("text", *TERMS, *DATES)

# These are the new values of the edited fields, as a submission would give them. A blank one clears its field.
Edits = dict[str, Any]


def correct(runtime: Runtime, id: str, edits: Edits) -> Logged:
    """A rule that was never approved still waits afterwards."""
    with runtime.reading() as reader:
        base = reader.get(id)
    new = revised(runtime, base, edits)
    if says_the_same(base, new):
        raise RefusedError("Nothing was changed, so no new version was stored.")
    if new.kind is Kind.RULE:
        new = new.model_copy(update={"approved": base.approved})
    with transaction(runtime, [new.text]) as change:
        if (old := change.memory.get(id)).status is not Status.ACTIVE:
            raise RefusedError(f"This record has become {old.status} meanwhile. Correct its current version.")
        return change.apply(correction(change.memory, new, old))


def revised(runtime: Runtime, base: Record, edits: Edits) -> Record:
    """Return the version that follows `base`, not yet stored.

    What was edited is masked and checked like any submission.
    """
    if unknown := sorted(edits.keys() - set(EDITABLE)):
        raise RefusedError(f"{unknown[0]} cannot be edited. These can: {', '.join(EDITABLE)}.")
    written = admitted(runtime, {"text": base.text, "kind": base.kind, **edits}).submission
    assert written, "an entry with no fault has a submission"
    values = {name: getattr(written, name) for name in edits}
    new = base.model_copy(update={**values, "occurred_at": values.get("occurred_at") or base.occurred_at})
    origin = {"submission_id": new_submission_id(), "provenance": written.provenance.provenance()}
    stated = {"basis": Basis.STATED, "confidence": 1.0, "approved": True} if _restates(base, new) else {}
    fresh = {"id": new_id("r"), "recorded_at": clock.now(), "status": Status.ACTIVE, "superseded_by": None}
    return new.model_copy(update={**fresh, **origin, **stated, **OWN_LINEAGE})


def says_the_same(one: Record, other: Record) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("kind", *EDITABLE))


def correction(memory: Reader, new: Record, old: Record | None) -> Decision:
    """Store `new`, as the next version of `old` if there is one."""
    sender = {"agent": OWNER, "machine": new.provenance.machine}
    if old is None:
        return by_owner(Outcome.STORED, f"The owner wrote {quote(new)}.", new, [Create(record=new)], **sender)
    new = new.model_copy(update={**next_version(old), "pinned": old.pinned})
    changes = [Create(record=new), *supersede(old, new.id), *marks.carried_over(memory, old, new)]
    # The date stays, so only this tells what arrives late that it is the older statement.
    if held := _last_held(old, new):
        changes.append(said_by_owner(new, "confirm", held))
    return by_owner(Outcome.REPLACED, f"The owner corrected {quote(old)} to {quote(new)}.", new, changes, **sender)


def _restates(old: Record, new: Record) -> bool:
    """To mend a typo or a date is not to say that all of a record holds today."""
    return not is_respelling(old.text, new.text)


def _last_held(old: Record, new: Record) -> datetime | None:
    if new.kind is Kind.EVENT or new.kind in VERBATIM:
        return None
    # To edit one statement is no answer to the question whether another is out of date.
    asked = (proposal.overtaking for proposal in old.proposed)
    is_in_doubt = any(mark and same_words_in(new.text, old.text, mark.start, mark.end) for mark in asked)
    return new.recorded_at if _restates(old, new) and not is_in_doubt else old.affirmed_at
