"""Which passages a search may return, settled before anything is ranked, and what else ranking reads from the store."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from custodian.domain.query import Query
from custodian.domain.record import CANARY_SCOPE, Status
from custodian.store.conditions import HIDDEN
from custodian.store.database import AMONG, AMONG_IDS
from custodian.store.entities import entity_index
from custodian.store.index import search_index
from custodian.store.index.arrays import Mask, Rows, among, union
from custodian.store.index.cache import KINDS, STATUSES, Snapshot
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text
from custodian.text.words import words

# Of the latest rows with a word that a search leaves out, the latest replaced ones lead to their successors.
_MOST_LOOKED_AT, _MOST_FOLLOWED = 4096, 32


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
    records: Mask = statuses > 0 if query.all else statuses == STATUSES[Status.ACTIVE]
    if not query.all:
        expired = "SELECT group_concat(n) FROM records WHERE expires_at <= ?"
        records &= ~_selected(reader, snapshot, expired, [utc_text(query.as_of or now)])
        records &= ~_selected(reader, snapshot, f"SELECT group_concat(n) FROM ({HIDDEN})", [])
    if query.tag:
        records &= _listing(reader, snapshot, "tags", query.tag)
    if query.folder:
        records &= _in_folder(reader, snapshot, query.folder)
    if query.entity:
        records &= _listing(reader, snapshot, "about", query.entity) | _naming(reader, snapshot, query.entity)
    wanted: Mask = records.take(snapshot["record"])
    scopes = reader.visible(query.scope)
    in_scopes = among(snapshot["scope"], snapshot.scopes.known([CANARY_SCOPE] if scopes is None else scopes))
    wanted &= ~in_scopes if scopes is None else in_scopes
    if query.kinds:
        # `of_kinds` would keep a mask for every combination that agents ask for.
        wanted &= among(snapshot["kind"], [KINDS[kind] for kind in query.kinds])
    if query.agent:
        wanted &= among(snapshot["agent"], snapshot.agents.known([query.agent]))
    if query.since:
        wanted &= snapshot["occurred"] >= query.since.timestamp()
    if query.until:
        wanted &= snapshot["occurred"] <= query.until.timestamp()
    return wanted


def rows_with(reader: Reader, snapshot: Snapshot, word: str, wanted: Mask) -> Rows:
    rows = snapshot.rows_of(search_index.passages_with(reader, word))
    return rows[wanted[rows]]


def rows_about(reader: Reader, snapshot: Snapshot, word: str, wanted: Mask) -> Rows:
    """The rows that hold a word, stand under a heading that does, or have replaced a record that did."""
    held = snapshot.rows_of(search_index.passages_with(reader, word))
    is_wanted = wanted[held]
    more = np.concatenate([snapshot.under_heading(word), _in_place_of(reader, snapshot, held[~is_wanted])])
    return union(held[is_wanted], more[wanted[more]]) if len(more) else held[is_wanted]


def _in_place_of(reader: Reader, snapshot: Snapshot, rows: Rows) -> Rows:
    """A correction often leaves out what it is about, as "Got a Pixel 10" does after "Phone: Pixel 7"."""
    numbers = snapshot["record"][rows[-_MOST_LOOKED_AT:]]
    replaced = numbers[snapshot.record_status[numbers] == STATUSES[Status.SUPERSEDED]][-_MOST_FOLLOWED:]
    if not len(replaced):
        return rows[:0]
    sql = f"""
        WITH RECURSIVE later (id) AS (
            SELECT superseded_by FROM records WHERE n {AMONG} AND +kind IN ('fact', 'profile')
            UNION SELECT superseded_by FROM later JOIN records USING (id)
        ) SELECT group_concat(p.n) FROM later CROSS JOIN records r USING (id) CROSS JOIN passages p ON p.record_n = r.n
        WHERE r.status = 'active'
    """
    (listed,) = reader.db.conn.execute(sql, [json.dumps(replaced.tolist())]).fetchone()
    return snapshot.rows_of(np.sort(search_index.parse_numbers(listed)))


def rows_of_records(snapshot: Snapshot, numbers: NDArray[np.int64]) -> Rows:
    return np.flatnonzero(_numbered(snapshot, numbers).take(snapshot["record"]))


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


def _numbered(snapshot: Snapshot, numbers: NDArray[np.int64]) -> Mask:
    """A mask over records, and not over rows, as are those below."""
    chosen = np.zeros(len(snapshot.record_status), np.bool_)
    chosen[numbers[numbers < len(chosen)]] = True
    return chosen


def _selected(reader: Reader, snapshot: Snapshot, sql: str, parameters: Sequence[Any]) -> Mask:
    return _numbered(snapshot, search_index.parse_numbers(reader.db.execute(sql, parameters).fetchone()[0]))


def _matching(reader: Reader, snapshot: Snapshot, column: str, given: str, test: Callable[[str], bool]) -> Mask:
    """Tests each distinct value here, because SQLite folds the case of ASCII only. `given` picks the column's index."""
    distinct = f"""WITH RECURSIVE seen (value) AS (
        SELECT (SELECT {column} FROM records WHERE {given} ORDER BY {column} LIMIT 1) UNION ALL
        SELECT (SELECT {column} FROM records WHERE {given} AND {column} > value ORDER BY {column} LIMIT 1)
        FROM seen WHERE value IS NOT NULL
    ) SELECT value FROM seen WHERE value IS NOT NULL"""
    values = [value for (value,) in reader.db.execute(distinct) if test(value)]
    sql = f"SELECT group_concat(n) FROM records WHERE {given} AND {column} {AMONG}"
    return _selected(reader, snapshot, sql, [json.dumps(values)])


def _listing(reader: Reader, snapshot: Snapshot, column: str, name: str) -> Mask:
    def is_listed(names: str) -> bool:
        return name.casefold() in map(str.casefold, json.loads(names))

    return _matching(reader, snapshot, column, f"{column} != '[]'", is_listed)


def _in_folder(reader: Reader, snapshot: Snapshot, folder: str) -> Mask:
    """A folder includes the folders inside it."""

    def is_inside(name: str) -> bool:
        return (name.strip("/").casefold() + "/").startswith(folder.strip("/").casefold() + "/")

    return _matching(reader, snapshot, "folder", "folder IS NOT NULL", is_inside)


def _naming(reader: Reader, snapshot: Snapshot, name: str) -> Mask:
    """The records tied to an entity or its aliases, and those with a passage that holds every word of the name."""
    parts = set(words(name))
    held = np.zeros(len(snapshot), np.int32)
    for part in parts:
        held[snapshot.rows_of(search_index.passages_with(reader, part))] += 1
    tied = np.array(entity_index.records_naming(reader, name), np.int64)
    return _numbered(snapshot, np.concatenate([tied, snapshot["record"][held == max(len(parts), 1)]]))
