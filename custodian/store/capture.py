"""Which captured turns still await extraction, and which passages of note folders are held."""

from collections.abc import Iterable

from custodian.domain.record import Record
from custodian.store.database import scalar
from custodian.store.reader import Reader
from custodian.store.writer import Writer


def unmined_turns(reader: Reader, after: int, limit: int) -> list[Record]:
    """What people said in captured conversations, oldest first, from record number `after` on."""
    where = """n > ? AND kind = 'turn' AND status = 'active' AND NOT automated AND NOT purged
        AND tags LIKE '%"captured"%' AND tags LIKE '%"user"%' AND n NOT IN mined_turns ORDER BY n LIMIT ?"""
    return reader.select(where, [after, limit])


def mark_mined(writer: Writer, turns: Iterable[Record]) -> None:
    writer.db.conn.executemany("INSERT OR IGNORE INTO mined_turns VALUES (?)", [[turn.n] for turn in turns])


def has_ended(reader: Reader, turn: Record) -> bool:
    """Whether the turn's session has since left its experience."""
    sql = "SELECT 1 FROM records WHERE n > ? AND kind = 'experience' AND agent = ? AND session = ?"
    return bool(scalar(reader.db, sql, [turn.n, turn.provenance.agent, turn.provenance.session]))


def own_documents(reader: Reader, agent: str) -> list[Record]:
    """The active documents of `agent` that came by the owner's word, and not under a borrowed name."""
    return reader.select("agent = ? AND kind = 'document' AND status = 'active' AND approved ORDER BY n", [agent])
