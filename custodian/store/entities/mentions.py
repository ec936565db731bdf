"""The ties between records and entities, and the choice of the entity that a name means."""

import json
from collections.abc import Collection

from custodian.domain.entity import Known, namesakes
from custodian.domain.record import new_id
from custodian.store.database import AMONG, insert, scalar
from custodian.store.entities import names
from custodian.store.reader import Reader

SHOWN, HIDDEN = "entity_mentions", "hidden_mentions"
# To choose between two entities of one name, this many of each one's latest records are searched for the other names.
_RECENT = 50


def of_record(reader: Reader, record_n: int) -> dict[str, int]:
    """Return the entity that each name in a record is tied to, hidden or not."""
    sql = " UNION ".join(f"SELECT key, entity_n FROM {table} WHERE record_n = :n" for table in (SHOWN, HIDDEN))
    return dict(reader.db.conn.execute(sql, {"n": record_n}))


def tie(writer: Reader, record_n: int, key: str, name: str, entity_n: int) -> None:
    table = HIDDEN if scalar(writer.db, "SELECT dismissed FROM entities WHERE n = ?", [entity_n]) else SHOWN
    writer.db.conn.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", [record_n, key, entity_n])
    row = [entity_n, key, key.partition(" ")[0], name]
    writer.db.conn.execute("INSERT OR IGNORE INTO entity_names VALUES (?, ?, ?, ?)", row)


def untie(writer: Reader, record_n: int, keys: Collection[str]) -> None:
    if not keys:
        return
    among = json.dumps(list(keys))
    sql = f"DELETE FROM entity_relations WHERE record_n = ? AND (subject {AMONG} OR object {AMONG})"
    writer.db.conn.execute(sql, [record_n, among, among])
    for table in (SHOWN, HIDDEN):
        sql = f"DELETE FROM {table} WHERE record_n = ? AND key {AMONG} RETURNING entity_n, key"
        for entity_n, key in writer.db.conn.execute(sql, [record_n, among]).fetchall():
            erase_if_unused(writer, entity_n, key)


def erase_if_unused(writer: Reader, entity_n: int, key: str) -> None:
    """Erase a name once no record states it. One that the owner gave is erased with the entity's last record."""
    used = " UNION ALL ".join(f"SELECT 1 FROM {table} WHERE entity_n = :n AND key = :key" for table in (SHOWN, HIDDEN))
    sql = f"DELETE FROM entity_names WHERE entity_n = :n AND key = :key AND NOT EXISTS ({used})"
    if not writer.db.conn.execute(sql, {"n": entity_n, "key": key}).rowcount:
        return
    scope, root = writer.db.conn.execute("SELECT scope, root FROM entities WHERE n = ?", [entity_n]).fetchone()
    names.erase_if_unfounded(writer, scope, key)
    sql = """DELETE FROM entity_labels WHERE entity_n IN (SELECT n FROM entities WHERE root = :root)
        AND NOT EXISTS (SELECT 1 FROM entities JOIN entity_names ON entity_n = n WHERE root = :root)"""
    writer.db.conn.execute(sql, {"root": root})


def set_hidden(writer: Reader, entity_n: int, key: str, *, hidden: bool) -> None:
    source, target = (SHOWN, HIDDEN) if hidden else (HIDDEN, SHOWN)
    for sql in (f"INSERT OR REPLACE INTO {target} SELECT * FROM {source}", f"DELETE FROM {source}"):
        writer.db.conn.execute(f"{sql} WHERE entity_n = ? AND key = ?", [entity_n, key])


def named(reader: Reader, scope: str, key: str) -> list[Known]:
    """Return the entities that have this name, or were given it by the owner, the oldest first."""
    sql = """SELECT n, root, type, :key, split_off, typed_by FROM entities WHERE +scope = :scope AND n IN (
        SELECT entity_n FROM entity_names WHERE first = :first AND key = :key
        UNION SELECT n FROM entity_labels JOIN entities ON n = entity_n AND label = digest WHERE key = :key
    ) ORDER BY n"""
    values = {"scope": scope, "key": key, "first": key.partition(" ")[0]}
    return [Known(*row) for row in reader.db.conn.execute(sql, values)]


def resolve(writer: Reader, scope: str, key: str, stated: str, guessed: str, beside: Collection[int]) -> int:
    """Return the entity that a name means, or a new one. `beside` has the entities that the same record names."""
    known = namesakes(named(writer, scope, key), stated, guessed)
    people = _with_first_name(writer, scope, key) if (stated or guessed) == "person" else []
    if len({person.root for person in people}) > 1:
        # A first name that fits two people means the one who is named in full beside it, or neither.
        present = [person for person in people if person.n in beside]
        known = present if len(present) == 1 else [one for one in known if one.root not in {p.root for p in people}]
    found = _closest(writer, known, beside) or same_as(writer, scope, key, stated or guessed)
    if not found:
        return create(writer, new_id("e"), scope, stated or guessed or "other", typed_by="sender" if stated else None)
    if stated:
        state_type(writer, found, stated)
    return found.n


def state_type(writer: Reader, entity: Known, kind: str) -> None:
    """Give an entity a stated type, which ends the guessing. It does not overrule one that was stated earlier."""
    if not entity.typed_by:
        writer.db.conn.execute("UPDATE entities SET type = ?, typed_by = 'sender' WHERE n = ?", [kind, entity.n])


def same_as(reader: Reader, scope: str, key: str, kind: str) -> Known | None:
    """Return the one entity that has another name for the same: another spelling, or a first or full name."""
    found = [one for other in names.other_spellings(reader, scope, key) for one in named(reader, scope, other)]
    if not found and kind == "person":
        first = key.partition(" ")[0]
        if first == key:
            found = _with_first_name(reader, scope, key)
        elif names.full_names(reader, scope, first) == [key]:
            bare = named(reader, scope, first)
            found = [one for one in bare if one.type == "person" and not one.split_off and one.root == one.n]
    return found[0] if len({one.root for one in found}) == 1 else None


def create(
    writer: Reader, entity_id: str, scope: str, kind: str, *, split_off: bool = False, typed_by: str | None = None
) -> int:
    n = scalar(writer.db, "SELECT coalesce(max(n), 0) + 1 FROM entities")
    row = {"n": n, "id": entity_id, "scope": scope, "type": kind, "root": n}
    return insert(writer.db, "entities", {**row, "split_off": split_off, "typed_by": typed_by})


def _with_first_name(reader: Reader, scope: str, key: str) -> list[Known]:
    return [one for full in names.full_names(reader, scope, key) for one in named(reader, scope, full)]


def _closest(reader: Reader, known: list[Known], beside: Collection[int]) -> Known | None:
    """Of several entities with one name, return the one that is most often named together with what this record names.

    In doubt, it is the oldest.
    """
    sql = f"""SELECT count(*) FROM {SHOWN} WHERE +entity_n {AMONG} AND record_n IN (
        SELECT record_n FROM {SHOWN} WHERE entity_n = ? AND key = ? ORDER BY record_n DESC LIMIT {_RECENT}
    )"""
    if len(known) < 2 or not beside:
        return next(iter(known), None)
    return max(known, key=lambda one: scalar(reader.db, sql, [json.dumps(list(beside)), one.n, one.key]))
