"""Opening, sharing and closing connections. The rest of the program gets only a Reader or the Writer."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from custodian.files import identity
from custodian.store.database import open_for_reading, open_for_writing
from custodian.store.reader import Reader
from custodian.store.writer import Writer


class ReaderPool:
    """Read-only connections, kept between uses and shared between threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[Database] = []
        self._file = identity(path)

    @property
    def is_empty(self) -> bool:
        return not self._idle

    def follow_replacement(self) -> bool:
        """Return whether the database's name now belongs to another file, as after a restore.

        If so, the old connections are closed.
        """
        before, self._file = self._file, identity(self._path)
        if self._file != before:
            self.close()
        return self._file != before

    def connect(self) -> None:
        self._idle.append(open_for_reading(self._path))

    @contextmanager
    def reading(self, scopes: Collection[str] | None = None) -> Iterator[Reader]:
        try:
            db = self._idle.pop()
        except IndexError:
            db = open_for_reading(self._path)
        reader, file = Reader(db, scopes), self._file
        try:
            with reader.one_commit():
                yield reader
        finally:
            if file == self._file:
                self._idle.append(db)
            else:
                db.close()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


def open_writer(path: Path) -> Writer:
    """Open or create the database, and migrate it. The caller holds the writer's lock."""
    return Writer(open_for_writing(path))
