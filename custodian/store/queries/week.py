"""What the weekly report lists. Each list comes with the number that it was cut from."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from custodian.domain.record import CANARY_SCOPE, Record
from custodian.store.database import scalar
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text

_ACTIVE = f"+status = 'active' AND +scope != '{CANARY_SCOPE}'"
# By its approval, a version that was stored long ago is news of this week.
_ACTIVE_SINCE = "n IN (SELECT record_n FROM record_states WHERE status = 'active' AND at >= ?)"
_MARKED = """
    SELECT record_id FROM overtakings LEFT JOIN records later ON later.id = by
    WHERE undone_at IS NULL AND coalesce(later.status, 'active') IN ('active', 'superseded')
"""
_MOST_IMPORTANT = "importance DESC, n DESC"


class Listed(NamedTuple):
    records: list[Record]
    total: int


def learned(reader: Reader, since: datetime, limit: int) -> Listed:
    """Return the new facts that replaced nothing: the most retrieved first, then the most important."""
    where = "recorded_at >= ? AND version = 1 AND +kind IN ('fact', 'profile', 'experience', 'event')"
    uses = "coalesce((SELECT count FROM usage WHERE record_id = records.id), 0)"
    return _listed(reader, where, [utc_text(since)], f"{uses} DESC, automated, {_MOST_IMPORTANT}", limit)


def new_versions(reader: Reader, since: datetime, limit: int) -> Listed:
    where = f"{_ACTIVE_SINCE} AND root IS NOT NULL AND agent != 'custodian'"
    return _listed(reader, where, [utc_text(since)], _MOST_IMPORTANT, limit)


def newly_marked(reader: Reader, since: datetime, limit: int) -> Listed:
    """Return the records that stay active, though a later statement overtook one of theirs."""
    where = f"id IN ({_MARKED} AND how = 'overtaken' AND decided_at >= ?)"
    return _listed(reader, where, [utc_text(since)], _MOST_IMPORTANT, limit)


def outdated_truth(reader: Reader, now: datetime, limit: int) -> Listed:
    """Return the passages of the owner's `truth` notes in which a line no longer holds."""
    marked = f"{_MARKED} AND how != 'covered' AND since <= ?"
    where = f"id IN ({marked}) AND +kind = 'document' AND 'truth' IN (SELECT value FROM json_each(tags))"
    return _listed(reader, where, [utc_text(now)], "session, n", limit)


def _listed(reader: Reader, where: str, parameters: Sequence[Any], order: str, limit: int) -> Listed:
    reader.require_all_scopes()
    total = scalar(reader.db, f"SELECT count(*) FROM records WHERE {where} AND {_ACTIVE}", parameters)
    return Listed(reader.select(f"{where} AND {_ACTIVE} ORDER BY {order} LIMIT ?", [*parameters, limit]), total)
