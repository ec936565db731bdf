"""What deciding on an overtaking needs to know."""

from datetime import datetime

from custodian.domain.changes import Link, LinkType
from custodian.domain.record import Overtaking, Record
from custodian.store.database import scalar
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text


def was_decided(reader: Reader, mark: Overtaking) -> bool:
    """Whether that record was ever marked or proposed as the successor of these words, even if it was taken back."""
    sql = """
        SELECT 1 FROM overtakings WHERE record_id = :record_id AND by = :by AND start < :end AND :start < end
        UNION ALL SELECT 1 FROM proposals WHERE target = :record_id AND record_id = :by
            AND coalesce(overtaking ->> 'start' < :end AND :start < overtaking ->> 'end', 1)
    """
    return bool(scalar(reader.db, sql, mark.model_dump(include={"record_id", "by", "start", "end"})))


def lifting_conflict(reader: Reader, one: Record, other: Record) -> list[Link]:
    """The changes that end a conflict between two records, in whichever direction it was noted."""
    sql = """
        SELECT source, target FROM links WHERE type = 'conflicts' AND active
        AND (source = :one AND target = :other OR source = :other AND target = :one)
    """
    found = reader.db.conn.execute(sql, {"one": one.id, "other": other.id})
    return [Link(source=source, type=LinkType.CONFLICTS, target=target, on=False) for source, target in found]


def come_due(reader: Reader, now: datetime) -> list[str]:
    """The active records with a mark that was set ahead of its day, and whose day has come."""
    sql = """
        SELECT DISTINCT record_id FROM overtakings JOIN records r ON r.id = record_id
        WHERE since > decided_at AND since <= ? AND undone_at IS NULL AND how = 'overtaken' AND status = 'active'
    """
    return [record_id for (record_id,) in reader.db.conn.execute(sql, [utc_text(now)])]
