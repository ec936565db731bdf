"""The marks on statements that no longer hold."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlite_utils import Database

from custodian.domain.changes import Overtake, to_json_value
from custodian.domain.record import Mark
from custodian.store.database import AMONG_IDS, insert, rows
from custodian.text.dates.times import utc_text

# A mark stands only with its successor: what was forgotten, purged or taken back overtakes nothing. An exception
# also gives the statement back when it is itself replaced or overtaken.
_MARKS = """
    SELECT o.*, substr(r.text, o.start + 1, o.end - o.start) AS text,
        substr(s.text, by_start + 1, by_end - by_start) AS by_text
    FROM overtakings o JOIN records r ON r.id = o.record_id LEFT JOIN records s ON s.id = o.by
    WHERE o.record_id IN (SELECT value FROM json_each(:ids)) AND NOT r.purged AND {decided} AND (
        o.by IS NULL OR NOT s.purged AND (
            how != 'covered' AND {status} IN ('active', 'superseded')
            OR how = 'covered' AND {status} = 'active' AND NOT EXISTS (
                SELECT 1 FROM overtakings later WHERE later.record_id = o.by AND later.start < o.by_end
                AND o.by_start < later.end AND later.how = 'overtaken' AND {later}
            )
        )
    ) ORDER BY o.start, o.since
"""
_NOW = _MARKS.format(decided="o.undone_at IS NULL", status="s.status", later="later.undone_at IS NULL")
_THEN = _MARKS.format(
    decided="o.decided_at <= :at AND coalesce(o.undone_at > :at, 1)",
    status="(SELECT status FROM record_states WHERE record_n = s.n AND at <= :at ORDER BY n DESC LIMIT 1)",
    later="later.decided_at <= :at AND coalesce(later.undone_at > :at, 1)",
)


def marks(db: Database, record_ids: Sequence[str], as_of: datetime | None = None) -> dict[str, list[Mark]]:
    """Return the marks on each of these records, as memory has them now or had them at `as_of`."""
    found: dict[str, list[Mark]] = defaultdict(list)
    for row in rows(db, _THEN if as_of else _NOW, {"ids": json.dumps(record_ids), "at": as_of and utc_text(as_of)}):
        found[row["record_id"]].append(Mark.model_validate(row))
    return found


def apply(db: Database, change: Overtake, decision_id: str, now: datetime) -> bool:
    """Set or lift a mark. False if it is there already, or if there is none to lift."""
    row = {name: to_json_value(value) for name, value in change.overtaking}
    same = "record_id = :record_id AND start = :start AND end = :end AND by IS :by AND undone_at IS NULL"
    if not change.on:
        sql = f"UPDATE overtakings SET undone_at = :now WHERE {same}"
        return bool(db.conn.execute(sql, {**row, "now": utc_text(now)}).rowcount)
    if db.conn.execute(f"SELECT 1 FROM overtakings WHERE {same}", row).fetchone():
        return False
    insert(db, "overtakings", {**row, "decision_id": decision_id, "decided_at": utc_text(now)})
    return True


def chain(db: Database, record_ids: Sequence[str]) -> list[str]:
    """Return these records, those whose statements led up to theirs, and those whose statements followed."""
    sql = f"""
        WITH RECURSIVE standing AS NOT MATERIALIZED (
            SELECT * FROM overtakings WHERE undone_at IS NULL AND by IS NOT NULL
        ), later (id, start, end) AS (
            SELECT by, by_start, by_end FROM standing WHERE record_id {AMONG_IDS}
            UNION SELECT by, by_start, by_end FROM standing o JOIN later
                ON o.record_id = later.id AND o.start < later.end AND later.start < o.end
        ), earlier (id, start, end) AS (
            SELECT record_id, start, end FROM standing WHERE by {AMONG_IDS}
            UNION SELECT record_id, o.start, o.end FROM standing o JOIN earlier
                ON o.by = earlier.id AND by_start < earlier.end AND earlier.start < by_end
        ) SELECT id FROM later UNION SELECT id FROM earlier
    """
    return [*record_ids, *(name for (name,) in db.conn.execute(sql, {"ids": json.dumps(record_ids)}))]
