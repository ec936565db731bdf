"""One named function per format version. A released one, and the SQL that it reads, never changes."""

import secrets
from pathlib import Path

from sqlite_utils import Database, Migrations

FORMAT = 2

_SCHEMA = Path(__file__).with_name("schema")
_NEVER_DELETED = (
    "records", "record_states", "links", "mentions", "proposals", "rulings",
    "decisions", "notes", "touches", "submissions",
)  # fmt: skip

_migrations = Migrations("custodian")


def migrate(db: Database) -> None:
    _migrations.apply(db)


@_migrations()
def format_1(db: Database) -> None:
    for script in sorted(_SCHEMA.glob("*.sql"), key=lambda path: (path.stem != "records", path.stem != "log", path)):
        db.executescript(script.read_text("utf-8"))
    for table in _NEVER_DELETED:
        db.execute(
            f"CREATE TRIGGER {table}_are_never_deleted BEFORE DELETE ON {table} "
            "BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END"
        )
    db.execute("INSERT INTO meta VALUES ('digest_key', ?)", [secrets.token_hex(32)])
    db.execute("PRAGMA user_version = 1")


@_migrations()
def format_2(db: Database) -> None:
    """Add the tables and columns of format 2.

    What they derive from stored records is filled in later, in the background.
    """
    for script in sorted((_SCHEMA / "format_2").glob("*.sql")):
        db.executescript(script.read_text("utf-8"))
    db.execute("PRAGMA user_version = 2")
