"""What health counts. The canary's scope is left out."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Literal, NamedTuple

from custodian.domain.record import CANARY_SCOPE
from custodian.store.conditions import UNEXPIRED
from custodian.store.database import scalar
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text

SUBMISSION = "submission"


class Sign(NamedTuple):
    """One kind of action by one agent on one machine on one day, with the time of the last."""

    agent: str
    machine: str
    action: str
    times: int
    at: datetime


def signs_of_life(reader: Reader, since: datetime) -> list[Sign]:
    """Return the agents' hooks, lookups and submissions.

    Imports, which come in batches, are no sign that an agent is running.
    """
    reader.require_all_scopes()
    sql = f"""
        SELECT agent, machine, action, count, at FROM activity WHERE day >= substr(:since, 1, 10)
        UNION ALL
        SELECT agent, machine, '{SUBMISSION}', count(*), max(at) FROM decisions
        WHERE at >= :since AND actor = 'intake' AND machine IS NOT NULL AND batch IS NULL AND scope != :canary
        GROUP BY agent, machine, substr(at, 1, 10)
    """
    found = reader.db.execute(sql, {"since": utc_text(since), "canary": CANARY_SCOPE})
    return [Sign(agent, machine, action, n, datetime.fromisoformat(at)) for agent, machine, action, n, at in found]


def last_seen(reader: Reader, column: Literal["agent", "machine"], name: str) -> datetime | None:
    sql = f"""
        SELECT max(at) FROM (
            SELECT max(at) AS at FROM activity WHERE {column} = :name
            UNION ALL
            SELECT * FROM (
                SELECT at FROM decisions WHERE {column} = :name AND actor = 'intake' AND scope != :canary
                ORDER BY n DESC LIMIT 1
            )
        )
    """
    at = scalar(reader.db, sql, {"name": name, "canary": CANARY_SCOPE})
    return datetime.fromisoformat(at) if at else None


def outcomes_by_agent(reader: Reader, since: datetime) -> dict[str | None, Counter[str]]:
    """Return what became of each agent's submissions. A file that could not be parsed names no agent."""
    reader.require_all_scopes()
    sql = (
        "SELECT agent, outcome, count(*) FROM decisions WHERE at >= ? AND actor = 'intake' AND scope != ? GROUP BY 1, 2"
    )
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for agent, outcome, count in reader.db.execute(sql, [utc_text(since), CANARY_SCOPE]):
        counts[agent][outcome] = count
    return counts


def tasks_due(reader: Reader, before: datetime, now: datetime) -> int:
    sql = f"SELECT count(*) FROM records WHERE kind = 'task' AND status = 'active' AND due_at < ? AND {UNEXPIRED}"
    return int(scalar(reader.db, sql, [utc_text(before), utc_text(now)]))


def decisions_by_outcome(reader: Reader) -> dict[str, int]:
    """Count the decisions by outcome.

    Unlike the other counts this has the canary's decisions too, which lets it read only an index.
    """
    reader.require_all_scopes()
    return dict(reader.db.execute("SELECT outcome, count(*) FROM decisions GROUP BY outcome").fetchall())
