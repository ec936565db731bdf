"""Reads of entities."""

from custodian.domain.entity import Entity, Stated, Subtype
from custodian.domain.record import Record
from custodian.runtime.access import Call
from custodian.store.entities import lookup


class Shown(Entity):
    relations: list[Stated]
    stated_in: list[Record]


def listing(
    call: Call,
    scope: str | None = None,
    type: Subtype | None = None,
    all: bool = False,
) -> list[Entity]:
    """Return the entities that active records name, the most often named first.

    `all` counts records of every status.
    """
    found = lookup.listing(call.reader, scope, every_status=all)
    return [entity for entity in found if type in (None, entity.type, entity.subtype)]


def show(call: Call, name: str, scope: str | None = None, all: bool = False) -> Shown:
    """Return one entity, by id or by any of its names, with its relations and records."""
    entity = lookup.find(call.reader, name, scope, every_status=all)
    return Shown(
        **dict(entity),
        relations=lookup.relations_of(call.reader, entity),
        stated_in=lookup.records_of(call.reader, entity, every_status=all),
    )
