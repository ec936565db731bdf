"""Reading another program's SQLite database, without ever writing to it."""

from contextlib import closing
from pathlib import Path
from typing import Any

from sqlite_utils.utils import sqlite3  # type: ignore[attr-defined]

from custodian.domain.errors import CustodianError


def tables(path: Path) -> list[str]:
    sql = "SELECT name FROM pragma_table_list WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%' ORDER BY name"
    return [row["name"] for row in _query(path, sql)[1]]


def table(path: Path, name: str) -> tuple[list[str], list[dict[str, Any]]]:
    """Return the names of a table's columns, and its rows."""
    quoted = name.replace('"', '""')
    return _query(path, f'SELECT * FROM "{quoted}"')


def _query(path: Path, sql: str) -> tuple[list[str], list[dict[str, Any]]]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            cursor = connection.execute(sql)
            names = [column[0] for column in cursor.description]
            return names, [dict(zip(names, row, strict=True)) for row in cursor]
    except sqlite3.Error as error:
        raise CustodianError(
            f"SQLite cannot read it: {error}. Close the program that uses it, or import a copy."
        ) from error
