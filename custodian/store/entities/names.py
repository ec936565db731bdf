"""Words that may be names: the sightings of each, the verdict on it, and the records that hold its words."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from custodian.domain.names.evidence import Excerpt, Verdict
from custodian.domain.names.occurrences import Believed
from custodian.domain.names.sightings import Sighting, Source
from custodian.domain.record import Record
from custodian.store.database import AMONG, get_meta, insert, scalar, set_meta
from custodian.store.reader import Reader
from custodian.text.names.spelling import joined
from custodian.text.words import words

# This many of the latest sightings and passages decide. More would not change a verdict.
SAMPLE = 120

_ADOPTED = "names_adopted"
_HOLDING = """passage_words w CROSS JOIN passages p ON p.n = w.rowid CROSS JOIN records r ON r.n = p.record_n
    WHERE passage_words MATCH :words AND r.scope = :scope"""


class Name(NamedTuple):
    n: int
    scope: str
    key: str
    name: str
    type: str
    believed: bool
    weighed: int


_COLUMNS = ", ".join(Name._fields)


def note(writer: Reader, record: Record, sightings: Sequence[Sighting], sources: Collection[Source]) -> None:
    """Keep a record's sightings, in place of those that it had from these sources."""
    sql = f"DELETE FROM name_sightings WHERE record_n = ? AND source {AMONG} RETURNING name_n"
    before = {n for (n,) in writer.db.conn.execute(sql, [record.n, json.dumps(list(sources))]).fetchall()}
    after = set()
    for one in sightings:
        after.add(n := _number(writer, record.scope, one.key, one.name))
        row = [record.n, n, one.source.value, one.name, one.type, round(one.certainty, 3), one.alias_of]
        writer.db.conn.execute("INSERT OR REPLACE INTO name_sightings VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        if one.source is Source.ABOUT:  # It counts at once. Weighing it then finds it in earlier records.
            sql = "UPDATE names SET believed = 1, weighed = 0, name = ?, type = ? WHERE n = ? AND NOT believed"
            writer.db.conn.execute(sql, [one.name, one.type, n])
    writer.db.conn.executemany("UPDATE names SET seen = seen + 1 WHERE n = ?", [[n] for n in after - before])
    for n in before - after:
        writer.db.conn.execute("UPDATE names SET weighed = 0 WHERE n = ?", [n])
        erase_if_unfounded(writer, record.scope, scalar(writer.db, "SELECT key FROM names WHERE n = ?", [n]))


def count_as_seen(writer: Reader, scope: str, keys: Collection[str]) -> None:
    """Count a record that has the words of believed names. If it does not use them as names, that is evidence too."""
    sql = f"UPDATE names SET seen = seen + 1 WHERE scope = ? AND key {AMONG} AND +believed"
    writer.db.conn.execute(sql, [scope, json.dumps(list(keys))])


def erase_if_unfounded(writer: Reader, scope: str, key: str) -> None:
    sql = """DELETE FROM names WHERE scope = ? AND key = ?
        AND NOT EXISTS (SELECT 1 FROM name_sightings WHERE name_n = names.n)
        AND NOT EXISTS (SELECT 1 FROM entity_names known JOIN entities e ON e.n = entity_n
            WHERE known.first = names.first AND known.key = names.key AND e.scope = names.scope)"""
    writer.db.conn.execute(sql, [scope, key])


def sighted_in(reader: Reader, record: Record) -> list[Sighting]:
    return _sightings(reader, "record_n = ?", [record.n])


def sightings_of(reader: Reader, name: Name) -> list[Sighting]:
    """Return a name's latest sightings, and those by which it was declared, however old."""
    latest = _sightings(reader, "name_n = ? ORDER BY record_n DESC LIMIT ?", [name.n, SAMPLE])
    if len(latest) < SAMPLE:
        return latest
    declared = "name_n = ? AND source NOT IN ('model', 'shape') GROUP BY source, type, alias_of"
    return [*latest, *_sightings(reader, declared, [name.n])]


def sightings_for(reader: Reader, entity_n: int) -> list[Sighting]:
    """Return the latest sightings in the records that are tied to an entity."""
    where = """(name_n, record_n) IN (
        SELECT names.n, m.record_n FROM entities e JOIN entity_names known ON known.entity_n = e.n
        JOIN names ON names.scope = e.scope AND names.key = known.key
        JOIN entity_mentions m ON m.entity_n = e.n AND m.key = known.key AND m.record_n IN (
            SELECT record_n FROM entity_mentions WHERE entity_n = e.n AND key = known.key ORDER BY 1 DESC LIMIT ?
        ) WHERE e.n = ?
    )"""
    return _sightings(reader, where, [SAMPLE, entity_n])


def first_words(reader: Reader, scope: str, among: Collection[str]) -> set[str]:
    """Return those of the words with which a believed name begins."""
    sql = """SELECT value FROM json_each(?)
        WHERE EXISTS (SELECT 1 FROM names WHERE believed AND scope = ? AND first = value)"""
    return {word for (word,) in reader.db.conn.execute(sql, [json.dumps(list(among)), scope])}


def believed(reader: Reader, scope: str, keys: Collection[str]) -> dict[str, Believed]:
    if not keys:
        return {}
    sql = f"SELECT key, name, type FROM names WHERE scope = ? AND key {AMONG} AND +believed"
    return {key: Believed(*rest) for key, *rest in reader.db.conn.execute(sql, [scope, json.dumps(list(keys))])}


def other_spellings(reader: Reader, scope: str, key: str) -> list[str]:
    sql = "SELECT key FROM names INDEXED BY names_by_joined WHERE scope = ? AND joined = ? AND key != ? AND believed"
    return [other for (other,) in reader.db.conn.execute(sql, [scope, joined(key), key])]


def full_names(reader: Reader, scope: str, first: str) -> list[str]:
    """Return the keys of a few of the people who have this first name."""
    sql = """SELECT key FROM names INDEXED BY names_of_people
        WHERE believed AND type = 'person' AND scope = ? AND first = ? AND key != first LIMIT 8"""
    return [key for (key,) in reader.db.conn.execute(sql, [scope, first])]


def due(reader: Reader, limit: int) -> list[Name]:
    sql = f"SELECT {_COLUMNS} FROM names INDEXED BY names_due WHERE 4 * seen > 5 * weighed LIMIT ?"
    return [Name(*row) for row in reader.db.conn.execute(sql, [limit])]


def make_due(writer: Reader, scope: str, key: str) -> None:
    writer.db.conn.execute("UPDATE names SET weighed = 0, seen = seen + 1 WHERE scope = ? AND key = ?", [scope, key])


def make_all_due(writer: Reader) -> None:
    """Queue for weighing every name that has evidence which its verdict has not seen."""
    writer.db.conn.execute("UPDATE names SET weighed = 1, seen = max(seen, 2) WHERE seen > weighed AND weighed > 0")


def excerpts(reader: Reader, name: Name) -> list[Excerpt]:
    """Return the latest passages that hold the words of a name."""
    sql = f"""SELECT r.n, substr(r.text, p.start + 1, p.end - p.start),
            (SELECT max(min(start) - p.start, 0) FROM statements WHERE record_n = r.n)
        FROM {_HOLDING} ORDER BY w.rowid DESC LIMIT {SAMPLE}"""
    return [Excerpt(*row) for row in reader.db.conn.execute(sql, _holding(name))]


def settle(writer: Reader, name: Name, verdict: Verdict) -> None:
    sql = "UPDATE names SET believed = ?, name = ?, type = ?, weighed = seen WHERE n = ?"
    writer.db.conn.execute(sql, [*verdict, name.n])


def queue_holders(writer: Reader, name: Name) -> None:
    """Have every record that holds the words of a name linked again."""
    writer.db.conn.execute(f"INSERT OR IGNORE INTO entity_queue SELECT r.n FROM {_HOLDING}", _holding(name))
    sql = "INSERT OR IGNORE INTO entity_queue SELECT record_n FROM name_sightings WHERE name_n = ?"
    writer.db.conn.execute(sql, [name.n])


def take_from_queue(writer: Reader, count: int) -> list[Record]:
    sql = "DELETE FROM entity_queue WHERE record_n IN (SELECT record_n FROM entity_queue LIMIT ?) RETURNING record_n"
    numbers = sorted(n for (n,) in writer.db.conn.execute(sql, [count]).fetchall())
    records = writer.by_numbers(numbers)
    return [records[n] for n in numbers]


def has_work(reader: Reader) -> bool:
    waiting = scalar(reader.db, "SELECT 1 FROM entity_queue") or due(reader, 1)
    return bool(waiting or (not get_meta(reader.db, _ADOPTED) and reader.last_record()))


def adopt_earlier(writer: Reader) -> None:
    """Give the entities of a home from format 1 the names by which later records find them. This is done once."""
    if get_meta(writer.db, _ADOPTED):
        return
    sql = "SELECT scope, key, name, type FROM entity_names JOIN entities ON n = entity_n"
    for scope, key, name, kind in writer.db.conn.execute(sql).fetchall():
        sql = "UPDATE names SET believed = 1, type = ?, seen = seen + 1 WHERE n = ? AND weighed = 0 AND NOT believed"
        writer.db.conn.execute(sql, ["" if kind in ("other", "unsure") else kind, _number(writer, scope, key, name)])
    writer.db.conn.execute("INSERT OR IGNORE INTO entity_queue SELECT n FROM records WHERE about != '[]'")
    set_meta(writer.db, _ADOPTED, "1")


def _number(writer: Reader, scope: str, key: str, name: str) -> int:
    if n := scalar(writer.db, "SELECT n FROM names WHERE scope = ? AND key = ?", [scope, key]):
        return int(n)
    row = {"scope": scope, "key": key, "first": key.partition(" ")[0], "joined": joined(key), "name": name}
    return insert(writer.db, "names", row)


def _sightings(reader: Reader, where: str, parameters: Sequence[object]) -> list[Sighting]:
    sql = f"SELECT name, source, type, certainty, alias_of FROM name_sightings WHERE {where}"
    return [Sighting(name, Source(source), *rest) for name, source, *rest in reader.db.conn.execute(sql, parameters)]


def _holding(name: Name) -> dict[str, str]:
    """Return the parameters that find a name's passages. The words are quoted, so they are never FTS syntax."""
    quoted = ('"' + word.replace('"', '""') + '"' for word in words(name.key) or [""])
    return {"words": " ".join(quoted), "scope": name.scope}
