"""Which records each view is made of, and which have changed: numbers only, read from indexes."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
from sqlite_utils import Database

from custodian.domain.record import CANARY_SCOPE, Record
from custodian.store.database import scalar
from custodian.store.index.cache import Rows
from custodian.store.index.search_index import parse_numbers
from custodian.store.pages.shelf import JUDGED
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text


class Named(NamedTuple):
    """An entity with all that were merged into it. Its first name stays the same as records come and go."""

    n: int
    id: str
    first_name: str
    types: list[str]
    records: Rows


def last_record(db: Database) -> int:
    return int(scalar(db, "SELECT coalesce(max(n), 0) FROM records"))


def by_folder(db: Database) -> dict[str | None, Rows]:
    """Judged records of any status."""
    sql = f"SELECT folder, group_concat(n) FROM records INDEXED BY records_filed WHERE {JUDGED} GROUP BY folder"
    return {folder: parse_numbers(listed) for folder, listed in db.conn.execute(sql)}


def by_day(db: Database) -> dict[date, Rows]:
    """The records that occurred or were completed on each day in UTC."""
    days: dict[date, Rows] = {}
    for column in ("ordered_at", "completed_at"):
        sql = f"SELECT substr({column}, 1, 10), group_concat(n) FROM records WHERE {column} IS NOT NULL GROUP BY 1"
        for written, listed in db.conn.execute(sql):
            day, numbers = date.fromisoformat(written), parse_numbers(listed)
            days[day] = np.concatenate([days[day], numbers]) if day in days else numbers
    return days


def by_entity(db: Database) -> Iterator[Named]:
    """The oldest first."""
    # SQLite takes the bare column `key` from the row that has the least record number.
    sql = """SELECT root, (SELECT id FROM entities WHERE n = e.root), key, min(record_n),
            group_concat(DISTINCT type), group_concat(DISTINCT record_n)
        FROM entities e INDEXED BY entities_by_root CROSS JOIN entity_mentions ON entity_n = e.n
        WHERE scope != ? GROUP BY root ORDER BY root"""
    for n, entity_id, key, _, types, listed in db.conn.execute(sql, [CANARY_SCOPE]).fetchall():
        yield Named(n, entity_id, key, types.split(","), parse_numbers(listed))


def active_among(reader: Reader, numbers: Rows) -> list[Record]:
    in_scope, scopes = reader.scope_filter(column="+scope")
    where = f"n IN (SELECT value FROM json_each(?)) AND +status = 'active' AND {in_scope} ORDER BY n"
    return reader.select(where, [str(numbers.tolist()), *scopes])


def changed_since(db: Database, decision: int, since: datetime, now: datetime) -> Rows:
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
        )
    """
    return parse_numbers(scalar(db, sql, {"decision": decision, "since": utc_text(since), "now": utc_text(now)}))


def any_expired(db: Database, since: datetime, now: datetime) -> bool:
    sql = "SELECT 1 FROM records WHERE expires_at > ? AND expires_at <= ?"
    return bool(scalar(db, sql, [utc_text(since), utc_text(now)]))


def regrouped_since(db: Database, decision: int) -> bool:
    """Whether the owner has merged or split entities, which touches no record."""
    sql = """SELECT 1 FROM decisions d WHERE n > ? AND actor = 'owner'
        AND NOT EXISTS (SELECT 1 FROM touches WHERE decision_n = d.n)"""
    return bool(scalar(db, sql, [decision]))


def purged_since(db: Database, decision: int) -> bool:
    return bool(scalar(db, "SELECT 1 FROM decisions WHERE n > ? AND outcome = 'purged'", [decision]))


def decision_hash(db: Database, decision: int) -> str | None:
    found: str | None = scalar(db, "SELECT hash FROM decisions WHERE n = ?", [decision])
    return found
