"""Marks follow their words into a record's next version."""

from custodian.domain.changes import Change
from custodian.domain.record import Overtaking, Record
from custodian.store.queries import overtaking as queries
from custodian.store.reader import Reader
from custodian.text.respelling import same_words_in


def on_unchanged_lines(memory: Reader, old: Record, new: Record) -> list[Change]:
    """An edit to a note stores its whole section anew. A line that it left alone is as out of date as it was."""
    return [
        standing.model_copy(update={"overtaking": mark})
        for standing in queries.marks_concerning(memory, old.id)
        if standing.overtaking.record_id == old.id and (mark := moved(standing.overtaking, old, new))
    ]


def moved(mark: Overtaking, old: Record, new: Record) -> Overtaking | None:
    """Return the mark with its place in `new` for that in `old`, or None if its words were edited."""
    fields = dict(mark)
    for record, start, end in (("record_id", "start", "end"), ("by", "by_start", "by_end")):
        if fields[record] == old.id:
            if not (span := same_words_in(new.text, old.text, fields[start], fields[end])):
                return None
            fields |= {record: new.id, start: span[0], end: span[1]}
    return Overtaking(**fields)
