"""Whether a stored record may be about a person."""

from custodian.domain.people import may_concern_a_person
from custodian.domain.record import Record
from custodian.domain.statement import Statement
from custodian.store import statements
from custodian.store.entities import entity_index
from custodian.store.reader import Reader


def is_personal(reader: Reader, record: Record, statement: Statement | None = None) -> bool:
    """Return whether a record, or one statement in it, may be about a person. One that has not been read may be."""
    parts = [statement] if statement else statements.of(reader, [record])[record.id]
    # Agents can give a name any type, so only the one type that adds a question is believed.
    people = {name for name, kind in entity_index.known_types(reader, record).items() if kind == "person"}
    return not parts or any(may_concern_a_person(part, record.about, people) for part in parts)
