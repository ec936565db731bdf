"""Reading entities, within the caller's scopes. Names and relations show only through the records that state them."""

import json
from collections.abc import Collection
from itertools import groupby
from operator import itemgetter
from typing import Any

from custodian.domain.entity import Entity, Stated, best_type, name_key
from custodian.domain.errors import CustodianError, NotFoundError
from custodian.domain.record import Record
from custodian.store.database import AMONG, rows
from custodian.store.reader import Reader

_MENTIONS = "entities e JOIN entity_mentions m ON m.entity_n = e.n JOIN records r ON r.n = m.record_n"
_ROOT = "(SELECT root FROM entities WHERE id = ?)"
# Agents never see what is only pending, or forgotten, unless they ask for all.
_SHOWN = "(? OR r.status = 'active')"


def listing(reader: Reader, scope: str | None = None, *, every_status: bool = False) -> list[Entity]:
    """The most often named first."""
    return sorted(_select(reader, "1", [], scope, every_status), key=lambda e: (-e.records, e.name.casefold(), e.id))


def find(reader: Reader, name: str, scope: str | None = None, *, every_status: bool = False) -> Entity:
    """The one entity that an id or a name means. An entity's own name counts before another's alias."""
    key = name_key(name)
    named = "SELECT root FROM entity_names JOIN entities ON n = entity_n WHERE first = ? AND key = ?"
    where = f"e.root IN ({named} UNION SELECT root FROM entities WHERE id = ?)"
    found = _select(reader, where, [key.partition(" ")[0], key, name], scope, every_status)
    found = [entity for entity in found if entity.scope == scope] or found
    found = [entity for entity in found if name_key(entity.name) == key] or found
    if not found:
        raise NotFoundError(f"There is no entity {name!r}. `custodian entities --all` lists them.")
    if len(found) > 1:
        choices = "; ".join(f"{e.id} ({e.name}, {e.type}, scope {e.scope})" for e in found)
        raise CustodianError(f"{name!r} names several entities: {choices}. Give the id.")
    return found[0]


def records_of(reader: Reader, entity: Entity, *, every_status: bool = False) -> list[Record]:
    """The newest first."""
    numbers = f"SELECT r.n FROM {_MENTIONS} WHERE e.root = {_ROOT} AND {_SHOWN}"
    return reader.select(f"n IN ({numbers}) ORDER BY ordered_at DESC, n DESC", [entity.id, every_status])


def mentions_of(reader: Reader, entity: Entity) -> list[tuple[str, str]]:
    """The record's id and the name's key, for each mention in a record of any status."""
    sql = f"SELECT r.id, m.key FROM {_MENTIONS} WHERE e.root = {_ROOT} ORDER BY r.n"
    return [(record_id, key) for record_id, key in reader.db.conn.execute(sql, [entity.id])]


def relations_of(reader: Reader, entity: Entity) -> list[Stated]:
    """What active records state, with the entity at either end. Records that state the same share one relation."""
    sql = f"""
        SELECT DISTINCT (SELECT id FROM entities WHERE n = s.root), x.type,
            (SELECT id FROM entities WHERE n = o.root), r.id
        FROM {_MENTIONS} JOIN entity_relations x ON x.record_n = r.n AND m.key IN (x.subject, x.object)
        JOIN entity_mentions sm ON sm.record_n = r.n AND sm.key = x.subject JOIN entities s ON s.n = sm.entity_n
        JOIN entity_mentions om ON om.record_n = r.n AND om.key = x.object JOIN entities o ON o.n = om.entity_n
        WHERE e.root = {_ROOT} AND r.status = 'active' AND s.root != o.root
        ORDER BY 2, s.root, o.root, r.n
    """
    found = reader.db.conn.execute(sql, [entity.id]).fetchall()
    names = _names(reader, {end for subject, _, target, _ in found for end in (subject, target)}, entity.scope)
    return [
        Stated(
            subject=names[subject],
            subject_id=subject,
            type=kind,
            object=names[target],
            object_id=target,
            record_ids=[row[-1] for row in group],
        )
        for (subject, kind, target), group in groupby(found, itemgetter(0, 1, 2))
    ]


def _names(reader: Reader, ids: Collection[str], scope: str) -> dict[str, str]:
    where = f"e.root IN (SELECT n FROM entities WHERE id {AMONG})"
    return {entity.id: entity.name for entity in _select(reader, where, [json.dumps(list(ids))], scope, False)}


def _select(reader: Reader, where: str, parameters: list[Any], scope: str | None, every_status: bool) -> list[Entity]:
    in_scope, scopes = reader.scope_filter(scope, "e.scope")
    sql = f"""
        SELECT (SELECT id FROM entities WHERE n = e.root) AS id, e.scope, e.type, e.n = e.root AS is_root, name.name,
            json_group_array(r.n) AS records
        FROM {_MENTIONS} JOIN entity_names name ON name.entity_n = e.n AND name.key = m.key
        WHERE {where} AND {in_scope} AND {_SHOWN}
        GROUP BY e.n, m.key ORDER BY e.root
    """
    found = rows(reader.db, sql, [*parameters, *scopes, every_status])
    return [_entity(list(names)) for _, names in groupby(found, itemgetter("id"))]


def _entity(names: list[dict[str, Any]]) -> Entity:
    """It goes by the fullest name of the entity that the others were merged into."""
    names.sort(key=lambda row: (not row["is_root"], -len(row["name"].split()), row["name"]))
    name, *aliases = dict.fromkeys(row["name"] for row in names)
    return Entity(
        id=names[0]["id"],
        name=name,
        type=best_type(row["type"] for row in names),
        scope=names[0]["scope"],
        aliases=aliases,
        records=len({n for row in names for n in json.loads(row["records"])}),
    )
