"""The few ways in which a decision can change memory."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field
from pydantic_core import to_jsonable_python

from custodian.domain.judging.findings import Relation
from custodian.domain.record import Overtaking, Provenance, Record, Status, Value
from custodian.text.dates.times import utc_text

# A `Set` may change these fields. `verify` replays the first group from the chained log. The second is free text, so
# its changes are kept in the decision's erasable note.
STATE_FIELDS = (
    "status", "superseded_by", "version", "parent", "root", "basis", "confidence", "approved", "pinned",
    "importance", "expires_at", "review_at", "due_at", "completed_at", "effect",
)  # fmt: skip
FILING_FIELDS = ("about", "tags", "folder", "governs", "requires")
OWN_LINEAGE: dict[str, Any] = {"version": 1, "parent": None, "root": None}


class LinkType(StrEnum):
    CONFLICTS = "conflicts"  # This link is read in both directions.
    EXTENDS = "extends"
    DUPLICATES = "duplicates"  # The two were merged after both were stored, and are purged together.
    CITES = "cites"  # The source is derived text, which is purged with what it cites.
    SOURCE = "source"  # The record was drawn from this turn.


class Create(Value):
    change: Literal["create"] = "create"
    record: Record


class Created(Value):
    """A `Create` as the log keeps it, with a salted digest in place of the text."""

    change: Literal["created"] = "created"
    record_id: str
    digest: str
    state: dict[str, Any]


class Set(Value):
    """A change to one field of a record.

    It is refused if the field no longer holds `before`, so that a decision made on a stale reading cannot be applied.
    """

    change: Literal["set"] = "set"
    record_id: str
    field: str
    before: Any
    after: Any


class Link(Value):
    change: Literal["link"] = "link"
    source: str
    type: LinkType
    target: str
    on: bool = True


class Mention(Value):
    """Someone repeated, confirmed, retracted or rated a record. `decision_id` is set only when one is undone."""

    change: Literal["mention"] = "mention"
    record_id: str
    type: Literal["duplicate", "confirm", "retract", "helpful", "wrong", "stale"]
    provenance: Provenance
    at: datetime
    on: bool = True
    decision_id: str | None = None


class Propose(Value):
    """Ask the owner to replace `target` with a pending record or, without one, to retract it.

    With `overtaking`, the other record is active already, and the owner is asked only whether to set that mark.
    """

    change: Literal["propose"] = "propose"
    target: str
    record_id: str | None
    agent: str
    overtaking: Overtaking | None = None


class Overtake(Value):
    """Mark a statement as no longer holding, or lift the mark. The record's words and status stay.

    `decision_id` names the decision that first set the mark, if that is not the one which makes this change.
    """

    change: Literal["overtake"] = "overtake"
    overtaking: Overtaking
    on: bool = True
    decision_id: str | None = None


ProposalState = Literal["open", "approved", "declined", "withdrawn"]


class Settle(Value):
    change: Literal["settle"] = "settle"
    proposal_id: str
    before: ProposalState = "open"
    after: ProposalState


class Ruling(Value):
    """The owner's word on how two records relate. No judge or job overrides it for that pair of texts."""

    change: Literal["ruling"] = "ruling"
    old: str
    new: str
    relation: Relation
    on: bool = True


class Regroup(Value):
    """The owner's change to entities, and the change that reverses it. The store's entity tables interpret both."""

    change: Literal["regroup"] = "regroup"
    do: dict[str, Any]
    undo: dict[str, Any]


class Erase(Value):
    """A purge, which erases the content of these records and the notes of these decisions."""

    change: Literal["erase"] = "erase"
    record_ids: list[str]
    decision_ids: list[str]


Change = Annotated[
    Create | Created | Set | Link | Mention | Propose | Overtake | Settle | Ruling | Regroup | Erase,
    Field(discriminator="change"),
]


def to_json_value(value: object) -> Any:
    """Return a field's value as the log writes it."""
    return utc_text(value) if isinstance(value, datetime) else to_jsonable_python(value)


def edit(record: Record, **fields: object) -> list[Change]:
    """Return the changes that give a record these values."""
    pairs = {name: (to_json_value(getattr(record, name)), to_json_value(value)) for name, value in fields.items()}
    return [
        Set(record_id=record.id, field=name, before=before, after=after)
        for name, (before, after) in pairs.items()
        if before != after
    ]


def supersede(old: Record, successor_id: str) -> list[Change]:
    return edit(old, status=Status.SUPERSEDED, superseded_by=successor_id)


def next_version(old: Record) -> dict[str, Any]:
    """Return the lineage fields of the record that follows `old`."""
    return {"version": old.version + 1, "parent": old.id, "root": old.root or old.id}


def holds_free_text(change: Change) -> bool:
    return isinstance(change, Regroup) or (isinstance(change, Set) and change.field in FILING_FIELDS)


def records_touched(change: Change) -> list[str]:
    match change:
        case Create():
            return [change.record.id]
        case Created() | Set() | Mention():
            return [change.record_id]
        case Link():
            return [change.source, change.target]
        case Propose():
            return [change.target, *filter(None, [change.record_id])]
        case Overtake():
            return [change.overtaking.record_id, *filter(None, [change.overtaking.by])]
        case Ruling():
            return [change.old, change.new]
        case Erase():
            return change.record_ids
    return []
