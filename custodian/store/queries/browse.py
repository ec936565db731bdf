"""Paged lists and counts for the web pages and the report. None reads more whole records than it shows."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from custodian.domain.decision import INTAKE, Logged
from custodian.domain.record import Kind, Record, Status, Value
from custodian.store.conditions import JUDGED
from custodian.store.database import scalar
from custodian.store.pages.queries import OF_ENTITY
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text

_HOLDS_TEXT = """n IN (
    WITH wanted (pattern) AS (VALUES (?))
    SELECT decision_n FROM notes, wanted
    WHERE body ->> 'reason' LIKE pattern ESCAPE '!' OR body ->> '$.submission.text' LIKE pattern ESCAPE '!'
    UNION SELECT decision_n FROM wanted, records CROSS JOIN touches ON touches.record_id = records.id
    WHERE text LIKE pattern ESCAPE '!'
)"""

RowNumber = Annotated[int, Field(ge=0, lt=2**63)]


class RecordFilter(Value):
    """Which records to list. `before` is a record's number: the page begins just below it."""

    status: Status | None = None
    kind: Kind | None = None
    scope: str | None = None
    agent: str | None = None
    folder: str | None = None
    entity: str | None = None
    before: RowNumber | None = None


class LogFilter(Value):
    """Which decisions to list.

    `q` is a piece of text in what was submitted, in the reason, or in a record that the decision touched.
    """

    q: Annotated[str, Field(max_length=500)] | None = None
    outcome: str | None = None
    agent: str | None = None
    scope: str | None = None
    batch: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    before: RowNumber | None = None


def records(reader: Reader, wanted: RecordFilter, limit: int) -> list[Record]:
    """Return the records that pass the filter, the newest first."""
    where, parameters = _where(
        reader,
        {
            "+status = ?": wanted.status and wanted.status.value,
            "+kind = ?": wanted.kind and wanted.kind.value,
            "+scope = ?": wanted.scope,
            "+agent = ?": wanted.agent,
            "folder = ?": wanted.folder,
            OF_ENTITY: wanted.entity,
            "n < ?": wanted.before,
        },
    )
    return reader.select(f"{where} ORDER BY n DESC LIMIT ?", [*parameters, limit])


def between(reader: Reader, start: datetime, end: datetime, limit: int, offset: int) -> list[Record]:
    """Return what occurred in a span, in order. Turns and what was forgotten are left out."""
    where, parameters = _where(reader, {"ordered_at >= ?": utc_text(start), "ordered_at < ?": utc_text(end)})
    told = "+kind != 'turn' AND (+status IN ('active', 'superseded') OR completed_at IS NOT NULL) AND NOT purged"
    return reader.select(f"{where} AND {told} ORDER BY ordered_at, n LIMIT ? OFFSET ?", [*parameters, limit, offset])


def moments_around(reader: Reader, start: datetime, end: datetime) -> list[datetime | None]:
    """Return when something last occurred before a span, and when next after it."""
    where, parameters = _where(reader, {})
    sql = f"SELECT ordered_at FROM records WHERE {where} AND +kind != 'turn' AND ordered_at {{}} LIMIT 1"
    steps = (("< ? ORDER BY ordered_at DESC", start), (">= ? ORDER BY ordered_at", end))
    found = (scalar(reader.db, sql.format(tail), [*parameters, utc_text(edge)]) for tail, edge in steps)
    return [at and datetime.fromisoformat(at) for at in found]


def decisions(reader: Reader, wanted: LogFilter, limit: int) -> list[Logged]:
    """Return the decisions that pass the filter, the newest first. The owner and the jobs count as agents here."""
    where, parameters = _where(
        reader,
        {
            "outcome = ?": wanted.outcome,
            "coalesce(agent, actor) = ?": wanted.agent,
            "scope = ?": wanted.scope,
            "batch = ?": wanted.batch,
            _HOLDS_TEXT: wanted.q and "%" + re.sub(r"[!%_]", r"!\g<0>", wanted.q.strip()) + "%",
            "+at >= ?": wanted.since and utc_text(wanted.since),
            "+at < ?": wanted.until and utc_text(wanted.until),
            "n < ?": wanted.before,
        },
    )
    return reader.select_decisions(f"{where} ORDER BY n DESC LIMIT ?", [*parameters, limit])


def scopes(reader: Reader) -> list[str]:
    return [scope for scope in _distinct(reader, "records", "scope") if not scope.startswith("custodian.")]


