"""What the threads of one process share: the home, settings, models, connections and caches."""

import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import structlog

from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import Settings, load_settings
from custodian.domain.changes import Create
from custodian.domain.decision import Decision, Logged
from custodian.domain.errors import CustodianError, ModelError, OlderFormatError, RefusedError
from custodian.domain.owner import Owner
from custodian.inference.models import Models, as_model_error
from custodian.runtime.demand import Demand
from custodian.store.connections import ReaderPool, open_writer
from custodian.store.failures import explaining_failures
from custodian.store.index.cache import VectorCache
from custodian.store.index.search_index import Passage
from custodian.store.lock import writer_lock
from custodian.store.open_files import OpenFiles
from custodian.store.queries.owner import owner
from custodian.store.reader import Reader
from custodian.store.tally import LookupCounter
from custodian.store.writer import Passages, Writer

log = structlog.get_logger()


class Runtime:
    def __init__(self, home: Home, settings: Settings | None = None, models: Models | None = None) -> None:
        self.home = home
        self.settings = settings or load_settings(home)
        if models:
            self.models = models
        self.cache = VectorCache()
        self.tally = LookupCounter()
        self.demand = Demand()
        # This is set when the process is asked to end. Long work looks at it between steps.
        self.stopping = threading.Event()
        # This holds the error of each chore that is failing. The daemon's status carries it to health.
        self.faults: dict[str, str] = {}
        self._readers = ReaderPool(home.database)
        self._writer: Writer | None = None
        self._files: OpenFiles | None = None
        self._turn = threading.RLock()

    @cached_property
    def models(self) -> Models:
        return Models.configured(self.settings)

    @property
    def is_writer(self) -> bool:
        return self._writer is not None

    @contextmanager
    def reading(self, scopes: Collection[str] | None = None) -> Iterator[Reader]:
        """Yield a consistent, read-only view of what is committed, confined to `scopes` if they are given.

        Keep the block short.
        """
        # The writer does not follow a database that was replaced. It stops.
        if not self._writer and self._readers.follow_replacement():
            self.cache = VectorCache()
        if self._readers.is_empty:
            self._connect()
        with self._readers.reading(scopes) as reader:
            yield reader

    def _connect(self) -> None:
        """Open the first connection for reading.

        After an upgrade this migrates the home, so that a program goes on working with no daemon.
        """
        self.home.require()
        try:
            self._readers.connect()
        except OlderFormatError as error:
            try:
                with self.as_writer("an upgrade"):
                    pass
            except (OSError, CustodianError):
                raise error from None

    @contextmanager
    def as_writer(self, role: str) -> Iterator[None]:
        """Take the writer's lock for the length of the block. Whoever finds the lock taken is told `role`."""
        if self._writer:
            yield
            return
        self.home.make_folders()
        with writer_lock(self.home.lock, role), explaining_failures():
            if self._readers.follow_replacement():
                self.cache = VectorCache()
            writer = open_writer(self.home.database)
            self._files = files = OpenFiles(writer, self.home.database, self.home.lock)
            self._writer = writer
            try:
                yield
            finally:
                with self._turn:
                    self._writer = self._files = None
                    # The last connection to close folds the WAL into the database, if it may write.
                    self.close_readers()
                    if kept := files.rescue(self.home.backups / f"replaced-{clock.now():%Y%m%dT%H%M%SZ}.db"):
                        log.error(f"The database that was open is kept as {kept}. To go back to it, restore it.")
                    writer.close()

    def check_files(self) -> None:
        """Raise `ReplacedError` if the writer's database or lock is no longer the one in the home."""
        with self._turn:
            if self._files:
                self._files.check()

    @contextmanager
    def exclusive(self) -> Iterator[Writer]:
        """Yield the writer to this thread alone, without opening a transaction."""
        with self._turn:
            if not self._writer:
                raise RefusedError("This process is not the writer. Changes go through the daemon or take the lock.")
            self.check_files()
            yield self._writer
            # The files are checked again after the commit, since the caller is about to say that its work is safe.
            self.check_files()

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Yield the writer inside one transaction. Intake waits for it, so do slow work beforehand."""
        with self.exclusive() as writer, writer.transaction():
            yield writer

    def commit(self, *decisions: Decision) -> list[Logged]:
        """Embed what the decisions create, apply them all or none, and return them as logged."""
        changes = (change for decision in decisions for change in decision.changes)
        passages = self.passages(c.record.text for c in changes if isinstance(c, Create) and not c.record.purged)
        with self.writing() as writer:
            if passages:
                writer.adopt_embedder(self.models.embedder.name, self.models.embedder.size)
            for decision in decisions:
                writer.apply(decision, passages)
            return [writer.decision(decision.id) for decision in decisions]

    def passages(self, texts: Iterable[str], known: Passages | None = None) -> dict[str, list[Passage]]:
        """Split and embed texts, in one batch, but for those that are `known`."""
        passages = {text: list(known.get(text, ())) if known else [] for text in texts}
        if not (distinct := [text for text, found in passages.items() if not found]):
            return passages
        embedder = self.models.embedder
        with as_model_error("embedder"):
            spans = [(text, start, end) for text in distinct for start, end in embedder.split(text)]
            vectors = embedder.embed([text[start:end] for text, start, end in spans])
            if vectors.shape != (len(spans), embedder.size) or not np.isfinite(vectors).all():
                raise ModelError(f"The embedder {embedder.name} returned unusable vectors. Restart the daemon.")
        for (text, start, end), vector in zip(spans, vectors, strict=True):
            passages[text].append(Passage(start, end, vector))
        return passages

    def owner(self, reader: Reader) -> Owner:
        return owner(reader, self.settings.owner_name, self.settings.owner_aliases)

    def close_readers(self) -> None:
        self._readers.close()

    def close(self) -> None:
        self.close_readers()
        if "models" in self.__dict__:
            self.models.close()
