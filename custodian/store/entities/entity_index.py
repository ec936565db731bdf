"""Entities, their aliases and their relations, each tied to the records that state them."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from custodian.domain import entity
from custodian.domain.changes import Regroup
from custodian.domain.errors import NotFoundError, RefusedError
from custodian.domain.record import DEFAULT_SCOPE, Record, new_id
from custodian.store import digests
from custodian.store.database import AMONG, get_meta, insert, scalar
from custodian.store.reader import Reader
from custodian.text.names import lexicon
from custodian.text.names.finding import UNSURE
from custodian.text.names.mentions import Mention, find_mentions, find_relations, words_in

if TYPE_CHECKING:
    from custodian.store.writer import Writer

# A list of hundreds of names says little about any one of them.
_MAX_MENTIONS = 64


def add(writer: "Writer", record_n: int, record: Record) -> None:
    """Tie a record to the entities that it names. Ties that it already has stay as the owner may have set them."""
    mentions: dict[str, Mention] = {}
    found = find_mentions(record.text, record.about)
    for mention in (*found, *_known_in(writer, record, found)):
        mentions.setdefault(entity.name_key(mention.name), mention)
    # Full names first, so that a first name in the same text finds its own.
    keys = sorted(filter(None, list(mentions)[:_MAX_MENTIONS]), key=lambda key: " " not in key)
    tied = _keys_of(writer, record_n)
    if dropped := tied - set(keys):
        _untie(writer, record_n, dropped)
    for key in keys:
        if key not in tied:
            _tie(writer, record_n, key, mentions[key].name, _resolve(writer, key, mentions[key], record.scope))
    writer.db.conn.executemany(
        "INSERT OR IGNORE INTO entity_relations VALUES (?, ?, ?, ?)",
        [
            (record_n, entity.name_key(subject), kind, entity.name_key(target))
            for subject, kind, target in find_relations(record.text, [mentions[key] for key in keys])
        ],
    )


def remove(writer: "Writer", record_n: int) -> None:
    """Untie a record, and erase the names that only it stated."""
    _untie(writer, record_n, _keys_of(writer, record_n))


def link_change(one_id: str, other_id: str, record_id: str) -> Regroup:
    """The change that relates two entities by nothing more than a record that names both."""
    link = {"link": [one_id, other_id], "record_id": record_id}
    return Regroup(do={**link, "on": True}, undo={**link, "on": False})


def regroup(writer: "Writer", change: Mapping[str, Any]) -> None:
    """Apply the `do` of a `Regroup`."""
    (_link if "link" in change else _point)(writer, change)


def _link(writer: "Writer", change: Mapping[str, Any]) -> None:
    sql = """
        SELECT record_n, key FROM entity_mentions JOIN entities e ON e.n = entity_n
        WHERE record_n = (SELECT n FROM records WHERE id = ?) AND root = (SELECT root FROM entities WHERE id = ?)
    """
    one, other = (writer.db.conn.execute(sql, [change["record_id"], end]).fetchone() for end in change["link"])
    if not one or not other:
        raise RefusedError(f"The record {change['record_id']} no longer names both of these entities.")
    on = "INSERT OR IGNORE INTO entity_relations VALUES (?, ?, ?, ?)"
    off = "DELETE FROM entity_relations WHERE (record_n, subject, type, object) = (?, ?, ?, ?)"
    writer.db.conn.execute(on if change["on"] else off, [*one, "mentioned_with", other[1]])


def _point(writer: "Writer", change: Mapping[str, Any]) -> None:
    """Point `entity` at `into`, or at nothing, after giving it any `mentions` named.

    A mention is a record's id and the digest of a name, so that the log holds no name that a purge would miss.
    """
    if "mentions" in change and not scalar(writer.db, "SELECT n FROM entities WHERE id = ?", [change["entity"]]):
        n = _create(writer, change["entity"], change["scope"], change["type"], split_off=True)
        for record_id, digest in change["mentions"]:
            _move(writer, record_id, digest, n)
    n, into = _number(writer, change["entity"]), change["into"] and _number(writer, change["into"])
    if into and n in _way_to_root(writer, into):
        raise RefusedError(f"{change['entity']} and {change['into']} are one entity already.")
    old_root = scalar(writer.db, "SELECT root FROM entities WHERE n = ?", [n])
    writer.db.conn.execute("UPDATE entities SET merged_into = ? WHERE n = ?", [into, n])
    for (member,) in writer.db.conn.execute("SELECT n FROM entities WHERE root = ?", [old_root]).fetchall():
        writer.db.conn.execute("UPDATE entities SET root = ? WHERE n = ?", [_way_to_root(writer, member)[-1], member])


def known_types(reader: Reader, record: Record) -> dict[str, str]:
    """The type of each entity that a stored record names, by casefolded name."""
    sql = """
        SELECT name.name, kin.type FROM records r
        JOIN entity_mentions m ON m.record_n = r.n
        JOIN entity_names name ON name.entity_n = m.entity_n AND name.key = m.key
        JOIN entities e ON e.n = m.entity_n JOIN entities kin ON kin.root = e.root
        WHERE r.id = ?
    """
    types: dict[str, list[str]] = {}
    for name, kind in reader.db.conn.execute(sql, [record.id]):
        types.setdefault(name.casefold(), []).append(kind)
    return {name: entity.best_type(kinds) for name, kinds in types.items()}


def records_naming(reader: Reader, name: str) -> list[int]:
    """The numbers of the records, of any scope and status, that name an entity by this or any other of its names."""
    sql = """
        SELECT DISTINCT record_n FROM entity_mentions WHERE entity_n IN (
            SELECT n FROM entities WHERE root IN (
                SELECT root FROM entities WHERE id = :id
                UNION SELECT root FROM entity_names JOIN entities ON n = entity_n WHERE first = :first AND key = :key
            )
        )
    """
    key = entity.name_key(name)
    return [n for (n,) in reader.db.conn.execute(sql, {"id": name, "first": key.partition(" ")[0], "key": key})]


def name_digest(reader: Reader, key: str) -> str:
    return digests.keyed(get_meta(reader.db, "digest_key") or "", key)[:16]


def _known_in(reader: Reader, record: Record, found: list[Mention]) -> Iterator[Mention]:
    """Names that only memory can recognise, such as a host in lower case that was introduced earlier."""
    taken = {word for mention in found for word in mention.name.split()}
    words = {word.casefold(): word for word in sorted(words_in(record.text) - taken)}
    sql = f"""
        SELECT key, name, type FROM entity_names JOIN entities ON n = entity_n
        WHERE first {AMONG} AND key = first AND scope IN (?, ?) AND type IN ('person', 'project', 'machine')
    """
    for key, name, kind in reader.db.conn.execute(
        sql, [json.dumps(list(words)), record.scope, DEFAULT_SCOPE]
    ).fetchall():
        # An ordinary word counts only as the very spelling of a machine or project: not every "will" is Will.
        if not lexicon.is_common(key) or (words[key] == name and kind != "person"):
            yield Mention(words[key], kind)


def _resolve(writer: "Writer", key: str, mention: Mention, scope: str) -> int:
    kind = UNSURE if mention.may_be_a_person else mention.type
    sql = """
        SELECT n, root, type, key, split_off FROM entity_names JOIN entities ON n = entity_n
        WHERE first = ? AND scope = ?
    """
    known = [entity.Known(*row) for row in writer.db.conn.execute(sql, [key.partition(" ")[0], scope])]
    if not (found := entity.match(key, kind, known)):
        return _create(writer, new_id("e"), scope, kind)
    if (refined := entity.refined(found.type, kind)) != found.type:
        writer.db.conn.execute("UPDATE entities SET type = ? WHERE n = ?", [refined, found.n])
    return found.n


def _create(writer: "Writer", entity_id: str, scope: str, kind: str, *, split_off: bool = False) -> int:
    n = scalar(writer.db, "SELECT coalesce(max(n), 0) + 1 FROM entities")
    row = {"n": n, "id": entity_id, "scope": scope, "type": kind, "root": n, "split_off": split_off}
    return insert(writer.db, "entities", row)


def _keys_of(reader: Reader, record_n: int) -> set[str]:
    return {key for (key,) in reader.db.conn.execute("SELECT key FROM entity_mentions WHERE record_n = ?", [record_n])}


def _tie(writer: "Writer", record_n: int, key: str, name: str, entity_n: int) -> None:
    writer.db.conn.execute("INSERT OR REPLACE INTO entity_mentions VALUES (?, ?, ?)", [record_n, key, entity_n])
    row = [entity_n, key, key.partition(" ")[0], name]
    writer.db.conn.execute("INSERT OR IGNORE INTO entity_names VALUES (?, ?, ?, ?)", row)


def _untie(writer: "Writer", record_n: int, keys: set[str]) -> None:
    among = json.dumps(list(keys))
    sql = f"DELETE FROM entity_relations WHERE record_n = ? AND (subject {AMONG} OR object {AMONG})"
    writer.db.conn.execute(sql, [record_n, among, among])
    sql = f"DELETE FROM entity_mentions WHERE record_n = ? AND key {AMONG} RETURNING entity_n, key"
    for entity_n, key in writer.db.conn.execute(sql, [record_n, among]).fetchall():
        _erase_if_unused(writer, entity_n, key)


def _erase_if_unused(writer: "Writer", entity_n: int, key: str) -> None:
    writer.db.conn.execute(
        "DELETE FROM entity_names WHERE entity_n = :n AND key = :key "
        "AND NOT EXISTS (SELECT 1 FROM entity_mentions WHERE entity_n = :n AND key = :key)",
        {"n": entity_n, "key": key},
    )


def _move(writer: "Writer", record_id: str, digest: str, to: int) -> None:
    sql = """
        SELECT record_n, entity_n, key, name FROM entity_mentions JOIN entity_names USING (entity_n, key)
        WHERE record_n = (SELECT n FROM records WHERE id = ?)
    """
    for record_n, entity_n, key, name in writer.db.conn.execute(sql, [record_id]).fetchall():
        if name_digest(writer, key) == digest:
            _tie(writer, record_n, key, name, to)
            _erase_if_unused(writer, entity_n, key)


def _number(reader: Reader, entity_id: str) -> int:
    if n := scalar(reader.db, "SELECT n FROM entities WHERE id = ?", [entity_id]):
        return int(n)
    raise NotFoundError(f"There is no entity {entity_id}. `custodian entities` lists them.")


def _way_to_root(reader: Reader, n: int) -> list[int]:
    way = [n]
    while onward := scalar(reader.db, "SELECT merged_into FROM entities WHERE n = ?", [way[-1]]):
        way.append(onward)
    return way
