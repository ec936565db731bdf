"""What the review chooses from, and the owner's answers."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from custodian.domain.decision import QUOTED, Logged
from custodian.domain.record import Value
from custodian.store import log
from custodian.store.database import AMONG, insert, rows, scalar
from custodian.store.reader import Reader
from custodian.store.writer import Writer
from custodian.text.dates.times import utc_text

_JUDGED = "(certainty IS NOT NULL OR outcome = 'skipped')"
_ANSWERED = "EXISTS (SELECT 1 FROM answers WHERE item = {} AND active AND answer != 'skip')"
_USES = "coalesce((SELECT sum(count) FROM usage WHERE usage.record_id IN ({})), 0)"


class Answered(Value):
    n: int = 0
    at: datetime
    item: str
    topic: str
    answer: str
    random: bool
    old: str | None
    new: str | None
    label: str | None
    decisions: list[str]


class Conflict(NamedTuple):
    source: str
    target: str
    decision_id: str


class Complaint(NamedTuple):
    decision_id: str
    record_id: str
    verdict: str
    agent: str


def save(writer: Writer, answered: Answered) -> int:
    row = {**answered.model_dump(exclude={"n"}), "at": utc_text(answered.at), "active": True}
    return insert(writer.db, "answers", {**row, "decisions": json.dumps(answered.decisions)})


def withdraw(writer: Writer, n: int) -> None:
    writer.db.conn.execute("UPDATE answers SET active = 0 WHERE n = ?", [n])


def answers(reader: Reader, since: datetime | None = None) -> list[Answered]:
    """Return the owner's answers, oldest first. One whose effect the owner has since undone is left out."""
    reader.require_all_scopes()
    sql = "SELECT * FROM answers WHERE active AND at >= ? ORDER BY n"
    found = rows(reader.db, sql, [utc_text(since) if since else ""])
    given = [Answered(**{**row, "decisions": json.loads(row["decisions"])}) for row in found]
    return [answered for answered in given if not any(log.undone_by(reader.db, name) for name in answered.decisions)]


def is_answered(reader: Reader, item_id: str) -> bool:
    return bool(scalar(reader.db, f"SELECT {_ANSWERED.format('?')}", [item_id]))


def uses(reader: Reader, record_ids: Iterable[str]) -> dict[str, int]:
    sql = f"SELECT record_id, count FROM usage WHERE record_id {AMONG}"
    return dict(reader.db.conn.execute(sql, [json.dumps(list(record_ids))]))


def reason(reader: Reader, decision_id: str, names: Mapping[str, str]) -> str:
    """Return a decision's reason, with these names for the records that are shown beside it."""
    sql = "SELECT body ->> 'reason' FROM notes JOIN decisions ON n = decision_n WHERE id = ?"
    written: str = scalar(reader.db, sql, [decision_id]) or log.PURGED
    return reader.spell_out(QUOTED.sub(lambda quoted: names.get(quoted[1], quoted[0]), written))


def advice(reader: Reader, link: Conflict) -> str | None:
    """Return the latest decision in which a job gave its opinion on a conflict, and changed nothing."""
    sql = """
        SELECT id FROM touches JOIN decisions ON n = decision_n
        WHERE touches.record_id = ? AND actor LIKE 'job:%' AND outcome = 'noted' AND candidates ->> '$[0].record_id' = ?
        ORDER BY n DESC
    """
    found: str | None = scalar(reader.db, sql, [link.source, link.target])
    return found


