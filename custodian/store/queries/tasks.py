"""The records that may hold a task, and the days on which memory was in use."""

from datetime import UTC, date, datetime, time

from custodian.domain.record import CANARY_SCOPE, Record
from custodian.store.database import scalar
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text


def holding_tasks(reader: Reader, scope: str | None, latest: int | None = None) -> list[Record]:
    """Return the active records that are a task or have a statement that is one, in the order in which they were
    stored.

    With `latest`, only that many are read: those that are pinned or were sent with a due date, then the newest.
    """
    in_scope, scopes = reader.scope_filter(scope, "+scope")
    sql = f"""SELECT n FROM records WHERE n IN (
        SELECT n FROM records WHERE kind = 'task' AND status = 'active'
        UNION SELECT record_n FROM statements WHERE role = 'task'
    ) AND +status = 'active' AND +kind NOT IN ('turn', 'rule', 'summary') AND {in_scope}
    ORDER BY pinned OR due_at IS NOT NULL DESC, ordered_at DESC LIMIT ?"""
    return reader.select(f"n IN ({sql}) ORDER BY n", [*scopes, latest or -1])


def days_in_use(reader: Reader, now: datetime, count: int) -> list[date]:
    """Return the latest `count` days in UTC, the last first, about which someone told memory anything."""
    sql = """
        SELECT ordered_at FROM records INDEXED BY records_by_time
        WHERE ordered_at < ? AND scope != ? AND NOT automated ORDER BY ordered_at DESC LIMIT 1
    """
    days: list[date] = []
    while len(days) < count and (latest := scalar(reader.db, sql, [utc_text(now), CANARY_SCOPE])):
        days.append(datetime.fromisoformat(latest).date())
        now = datetime.combine(days[-1], time(), UTC)
    return days