def agents(reader: Reader) -> list[str]:
    return _distinct(reader, "records", "agent")


def senders(reader: Reader) -> list[str]:
    """Return all who caused a decision: the owner, the jobs, and agents, whether or not anything of
    theirs was stored.
    """
    return _distinct(reader, "decisions", "coalesce(agent, actor)")


def outcomes(reader: Reader) -> list[str]:
    return _distinct(reader, "decisions", "outcome")


def named_in(reader: Reader, record: Record) -> list[tuple[str, str]]:
    """Return the id and name of each entity that a record names."""
    sql = """
        SELECT head.id, max(name.name) FROM entity_mentions m JOIN entities e ON e.n = m.entity_n
        JOIN entities head ON head.n = e.root JOIN entity_names name ON name.entity_n = e.n AND name.key = m.key
        WHERE m.record_n = ? GROUP BY head.n
    """
    return list(reader.db.conn.execute(sql, [record.n]))


def outcomes_by_agent(reader: Reader, since: datetime) -> list[tuple[str, str, int]]:
    where, parameters = _where(reader, {"at >= ?": utc_text(since), "actor = ?": INTAKE})
    sql = f"""SELECT coalesce(agent, 'unknown'), outcome, count(*) FROM decisions INDEXED BY decisions_by_time
        WHERE {where} GROUP BY 1, 2"""
    return list(reader.db.conn.execute(sql, parameters))


def by_last_sign_of_life(reader: Reader, edges: Sequence[datetime]) -> list[int]:
    """Count the active judged records by how many of `edges` their last mention or use lies before."""
    where, parameters = _where(reader, {})
    sql = f"""
        SELECT {" + ".join(["(last < ?)"] * len(edges))}, count(*) FROM (
            SELECT max(min(stated_at, recorded_at), coalesce(signs.at, '')) AS last FROM records LEFT JOIN (
                SELECT record_id, max(at) AS at FROM (
                    SELECT record_id, at FROM usage
                    UNION ALL SELECT record_id, at FROM mentions WHERE active AND type IN ('duplicate', 'confirm')
                ) GROUP BY record_id
            ) signs ON record_id = id WHERE +status = 'active' AND +{JUDGED} AND {where}
        ) GROUP BY 1
    """
    counts = dict(reader.db.conn.execute(sql, [*map(utc_text, edges), *parameters]))
    return [counts.get(bucket, 0) for bucket in range(len(edges) + 1)]


def count_to_clear(reader: Reader, kind: Kind | None, scope: str | None) -> tuple[int, int]:
    """Return how many records a clearing would archive, and the number of the last."""
    where, parameters = _clearing(reader, kind, scope)
    count, last = reader.db.conn.execute(f"SELECT count(*), max(n) FROM records WHERE {where}", parameters).fetchone()
    return count, last or 0


def to_clear(reader: Reader, kind: Kind | None, scope: str | None, through: int, limit: int) -> list[Record]:
    where, parameters = _clearing(reader, kind, scope)
    return reader.select(f"{where} AND +n <= ? LIMIT ?", [*parameters, through, limit])


def _clearing(reader: Reader, kind: Kind | None, scope: str | None) -> tuple[str, list[Any]]:
    where, parameters = _where(reader, {"kind = ?": kind and kind.value, "scope = ?": scope})
    return f"{where} AND status IN ('active', 'pending')", parameters


def _where(reader: Reader, conditions: Mapping[str, Any]) -> tuple[str, list[Any]]:
    """Return an SQL condition and its parameters, for the reader's scopes and for each condition that has a value."""
    in_scope, scopes = reader.scope_filter(column="+scope")
    given = {condition: value for condition, value in conditions.items() if value is not None}
    return " AND ".join([in_scope, *given]), [*scopes, *given.values()]


def _distinct(reader: Reader, table: str, column: str) -> list[str]:
    """Return a column's distinct values.

    This steps from value to value along an index, where DISTINCT would read every row.
    """
    sql = f"""
        WITH RECURSIVE seen (value) AS (
            SELECT min({column}) FROM {table}
            UNION ALL SELECT (SELECT min({column}) FROM {table} WHERE {column} > value) FROM seen WHERE value NOT NULL
        ) SELECT value FROM seen WHERE value NOT NULL
    """
    return [value for (value,) in reader.db.conn.execute(sql)]
