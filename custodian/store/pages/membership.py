"""Which records each view is made of, and which have changed: numbers only, read from indexes."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from custodian.domain.record import CANARY_SCOPE, Record
from custodian.store.conditions import HIDDEN, JUDGED
from custodian.store.database import AMONG, scalar
from custodian.store.index.arrays import Rows
from custodian.store.index.search_index import parse_numbers
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text


class Named(NamedTuple):
    """An entity with all that were merged into it. Its first name stays the same as records come and go."""

    n: int
    id: str
    first_name: str
    types: list[str]
    records: Rows


def by_folder(reader: Reader) -> dict[str | None, Rows]:
    """Judged records of any status."""
    reader.require_all_scopes()
    sql = f"SELECT folder, group_concat(n) FROM records INDEXED BY records_filed WHERE {JUDGED} GROUP BY folder"
    return {folder: parse_numbers(listed) for folder, listed in reader.db.conn.execute(sql)}


def by_day(reader: Reader) -> dict[date, Rows]:
    """The records that occurred or were completed on each day in UTC."""
    days: dict[date, Rows] = {}
    for column in ("ordered_at", "completed_at"):
        # Each day is read by itself, since grouping would sort all records in memory.
        first, start = f"SELECT substr(min({column}), 1, 10) FROM records WHERE {column} >= ?", ""
        while written := scalar(reader.db, first, [start]):
            day, start = date.fromisoformat(written), f"{written}~"
            sql = f"SELECT group_concat(n) FROM records WHERE {column} >= ? AND {column} < ?"
            numbers = parse_numbers(scalar(reader.db, sql, [written, start]))
            days[day] = np.concatenate([days[day], numbers]) if day in days else numbers
    return days


def by_entity(reader: Reader) -> Iterator[Named]:
    """The oldest first."""
    reader.require_all_scopes()
    # SQLite takes the bare column `key` from the row that has the least record number.
    sql = """SELECT root, (SELECT id FROM entities WHERE n = e.root), key, min(record_n),
            group_concat(DISTINCT type), group_concat(DISTINCT record_n)
        FROM entities e INDEXED BY entities_by_root CROSS JOIN entity_mentions ON entity_n = e.n
        WHERE scope != ? GROUP BY root ORDER BY root"""
    for n, entity_id, key, _, types, listed in reader.db.conn.execute(sql, [CANARY_SCOPE]).fetchall():
        yield Named(n, entity_id, key, types.split(","), parse_numbers(listed))


def active_among(reader: Reader, numbers: Rows) -> list[Record]:
    in_scope, scopes = reader.scope_filter(column="+scope")
    where = f"n {AMONG} AND +status = 'active' AND +n NOT IN ({HIDDEN}) AND {in_scope} ORDER BY n"
    return reader.select(where, [str(numbers.tolist()), *scopes])


def changed_since(reader: Reader, decision: int, since: datetime, now: datetime) -> Rows:
    """Records that a later decision touched or that have expired, and those whose notes mention one of them."""
    sql = """
        WITH moved (id) AS MATERIALIZED (
            SELECT record_id FROM touches INDEXED BY touches_by_decision WHERE decision_n > :decision
            UNION SELECT id FROM records WHERE expires_at > :since AND expires_at <= :now
        )
        SELECT group_concat(n) FROM records WHERE id IN (
            SELECT id FROM moved
            UNION SELECT superseded_by FROM moved CROSS JOIN records USING (id)
            UNION SELECT source FROM moved CROSS JOIN links ON target = id WHERE type IN ('conflicts', 'cites')
            UNION SELECT target FROM moved CROSS JOIN links ON source = id WHERE type = 'conflicts'
            UNION SELECT target FROM proposals WHERE record_id IN moved
            UNION SELECT echo.id FROM moved CROSS JOIN records r USING (id)
                CROSS JOIN echoes ON record_n = r.n CROSS JOIN records echo ON echo.n = echo_n
        )
    """
    return parse_numbers(scalar(reader.db, sql, {"decision": decision, "since": utc_text(since), "now": utc_text(now)}))


def any_expired(reader: Reader, since: datetime, now: datetime) -> bool:
    sql = "SELECT 1 FROM records WHERE expires_at > ? AND expires_at <= ?"
    return bool(scalar(reader.db, sql, [utc_text(since), utc_text(now)]))


def regrouped_since(reader: Reader, decision: int) -> bool:
    """Whether the owner has merged or split entities, which touches no record."""
    sql = """SELECT 1 FROM decisions d WHERE n > ? AND actor = 'owner'
        AND NOT EXISTS (SELECT 1 FROM touches WHERE decision_n = d.n)"""
    return bool(scalar(reader.db, sql, [decision]))


def purged_since(reader: Reader, decision: int) -> bool:
    return bool(scalar(reader.db, "SELECT 1 FROM decisions WHERE n > ? AND outcome = 'purged'", [decision]))


def decision_hash(reader: Reader, decision: int) -> str | None:
    found: str | None = scalar(reader.db, "SELECT hash FROM decisions WHERE n = ?", [decision])
    return found
