"""The owner's changes to entities: merge, split, rename, retype and dismiss. Each can be taken back."""

from collections.abc import Mapping
from typing import Any

from custodian.domain.entity import best_subtype, name_key
from custodian.domain.errors import NotFoundError, RefusedError
from custodian.store import digests
from custodian.store.database import get_meta, scalar
from custodian.store.entities import mentions, names
from custodian.store.reader import Reader

_FIELDS = ("type", "typed_by", "label", "dismissed")
_MEMBERS = "root = (SELECT root FROM entities WHERE n = ?)"


def regroup(writer: Reader, change: Mapping[str, Any]) -> None:
    """Apply the `do` of a `Regroup`."""
    if "link" in change:
        _link(writer, change)
    elif "set" in change:
        for entity_id, fields in change["set"].items():
            _set(writer, _number(writer, entity_id), fields)
    else:
        _merge_or_split(writer, change)


def fields_of_members(reader: Reader, entity_id: str, fields: list[str]) -> dict[str, dict[str, Any]]:
    """Return the present values of an entity and of all that were merged into it, by id."""
    sql = f"SELECT id, {', '.join(_FIELDS)} FROM entities WHERE {_MEMBERS}"
    found = reader.db.conn.execute(sql, [_number(reader, entity_id)])
    return {id_: {field: values[_FIELDS.index(field)] for field in fields} for id_, *values in found}


def keep_label(writer: Reader, entity_id: str, name: str) -> str:
    """Store a name that the owner gives, and return the digest by which a change puts it in force."""
    digest = name_digest(writer, name)
    row = [_number(writer, entity_id), digest, name, name_key(name)]
    writer.db.conn.execute("INSERT OR IGNORE INTO entity_labels VALUES (?, ?, ?, ?)", row)
    return digest


def name_digest(reader: Reader, key: str) -> str:
    return digests.keyed(get_meta(reader.db, "digest_key") or "", key)[:16]


def subtype(reader: Reader, n: int) -> str:
    return best_subtype(kind for (kind,) in reader.db.conn.execute(f"SELECT type FROM entities WHERE {_MEMBERS}", [n]))


def is_split_off(reader: Reader, n: int) -> bool:
    return bool(scalar(reader.db, "SELECT split_off FROM entities WHERE n = ?", [n]))


def is_the_owners(reader: Reader, n: int) -> bool:
    """Return whether it was merged, split, renamed or retyped, after which no evidence hides it or joins
    it to another.
    """
    touched = "merged_into IS NOT NULL OR split_off OR label IS NOT NULL OR typed_by = 'owner'"
    return bool(scalar(reader.db, f"SELECT 1 FROM entities WHERE {_MEMBERS} AND ({touched})", [n]))


def point(writer: Reader, n: int, into: int | None) -> None:
    """Make an entity part of another, or of none."""
    old_root = scalar(writer.db, "SELECT root FROM entities WHERE n = ?", [n])
    writer.db.conn.execute("UPDATE entities SET merged_into = ? WHERE n = ?", [into, n])
    for (member,) in writer.db.conn.execute("SELECT n FROM entities WHERE root = ?", [old_root]).fetchall():
        writer.db.conn.execute("UPDATE entities SET root = ? WHERE n = ?", [_way_to_root(writer, member)[-1], member])


def _set(writer: Reader, n: int, fields: Mapping[str, Any]) -> None:
    for field in _FIELDS:
        if field in fields:
            writer.db.conn.execute(f"UPDATE entities SET {field} = ? WHERE n = ?", [fields[field], n])
    sql = "SELECT scope, key, dismissed FROM entity_names JOIN entities ON n = entity_n WHERE n = ?"
    for scope, key, dismissed in writer.db.conn.execute(sql, [n]).fetchall():
        if "dismissed" in fields:
            mentions.set_hidden(writer, n, key, hidden=dismissed)
        names.make_due(writer, scope, key)


def _link(writer: Reader, change: Mapping[str, Any]) -> None:
    """Apply a link between entities. This only serves to undo and redo what the first release logged."""
    sql = """
        SELECT record_n, key FROM entity_mentions JOIN entities e ON e.n = entity_n
        WHERE record_n = (SELECT n FROM records WHERE id = ?) AND root = (SELECT root FROM entities WHERE id = ?)
    """
    one, other = (writer.db.conn.execute(sql, [change["record_id"], end]).fetchone() for end in change["link"])
    on = "INSERT OR IGNORE INTO entity_relations (record_n, subject, type, object) VALUES (?, ?, ?, ?)"
    off = "DELETE FROM entity_relations WHERE (record_n, subject, type, object) = (?, ?, ?, ?)"
    if one and other:
        writer.db.conn.execute(on if change["on"] else off, [*one, "mentioned_with", other[1]])


def _merge_or_split(writer: Reader, change: Mapping[str, Any]) -> None:
    """Point `entity` at `into`, or at nothing, after giving it any `mentions` named.

    A mention is a record's id and the digest of a name, so that the log holds no name that a purge would miss.
    """
    if "mentions" in change and not scalar(writer.db, "SELECT n FROM entities WHERE id = ?", [change["entity"]]):
        n = mentions.create(writer, change["entity"], change["scope"], change["type"], split_off=True)
        for record_id, digest in change["mentions"]:
            _move(writer, record_id, digest, n)
    n, into = _number(writer, change["entity"]), change["into"] and _number(writer, change["into"])
    if into and n in _way_to_root(writer, into):
        raise RefusedError(f"{change['entity']} and {change['into']} are one entity already.")
    point(writer, n, into)


def _move(writer: Reader, record_id: str, digest: str, to: int) -> None:
    sql = """
        SELECT record_n, entity_n, key, name FROM entity_mentions JOIN entity_names USING (entity_n, key)
        WHERE record_n = (SELECT n FROM records WHERE id = ?)
    """
    for record_n, entity_n, key, name in writer.db.conn.execute(sql, [record_id]).fetchall():
        if name_digest(writer, key) == digest:
            mentions.tie(writer, record_n, key, name, to)
            mentions.erase_if_unused(writer, entity_n, key)


def _number(reader: Reader, entity_id: str) -> int:
    if n := scalar(reader.db, "SELECT n FROM entities WHERE id = ?", [entity_id]):
        return int(n)
    raise NotFoundError(f"There is no entity {entity_id}. `custodian entities` lists them.")


def _way_to_root(reader: Reader, n: int) -> list[int]:
    way = [n]
    while onward := scalar(reader.db, "SELECT merged_into FROM entities WHERE n = ?", [way[-1]]):
        way.append(onward)
    return way
