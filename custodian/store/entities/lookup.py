"""Reading entities, within the caller's scopes. Names and relations show only through the records that state them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from custodian import clock
from custodian.domain.entity import Entity, Stated, best_subtype, best_type, name_key
from custodian.domain.errors import CustodianError, NotFoundError
from custodian.domain.record import Record, excerpt
from custodian.store.conditions import HIDDEN, UNEXPIRED_NOW
from custodian.store.database import AMONG, rows, scalar
from custodian.store.entities.entity_index import NAMED_TOGETHER
from custodian.store.index.arrays import Rows
from custodian.store.index.search_index import parse_numbers
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text

_MENTIONS = "entities e JOIN entity_mentions m ON m.entity_n = e.n JOIN records r ON r.n = m.record_n"
_ROOT = "(SELECT root FROM entities WHERE id = ?)"
# Agents never see what is only pending, or forgotten, unless they ask for all.
_SHOWN = f"(? OR r.status = 'active' AND r.n NOT IN ({HIDDEN}))"
# A relation holds while its record is current and no mark is in force on the words that state it.
_HOLDS = f"""x.type != '{NAMED_TOGETHER}' AND r.status = 'active' AND {UNEXPIRED_NOW} AND r.n NOT IN ({HIDDEN})
    AND NOT EXISTS (
        SELECT 1 FROM overtakings mark WHERE mark.record_id = r.id AND mark.undone_at IS NULL
        AND mark.start < x.end AND x.start < mark.end
        AND mark.since <= :now AND (mark.until IS NULL OR mark.until > :now)
        AND NOT EXISTS (SELECT 1 FROM records WHERE id = mark.by AND (purged OR status IN ('archived', 'pending')))
    )"""
_NOTES = """name_sightings s INDEXED BY name_sightings_of_titles CROSS JOIN records r ON r.n = s.record_n
    CROSS JOIN names ON names.n = s.name_n CROSS JOIN entity_mentions m ON m.record_n = r.n AND m.key = names.key
    CROSS JOIN entities e ON e.n = m.entity_n
    WHERE s.source = 'title' AND r.status = 'active' AND instr(r.tags, '"truth"') AND r.approved"""
_HINT_LENGTH = 60
_CHOICES_NAMED = 8


class Named(NamedTuple):
    """An entity by one of its names, as a record has it."""

    entity: int
    key: str
    name: str
    type: str


def listing(reader: Reader, scope: str | None = None, *, every_status: bool = False) -> list[Entity]:
    """The most often named first."""
    found = _told_apart(reader, _select(reader, "1", [], scope, every_status), every_status)
    return sorted(found, key=lambda e: (-e.records, e.name.casefold(), e.id))


def find(reader: Reader, name: str, scope: str | None = None, *, every_status: bool = False) -> Entity:
    """The one entity that an id or a name means. An entity's own name counts before another's alias."""
    key = name_key(name)
    where = """e.root IN (
        SELECT root FROM entity_names JOIN entities ON n = entity_n WHERE first = ? AND key = ?
        UNION SELECT root FROM entity_labels JOIN entities ON n = entity_n AND label = digest WHERE key = ?
        UNION SELECT root FROM entities WHERE id = ?
    )"""
    found = _select(reader, where, [key.partition(" ")[0], key, key, name], scope, every_status)
    found = [entity for entity in found if entity.scope == scope] or found
    found = [entity for entity in found if name_key(entity.name) == key] or found
    if not found:
        raise NotFoundError(f"There is no entity {name!r}. {_instead(reader, key, scope, every_status)}")
    if len(found) > 1:
        choices = "; ".join(map(_described, _told_apart(reader, found, every_status)))
        raise CustodianError(f"{name!r} names several entities: {choices}. Give the id.")
    return found[0]


def by_ids(reader: Reader, ids: Collection[str]) -> dict[str, Entity]:
    where = f"e.root IN (SELECT n FROM entities WHERE id {AMONG})"
    return {entity.id: entity for entity in _select(reader, where, [json.dumps(list(ids))], None, False)}


def records_of(reader: Reader, entity: Entity, *, every_status: bool = False) -> list[Record]:
    """The newest first."""
    numbers = f"SELECT r.n FROM {_MENTIONS} WHERE e.root = {_ROOT} AND {_SHOWN}"
    return reader.select(f"n IN ({numbers}) ORDER BY ordered_at DESC, n DESC", [entity.id, every_status])


def named_in(reader: Reader, record_numbers: Collection[int]) -> dict[int, list[Named]]:
    """By the number of each record, which the caller has read already."""
    sql = f"""SELECT m.record_n, e.root, m.key, name.name, e.type FROM entity_mentions m
        CROSS JOIN entities e ON e.n = m.entity_n
        CROSS JOIN entity_names name ON name.entity_n = e.n AND name.key = m.key WHERE m.record_n {AMONG}"""
    found: dict[int, list[Named]] = defaultdict(list)
    for n, *named in reader.db.conn.execute(sql, [json.dumps(list(record_numbers))]):
        found[n].append(Named(*named))
    return found


def own_notes(reader: Reader, entity: Entity) -> list[Record]:
    """The active passages of the `truth` notes whose title is one of its names, in their order."""
    found = reader.select(f"n IN (SELECT r.n FROM {_NOTES} AND e.root = {_ROOT}) ORDER BY n", [entity.id])
    # An edited passage is a new record, and keeps the place of its first version.
    firsts = {id_: first.n for id_, first in reader.by_ids(record.root for record in found if record.root).items()}
    return sorted(found, key=lambda record: (record.folder or "", firsts.get(record.root or "", record.n)))


def own_note_numbers(reader: Reader) -> dict[int, Rows]:
    """The passages of `own_notes` for every entity, by the numbers of both."""
    reader.require_all_scopes()
    sql = f"SELECT e.root, group_concat(r.n) FROM {_NOTES} GROUP BY e.root"
    return {root: parse_numbers(listed) for root, listed in reader.db.conn.execute(sql)}


def saying_nothing_lasting(reader: Reader) -> Rows:
    """The numbers of the records that were forgotten or wait for approval, or in which no statement lasts."""
    sql = """SELECT group_concat(n) FROM (
        SELECT n FROM records WHERE status IN ('archived', 'pending') AND completed_at IS NULL
        UNION ALL SELECT record_n FROM statements WHERE role = 'nothing' AND NOT EXISTS (
            SELECT 1 FROM statements other WHERE other.record_n = statements.record_n AND other.role != 'nothing'
        )
    )"""
    return parse_numbers(scalar(reader.db, sql))


def mentions_of(reader: Reader, entity: Entity) -> list[tuple[str, str]]:
    """The record's id and the name's key, for each mention in a record of any status."""
    sql = f"SELECT r.id, m.key FROM {_MENTIONS} WHERE e.root = {_ROOT} ORDER BY r.n"
    return [(record_id, key) for record_id, key in reader.db.conn.execute(sql, [entity.id])]


def relations_of(reader: Reader, entity: Entity) -> list[Stated]:
    """What holds now, with the entity at either end. Records that state the same share one relation."""
    where = """x.record_n IN (
        SELECT record_n FROM entities e JOIN entity_mentions ON entity_n = e.n WHERE e.root = its.root
    ) AND its.root IN (s.root, o.root)"""
    return _relations(reader, "(SELECT root FROM entities WHERE id = :id) its CROSS JOIN", where, {"id": entity.id})


def all_relations(reader: Reader) -> list[Stated]:
    reader.require_all_scopes()
    return _relations(reader, "", "1", {})


def share_related(reader: Reader) -> float | None:
    """The share of entities that have a relation. None if there are no entities."""
    related = {end for stated in all_relations(reader) for end in (stated.subject_id, stated.object_id)}
    entities = listing(reader)
    return sum(entity.id in related for entity in entities) / len(entities) if entities else None


def _relations(reader: Reader, given: str, where: str, parameters: dict[str, str]) -> list[Stated]:
    sql = f"""
        SELECT DISTINCT (SELECT id FROM entities WHERE n = s.root), x.type,
            (SELECT id FROM entities WHERE n = o.root), r.id
        FROM {given} entity_relations x CROSS JOIN records r ON r.n = x.record_n
        CROSS JOIN entity_mentions sm ON sm.record_n = r.n AND sm.key = x.subject
        CROSS JOIN entities s ON s.n = sm.entity_n
        CROSS JOIN entity_mentions om ON om.record_n = r.n AND om.key = x.object
        CROSS JOIN entities o ON o.n = om.entity_n
        WHERE {where} AND {_HOLDS} AND s.root != o.root
        ORDER BY 2, s.root, o.root, r.n
    """
    found = reader.db.conn.execute(sql, {**parameters, "now": utc_text(clock.now())}).fetchall()
    ends = by_ids(reader, {end for subject, _, target, _ in found for end in (subject, target)})
    return [
        Stated(
            subject=ends[subject].name,
            subject_id=subject,
            type=kind,
            object=ends[target].name,
            object_id=target,
            record_ids=[row[-1] for row in group],
        )
        for (subject, kind, target), group in groupby(found, itemgetter(0, 1, 2))
        if subject in ends and target in ends
    ]


def _instead(reader: Reader, key: str, scope: str | None, every_status: bool) -> str:
    """For "Kestrel", the names that begin so."""
    where = f"""e.root IN (
        SELECT root FROM entity_names JOIN entities ON n = entity_n WHERE first = ? LIMIT {_CHOICES_NAMED}
    )"""
    similar = sorted(entity.name for entity in _select(reader, where, [key], scope, every_status))
    return f"Did you mean {' or '.join(similar)}?" if similar else "`custodian entities --all` lists them."


def _described(entity: Entity) -> str:
    return f"{entity.id} ({entity.name}, {entity.type}, scope {entity.scope}{entity.hint and f': {entity.hint}'})"


def _told_apart(reader: Reader, entities: list[Entity], every_status: bool) -> list[Entity]:
    """Each that shares its name with another of its scope gets the start of its first record as a hint."""
    alike = Counter((entity.name.casefold(), entity.scope) for entity in entities)
    sql = f"SELECT r.text FROM {_MENTIONS} WHERE e.root = {_ROOT} AND {_SHOWN} ORDER BY r.n LIMIT 1"
    return [
        entity.model_copy(update={"hint": excerpt(scalar(reader.db, sql, [entity.id, every_status]), _HINT_LENGTH)})
        if alike[entity.name.casefold(), entity.scope] > 1
        else entity
        for entity in entities
    ]


def _select(reader: Reader, where: str, parameters: list[Any], scope: str | None, every_status: bool) -> list[Entity]:
    in_scope, scopes = reader.scope_filter(scope, "e.scope")
    sql = f"""
        SELECT head.id, e.scope, e.type, e.n = e.root AS is_root, name.name, json_group_array(r.n) AS records,
            (SELECT name FROM entity_labels WHERE entity_n = head.n AND digest = head.label) AS label
        FROM {_MENTIONS} JOIN entity_names name ON name.entity_n = e.n AND name.key = m.key
        CROSS JOIN entities head ON head.n = e.root
        WHERE {where} AND {in_scope} AND {_SHOWN}
        GROUP BY e.n, m.key ORDER BY e.root
    """
    found = rows(reader.db, sql, [*parameters, *scopes, every_status])
    return [_entity(list(names)) for _, names in groupby(found, itemgetter("id"))]


def _entity(names: list[dict[str, Any]]) -> Entity:
    """It goes by the owner's name for it, or by the fullest name of the entity that the others were merged into."""
    names.sort(key=lambda row: (not row["is_root"], -len(row["name"].split()), -len(row["records"]), row["name"]))
    name, *aliases = dict.fromkeys(filter(None, [names[0]["label"], *(row["name"] for row in names)]))
    types = [row["type"] for row in names]
    return Entity(
        id=names[0]["id"],
        name=name,
        type=best_type(types),
        subtype=best_subtype(types),
        scope=names[0]["scope"],
        aliases=[alias for alias in aliases if name_key(alias) != name_key(name)],
        records=len({n for row in names for n in json.loads(row["records"])}),
    )
