"""One agent calls the owner by name, another "the user", and a profile's line has no subject at all.

The judges cannot know that all three are one person, so they are shown "The user" for the name. What is stored keeps
its words.
"""

from custodian.domain.owner import Owner, declared_in
from custodian.domain.record import Kind, Record
from custodian.text.owner import opens_with_owner

_IMPERSONAL = "The user"


def as_judged(owner: Owner, records: tuple[Record, Record], texts: tuple[str, str] | None = None) -> tuple[str, str]:
    """Return two records' texts, or those of a statement from each, with one subject for the owner."""
    one, other = texts or (records[0].text, records[1].text)
    if (rest := owner.after_name(one)) and _leaves_the_name_out(owner, records[1], other):
        return _IMPERSONAL + rest, other
    if (rest := owner.after_name(other)) and _leaves_the_name_out(owner, records[0], one):
        return one, _IMPERSONAL + rest
    return one, other


def differ_in_address(owner: Owner, one: Record, other: Record) -> bool:
    return as_judged(owner, (one, other)) != (one.text, other.text)


def in_other_address(owner: Owner, record: Record) -> str | None:
    """Return a wording that lies near the records which address the owner in the other way, if it is about them."""
    if rest := owner.after_name(record.text):
        return _IMPERSONAL + rest
    return f"{owner.names[-1]}: {record.text}" if owner.name and opens_with_owner(record.text) else None


def _leaves_the_name_out(owner: Owner, record: Record, text: str) -> bool:
    if owner.is_named_in(text):
        # Beside "Name: Ana", anything new about Ana would read like a new name.
        return record.kind is Kind.PROFILE and owner.is_called(declared_in([text]).name)
    return record.kind is Kind.PROFILE or opens_with_owner(text)
