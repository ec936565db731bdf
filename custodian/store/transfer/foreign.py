"""Reading another program's SQLite database, without ever writing to it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database
from sqlite_utils.utils import sqlite3  # type: ignore[attr-defined]

from custodian.domain.errors import CustodianError


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            yield Database(connection, execute_plugins=False)
    except sqlite3.Error as error:
        raise CustodianError(
            f"SQLite cannot read it: {error}. Close the program that uses it, or import a copy."
        ) from error


def tables(db: Database) -> list[str]:
    sql = "SELECT name FROM pragma_table_list WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%' ORDER BY name"
    return [name for (name,) in db.conn.execute(sql)]


def table(db: Database, name: str) -> tuple[list[str], list[dict[str, Any]]]:
    """The names of its columns, and its rows."""
    quoted = name.replace('"', '""')
    cursor = db.conn.execute(f'SELECT * FROM "{quoted}"')
    names = [column[0] for column in cursor.description]
    return names, [dict(zip(names, row, strict=True)) for row in cursor]