def conflicts(reader: Reader, limit: int) -> list[Conflict]:
    """Return the open conflicts, the most retrieved first.

    An import's conflicts wait until an agent has been given one of the two.
    """
    scopes, parameters = reader.scope_filter(column="a.scope")
    sql = f"""
        SELECT source, target, decision_id FROM (
            SELECT l.source, l.target, l.decision_id, d.n, d.batch, {_USES.format("l.source, l.target")} AS uses
            FROM links l INDEXED BY links_in_conflict
            CROSS JOIN records a ON a.id = l.source CROSS JOIN records b ON b.id = l.target
            CROSS JOIN decisions d ON d.id = l.decision_id
            WHERE l.type = 'conflicts' AND l.active AND a.status = 'active' AND b.status = 'active' AND {scopes}
        ) WHERE batch IS NULL OR uses ORDER BY uses DESC, n DESC LIMIT ?
    """
    return [Conflict(*row) for row in reader.db.conn.execute(sql, [*parameters, limit])]


def conflict(reader: Reader, one: str, other: str) -> Conflict | None:
    sql = """
        SELECT source, target, decision_id FROM links WHERE type = 'conflicts' AND active
            AND (source = :one AND target = :other OR source = :other AND target = :one)
    """
    return next((Conflict(*row) for row in reader.db.conn.execute(sql, {"one": one, "other": other})), None)


def complaints(reader: Reader, limit: int, decision_id: str | None = None) -> list[Complaint]:
    """Return each active record's latest feedback that it is wrong or stale, unless the owner has
    confirmed it since.
    """
    reader.require_all_scopes()
    sql = f"""
        SELECT m.decision_id, m.record_id, m.type, m.provenance ->> 'agent'
        FROM mentions m CROSS JOIN records r ON r.id = m.record_id
        WHERE m.active AND m.type IN ('wrong', 'stale') AND r.status = 'active' AND coalesce(m.decision_id = ?, 1)
            AND NOT EXISTS (
                SELECT 1 FROM mentions later JOIN decisions d ON d.id = later.decision_id
                WHERE later.record_id = m.record_id AND later.n > m.n AND later.active
                    AND (later.type IN ('wrong', 'stale') OR later.type = 'confirm' AND d.actor = 'owner')
            )
        ORDER BY {_USES.format("m.record_id")} DESC, m.n DESC LIMIT ?
    """
    return [Complaint(*row) for row in reader.db.conn.execute(sql, [decision_id, limit])]


def least_certain(reader: Reader, outcomes: Collection[str], since: datetime, limit: int) -> list[Logged]:
    """Return unanswered judgements, those on retrieved records first and then the most doubtful.

    The door gives no certainty, so among skips the longest text counts as the most doubtful.
    """
    used = _USES.format("SELECT decisions.record_id UNION SELECT value ->> 'record_id' FROM json_each(candidates)")
    length = "(SELECT length(body ->> '$.submission.text') FROM notes WHERE decision_n = decisions.n)"
    order = f"AND (batch IS NULL OR {used}) ORDER BY {used} > 0 DESC, certainty, iif(certainty, 0, {length}) DESC"
    return _judgements(reader, outcomes, since, limit, index="decisions_by_outcome", order=order)


def drawn_at_random(reader: Reader, outcomes: Collection[str], since: datetime, limit: int) -> list[Logged]:
    """Return a sample of unanswered judgements.

    Ids are random, so the lowest are a fair sample, and the same each time it is drawn.
    """
    return _judgements(reader, outcomes, since, limit, index="decisions_judged", order="ORDER BY id")


def _judgements(
    reader: Reader, outcomes: Collection[str], since: datetime, limit: int, *, index: str, order: str
) -> list[Logged]:
    scopes, parameters = reader.scope_filter()
    sql = f"""
        SELECT n FROM decisions INDEXED BY {index}
        WHERE {_JUDGED} AND at >= ? AND outcome {AMONG} AND {scopes}
            AND NOT {_ANSWERED.format("decisions.id")}
        {order} LIMIT ?
    """
    given: Sequence[Any] = [utc_text(since), json.dumps(list(outcomes)), *parameters, limit]
    numbers = [n for (n,) in reader.db.conn.execute(sql, given)]
    found = {d.n: d for d in reader.select_decisions(f"n {AMONG}", [json.dumps(numbers)])}
    return [found[n] for n in numbers]
