"""Which passages a search may return, settled before anything is ranked, and what else ranking reads from the store."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from custodian.domain.query import Query
from custodian.domain.record import CANARY_SCOPE, Status
from custodian.store.conditions import HIDDEN
from custodian.store.database import AMONG_IDS
from custodian.store.entities import entity_index
from custodian.store.index import search_index
from custodian.store.index.cache import STATUSES, Mask, Rows, Snapshot, among
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text
from custodian.text.words import words


def statuses_at(reader: Reader, snapshot: Snapshot, moment: datetime | None) -> NDArray[np.int8]:
    """Each record's status code by record number, now or as committed at `moment`. Zero: not yet recorded."""
    if moment is None:
        return snapshot.record_status
    codes = np.zeros_like(snapshot.record_status)
    sql = """SELECT status, group_concat(record_n) FROM (
        SELECT record_n, status, max(n) FROM record_states WHERE at <= ? AND record_n < ? GROUP BY record_n
    ) GROUP BY status"""
    for status, listed in reader.db.execute(sql, [utc_text(moment), len(codes)]):
        codes[search_index.parse_numbers(listed)] = STATUSES[status]
    return codes


def eligible(reader: Reader, snapshot: Snapshot, query: Query, statuses: NDArray[np.int8], now: datetime) -> Mask:
    """The rows that pass every filter, so that no number of closer but unwanted records can hide a wanted one."""
    wanted: Mask = (statuses > 0 if query.all else statuses == STATUSES[Status.ACTIVE])[snapshot["record"]]
    scopes = reader.visible(query.scope)
    in_scopes = among(snapshot["scope"], snapshot.scopes.known([CANARY_SCOPE] if scopes is None else scopes))
    wanted &= ~in_scopes if scopes is None else in_scopes
    if not query.all:
        expired = "SELECT group_concat(n) FROM records WHERE expires_at <= ?"
        wanted &= ~_selected(reader, snapshot, expired, [utc_text(query.as_of or now)])
        wanted &= ~_selected(reader, snapshot, f"SELECT group_concat(n) FROM ({HIDDEN})", [])
    if query.kinds:
        wanted &= snapshot.of_kinds(query.kinds)
    if query.agent:
        wanted &= among(snapshot["agent"], snapshot.agents.known([query.agent]))
    if query.since:
        wanted &= snapshot["occurred"] >= query.since.timestamp()
    if query.until:
        wanted &= snapshot["occurred"] <= query.until.timestamp()
    if query.tag:
        wanted &= _listing(reader, snapshot, "tags", query.tag)
    if query.folder:
        wanted &= _in_folder(reader, snapshot, query.folder)
    if query.entity:
        wanted &= _listing(reader, snapshot, "about", query.entity) | _naming(reader, snapshot, query.entity)
    return wanted


def rows_with(reader: Reader, snapshot: Snapshot, word: str, wanted: Mask) -> Rows:
    rows = snapshot.rows_of(search_index.passages_with(reader, word))
    return rows[wanted[rows]]


def rows_about(reader: Reader, snapshot: Snapshot, word: str, wanted: Mask) -> Rows:
    """The rows that hold a word, or stand under a heading that does."""
    rows, headed = rows_with(reader, snapshot, word, wanted), snapshot.under_heading(word)
    return rows if headed is None else np.union1d(rows, np.flatnonzero(headed & wanted))


def rows_of_records(snapshot: Snapshot, numbers: NDArray[np.int64]) -> Mask:
    chosen = np.zeros(len(snapshot.record_status), np.bool_)
    chosen[numbers[numbers < len(chosen)]] = True
    return chosen.take(snapshot["record"])


