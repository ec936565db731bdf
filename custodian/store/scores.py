"""The results of self-scores, and the records that questions are asked about."""

from collections.abc import Iterator
from datetime import datetime

from custodian.domain.record import Record
from custodian.store.conditions import UNEXPIRED
from custodian.store.database import insert
from custodian.store.reader import Reader
from custodian.store.writer import Writer
from custodian.text.dates.times import utc_text


def add(writer: Writer, at: datetime, answers: str) -> None:
    insert(writer.db, "scores", {"at": utc_text(at), "answers": answers})


def latest(reader: Reader, limit: int) -> list[tuple[datetime, str]]:
    """Return the latest scores, the oldest first.

    A score quotes records of any scope, so a confined reader gets none.
    """
    if reader.scopes is not None:
        return []
    found = reader.db.conn.execute("SELECT at, answers FROM scores ORDER BY n DESC LIMIT ?", [limit]).fetchall()
    return [(datetime.fromisoformat(at), answers) for at, answers in reversed(found)]


def sample(reader: Reader, now: datetime, longest: int, limit: int) -> list[Record]:
    """Return a sample of current, short statements.

    Ids are random, so the lowest are a fair sample that stays alike from week to week.
    """
    in_scope, scopes = reader.scope_filter(column="+scope")
    where = f"""+status = 'active' AND +kind IN ('fact', 'profile', 'experience', 'rule') AND {in_scope}
        AND length(text) <= ? AND {UNEXPIRED} ORDER BY id LIMIT ?"""
    return reader.select(where, [*scopes, longest, utc_text(now), limit])


def changed(reader: Reader, limit: int) -> list[Record]:
    """Return the records that were last replaced, or had a statement overtaken."""
    in_scope, scopes = reader.scope_filter(column="+scope")
    where = f"""id IN (
        SELECT record_id FROM overtakings WHERE undone_at IS NULL AND how = 'overtaken'
        UNION SELECT id FROM records WHERE superseded_by IS NOT NULL AND kind NOT IN ('document', 'summary', 'task')
    ) AND NOT purged AND {in_scope} ORDER BY n DESC LIMIT ?"""
    return reader.select(where, [*scopes, limit])


def texts(reader: Reader, scope: str | None) -> Iterator[tuple[str, str]]:
    """Yield every record's id and text, the latest first.

    No index is used, since a broken one may be what is sought.
    """
    in_scope, scopes = reader.scope_filter(scope, "+scope")
    yield from reader.db.conn.execute(f"SELECT id, text FROM records WHERE {in_scope} ORDER BY n DESC", scopes)
