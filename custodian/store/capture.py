"""Which captured turns still await extraction, and which passages of note folders are held."""

from collections.abc import Iterable

from custodian.domain.record import Record
from custodian.domain.speech import USER
from custodian.store.database import scalar
from custodian.store.reader import Reader
from custodian.store.writer import Writer


def turns_to_extract(reader: Reader, after: int, limit: int) -> list[Record]:
    """Return what people said in captured conversations, oldest first, from record number `after` on."""
    where = """n > ? AND kind = 'turn' AND status = 'active' AND NOT automated AND NOT purged
        AND tags LIKE '%"captured"%' AND tags LIKE '%"user"%' AND n NOT IN mined_turns ORDER BY n LIMIT ?"""
    return reader.select(where, [after, limit])


def turn_before(reader: Reader, record: Record, speaker: str) -> Record | None:
    """Return the speaker's last turn in the record's session, before the record if that is stored."""
    where = """n = (
        SELECT max(n) FROM records INDEXED BY turns_by_session
        WHERE kind = 'turn' AND agent = ? AND session = ? AND n < coalesce(?, n + 1) AND instr(tags, ?)
    )"""
    stamp = record.provenance
    return next(iter(reader.select(where, [stamp.agent, stamp.session, record.n or None, f'"{speaker}"'])), None)


def drawn_before(reader: Reader, turn: Record) -> list[Record]:
    """Return the active records that were drawn from the owner's turn before this one."""
    where = "status = 'active' AND id IN (SELECT source FROM links WHERE type = 'source' AND target = ?)"
    return reader.select(where, [before.id]) if (before := turn_before(reader, turn, USER)) else []


def mark_extracted(writer: Writer, turns: Iterable[Record]) -> None:
    writer.db.conn.executemany("INSERT OR IGNORE INTO mined_turns VALUES (?)", [[turn.n] for turn in turns])


def has_ended(reader: Reader, turn: Record) -> bool:
    """Return whether the turn's session has since left its experience."""
    sql = "SELECT 1 FROM records WHERE n > ? AND kind = 'experience' AND agent = ? AND session = ?"
    return bool(scalar(reader.db, sql, [turn.n, turn.provenance.agent, turn.provenance.session]))


def own_documents(reader: Reader, agent: str) -> list[Record]:
    """Return the active documents of `agent` that came by the owner's word, and not under a borrowed name."""
    return reader.select("agent = ? AND kind = 'document' AND status = 'active' AND approved ORDER BY n", [agent])
