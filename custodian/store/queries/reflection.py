"""What reflection reads: what changed since it last looked, and what time has overtaken."""

import json
import math
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

import numpy as np

from custodian.domain.record import CANARY_SCOPE, OWN_AGENT, Record
from custodian.store import log
from custodian.store.conditions import DERIVED, JUDGED, UNEXPIRED_NOW
from custodian.store.database import AMONG, get_meta, scalar, set_meta
from custodian.store.index.arrays import Scores
from custodian.store.index.cache import Snapshot
from custodian.store.reader import Reader
from custodian.store.writer import Writer
from custodian.text.dates.times import utc_text

_DAYS_PER_MONTH = 30.44
# An event with the same words can recur daily; only the copies stored nearest in time can be the same one.
_TWINS = 10
# Beyond any store's age, and within what a date can hold.
_MOST_DAYS = 36_500
# `Record.confidence_at` in SQL, so that records kept alive by use are never read whole.
_DECAYED = """confidence * pow(:decay, floor(max(0, julianday(:now) - max(
    min(julianday(stated_at), julianday(recorded_at)),
    coalesce((SELECT julianday(at) FROM usage WHERE record_id = records.id), 0),
    coalesce((SELECT julianday(max(at)) FROM mentions
        WHERE record_id = records.id AND active AND type IN ('duplicate', 'confirm')), 0)
))) / :month) < :floor"""
_FADED = f"""records INDEXED BY records_by_age WHERE status = 'active' AND {JUDGED}
    AND min(stated_at, recorded_at) < :before AND {_DECAYED}"""
# The owner has not vouched for it, nothing is still expected of it, and it is not what somebody said is so.
_DISPOSABLE = """(basis = 'inferred' OR kind = 'summary') AND NOT pinned AND NOT approved
    AND (due_at IS NULL OR due_at < :now) AND NOT EXISTS (
        SELECT 1 FROM touches JOIN decisions d ON d.n = decision_n
        WHERE touches.record_id = records.id AND d.outcome IN ('restored', 'undone'))"""


def position(reader: Reader, step: str) -> int:
    """The last change of status that a step has dealt with."""
    return int(get_meta(reader.db, f"reflected:{step}") or 0)


def advance(writer: Writer, step: str, to: int) -> None:
    set_meta(writer.db, f"reflected:{step}", str(to))


def last_run(reader: Reader) -> datetime | None:
    at = get_meta(reader.db, "reflected_at")
    return datetime.fromisoformat(at) if at else None


def note_run(writer: Writer, at: datetime) -> None:
    set_meta(writer.db, "reflected_at", utc_text(at))


def last_change(reader: Reader) -> int:
    return int(scalar(reader.db, "SELECT coalesce(max(n), 0) FROM record_states"))


def activated(reader: Reader, after: int, until: int, limit: int) -> tuple[list[Record], int]:
    """The next judged records that became active and still are, and the position that they reach."""
    sql = f"""SELECT s.n, r.n FROM record_states s CROSS JOIN records r ON r.n = record_n
        WHERE s.n > ? AND s.n <= ? AND s.status = 'active' AND r.status = 'active' AND {JUDGED} AND NOT {DERIVED}
            AND scope != ? ORDER BY s.n LIMIT ?"""
    found = reader.db.conn.execute(sql, [after, until, CANARY_SCOPE, limit]).fetchall()
    records = reader.by_numbers(n for _, n in found)
    return [records[n] for n in sorted(records)], found[-1][0] if len(found) == limit else until


def latest_changed(reader: Reader, after: int, limit: int) -> list[Record]:
    """The judged records whose status changed last, to whatever, the latest first."""
    numbers = f"""SELECT r.n FROM record_states s CROSS JOIN records r ON r.n = record_n
        WHERE s.n > ? AND {JUDGED} AND NOT {DERIVED} AND NOT automated AND scope != ? ORDER BY s.n DESC LIMIT ?"""
    return reader.select(f"n IN ({numbers}) ORDER BY n DESC", [after, CANARY_SCOPE, limit])


