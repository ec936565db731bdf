"""Questions that agents asked and then rated a hit of. A question that nobody rates never reaches the disk."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from custodian.store.database import AMONG_IDS
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text


class Asked(NamedTuple):
    agent: str
    question: str
    scope: str | None
    record_ids: list[str]  # These are the records that the agent was given.
    at: datetime


class Rated(NamedTuple):
    n: int
    question: str
    scope: str | None
    record_id: str
    is_helpful: bool


def keep(writer: Reader, recent: Iterable[Asked]) -> None:
    """Give each new rating the last question for which that agent had got that record. `recent` is oldest first."""
    sql = f"""
        INSERT OR IGNORE INTO rated_questions
        SELECT m.n, :question, :scope FROM mentions m
        JOIN decisions d ON d.id = m.decision_id JOIN records r ON r.id = m.record_id
        WHERE m.record_id {AMONG_IDS} AND m.type IN ('helpful', 'wrong', 'stale') AND NOT r.purged
            AND m.provenance ->> 'agent' = :agent AND d.at >= :at
    """
    for asked in reversed(list(recent)):
        values = {"question": asked.question, "scope": asked.scope, "agent": asked.agent, "at": utc_text(asked.at)}
        writer.db.conn.execute(sql, {**values, "ids": json.dumps(asked.record_ids)})


def latest(reader: Reader, limit: int) -> list[Rated]:
    """Return the last rating of each question and record, the newest first."""
    reader.require_all_scopes()
    sql = """
        SELECT max(m.n), question, scope, record_id, type = 'helpful'
        FROM rated_questions JOIN mentions m ON m.n = mention_n
        WHERE m.active GROUP BY question, scope, record_id ORDER BY 1 DESC LIMIT ?
    """
    return [Rated(*row) for row in reader.db.conn.execute(sql, [limit])]


def question(reader: Reader, n: int) -> str | None:
    reader.require_all_scopes()
    row = reader.db.conn.execute("SELECT question FROM rated_questions WHERE mention_n = ?", [n]).fetchone()
    return str(row[0]) if row else None
