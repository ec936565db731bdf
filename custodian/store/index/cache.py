"""The index in memory: every passage's vector, and the few facts about it that ranking and filters need.

Scanning a NumPy matrix is about eight times as fast as scanning sqlite-vec, which stays the durable copy.
"""

import json
import re
import threading
from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from custodian.domain import speech
from custodian.domain.judging.overtaking import is_dated
from custodian.domain.record import CURATED, OWN_AGENT, Kind, Record, Status
from custodian.store.index import search_index, vectors
from custodian.store.index.arrays import Growing, Mask, Rows, Scores, among, union
from custodian.store.index.vectors import ExactVectors, Vectors
from custodian.store.reader import Reader
from custodian.text.stems import stem
from custodian.text.words import keywords

READ_AT_ONCE = 4096  # Passages.
STRETCH = 48  # Passages. A longer session has moved on to other subjects.
SECTION = 40  # Passages. Entries further apart than this share a heading, but hardly a subject.
KINDS = {kind: code for code, kind in enumerate(Kind)}
STATUSES = {status: code for code, status in enumerate(Status, start=1)}  # Zero: no such record.
SPEAKER = re.compile(r"([^\W\d_][\w.'’-]*(?: [\w.'’-]+){0,2}): ")
COLUMNS: dict[str, Any] = {
    "n": np.int64,
    "record": np.int64,
    "start": np.int32,
    "end": np.int32,
    "length": np.int32,
    "kind": np.int8,
    "scope": np.int32,
    "agent": np.int32,
    "automated": np.bool_,
    "occurred": np.float64,
    "from_file": np.bool_,  # An entry of a memory file, or a passage of a note.
    "dated": np.bool_,  # False if its time only says when its file was copied or touched.
    "section": np.int32,  # The entries under one heading of one file. Zero for any other passage.
    "stretch": np.int32,  # A run of one session's turns. This and the next three are zero for anything but a turn.
    "speaker": np.int32,
    "asks": np.bool_,
    "before": np.int64,  # The row of the session's previous passage.
}


class Codes(dict[Any, int]):
    """Small numbers for names, from one. A name keeps its number, so snapshots can share this."""

    def code(self, name: Hashable) -> int:
        return self.setdefault(name, len(self) + 1)

    def known(self, names: Sequence[Hashable]) -> list[int]:
        return [self[name] for name in names if name in self]


class _Filed(NamedTuple):
    """As much of a record as says whether it is dated."""

    kind: Kind
    tags: list[str]
    folder: str | None
    occurred_at: datetime


class _Taken(dict[str, NDArray[Any]]):
    """Some rows of each column, taken when the column is first asked for."""

    def __init__(self, columns: Mapping[str, NDArray[Any]], rows: Rows) -> None:
        self._columns, self._rows = columns, rows

    def __missing__(self, name: str) -> NDArray[Any]:
        return self.setdefault(name, self._columns[name].take(self._rows))


