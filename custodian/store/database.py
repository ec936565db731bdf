"""Opening the database: one writable connection, any number of read-only ones."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlite_vec
from sqlite_utils import Database
from sqlite_utils.utils import sqlite3  # type: ignore[attr-defined]

from custodian.domain.errors import OlderFormatError, StoreError
from custodian.store.migrations import FORMAT, migrate
from custodian.store.paths import litestream_folder

# This is the driver's own base class. The standard library's sqlite3.Error does not catch it.
DatabaseError: type[Exception] = sqlite3.Error

# This follows a column's name, and matches any number of values, which are given as one JSON list.
AMONG = "IN (SELECT value FROM json_each(?))"
AMONG_IDS = AMONG.replace("?", ":ids")

_BUSY_SECONDS = 15
_MOMENT_MILLISECONDS = 200
# After a checkpoint the WAL shrinks back to this, so one large import does not leave it large for good.
_WAL_BYTES = 16 << 20
# Purge needs FTS5's secure-delete. Verify needs its integrity check, which in 3.47 still gives false alarms.
_LEAST_SQLITE = (3, 49, 2)
# Older versions can corrupt a WAL when two connections write or checkpoint. Custodian alone has only one that does.
_LEAST_SQLITE_BESIDE_LITESTREAM = (3, 51, 3)
_PATCHED_SQLITE = {(3, 50): 7}


def open_for_reading(path: Path, least_format: int = FORMAT) -> Database:
    db = _connect(path, "ro")
    if (found := _format(db, path)) < least_format:
        db.close()
        raise (OlderFormatError if found else StoreError)(
            f"{path} is empty or in an older format. Run `custodian init` to bring it up to date."
        )
    return db


def open_copy(path: Path) -> Database:
    """Open a backup, which any release may have written. Only the tables of format 1 are sure to be there."""
    return open_for_reading(path, least_format=1)


def open_for_writing(path: Path) -> Database:
    """Open or create, and migrate. The caller holds the writer's lock."""
    _check_driver(path)
    db = _connect(path, "rwc")
    _format(db, path)
    for pragma in (
        "secure_delete = ON", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON",
        f"journal_size_limit = {_WAL_BYTES}", "cache_size = -32000",
        "fullfsync = ON", "checkpoint_fullfsync = ON",  # Only macOS needs these, and only it heeds them.
    ):  # fmt: skip
        db.execute(f"PRAGMA {pragma}").fetchall()
    migrate(db)
    return db


@contextmanager
def without_waiting(db: Database) -> Iterator[None]:
    """Inside the block, a statement that finds the database busy gives up after a moment."""
    db.execute(f"PRAGMA busy_timeout = {_MOMENT_MILLISECONDS}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")


def rows(db: Database, sql: str, parameters: Any = ()) -> Iterator[dict[str, Any]]:
    cursor = db.conn.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def scalar(db: Database, sql: str, parameters: Any = ()) -> Any:
    """Return the first column of the first row, or None."""
    row = db.conn.execute(sql, parameters).fetchone()
    return row[0] if row else None


def insert(db: Database, table: str, row: dict[str, Any]) -> int:
    """Insert one row and return its number. `Table.insert` reads the schema on every call, which intake would feel."""
    sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return db.conn.execute(sql, list(row.values())).lastrowid or 0


def get_meta(db: Database, key: str) -> str | None:
    value: str | None = scalar(db, "SELECT value FROM meta WHERE key = ?", [key])
    return value


def set_meta(db: Database, key: str, value: str | None) -> None:
    """Set a key of the table `meta`, or remove it if the value is None."""
    if value is None:
        db.execute("DELETE FROM meta WHERE key = ?", [key])
    else:
        db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])


def _connect(path: Path, mode: str) -> Database:
    try:
        connection = sqlite3.connect(
            f"{path.absolute().as_uri()}?mode={mode}",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.enable_load_extension(True)
        sqlite_vec.load(connection)
        connection.enable_load_extension(False)
        connection.execute("PRAGMA temp_store = MEMORY")  # A temporary file would hold text out of a purge's reach.
        return Database(connection, execute_plugins=False)
    except sqlite3.Error as error:
        raise _unreadable(path, error) from error


def _format(db: Database, path: Path) -> int:
    try:
        found: int = scalar(db, "PRAGMA user_version")
    except sqlite3.Error as error:
        db.close()
        raise _unreadable(path, error) from error
    if found > FORMAT:
        db.close()
        raise StoreError(
            f"{path} has format {found}, newer than this Custodian's {FORMAT}. It was left untouched. "
            "Upgrade Custodian."
        )
    return found


def _unreadable(path: Path, error: Exception) -> StoreError:
    return StoreError(
        f"{path} cannot be opened: {error}. If it belongs to another user, start the daemon and read through it; "
        "if it is damaged, see `custodian backup restore`."
    )


def _check_driver(path: Path) -> None:
    major, minor, patch = version = sqlite3.sqlite_version_info
    if version < _LEAST_SQLITE:
        cause = "is too old to purge and verify the search index"
    elif (
        version < _LEAST_SQLITE_BESIDE_LITESTREAM
        and patch < _PATCHED_SQLITE.get((major, minor), patch + 1)
        and litestream_folder(path).exists()
    ):
        cause = "can corrupt its write-ahead log beside Litestream, which replicates this database"
    else:
        return
    raise StoreError(
        f"SQLite {sqlite3.sqlite_version} {cause}. Nothing was changed. Install SQLite 3.51.3 or later in a folder P, "
        "such as with `micromamba create -p P -c conda-forge libsqlite`, and build the driver on it: "
        f'`CFLAGS="-I$P/include" LDFLAGS="-L$P/lib -Wl,-rpath,$P/lib" {sys.executable} -m pip install '
        "--force-reinstall --no-cache-dir --no-binary pysqlite3 pysqlite3`."
    )