def vectors_of(snapshot: Snapshot, reader: Reader, records: Sequence[Record]) -> Scores | None:
    """The stored vector of each record's first passage. None if the index lacks any."""
    sql = "SELECT coalesce(min(n), 0) FROM passages WHERE record_n = ?"
    numbers = np.array([scalar(reader.db, sql, [record.n]) for record in records], np.int64)
    found = snapshot.rows_of(numbers)
    if snapshot.lacks_vectors or not numbers.all() or len(found) != len(records):
        return None
    return snapshot.vectors.at(found)


def twins(reader: Reader, record: Record) -> list[Record]:
    """Other active records of its scope with the same words, those stored just before it first."""
    where = f"""text_key = (SELECT text_key FROM records WHERE n = ?) AND +scope = ? AND n != ? AND +status = 'active'
        AND {JUDGED} AND NOT {DERIVED} ORDER BY n > ?, abs(n - ?) LIMIT ?"""
    return reader.select(where, [record.n, record.scope, record.n, record.n, record.n, _TWINS])


def already_compared(reader: Reader, record: Record) -> set[str]:
    """The records that intake judged it against, or that it was ever linked with."""
    sql = """
        SELECT value ->> 'record_id' FROM decisions, json_each(candidates)
        WHERE n = (SELECT min(decision_n) FROM touches WHERE record_id = :id)
        UNION SELECT target FROM links WHERE source = :id UNION SELECT source FROM links WHERE target = :id
    """
    return {name for (name,) in reader.db.conn.execute(sql, {"id": record.id})}


def overruled(reader: Reader, record_id: str, outcome: str) -> bool:
    """Whether the owner has undone a decision with this outcome that touched the record."""
    sql = """SELECT d.id FROM touches t CROSS JOIN decisions d ON d.n = t.decision_n
        WHERE t.record_id = ? AND d.outcome = ?"""
    return any(
        log.undone_by(reader.db, name) for (name,) in reader.db.conn.execute(sql, [record_id, outcome]).fetchall()
    )


def batch_of(reader: Reader, record_ids: Collection[str]) -> str | None:
    """The batch, such as an import, that brought the latest of these records that came in one."""
    sql = """SELECT batch FROM decisions WHERE batch IS NOT NULL AND n IN (
        SELECT (SELECT min(decision_n) FROM touches WHERE record_id = value) FROM json_each(?)
    ) ORDER BY n DESC LIMIT 1"""
    batch: str | None = scalar(reader.db, sql, [json.dumps(list(record_ids))])
    return batch


def vouched_for(reader: Reader, record: Record) -> bool:
    """Whether the owner pinned, approved or restored it."""
    sql = """SELECT 1 FROM touches t CROSS JOIN decisions d ON d.n = t.decision_n
        WHERE t.record_id = ? AND d.outcome = 'restored'"""
    return record.pinned or record.approved or bool(scalar(reader.db, sql, [record.id]))


def expired(reader: Reader, now: datetime) -> list[str]:
    sql = """SELECT id FROM records INDEXED BY records_to_expire
        WHERE status = 'active' AND expires_at <= ? AND scope != ?"""
    return [name for (name,) in reader.db.conn.execute(sql, [utc_text(now), CANARY_SCOPE])]


def disposable(reader: Reader, monthly_decay: float, floor: float, now: datetime) -> list[str]:
    """Inferred records and summaries whose confidence has decayed below `floor`."""
    sql = f"SELECT id FROM {_FADED} AND {_DISPOSABLE}"
    return [name for (name,) in reader.db.conn.execute(sql, _decay(reader, monthly_decay, floor, now))]


def due_for_review(reader: Reader, monthly_decay: float, floor: float, now: datetime, limit: int) -> list[Record]:
    """Records past their review date, or decayed below `floor` and not for archiving; the most important first."""
    in_scope, scopes = reader.scope_filter(column="+scope")
    numbers = _due(reader, monthly_decay, floor, now)
    where = f"n {AMONG} AND {in_scope} ORDER BY pinned DESC, importance DESC, n LIMIT ?"
    return reader.select(where, [json.dumps(numbers), *scopes, limit])


