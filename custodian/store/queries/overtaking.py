"""What deciding on an overtaking needs to know."""

import json
from collections.abc import Iterable
from datetime import datetime

from custodian.domain.changes import Link, LinkType, Overtake
from custodian.domain.record import Overtaking, Record
from custodian.store.database import AMONG, rows, scalar
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text
from custodian.text.respelling import is_respelling

# The words of each pair that the owner kept apart, between any versions of two records.
_REFUSED = """
    WITH versions (id, side) AS (
        SELECT v.id, r.id = :by FROM records r JOIN records v
            ON v.id = coalesce(r.root, r.id) OR v.root = coalesce(r.root, r.id)
        WHERE r.id IN (:record_id, :by)
    ), pairs (record_id, start, end, by, by_start, by_end) AS (
        SELECT record_id, start, end, by, by_start, by_end FROM overtakings
        WHERE record_id IN (SELECT id FROM versions WHERE NOT side) AND undone_at IS NOT NULL
            AND EXISTS (SELECT 1 FROM decisions WHERE undoes = decision_id)
            AND (SELECT outcome FROM decisions WHERE id = decision_id) != 'approved'
        UNION ALL SELECT target, overtaking ->> 'start', overtaking ->> 'end',
            record_id, overtaking ->> 'by_start', overtaking ->> 'by_end' FROM proposals
        WHERE target IN (SELECT id FROM versions WHERE NOT side) AND +state = 'declined' AND overtaking IS NOT NULL
    ) SELECT substr(old.text, start + 1, end - start), substr(new.text, by_start + 1, by_end - by_start)
    FROM pairs JOIN records old ON old.id = record_id JOIN records new ON new.id = by
    WHERE by IN (SELECT id FROM versions WHERE side)
"""


def was_decided(reader: Reader, mark: Overtaking) -> bool:
    """Whether that record was ever marked or proposed as the successor of these words, even if it was taken back."""
    sql = """
        SELECT 1 FROM overtakings WHERE record_id = :record_id AND by = :by AND start < :end AND :start < end
        UNION ALL SELECT 1 FROM proposals WHERE target = :record_id AND record_id = :by
            AND coalesce(overtaking ->> 'start' < :end AND :start < overtaking ->> 'end', 1)
    """
    return bool(scalar(reader.db, sql, mark.model_dump(include={"record_id", "by", "start", "end"})))


def was_refused(reader: Reader, mark: Overtaking, old: Record, new: Record) -> bool:
    """Whether the owner declined or lifted this mark before one of the two records was corrected."""
    if not old.parent and not new.parent:
        return False
    words = old.text[mark.start : mark.end], new.text[mark.by_start : mark.by_end]
    refused = reader.db.conn.execute(_REFUSED, {"record_id": old.id, "by": new.id})
    return any(all(map(is_respelling, pair, words)) for pair in refused)


def marks_concerning(reader: Reader, record_id: str) -> list[Overtake]:
    """The marks that are set on a record or by it, as the changes that would set them."""
    return _standing(reader, "(record_id = :name OR by = :name)", record_id)


def marks_of_decision(reader: Reader, decision_id: str) -> list[Overtake]:
    return _standing(reader, "decision_id = :name", decision_id)


def _standing(reader: Reader, where: str, name: str) -> list[Overtake]:
    found = rows(reader.db, f"SELECT * FROM overtakings WHERE {where} AND undone_at IS NULL ORDER BY n", {"name": name})
    return [Overtake(overtaking=Overtaking.model_validate(row), decision_id=row["decision_id"]) for row in found]


def lifting_conflict(reader: Reader, one: Record, other: Record) -> list[Link]:
    """The changes that end a conflict between two records, in whichever direction it was noted."""
    sql = """
        SELECT source, target FROM links WHERE type = 'conflicts' AND active
        AND (source = :one AND target = :other OR source = :other AND target = :one)
    """
    found = reader.db.conn.execute(sql, {"one": one.id, "other": other.id})
    return [Link(source=source, type=LinkType.CONFLICTS, target=target, on=False) for source, target in found]


def successors(reader: Reader, records: Iterable[Record]) -> set[tuple[str, int]]:
    """The record's id and the start of each of their statements that has overtaken a state."""
    sql = f"SELECT by, by_start FROM overtakings WHERE by {AMONG} AND how = 'overtaken' AND undone_at IS NULL"
    return set(reader.db.conn.execute(sql, [json.dumps([record.id for record in records])]))


def come_due(reader: Reader, now: datetime) -> list[str]:
    """The active records with a mark that was set ahead of its day, and whose day has come."""
    sql = """
        SELECT DISTINCT record_id FROM overtakings JOIN records r ON r.id = record_id
        WHERE since > decided_at AND since <= ? AND undone_at IS NULL AND how = 'overtaken' AND status = 'active'
    """
    return [record_id for (record_id,) in reader.db.conn.execute(sql, [utc_text(now)])]
