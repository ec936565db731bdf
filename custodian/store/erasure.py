"""Finding everything that a purge must take, and the traces that it cannot."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

from custodian.domain.record import Record
from custodian.store import echoes
from custodian.store.database import AMONG, AMONG_IDS, open_copy, scalar, without_waiting
from custodian.store.reader import Reader
from custodian.store.writer import Writer

# A shorter text, such as "yes", occurs inside notes that have nothing to do with it.
DISTINCTIVE_LENGTH = 12


def with_copies(reader: Reader, record: Record) -> list[Record]:
    """The record, its duplicates in the same scope, and whatever was derived from any of them."""
    sql = """id IN (
        WITH RECURSIVE taken (id) AS (
            VALUES (?)
            UNION SELECT twin.id FROM taken JOIN records r USING (id)
                JOIN records twin ON twin.text_key = r.text_key AND twin.scope = r.scope
                WHERE r.kind NOT IN ('turn', 'document') AND twin.kind NOT IN ('turn', 'document')
            UNION SELECT source FROM links JOIN taken ON target = id
                WHERE type = 'cites' OR type = 'duplicates' AND active
            UNION SELECT target FROM links JOIN taken ON source = id WHERE type = 'duplicates' AND active
        ) SELECT id FROM taken
    ) AND NOT purged"""
    return reader.select(sql, [record.id])


def versions(reader: Reader, record: Record) -> list[Record]:
    """What was said or proposed in its place, before or after. A mark ties two statements, and makes no version."""
    sql = """id IN (
        WITH RECURSIVE family (id) AS (
            VALUES (?)
            UNION SELECT iif(r.id = family.id, r.superseded_by, r.id) FROM family
                JOIN records r ON r.id = family.id OR r.superseded_by = family.id
                WHERE NOT EXISTS (SELECT 1 FROM overtakings WHERE record_id = r.id AND by = r.superseded_by)
            UNION SELECT iif(p.target = family.id, p.record_id, p.target) FROM family
                JOIN proposals p ON p.target = family.id OR p.record_id = family.id
                JOIN records proposed ON proposed.id = p.record_id
                WHERE p.overtaking IS NULL AND (p.state = 'approved' OR proposed.status IN ('pending', 'archived'))
        ) SELECT id FROM family
    ) AND NOT purged ORDER BY ordered_at, n"""
    return reader.select(sql, [record.id])


def statements_of(reader: Reader, record_ids: Collection[str]) -> set[str]:
    """The parts of these records that a view, a report or a receipt may show alone."""
    sql = f"""
        WITH spans (id, start, end) AS (
            SELECT id, start, end FROM statements JOIN records ON n = record_n WHERE id {AMONG_IDS}
            UNION SELECT record_id, start, end FROM overtakings WHERE record_id {AMONG_IDS}
            UNION SELECT by, by_start, by_end FROM overtakings WHERE by {AMONG_IDS}
        ) SELECT substr(text, start + 1, end - start) FROM spans JOIN records USING (id)
    """
    return {text for (text,) in reader.db.conn.execute(sql, {"ids": json.dumps(list(record_ids))}) if text}


def notes_holding(reader: Reader, record_ids: Collection[str], texts: Collection[str]) -> list[str]:
    """The decisions whose notes are about these records, or hold one of these texts."""
    reader.require_all_scopes()
    ids = json.dumps(list(record_ids))
    needles = [json.dumps(text, ensure_ascii=False) for text in texts]
    needles = [needle[1:-1] if len(needle) > DISTINCTIVE_LENGTH else needle for needle in needles]
    needles += [f'"record_id":"{record_id}"' for record_id in record_ids]
    sql = f"""
        SELECT id FROM decisions JOIN notes ON decision_n = n WHERE body IS NOT NULL
        AND (record_id {AMONG} OR EXISTS (SELECT 1 FROM json_each(?) WHERE instr(body, value))
            AND (record_id IS NULL OR scope IN (SELECT scope FROM records WHERE id {AMONG})))
    """
    return [name for (name,) in reader.db.execute(sql, [ids, json.dumps(needles), ids])]


def sources(reader: Reader, records: Collection[Record]) -> list[Record]:
    """The turns and experiences that these records were drawn from, or that repeat them."""
    reader.require_all_scopes()
    sql = f"""NOT purged AND id NOT {AMONG} AND kind IN ('turn', 'experience') AND (
        id IN (SELECT target FROM links WHERE type = 'source' AND source {AMONG})
        OR n {AMONG}
        OR n IN (SELECT echo_n FROM echoes JOIN records said ON said.n = record_n WHERE said.id {AMONG})
        OR EXISTS (SELECT 1 FROM json_each(?) WHERE instr(text, value))
    ) ORDER BY n"""
    ids = json.dumps([record.id for record in records])
    said_in = json.dumps([n for record in records for n in echoes.said_in(reader, record)])
    return reader.select(sql, [ids, ids, said_in, ids, _needles(record.text for record in records)])


def still_holding(reader: Reader, record_ids: Collection[str], texts: Collection[str]) -> list[str]:
    """Other records that are their source, were drawn from them, share a mark with them or contain their text."""
    reader.require_all_scopes()
    sql = f"""
        SELECT id FROM records WHERE NOT purged AND (
            id IN (SELECT target FROM links WHERE type = 'source' AND source {AMONG})
            OR id IN (SELECT source FROM links WHERE type = 'source' AND target {AMONG})
            OR id IN (SELECT record_id FROM overtakings WHERE undone_at IS NULL AND by {AMONG})
            OR id IN (SELECT by FROM overtakings WHERE undone_at IS NULL AND record_id {AMONG})
            OR EXISTS (SELECT 1 FROM json_each(?) WHERE instr(text, value))
        )
    """
    ids = json.dumps(list(record_ids))
    return [name for (name,) in reader.db.execute(sql, [ids, ids, ids, ids, _needles(texts)])]


def _needles(texts: Iterable[str]) -> str:
    return json.dumps([text.rstrip(".!") for text in texts if len(text) > DISTINCTIVE_LENGTH])


def not_erased(reader: Reader, ids: Collection[str]) -> list[str]:
    """Those of these records and decisions whose content the database holds."""
    sql = f"""
        SELECT id FROM records WHERE NOT purged AND id {AMONG}
        UNION ALL SELECT id FROM decisions JOIN notes ON decision_n = n WHERE body IS NOT NULL AND id {AMONG}
    """
    return [name for (name,) in reader.db.execute(sql, [json.dumps(list(ids))] * 2)]


def copy_holds(path: Path, ids: Collection[str]) -> bool:
    """Whether another database, such as a backup, has the content of any of these."""
    with open_copy(path) as db:
        return bool(not_erased(Reader(db), ids))


def truncate_wal(writer: Writer) -> bool:
    """Empty the write-ahead log, whose old pages still hold erased text. False if a long reader prevents it."""
    with without_waiting(writer.db):
        return not scalar(writer.db, "PRAGMA wal_checkpoint(TRUNCATE)")


def has_long_reader(writer: Writer) -> bool:
    """Whether some connection, such as Litestream's, holds a read open. That shows only after a write."""
    writer.db.execute(f"PRAGMA user_version = {scalar(writer.db, 'PRAGMA user_version')}")
    return not truncate_wal(writer)
