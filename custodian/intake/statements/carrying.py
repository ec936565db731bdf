"""Marks follow their words into a record's next version."""

from collections.abc import Sequence

from custodian.domain import policy
from custodian.domain.changes import Create
from custodian.domain.decision import Decision
from custodian.domain.record import CURATED, Kind, Overtaking, Record
from custodian.recall.search.excerpts import body_of
from custodian.store.queries import overtaking as queries
from custodian.store.reader import Reader
from custodian.text.respelling import same_words_in


def with_marks_carried(decision: Decision, old: Record, new: Record, memory: Reader) -> Decision:
    """Add the marks on `old` to `new`, where an edit left their words alone. Those are as out of date as they were."""
    carried = [
        standing.model_copy(update={"overtaking": mark})
        for standing in queries.marks_concerning(memory, old.id)
        if standing.overtaking.record_id == old.id and (mark := moved(standing.overtaking, old, new))
    ]
    return decision.model_copy(update={"changes": [*decision.changes, *carried]})


def with_marks_of_an_edited_line(decision: Decision, near: Sequence[Record], memory: Reader) -> Decision:
    """Add the marks of the line from which an entry of a memory file was edited, if that is among those `near` it.

    A log that repeats an old value says that it holds again, so its lines get none.
    """
    new = next((change.record for change in decision.changes if isinstance(change, Create)), None)
    if not new or CURATED not in new.tags or not new.folder or new.kind is Kind.EVENT:
        return decision
    edited = next((old for old in near if old.marks and _is_an_earlier_wording(old, new)), None)
    return with_marks_carried(decision, edited, new, memory) if edited else decision


def _is_an_earlier_wording(old: Record, new: Record) -> bool:
    is_of_the_section = (old.provenance.session, old.folder) == (new.provenance.session, new.folder)
    begins_alike = body_of(old).of(old.text).partition(": ")[0] == body_of(new).of(new.text).partition(": ")[0]
    return is_of_the_section and begins_alike and not policy.of_one_file(old, new)


def moved(mark: Overtaking, old: Record, new: Record) -> Overtaking | None:
    """Return the mark with its place in `new` for that in `old`, or None if its words were edited."""
    fields = dict(mark)
    for record, start, end in (("record_id", "start", "end"), ("by", "by_start", "by_end")):
        if fields[record] == old.id:
            if not (span := same_words_in(new.text, old.text, fields[start], fields[end])):
                return None
            fields |= {record: new.id, start: span[0], end: span[1]}
    return Overtaking(**fields)