def feedback(reader: Reader, record_ids: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each rated record, how many agents gave each verdict. A later repeat or confirmation clears a complaint."""
    sql = f"""SELECT record_id, type, count(DISTINCT provenance ->> 'agent') FROM mentions m
        WHERE record_id {AMONG_IDS} AND active AND (type = 'helpful' OR type IN ('wrong', 'stale') AND NOT EXISTS (
            SELECT 1 FROM mentions WHERE record_id = m.record_id AND n > m.n AND active
                AND type IN ('confirm', 'duplicate')))
        GROUP BY record_id, type"""
    found: dict[str, dict[str, int]] = {}
    for record_id, verdict, count in reader.db.execute(sql, {"ids": json.dumps(record_ids)}):
        found.setdefault(record_id, {})[verdict] = count
    return found


def replaced_facts(reader: Reader, record_ids: Sequence[str]) -> dict[str, str]:
    """For each of these turns from which a fact was drawn that has since been replaced, the id of that fact."""
    sql = f"""SELECT l.target, fact.id FROM links l JOIN records fact ON fact.id = l.source
        WHERE l.target {AMONG_IDS} AND l.type = 'source' AND l.active AND fact.status = 'superseded'"""
    return dict(reader.db.execute(sql, {"ids": json.dumps(record_ids)}).fetchall())


def linked(reader: Reader, record_n: int) -> NDArray[np.int64]:
    """Numbers of the records that extend this one, or that it extends."""
    sql = """SELECT group_concat(other.n) FROM records r
        JOIN links l ON (l.source = r.id OR l.target = r.id) AND l.type = 'extends' AND l.active
        JOIN records other ON other.id = iif(l.source = r.id, l.target, l.source) WHERE r.n = ?"""
    return search_index.parse_numbers(reader.db.execute(sql, [record_n]).fetchone()[0])


def index_gap(reader: Reader, snapshot: Snapshot) -> str | None:
    """What is plainly missing from the index, by checks cheap enough for every search. `index.problems` is thorough."""
    newest = """SELECT EXISTS (SELECT 1 FROM passages p JOIN passage_words_content w ON w.id = p.n WHERE record_n = r.n)
        FROM records r WHERE NOT purged ORDER BY n DESC LIMIT 1"""
    indexed = reader.db.execute(newest).fetchone()
    if indexed and not indexed[0]:
        return f"Some records are missing from the keyword index. {search_index.REPAIR}"
    if snapshot.lacks_vectors:
        return f"Some records have no vector, and are found only by their words. {search_index.REPAIR}"
    return None


def _selected(reader: Reader, snapshot: Snapshot, sql: str, parameters: Sequence[Any]) -> Mask:
    return rows_of_records(snapshot, search_index.parse_numbers(reader.db.execute(sql, parameters).fetchone()[0]))


def _grouped(reader: Reader, column: str, condition: str) -> list[tuple[str, str]]:
    """Each distinct value of a column with its record numbers, because SQLite folds the case of ASCII only."""
    return reader.db.execute(
        f"SELECT {column}, group_concat(n) FROM records WHERE {condition} GROUP BY {column}"
    ).fetchall()


def _listing(reader: Reader, snapshot: Snapshot, column: str, name: str) -> Mask:
    folded = name.casefold()
    groups = _grouped(reader, column, f"{column} != '[]'")
    listed = [numbers for names, numbers in groups if folded in map(str.casefold, json.loads(names))]
    return rows_of_records(snapshot, search_index.parse_numbers(",".join(listed)))


def _in_folder(reader: Reader, snapshot: Snapshot, folder: str) -> Mask:
    """A folder includes the folders inside it."""
    prefix = folder.strip("/").casefold() + "/"
    groups = _grouped(reader, "folder", "folder IS NOT NULL")
    listed = [numbers for name, numbers in groups if (name.strip("/").casefold() + "/").startswith(prefix)]
    return rows_of_records(snapshot, search_index.parse_numbers(",".join(listed)))


def _naming(reader: Reader, snapshot: Snapshot, name: str) -> Mask:
    """The records tied to an entity or its aliases, and those with a passage that holds every word of the name."""
    parts = set(words(name))
    held = np.zeros(len(snapshot), np.int32)
    for part in parts:
        held[snapshot.rows_of(search_index.passages_with(reader, part))] += 1
    tied = np.array(entity_index.records_naming(reader, name), np.int64)
    return rows_of_records(snapshot, np.concatenate([tied, snapshot["record"][held == max(len(parts), 1)]]))
