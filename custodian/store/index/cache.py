"""The index in memory: every passage's vector, and the few facts about it that ranking and filters need.

Scanning a NumPy matrix is about eight times as fast as scanning sqlite-vec, which stays the durable copy.
"""

import json
import re
import threading
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from custodian.domain import speech
from custodian.domain.judging.overtaking import is_dated
from custodian.domain.record import CURATED, OWN_AGENT, Kind, Record, Status
from custodian.store.index import search_index
from custodian.store.reader import Reader
from custodian.text.stems import stem
from custodian.text.words import keywords

BLOCK_ROWS = 4096  # Vectors are kept in blocks, so that growing never copies them.
GATHER_BELOW = 0.25  # Copying the wanted rows out of a block pays only when they are under this share of it.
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

Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]
Scores = NDArray[np.float32]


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


@dataclass(frozen=True)
class Snapshot:
    """The index at one commit, a row for each passage. Row zero is a blank that stands for "none"."""

    columns: dict[str, NDArray[Any]] = field(default_factory=lambda: {k: np.zeros(1, t) for k, t in COLUMNS.items()})
    after: Rows = field(default_factory=lambda: np.zeros(1, np.int64))
    record_status: NDArray[np.int8] = field(default_factory=lambda: np.zeros(1, np.int8))
    blocks: tuple[Scores, ...] = ()
    scopes: Codes = field(default_factory=Codes)
    agents: Codes = field(default_factory=Codes)
    speakers: Codes = field(default_factory=Codes)
    headed: dict[str, list[int]] = field(default_factory=dict)  # For a stem, the sections with it in their headings.
    lacks_vectors: bool = False

    def __len__(self) -> int:
        return len(self.after)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    def of_kinds(self, kinds: Sequence[Kind] | frozenset[Kind]) -> Mask:
        return among(self["kind"], [KINDS[kind] for kind in kinds])

    def compiled(self) -> Mask:
        """Custodian's own summaries, which are drawn from other records."""
        return self.by_custodian() & self.of_kinds([Kind.SUMMARY])

    def by_custodian(self) -> Mask:
        return among(self["agent"], self.agents.known([OWN_AGENT]))

    def with_status(self, statuses: Sequence[Status]) -> Mask:
        return among(self.record_status, [STATUSES[status] for status in statuses]).take(self["record"])

    def under_heading(self, word: str) -> Mask | None:
        """The rows with this word in a heading above them. Their text holds only the nearest headings."""
        sections = self.headed.get(stem(word))
        return np.isin(self["section"], sections[:], kind="table") if sections else None

    def rows_of(self, passage_numbers: NDArray[np.int64]) -> Rows:
        """The rows of those passages that this snapshot holds."""
        numbers = self["n"]
        if numbers[-1] == len(self) - 1:  # Nothing was ever removed, so each number is its row.
            return passage_numbers[passage_numbers < len(self)]
        rows = np.searchsorted(numbers, passage_numbers).clip(max=len(self) - 1)
        return rows.compress(numbers[rows] == passage_numbers)

    def wanted_vectors(self, wanted: Mask) -> Iterator[tuple[Rows, Scores]]:
        """Rows and their vectors, block by block. Includes unwanted rows where leaving them out would cost more."""
        for first, block in zip(range(0, len(self), BLOCK_ROWS), self.blocks, strict=False):
            part = wanted[first : first + BLOCK_ROWS]
            chosen = np.flatnonzero(part)
            if len(chosen) > GATHER_BELOW * len(part):
                yield np.arange(first, first + len(part)), block[: len(part)]
            elif len(chosen):
                yield first + chosen, block[chosen]

    def cosines(self, vector: Scores, wanted: Mask) -> Scores:
        """Each wanted row's cosine with a unit vector."""
        found = np.zeros(len(self), np.float32)
        for rows, vectors in self.wanted_vectors(wanted):
            found[rows] = np.vecdot(vectors, vector)  # Unlike `@`, wakes no BLAS threads to spin beside the reranker.
        return found


