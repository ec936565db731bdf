"""An entity: a person, project, machine, tool or other thing that records name, and the rules for matching names."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from custodian.domain.record import Value
from custodian.text.names.spelling import name_key

__all__ = ["SUBTYPES", "TYPES", "Entity", "Stated", "Subtype", "Type", "best_subtype", "best_type", "name_key"]

Type = Literal["person", "project", "machine", "tool", "other"]
Subtype = Literal["person", "project", "machine", "agent", "tool", "organisation", "place", "other"]
TYPES: tuple[Type, ...] = get_args(Type)
SUBTYPES: tuple[Subtype, ...] = get_args(Subtype)
_TYPE_OF = {"agent": "tool", "organisation": "other", "place": "other"}


class Entity(Value):
    id: str
    name: str
    type: str
    subtype: str = Field(default="", description="The type, or more exactly: agent, organisation or place.")
    scope: str
    aliases: list[str]
    records: int
    hint: str = Field(default="", description="What tells it from another of the same name, if there is one.")


class Stated(Value):
    """A relation, from subject to object, with the records that state it."""

    subject: str
    subject_id: str
    type: str
    object: str
    object_id: str
    record_ids: list[str]


class Known(NamedTuple):
    """One name of one stored entity. `typed_by` is "sender" or "owner" if its type was stated and not guessed."""

    n: int
    root: int
    type: str
    key: str
    split_off: bool
    typed_by: str | None


def best_subtype(types: Iterable[str]) -> str:
    """Return the most telling of the types that the parts of a merged entity have."""
    return min((kind for kind in types if kind in SUBTYPES), key=SUBTYPES.index, default="other")


def best_type(types: Iterable[str]) -> str:
    subtype = best_subtype(types)
    return _TYPE_OF.get(subtype, subtype)


def namesakes(known: Sequence[Known], stated: str, guessed: str) -> list[Known]:
    """Return the entities, oldest first, that a new mention of their shared name may mean.

    A guessed type never tells two entities apart. A stated type tells a person from something that is known to be a
    thing.
    """
    if fitting := [entry for entry in known if entry.type == (stated or guessed)]:
        return fitting
    if stated == "person":
        return [entry for entry in known if entry.typed_by != "sender"]
    return [entry for entry in known if not stated or entry.type != "person" or entry.typed_by == "owner"]