def count_due(reader: Reader, monthly_decay: float, floor: float, now: datetime) -> int:
    return len(_due(reader, monthly_decay, floor, now))


def derived_to_check(reader: Reader, now: datetime) -> list[str]:
    """Active summaries and insights that cite a record which may no longer be settled."""
    sql = f"""SELECT DISTINCT d.id FROM records d INDEXED BY records_by_submission
        CROSS JOIN links l ON l.source = d.id AND l.type = 'cites' CROSS JOIN records r ON r.id = l.target
        WHERE d.agent = '{OWN_AGENT}' AND d.kind = 'summary' AND d.status = 'active' AND (
            r.status != 'active' OR r.expires_at <= ?
            OR EXISTS (SELECT 1 FROM proposals WHERE target = r.id AND state = 'open')
            OR EXISTS (SELECT 1 FROM links WHERE (source = r.id OR target = r.id) AND type = 'conflicts' AND active))"""
    return [name for (name,) in reader.db.conn.execute(sql, [utc_text(now)])]


def derived_named(reader: Reader, prefix: str) -> list[Record]:
    """Derived records of any status whose submission id starts so."""
    where = f"{DERIVED} AND submission_id >= ? AND submission_id < ? ORDER BY n"
    return reader.select(where, [prefix, f"{prefix}~"])


def named_in(reader: Reader, record: Record) -> list[tuple[str, str, Collection[str]]]:
    """For each entity that a record names: its id, its name as first stored, and the types that it was given."""
    sql = """
        SELECT head.id, (
            SELECT name FROM entity_names WHERE entity_n IN (head.n, e.n)
            ORDER BY entity_n = head.n DESC, length(name) DESC LIMIT 1
        ), (SELECT json_group_array(type) FROM entities WHERE root = e.root)
        FROM entity_mentions m CROSS JOIN entities e ON e.n = m.entity_n CROSS JOIN entities head ON head.n = e.root
        WHERE m.record_n = ? GROUP BY e.root ORDER BY nullif(instr(?, m.key), 0) NULLS LAST, e.root
    """
    found = reader.db.conn.execute(sql, [record.n, record.text.casefold()])
    return [(entity_id, name, json.loads(types)) for entity_id, name, types in found]


def _due(reader: Reader, monthly_decay: float, floor: float, now: datetime) -> list[int]:
    sql = f"""SELECT n FROM (
        SELECT n, expires_at FROM {_FADED} AND NOT ({_DISPOSABLE})
        UNION SELECT n, expires_at FROM records INDEXED BY records_to_review
        WHERE status = 'active' AND review_at <= :now AND NOT EXISTS (
            SELECT 1 FROM mentions WHERE record_id = records.id AND active AND type = 'confirm' AND at >= review_at)
    ) WHERE {UNEXPIRED_NOW}"""
    return [n for (n,) in reader.db.conn.execute(sql, _decay(reader, monthly_decay, floor, now))]


def _decay(reader: Reader, monthly_decay: float, floor: float, now: datetime) -> dict[str, object]:
    """Also `before`: nothing stated later can have fallen below the floor, whatever its offset."""
    least = scalar(
        reader.db, "SELECT min(confidence) FROM records INDEXED BY records_by_confidence WHERE status = 'active'"
    )
    if least is not None and least < floor:
        days = 0.0
    elif least is None or not floor or monthly_decay == 1:
        days = _MOST_DAYS
    else:
        days = min(math.log(floor / least, monthly_decay) * _DAYS_PER_MONTH, _MOST_DAYS)
    before = utc_text(now - timedelta(days=days - 1))
    return {"decay": monthly_decay, "floor": floor, "now": utc_text(now), "month": _DAYS_PER_MONTH, "before": before}