def among(codes: NDArray[Any], wanted: Sequence[int]) -> Mask:
    """np.isin for a handful of values, several times as fast."""
    found = np.zeros(len(codes), np.bool_)
    for code in wanted:
        found |= codes == code
    return found


class VectorCache:
    """One for each process, shared between threads. Reads only what was added since it last looked."""

    def __init__(self) -> None:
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
        changes = reader.db.execute(
            "SELECT n, record_n, status FROM record_states WHERE n > ? ORDER BY n", [self._last_state]
        )
        (records,) = reader.db.execute("SELECT coalesce(max(n), 0) + 1 FROM records").fetchone()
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
        blocks, parts, row = list(old.blocks), [old.columns], len(old)
        lacks_vectors = old.lacks_vectors
        cursor = _new_passages(reader, int(old["n"][-1]), with_vectors=size is not None)
        while batch := cursor.fetchmany(BLOCK_ROWS):
            described = []
            for *passage, vector in batch:
                if size and row // BLOCK_ROWS == len(blocks):
                    blocks.append(np.zeros((BLOCK_ROWS, size), np.float32))
                if vector:
                    blocks[row // BLOCK_ROWS][row % BLOCK_ROWS] = np.frombuffer(vector, np.float32)
                lacks_vectors |= not vector
                described.append(self._describe(row, passage))
                row += 1
            by_column = zip(COLUMNS.items(), zip(*described, strict=True), strict=True)
            parts.append({name: np.array(values, dtype) for (name, dtype), values in by_column})
        columns = {name: np.concatenate([part[name] for part in parts]) for name in COLUMNS}
        after = np.zeros(row, np.int64)
        after[columns["before"]] = np.arange(row)
        after[0] = 0
        self._snapshot = replace(old, columns=columns, after=after, blocks=tuple(blocks), lacks_vectors=lacks_vectors)

    def _describe(self, row: int, passage: list[Any]) -> tuple[Any, ...]:
        """A passage's values, in the order of COLUMNS."""
        n, record_n, start, end, kind, scope, agent, automated, occurred, session, opening, asks, *filed = passage
        names = self._snapshot
        common = (n, record_n, start, end, KINDS[kind], names.scopes.code(scope), names.agents.code(agent))
        if kind != Kind.TURN:
            return (*common, automated, occurred, *self._filing(kind, scope, session, *filed), 0, 0, False, 0)
        before, count = self._sessions.get((scope, session), (0, 0))
        self._sessions[scope, session] = (row, count + 1)
        stretch = self._stretches.code((scope, session, count // STRETCH))
        named = SPEAKER.match(opening)
        spoke = next((tag for tag in (speech.USER, speech.ASSISTANT) if f'"{tag}"' in filed[0]), None)
        spoke = spoke or (named and named[1].casefold())
        speaker = names.speakers.code(spoke) if spoke else 0
        return (*common, automated, occurred, False, True, 0, stretch, speaker, asks, before)

    def _filing(
        self, kind: str, scope: str, session: str, tags: str, folder: str | None, at: str
    ) -> tuple[bool, bool, int]:
        """Whether a passage is from a file, whether it is dated, and its section."""
        is_entry = f'"{CURATED}"' in tags
        if not (folder and (is_entry or kind == Kind.DOCUMENT)):
            return is_entry, not is_entry or _is_dated(kind, tags, folder, at), 0
        headings = folder.partition("/")[2] if is_entry else ""
        section = self._section((scope, session, folder, at[:10]), headings) if headings else 0
        return True, _is_dated(kind, tags, folder, at), section

    def _section(self, place: Hashable, headings: str) -> int:
        part, position = divmod(self._under[place], SECTION)
        self._under[place] += 1
        section = self._sections.code((place, part))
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
