"""The hash-chained log of decisions."""

import json
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic_core import to_json
from sqlite_utils import Database

from custodian.domain.changes import Change, holds_free_text, records_touched
from custodian.domain.decision import QUOTED, Decision, Logged
from custodian.domain.record import excerpt
from custodian.store import digests
from custodian.store.database import insert, rows, scalar
from custodian.text.dates.times import utc_text

PURGED = "[purged]"
_OPENING = 1000
_COLUMNS = (
    "id", "outcome", "actor", "method", "scope", "record_id",
    "undoes", "batch", "agent", "machine", "submission_id", "delivery",
)  # fmt: skip


def append(db: Database, decision: Decision, changes: Sequence[Change], at: datetime) -> int:
    """Log a decision with the changes that it made, and return its number."""
    last, last_hash = db.conn.execute("SELECT n, hash FROM decisions ORDER BY n DESC LIMIT 1").fetchone() or (0, "")
    note = {
        "reason": decision.reason,
        "submission": decision.submission,
        "seen": decision.seen,
        "changes": [change for change in changes if holds_free_text(change)],
    }
    salt, body = secrets.token_hex(16), to_json({name: part for name, part in note.items() if part}).decode()
    row = {
        "n": last + 1,
        "at": utc_text(at),
        **{column: getattr(decision, column) for column in _COLUMNS},
        "certainty": None if decision.certainty is None else round(decision.certainty, 4),
        "candidates": to_json(decision.candidates).decode(),
        "changes": to_json([change for change in changes if not holds_free_text(change)]).decode(),
        "note_digest": digests.salted(salt, body),
    }
    n = insert(db, "decisions", {**row, "hash": digests.of_decision(last_hash, row)})
    insert(db, "notes", {"decision_n": n, "salt": salt, "body": body})
    touched = {decision.record_id, *(record_id for change in changes for record_id in records_touched(change))}
    db.conn.executemany("INSERT INTO touches VALUES (?, ?)", [(record_id, n) for record_id in touched if record_id])
    return n


def read(db: Database, where: str, parameters: Sequence[Any]) -> list[Logged]:
    sql = f"SELECT decisions.*, body FROM decisions LEFT JOIN notes ON decision_n = n WHERE {where}"
    return [_logged(db, row) for row in list(rows(db, sql, parameters))]


def spell_out(db: Database, reason: str) -> str:
    """Put each quoted record's words, date and agent into a reason."""

    def describe(match: Any) -> str:
        sql = "SELECT substr(text, ?, ?), occurred_at, agent FROM records WHERE id = ?"
        start, end = (int(match[2]), int(match[3])) if match[2] else (0, _OPENING)
        row = db.conn.execute(sql, [start + 1, end - start, match[1]]).fetchone()
        if not row:
            return str(match[1])
        day = datetime.fromisoformat(row[1])
        return f"'{excerpt(row[0]) or PURGED}' ({day.day} {day:%b %Y}, {row[2]})"

    return QUOTED.sub(describe, reason)


def undone_by(db: Database, decision_id: str) -> str | None:
    """Return the decision that undid this one, unless it was undone in turn."""
    chain: list[str] = []
    sql = "SELECT id FROM decisions WHERE undoes = ? ORDER BY n DESC LIMIT 1"
    while undo := scalar(db, sql, [chain[-1] if chain else decision_id]):
        chain.append(undo)
    return chain[0] if len(chain) % 2 else None


def _logged(db: Database, row: dict[str, Any]) -> Logged:
    note = json.loads(row["body"] or "{}")
    text = note.get("submission", {}).get("text")
    changes = json.loads(row["changes"])
    if not text and any(change["change"] == "created" for change in changes):
        text = scalar(db, "SELECT substr(text, 1, ?) FROM records WHERE id = ?", [_OPENING, row["record_id"]])
    return Logged.model_validate(
        {
            **row,
            **note,
            "text": text[:_OPENING] if text else None,
            "reason": spell_out(db, note.get("reason", PURGED)),
            "candidates": json.loads(row["candidates"]),
            "changes": [*changes, *note.get("changes", [])],
            "undone_by": undone_by(db, row["id"]),
            "erased": row["body"] is None,
        }
    )
