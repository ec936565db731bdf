"""From every passage that passed the filters to the few records worth reading whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from custodian.domain.record import Record
from custodian.recall.search import routing, signals
from custodian.recall.search.question import Question, names_in
from custodian.store.index import filters
from custodian.store.index.cache import Mask, Rows, Scores, Snapshot
from custodian.store.reader import Reader

RESERVED = 3  # Places for statements, in the shortlist and before the reranker.
HOP_SOURCES = 2  # How many of the best statements are followed one hop.
HOP_NAMES = 4  # Of each.
HOP_FANOUT = 30  # A name in more records than this is a hub, and leads nowhere in particular.
HOP_SHARE = 0.5  # A hop closes this much of the gap to its source, so it never overtakes it.


@dataclass(eq=False)
class Candidate:
    record: Record
    row: int  # Of its best passage.
    passage: str
    parts: dict[str, float]  # What each signal added to the score.
    closeness: float | None  # In meaning: zero for unrelated texts, one for the same.
    coverage: float  # The share of the question's keywords that it holds, weighted by rarity.
    names_match: bool  # False when the question names things and it mentions none of them.
    is_statement: bool
    logit: float | None = None

    @property
    def score(self) -> float:
        return sum(self.parts.values())


class Shortlist:
    """One question's first-stage scores. `cosines` is None in a search by keyword only."""

    def __init__(
        self, reader: Reader, snapshot: Snapshot, wanted: Mask, question: Question, cosines: Scores | None
    ) -> None:
        self.snapshot = snapshot
        self.wanted = wanted
        self._reader = reader
        self._question = question
        self._cosines = cosines
        self._postings = {word: filters.rows_with(reader, snapshot, word, wanted) for word in question.keywords}
        self._reachable = wanted
        self._statements = wanted & routing.statements(snapshot)
        self._crowds: list[Mask] = []
        self._signals: dict[str, Scores] = {}

    def weigh(self, by_keyword: bool, routed: bool) -> None:
        snapshot, wanted, question = self.snapshot, self.wanted, self._question
        if by_keyword:
            self._signals["keywords"] = signals.keyword_signal(snapshot, wanted, self._postings)
        if self._cosines is None:
            self._reachable = np.zeros_like(wanted)
            for rows in self._postings.values():
                self._reachable[rows] = True
        else:
            self._signals["meaning"] = signals.meaning_signal(snapshot, wanted, self._cosines)
        self._signals["speaker"] = signals.speaker_signal(snapshot, wanted, question.speakers, self._postings)
        self._signals["substance"] = signals.substance_signal(snapshot)
        if question.periods:
            self._signals["period"] = signals.period_signal(snapshot, question.periods)
        elif question.wants_latest:
            self._signals["latest"] = signals.latest_signal(snapshot, wanted, question.asked_at)
        if routed:
            self._signals["route"] = routing.route_signal(snapshot, question.route)
            self._crowds = [members for crowd in routing.crowds(snapshot) if (members := crowd & wanted).any()]
        if self._crowds:
            total = self._total()
            self._signals["crowding"] = np.sum([routing.crowding_signal(crowd, total) for crowd in self._crowds], 0)
        if self._statements.any():
            self._signals["hop"] = self._hop(self._total())

    def best(self, count: int) -> list[Candidate]:
        """The best records, and the best few statements however much else outscores them."""
        total, records = self._total(), self.snapshot["record"]
        rows = _best_rows(self.snapshot, self._reachable, total, count)
        reserved = _best_rows(self.snapshot, self._statements & self._reachable, total, RESERVED)
        return self._read(np.concatenate([rows, reserved[~np.isin(records[reserved], records[rows])]]))

    def recount_crowds(self, candidates: list[Candidate]) -> None:
        """Later stages reorder a crowd, and each member's penalty follows its new place."""
        for crowd in self._crowds:
            members = [candidate for candidate in candidates if crowd[candidate.row]]
            for place, member in enumerate(sorted(members, key=lambda one: one.parts["crowding"] - one.score)):
                member.parts["crowding"] = routing.crowding(place)

    def among(self, numbers: list[int]) -> list[Candidate]:
        """These records, as far as they passed the filters, however they scored."""
        rows = self.wanted & filters.rows_of_records(self.snapshot, np.array(numbers, np.int64))
        return self._read(_best_rows(self.snapshot, rows, self._total(), len(numbers)))

    def ranks(self, row: int) -> dict[str, int]:
        """Where a passage stands among all that passed the filters: by keywords, by meaning, and by every signal."""
        stages: dict[str, Scores] = {
            name: self._signals[name] for name in ("keywords", "meaning") if name in self._signals
        }
        stages["fused"] = self._total()
        return {name: int((scores[self.wanted] > scores[row]).sum()) + 1 for name, scores in stages.items()}

    def _total(self) -> Scores:
        return sum(self._signals.values(), np.zeros(len(self.snapshot), np.float32))

    def _hop(self, total: Scores) -> Scores:
        """Lift what the best statements lead to: "Mara's sister is Ines" leads to what is known of Ines."""
        lift, statements = np.zeros_like(total), self._statements
        for source in self._read(_best_rows(self.snapshot, statements & self._reachable, total, HOP_SOURCES)):
            names = [name for name in names_in(source.passage) if name not in self._question.keywords][:HOP_NAMES]
            paths = [filters.rows_with(self._reader, self.snapshot, name, statements) for name in names]
            if len(linked := filters.linked(self._reader, source.record.n)):
                paths.append(np.flatnonzero(statements & filters.rows_of_records(self.snapshot, linked)))
            for rows in paths:
                if len(rows) <= HOP_FANOUT:
                    lift[rows] = np.maximum(lift[rows], HOP_SHARE * (total[source.row] - total[rows]))
        return lift

    def _read(self, rows: Rows) -> list[Candidate]:
        snapshot = self.snapshot
        numbers = snapshot["record"][rows].tolist()
        records = self._reader.by_numbers(numbers) if numbers else {}
        coverage, names_match = self._overlap(rows)
        return [
            Candidate(
                record=records[n],
                row=row,
                passage=records[n].text[snapshot["start"][row] : snapshot["end"][row]],
                parts={name: float(scores[row]) for name, scores in self._signals.items()},
                closeness=None if self._cosines is None else float(self._cosines[row]),
                coverage=float(coverage[place]),
                names_match=bool(names_match[place]),
                is_statement=bool(self._statements[row]),
            )
            for place, (row, n) in enumerate(zip(rows.tolist(), numbers, strict=True))
            if n in records and not records[n].purged
        ]

    def _overlap(self, rows: Rows) -> tuple[Scores, Mask]:
        """A turn is read together with the one that it answers."""
        coverage = np.zeros(len(rows), np.float32)
        names_match = np.full(len(rows), not self._question.names)
        for word, share in self._shares.items():
            held = _holds(self._postings[word], rows) | _holds(self._postings[word], self.snapshot["before"][rows])
            coverage += share * held
            if word in self._question.names:
                names_match |= held
        return coverage, names_match

    @cached_property
    def _shares(self) -> dict[str, float]:
        total = int(self.wanted.sum())
        worth = {word: signals.rarity(max(len(rows), 1), total) for word, rows in self._postings.items()}
        return {word: value / sum(worth.values()) for word, value in worth.items()}


def _holds(ascending: Rows, rows: Rows) -> Mask:
    return np.searchsorted(ascending, rows, "right") > np.searchsorted(ascending, rows, "left")


def _best_rows(snapshot: Snapshot, among: Mask, scores: Scores, count: int) -> Rows:
    """The best passage of each of the best records, best first. Of two equals, the later stored."""
    rows, taken = np.flatnonzero(among), 2 * count
    while True:
        top = rows if taken >= len(rows) else rows[np.argpartition(-scores[rows], taken)[:taken]]
        top = top[np.lexsort((-top, -scores[top]))]
        _, firsts = np.unique(snapshot["record"][top], return_index=True)
        if len(firsts) >= count or taken >= len(rows):
            return top[np.sort(firsts)[:count]]
        taken *= 8  # One long document holds most of the best passages.
