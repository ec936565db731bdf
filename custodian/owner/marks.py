"""What a correction and an undo do to the marks on statements.

A mark belongs to the decision that first set it, also after a correction has carried it to a record's next version.
"""

from custodian.domain.changes import Change, Overtake
from custodian.domain.decision import Logged
from custodian.domain.record import Record
from custodian.intake.statements.carrying import moved
from custodian.store.queries import overtaking as queries
from custodian.store.reader import Reader


def carried_over(memory: Reader, old: Record, new: Record) -> list[Change]:
    """A statement stays out of date, and goes on outdating another, unless its own words were edited."""
    changes: list[Overtake] = []
    for standing in queries.marks_concerning(memory, old.id):
        # The words that the owner has corrected must not be served as another statement's successor.
        if standing.overtaking.by == old.id:
            changes.append(standing.model_copy(update={"on": False}))
        if mark := moved(standing.overtaking, old, new):
            changes.append(standing.model_copy(update={"overtaking": mark}))
    return list({_place(change): change for change in changes}.values())


def undoing(memory: Reader, decision: Logged) -> list[Change]:
    """Lift the marks that a decision set, wherever they stand now, and set again those that it lifted."""
    made = [change for change in decision.changes if isinstance(change, Overtake)]
    lifted = {
        _place(standing): standing.model_copy(update={"on": False})
        for change in made
        if change.on
        for standing in queries.marks_of_decision(memory, change.decision_id or decision.id)
        # A correction takes back only its own copies.
        if decision.undoes or not change.decision_id or standing.overtaking == change.overtaking
    }
    restored = [
        change.model_copy(update={"on": True})
        for change in made
        if not change.on and (decision.undoes or not memory.decision(change.decision_id or decision.id).undone_by)
    ]
    return [*lifted.values(), *restored]


def _place(change: Overtake) -> tuple[object, ...]:
    mark = change.overtaking
    return mark.record_id, mark.start, mark.end, mark.by, change.on
