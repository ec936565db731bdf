"""Notices that the files which the writer has open are no longer the ones in the home.

A process can go on writing to a file that was removed or replaced, and all that it writes is then lost when it ends.
"""

from contextlib import suppress
from pathlib import Path

from custodian.domain.errors import StoreError
from custodian.files import flush, identity
from custodian.store import backup
from custodian.store.database import DatabaseError, open_for_reading
from custodian.store.erasure import truncate_wal
from custodian.store.paths import side_files
from custodian.store.reader import Reader
from custodian.store.transfer.tables import last_hash
from custodian.store.writer import Writer


class ReplacedError(StoreError):
    """The database, its log or the lock was removed or replaced. This writer must not write again."""


class OpenFiles:
    """Watches the writer's files without opening them, since opening and closing one would drop SQLite's
    locks on it.
    """

    def __init__(self, writer: Writer, database: Path, lock: Path) -> None:
        self._writer, self._database = writer, database
        self._opened = {path: identity(path) for path in (database, *side_files(database), lock)}
        self._seen = database.stat()
        self._problem: str | None = None

    def check(self) -> None:
        """Call it in the writer's turn. Once it has failed, it always does."""
        self._problem = self._problem or self._moved() or self._overwritten()
        if self._problem:
            raise ReplacedError(
                f"{self._problem} while Custodian had it open, so nothing more is written or acknowledged. "
                "Start the daemon again, and run `custodian verify`."
            )

    def rescue(self, keep_as: Path) -> Path | None:
        """Copy what the database held if it was removed or replaced, and return the copy.

        Call this before closing it.
        """
        if not self._moved():
            return None
        with suppress(DatabaseError):
            truncate_wal(self._writer)
        if self._is_ours(self._database):
            return None
        # SQLite would apply the old log to whichever database has the name now, and ruin it.
        for path in filter(self._is_ours, side_files(self._database)):
            path.unlink(missing_ok=True)
        try:
            keep_as.touch(0o600)
            backup.copy(self._writer, keep_as)
            flush(keep_as.parent)
        except (OSError, DatabaseError):
            return None
        return keep_as

    def _is_ours(self, path: Path) -> bool:
        return identity(path) == self._opened[path]

    def _moved(self) -> str | None:
        return next((f"{path} was removed or replaced" for path in self._opened if not self._is_ours(path)), None)

    def _overwritten(self) -> str | None:
        """Say so if another file was copied over the database.

        Its identity then stays the same, but a database never shrinks, and every connection sees the same end of it.
        """
        before, self._seen = self._seen, self._database.stat()
        changed = self._seen.st_mtime_ns != before.st_mtime_ns and not self._writer.db.conn.in_transaction
        if self._seen.st_size < before.st_size or (changed and not self._ends_alike()):
            return f"{self._database} was overwritten"
        return None

    def _ends_alike(self) -> bool:
        with open_for_reading(self._database) as db:
            return last_hash(Reader(db)) == last_hash(self._writer)
