"""Opening, sharing and closing connections. The rest of the program gets only a Reader or the Writer."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

from custodian.store.database import open_for_reading, open_for_writing
from custodian.store.reader import Reader
from custodian.store.writer import Writer


class ReaderPool:
    """Read-only connections, kept between uses and shared between threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[Database] = []

    @property
    def is_empty(self) -> bool:
        return not self._idle

    def connect(self) -> None:
        self._idle.append(open_for_reading(self._path))

    @contextmanager
    def reading(self, scopes: Collection[str] | None = None) -> Iterator[Reader]:
        try:
            db = self._idle.pop()
        except IndexError:
            db = open_for_reading(self._path)
        reader = Reader(db, scopes)
        try:
            with reader.one_commit():
                yield reader
        finally:
            self._idle.append(db)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def open_writer(path: Path) -> Writer:
    """Open or create the database, and migrate it. The caller holds the writer's lock."""
    return Writer(open_for_writing(path))
