"""The pages of entities: all of them, one of them, and the owner's corrections."""

from starlette.responses import Response

from custodian import clock
from custodian import operations as ops
from custodian.domain.entity import SUBTYPES, Entity, name_key
from custodian.domain.errors import CustodianError
from custodian.operations.declaring import as_typed
from custodian.recall.pages.own_note import note_lines
from custodian.servers.web import graph
from custodian.servers.web.browsing import older
from custodian.servers.web.visit import PAGE_SIZE, Visit, go
from custodian.store.entities import lookup
from custodian.store.queries import browse

_LISTED = 90
# To merge with one that is named less often, the owner types its name.
_SUGGESTED = 300


def listing(visit: Visit) -> Response:
    wanted = name_key(visit.query.get("q", ""))
    with visit.runtime.reading() as reader:
        every = {entity.id: entity for entity in lookup.listing(reader)}
        relations = [] if wanted else lookup.all_relations(reader)
    found = [e for e in every.values() if any(wanted in name_key(name) for name in (e.name, *e.aliases))]
    # A relation matters as much as the less often named of its ends.
    relations.sort(key=lambda one: -min(every[one.subject_id].records, every[one.object_id].records))
    picture = graph.drawn(relations, every)
    return visit.page("entities", entities=found[:_LISTED], cut=len(found) > _LISTED, graph=picture)


def entity(visit: Visit) -> Response:
    with visit.runtime.reading() as reader:
        shown = _asked_for(visit)
        relations = sorted(lookup.relations_of(reader, shown), key=lambda stated: -len(stated.record_ids))
        ends = lookup.by_ids(reader, {end for one in relations for end in (one.subject_id, one.object_id)})
        note = note_lines(reader, shown, clock.now())
        found = browse.records(reader, visit.asked(browse.RecordFilter, entity=shown.id), PAGE_SIZE + 1)
    return visit.page(
        "entity",
        entity=shown,
        note=note,
        relations=relations[:PAGE_SIZE],
        graph=graph.drawn(relations, ends),
        records=found[:PAGE_SIZE],
        older=older(visit, found),
    )


def correction_form(visit: Visit) -> Response:
    shown = _asked_for(visit)
    with visit.runtime.reading() as reader:
        others = [one for one in lookup.listing(reader) if one.scope == shown.scope and one.id != shown.id]
        found = browse.records(reader, visit.asked(browse.RecordFilter, entity=shown.id), PAGE_SIZE + 1)
    return visit.page(
        "entity_correction",
        entity=shown,
        others=others[:_SUGGESTED],
        types=SUBTYPES,
        records=found[:PAGE_SIZE],
        older=older(visit, found),
    )


def correct(visit: Visit) -> Response:
    shown, to = _asked_for(visit), visit.field("to").strip()
    match visit.field("do"):
        case "rename":
            done = visit.act(ops.rename_entity(name=shown.id, to=to))
        case "retype":
            done = visit.act(ops.retype_entity(name=shown.id, to=as_typed(to)))
        case "merge":
            into = visit.read(ops.show_entity(name=to, scope=shown.scope, all=True))
            done = visit.act(ops.merge_entities(name=shown.id, into=into.id))
            return go(f"/entities/{into.id}", done=done.id)
        case "split":
            records = [str(record_id) for record_id in visit.form.getlist("record")]
            done = visit.act(ops.split_entity(name=shown.id, alias=to or None, records=records))
        case "dismiss":
            return go("/entities", done=visit.act(ops.dismiss_entity(name=shown.id)).id)
        case _:
            raise CustodianError("The form does not say what to do. Load its page again.")
    return go(f"/entities/{shown.id}", done=done.id)


def _asked_for(visit: Visit) -> Entity:
    """Return the entity with a count of its active records.

    One that only history names has none, and can still be seen.
    """
    with visit.runtime.reading() as reader:
        found = lookup.find(reader, visit.id, every_status=True)
        return lookup.by_ids(reader, [found.id]).get(found.id) or found.model_copy(update={"records": 0})
