"""Every row that is not derived, out as JSON values and back in. Rows go back unchanged, so the log's chain holds."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from custodian.domain.errors import RefusedError
from custodian.store import statements
from custodian.store.database import rows, scalar, set_meta
from custodian.store.index import search_index
from custodian.store.reader import Reader
from custodian.store.writer import Passages, Writer

# The search index and the statements are derived anew by the models of the home that takes the rows in.
_TABLES = r"""
    SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'
    AND name NOT LIKE 'passage%' AND name NOT LIKE 'statement%' AND name NOT LIKE '%sqlite\_%' ESCAPE '\'
    AND name NOT GLOB '_litestream_*'
    ORDER BY name != 'records', name != 'decisions', name
"""
_OF_THE_INDEX = ("embedder", "embedder_size", "index_epoch", "reindexing", statements.MODELS_KEY)
# A record's line reads like a record anywhere else, for other programs' sake.
_STAMP = {"agent": "agent", "machine": "machine", "session": "session", "at": "stated_at", "automated": "automated"}
_LISTS = ("about", "tags", "governs", "requires")
_FLAGS = ("automated", "purged", "approved", "pinned")


def dump(reader: Reader) -> Iterator[dict[str, Any]]:
    """Yield one object for each row, whose `type` names its table. Call this inside one read transaction."""
    reader.require_all_scopes()
    for table in _tables(reader):
        for row in rows(reader.db, f'SELECT * FROM "{table}"'):
            if table == "records":
                yield {"type": table, **_readable(row)}
            elif table != "meta" or row["key"] not in _OF_THE_INDEX:
                yield {"type": table, "row": row}


def load(writer: Writer, lines: Iterable[Mapping[str, Any]], passages: Passages) -> None:
    """Insert dumped rows and index their records, inside the caller's transaction."""
    db = writer.db
    columns = {table: set(db.table(table).columns_dict) for table in _tables(writer)}
    db.conn.execute("PRAGMA defer_foreign_keys = ON")
    for line in lines:
        table = line["type"]
        # The first release exported Litestream's own tables too.
        if table.startswith("_litestream_"):
            continue
        row = _stored(line) if table == "records" else line["row"]
        # The names are checked against the schema, since they go into SQL.
        if table not in columns or not row.keys() <= columns[table]:
            raise RefusedError(
                f"The export has a table or column that is not known, in {table!r:.60}. Upgrade Custodian."
            )
        names = ", ".join(f'"{name}"' for name in row)
        db.conn.execute(
            f'INSERT OR REPLACE INTO "{table}" ({names}) VALUES ({", ".join("?" * len(row))})', list(row.values())
        )
        if table == "records" and not row["purged"]:
            search_index.add(writer, row["n"], row["text"], passages[row["text"]])
    # The daemon then finds that the new records' statements have not been read.
    set_meta(db, statements.MODELS_KEY, None)
    writer.forget_key()


def has_hash(reader: Reader, decision_hash: str) -> bool:
    return bool(scalar(reader.db, "SELECT 1 FROM decisions WHERE hash = ?", [decision_hash]))


def last_hash(reader: Reader) -> str:
    return scalar(reader.db, "SELECT hash FROM decisions ORDER BY n DESC LIMIT 1") or ""


def _tables(reader: Reader) -> list[str]:
    return [name for (name,) in reader.db.conn.execute(_TABLES).fetchall()]


def _readable(row: dict[str, Any]) -> dict[str, Any]:
    row |= {name: json.loads(row[name]) for name in _LISTS} | {name: bool(row[name]) for name in _FLAGS}
    stamp = {name: row.pop(column) for name, column in _STAMP.items()}
    return {**row, "provenance": stamp}


def _stored(line: Mapping[str, Any]) -> dict[str, Any]:
    row = {name: value for name, value in line.items() if name not in ("type", "provenance")}
    row |= {column: line["provenance"][name] for name, column in _STAMP.items()}
    return row | {name: json.dumps(row[name], ensure_ascii=False) for name in _LISTS}
