"""Copying the live database, and proving a copy."""

from contextlib import closing, suppress
from pathlib import Path

from sqlite_utils.utils import sqlite3  # type: ignore[attr-defined]

from custodian.domain.errors import StoreError
from custodian.store.database import DatabaseError, open_copy
from custodian.store.reader import Reader
from custodian.store.verify import verify


def copy(reader: Reader, path: Path) -> None:
    """Write one committed state to a file that stands alone. The writer is not held up."""
    reader.require_all_scopes()
    with closing(sqlite3.connect(path)) as target:
        target.execute("PRAGMA fullfsync = ON")
        reader.db.conn.backup(target)
        # In WAL mode, merely reading the copy would leave side files beside it.
        target.execute("PRAGMA journal_mode = DELETE").fetchall()


def problems(path: Path) -> list[str]:
    """Open a copy and put it through everything that `custodian verify` checks."""
    try:
        with open_copy(path) as db:
            return verify(Reader(db))
    except (StoreError, DatabaseError, ValueError) as error:
        return [f"It cannot be read: {error.__cause__ or error}."]


def fold_log(path: Path) -> None:
    """Make one file of a database and its write-ahead log. One too damaged for that is left as it is."""
    with suppress(DatabaseError), closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = DELETE").fetchall()