@dataclass(frozen=True)
class Snapshot:
    """The index at one commit, a row for each passage. Row zero is a blank that stands for "none"."""

    columns: dict[str, NDArray[Any]] = field(default_factory=lambda: {k: np.zeros(1, t) for k, t in COLUMNS.items()})
    after: Rows = field(default_factory=lambda: np.zeros(1, np.int64))
    record_status: NDArray[np.int8] = field(default_factory=lambda: np.zeros(1, np.int8))
    vectors: Vectors = field(default_factory=ExactVectors)
    scopes: Codes = field(default_factory=Codes)
    agents: Codes = field(default_factory=Codes)
    speakers: Codes = field(default_factory=Codes)
    headed: dict[str, list[int]] = field(default_factory=dict)  # For a stem, the sections with it in their headings.
    sections: dict[int, "array[int]"] = field(default_factory=dict)  # The rows of each, later snapshots' included.
    lacks_vectors: bool = False

    def __len__(self) -> int:
        return len(self.after)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    @property
    def is_exact(self) -> bool:
        """Whether the store is small enough for a search to weigh every passage."""
        return isinstance(self.vectors, ExactVectors)

    def lengths(self, rows: Rows) -> Scores:
        lengths: Scores = self["length"].take(rows).astype(np.float32)
        return lengths

    def of_kinds(self, kinds: Sequence[Kind] | frozenset[Kind]) -> Mask:
        return self.kept(frozenset(kinds), lambda: among(self["kind"], [KINDS[kind] for kind in kinds]))

    def kept(self, name: Hashable, make: Callable[[], Mask]) -> Mask:
        """A mask that is the same for every search of this snapshot, and so is made once. It cannot be written to."""
        if name not in self._masks:
            mask = make()
            mask.flags.writeable = False
            self._masks[name] = mask
        return self._masks[name]

    def compiled(self) -> Mask:
        """Custodian's own summaries, which are drawn from other records."""
        return self.kept("compiled", lambda: self.by_custodian() & self.of_kinds([Kind.SUMMARY]))

    def by_custodian(self) -> Mask:
        return among(self["agent"], self.agents.known([OWN_AGENT]))

    def with_status(self, statuses: Sequence[Status]) -> Mask:
        return among(self.record_status, [STATUSES[status] for status in statuses]).take(self["record"])

    def under_heading(self, word: str) -> Rows:
        """The rows with this word in a heading above them. Their text holds only the nearest headings."""
        return self.in_sections(self.headed.get(stem(word), [])[:])

    def in_sections(self, sections: Sequence[int]) -> Rows:
        rows = np.frombuffer(b"".join(self.sections[section].tobytes() for section in sections), np.int64)
        return np.sort(rows[rows < len(self)])

    def around(self, rows: Rows) -> Rows:
        """These rows, with the rest of their sections and stretches, and the two turns at either end of a stretch."""
        found = [rows, self.in_sections(list(set(self["section"][rows].tolist()) - {0}))]
        for links in (self["before"], self.after):
            turns = rows[self["stretch"][rows] > 0]
            while len(turns):
                beside = links[turns]
                found += [beside, links[beside]]
                turns = beside[self["stretch"][beside] == self["stretch"][turns]]
        return union(*found)

    def part(self, rows: Rows) -> "Snapshot":
        """A snapshot of these rows alone, numbered anew and without vectors. They ascend, from the blank row."""

        def renumbered(links: Rows) -> Rows:
            linked = links.take(rows)
            places = np.searchsorted(rows, linked).clip(max=len(rows) - 1)
            return np.where(rows[places] == linked, places, 0)

        columns = _Taken(self.columns, rows)
        columns["before"] = renumbered(self["before"])
        unnumbered: dict[str, Any] = {"vectors": ExactVectors(), "headed": {}, "sections": {}}
        return replace(self, columns=columns, after=renumbered(self.after), **unnumbered)

    def rows_of(self, passage_numbers: NDArray[np.int64]) -> Rows:
        """The rows of those passages that this snapshot holds."""
        last = self["n"][-1]
        held: Rows = passage_numbers[passage_numbers <= last]
        if last == len(self) - 1:  # Nothing was ever removed, so each number is its row.
            return held
        rows: Rows = self._row_by_number.take(held)
        return rows.compress(rows > 0)

    @cached_property
    def _masks(self) -> dict[Hashable, Mask]:
        return {}

    @cached_property
    def _row_by_number(self) -> Rows:
        rows = np.zeros(self["n"][-1] + 1, np.int64)
        rows[self["n"]] = np.arange(len(self))
        return rows


