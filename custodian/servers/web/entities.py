"""Entities, and the drawing of one among its neighbours."""

import math
from typing import NamedTuple

from starlette.responses import Response

from custodian.domain.entity import Entity, Stated
from custodian.servers.web.browsing import older
from custodian.servers.web.visit import PAGE_SIZE, Visit
from custodian.store.entities import lookup
from custodian.store.queries import browse

_LISTED = 90
# More names than this overlap on a phone.
_DRAWN = 8
# The order in which the places around the middle are filled, so that few neighbours still surround it.
_SPREAD = (0, 4, 2, 6, 1, 5, 3, 7)
_RECORDS_READ = 500
# The ellipse on which neighbours stand, in per cent of the drawing.
_REACH_X, _REACH_Y = 37, 40


class Neighbour(NamedTuple):
    """`relation` is empty for one that is only named in the same records."""

    id: str
    name: str
    relation: str = ""
    outward: bool = True
    x: float = 0
    y: float = 0


def listing(visit: Visit) -> Response:
    with visit.runtime.reading() as reader:
        found = browse.entities(reader, visit.query.get("q", ""), _LISTED + 1)
    return visit.page("entities", entities=found[:_LISTED], cut=len(found) > _LISTED)


def entity(visit: Visit) -> Response:
    with visit.runtime.reading() as reader:
        shown = lookup.find(reader, visit.id, every_status=True)
        relations = sorted(lookup.relations_of(reader, shown), key=lambda stated: -len(stated.record_ids))
        companions = browse.companions(reader, shown.id, _RECORDS_READ, _DRAWN)
        found = browse.records(reader, visit.asked(browse.RecordFilter, entity=shown.id), PAGE_SIZE + 1)
    return visit.page(
        "entity",
        entity=shown,
        relations=relations[:PAGE_SIZE],
        neighbours=_placed(shown, relations, companions),
        records=found[:PAGE_SIZE],
        older=older(visit, found),
    )


def _placed(centre: Entity, relations: list[Stated], companions: list[tuple[str, str]]) -> list[Neighbour]:
    related = [
        Neighbour(stated.object_id, stated.object, stated.type)
        if stated.subject_id == centre.id
        else Neighbour(stated.subject_id, stated.subject, stated.type, outward=False)
        for stated in relations
    ]
    distinct: dict[str, Neighbour] = {}
    for neighbour in [*related, *(Neighbour(id_, name) for id_, name in companions)]:
        distinct.setdefault(neighbour.id, neighbour)
    drawn = list(distinct.values())[:_DRAWN]
    # Never level with the middle, where a long name would run into the one that stands there.
    places = _DRAWN if len(drawn) > _DRAWN // 2 else _DRAWN // 2
    turned = [2 * math.pi * (place + 0.5) / places for place in _SPREAD if place < places][: len(drawn)]
    return [
        neighbour._replace(x=round(50 + _REACH_X * math.sin(angle), 1), y=round(50 - _REACH_Y * math.cos(angle), 1))
        for neighbour, angle in zip(drawn, turned, strict=True)
    ]