class VectorCache:
    """One for each process, shared between threads. Reads only what was added since it last looked."""

    def __init__(self, exact_up_to: float | None = None) -> None:
        self._exact_up_to = vectors.EXACT_UP_TO if exact_up_to is None else exact_up_to
        self._lock = threading.Lock()
        self._bookmark: tuple[Any, ...] = ()
        self._reset()

    def current(self, reader: Reader) -> Snapshot:
        with self._lock, reader.one_commit():
            try:
                if self._bookmark != self._read_bookmark(reader):
                    self._reset()
                self._follow_passages(reader)
                self._follow_states(reader)
                self._bookmark = self._read_bookmark(reader)
            except BaseException:
                self._reset()
                raise
            return self._snapshot

    def _reset(self) -> None:
        self._snapshot = Snapshot()
        self._columns = {name: Growing(blank) for name, blank in self._snapshot.columns.items()}
        self._stretches = Codes()
        self._sessions: dict[tuple[str, str], tuple[int, int]] = {}  # Each one's last row, and how many it has.
        self._sections = Codes()
        self._under: Counter[Hashable] = Counter()  # How many passages each heading has.
        self._last_state = 0
        self._bookmark = ()

    def _read_bookmark(self, reader: Reader) -> tuple[Any, ...]:
        """Changes when rows already read are gone: after a purge, a reindex, a rollback or a restored backup."""
        return tuple(
            reader.db.execute(
                """SELECT (SELECT value FROM meta WHERE key = 'index_epoch'),
                    (SELECT r.id FROM passages p JOIN records r ON r.n = p.record_n WHERE p.n = ?),
                    (SELECT record_n || status || at FROM record_states WHERE n = ?)""",
                [int(self._snapshot["n"][-1]), self._last_state],
            ).fetchone()
        )

    def _follow_states(self, reader: Reader) -> None:
        old = self._snapshot
        sql = "SELECT (SELECT coalesce(max(n), 0) + 1 FROM records), (SELECT coalesce(max(n), 0) FROM record_states)"
        records, last_state = reader.db.execute(sql).fetchone()
        if records <= len(old.record_status) and last_state <= self._last_state:
            return
        changes = reader.db.execute(
            "SELECT n, record_n, status FROM record_states WHERE n > ? ORDER BY n", [self._last_state]
        )
        status = np.zeros(max(records, len(old.record_status)), np.int8)
        status[: len(old.record_status)] = old.record_status
        for n, record_n, name in changes:
            status[record_n] = STATUSES[name]
            self._last_state = n
        self._snapshot = replace(old, record_status=status)

    def _follow_passages(self, reader: Reader) -> None:
        old = self._snapshot
        if not reader.db.execute("SELECT 1 FROM passages WHERE n > ?", [int(old["n"][-1])]).fetchone():
            return
        size = search_index.vector_size(reader)
        columns, held, row, lacks_vectors = old.columns, old.vectors, len(old), old.lacks_vectors
        blank = bytes(np.dtype(np.float32).itemsize * (size or 0))
        if size and held.count < row:  # Row zero, and whatever was read while there were no vectors.
            held = held.extended(np.zeros((row - held.count, size), np.float32))
        cursor = _new_passages(reader, int(old["n"][-1]), with_vectors=size is not None)
        while batch := cursor.fetchmany(READ_AT_ONCE):
            described = [self._describe(row + place, passage[:-1]) for place, passage in enumerate(batch)]
            by_column = zip(self._columns.items(), zip(*described, strict=True), strict=True)
            columns = {name: column.extend(values) for (name, column), values in by_column}
            blobs, row = [passage[-1] for passage in batch], row + len(batch)
            lacks_vectors |= not all(blobs)
            if size:
                matrix = np.frombuffer(b"".join(blob or blank for blob in blobs), np.float32)
                held = held.extended(matrix.reshape(-1, size))
            if isinstance(held, ExactVectors) and held.count > self._exact_up_to:
                held = held.rounded()
        after = np.concatenate([old.after, np.zeros(row - len(old), np.int64)])
        after[columns["before"][len(old) :]] = np.arange(len(old), row)
        after[0] = 0
        self._snapshot = replace(old, columns=columns, after=after, vectors=held, lacks_vectors=lacks_vectors)

    def _describe(self, row: int, passage: Sequence[Any]) -> tuple[Any, ...]:
        """A passage's values, in the order of COLUMNS."""
        n, record_n, start, end, kind, scope, agent, automated, occurred, session, opening, asks, *filed = passage
        names = self._snapshot
        common = (n, record_n, start, end, end - start, KINDS[kind], names.scopes.code(scope), names.agents.code(agent))
        if kind != Kind.TURN:
            return (*common, automated, occurred, *self._filing(row, kind, scope, session, *filed), 0, 0, False, 0)
        before, count = self._sessions.get((scope, session), (0, 0))
        self._sessions[scope, session] = (row, count + 1)
        stretch = self._stretches.code((scope, session, count // STRETCH))
        named = SPEAKER.match(opening)
        spoke = next((tag for tag in (speech.USER, speech.ASSISTANT) if f'"{tag}"' in filed[0]), None)
        spoke = spoke or (named and named[1].casefold())
        speaker = names.speakers.code(spoke) if spoke else 0
        return (*common, automated, occurred, False, True, 0, stretch, speaker, asks, before)

    def _filing(
        self, row: int, kind: str, scope: str, session: str, tags: str, folder: str | None, at: str
    ) -> tuple[bool, bool, int]:
        """Whether a passage is from a file, whether it is dated, and its section."""
        is_entry = f'"{CURATED}"' in tags
        if not (folder and (is_entry or kind == Kind.DOCUMENT)):
            return is_entry, not is_entry or _is_dated(kind, tags, folder, at), 0
        headings = folder.partition("/")[2] if is_entry else ""
        section = self._section(row, (scope, session, folder, at[:10]), headings) if headings else 0
        return True, _is_dated(kind, tags, folder, at), section

    def _section(self, row: int, place: Hashable, headings: str) -> int:
        part, position = divmod(self._under[place], SECTION)
        self._under[place] += 1
        section = self._sections.code((place, part))
        self._snapshot.sections.setdefault(section, array("q")).append(row)
        for word in {stem(word) for word in keywords(headings)} if position == 0 else ():
            self._snapshot.headed.setdefault(word, []).append(section)
        return section


def _is_dated(kind: str, tags: str, folder: str | None, at: str) -> bool:
    return is_dated(cast(Record, _Filed(Kind(kind), json.loads(tags), folder, datetime.fromisoformat(at))))


def _new_passages(reader: Reader, after: int, with_vectors: bool) -> Any:
    vector = "(SELECT vector FROM passage_vectors WHERE rowid = p.n)" if with_vectors else "NULL"
    return reader.db.execute(
        f"""SELECT p.n, p.record_n, p.start, p.end, r.kind, r.scope, r.agent, r.automated,
            coalesce(unixepoch(r.occurred_at, 'subsec'), unixepoch(r.ordered_at, 'subsec')), r.session,
            iif(r.kind = 'turn', substr(r.text, 1, 48), ''),
            r.kind = 'turn' AND substr(r.text, p.start + 1, p.end - p.start) GLOB '*[?？]*',
            r.tags, r.folder, r.occurred_at, {vector}
        FROM passages p CROSS JOIN records r ON r.n = p.record_n WHERE p.n > ? ORDER BY p.n""",
        [after],
    )
