"""From every passage that passed the filters to the few records worth reading whole."""

from functools import cached_property

import numpy as np

from custodian.recall.search import routing, signals
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.question import About, Question, names_in
from custodian.recall.search.weights import Weights
from custodian.store.index import filters
from custodian.store.index.cache import SECTION, Mask, Rows, Scores, Snapshot
from custodian.store.reader import Reader
from custodian.text.dates.periods import COUNTS
from custodian.text.sentences import Span

RESERVED = 3  # Places for judged records, in the shortlist and before the reranker.
HOP_SOURCES = 2  # How many of the best judged records are followed one hop.
HOP_NAMES = 4  # Of each.
HOP_FANOUT = 30  # A name in more records than this is a hub, and leads nowhere in particular.
HOP_SHARE = 0.5  # A hop closes this much of the gap to its source, so it never overtakes it.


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
        self._postings = {word: self._rows_about(word) for word in question.keywords}
        self._reachable = wanted
        self._judged = wanted & routing.judged(snapshot)
        self._crowds: list[Mask] = []
        self._signals: dict[str, Scores] = {}
        self._total: Scores = np.zeros(len(snapshot), np.float32)

    def weigh(self, weights: Weights, by_keyword: bool, routed: bool) -> None:
        snapshot, wanted, question = self.snapshot, self.wanted, self._question
        if by_keyword:
            self._add("keywords", signals.keyword_signal(snapshot, wanted, self._postings, weights))
        if self._cosines is None:
            self._reachable = np.zeros_like(wanted)
            for rows in self._postings.values():
                self._reachable[rows] = True
        else:
            self._add("meaning", signals.meaning_signal(snapshot, wanted, self._cosines, weights))
        self._add(
            "speaker", signals.speaker_signal(snapshot, wanted, question.speakers, self._postings), weights.speaker
        )
        self._add("substance", signals.substance_signal(snapshot), weights.substance)
        if question.periods:
            self._add("period", signals.period_signal(snapshot, question.periods), weights.period)
        elif question.wants_latest:
            self._add("latest", signals.latest_signal(snapshot, wanted, question.asked_at, weights))
        if question.about is About.PRESENT:
            self._add("recency", signals.recency_signal(snapshot, wanted, question.asked_at), weights.recency)
        if routed:
            self._add("route", routing.route_signal(snapshot, question.route, weights))
            self._crowds = [members for crowd in routing.crowds(snapshot) if (members := crowd & wanted).any()]
        if self._crowds:
            crowded = [routing.crowding_signal(crowd, self._total) for crowd in self._crowds]
            self._add("crowding", np.sum(crowded, 0), weights.crowding)
        if self._judged.any():
            self._add("hop", self._hop(self._total))

    def best(self, count: int) -> list[Candidate]:
        """The best records, and the best few judged ones however much else outscores them."""
        total, records = self._total, self.snapshot["record"]
        rows = _best_rows(self.snapshot, self._reachable, total, count)
        reserved = _best_rows(self.snapshot, self._judged & self._reachable, total, RESERVED)
        return self._read(np.concatenate([rows, reserved[~np.isin(records[reserved], records[rows])]]))

    def crowds(self, candidates: list[Candidate]) -> list[list[Candidate]]:
        return [[candidate for candidate in candidates if crowd[candidate.row]] for crowd in self._crowds]

    def beside(self, candidate: Candidate) -> list[Candidate]:
        """The other entries under its heading, in the file's order."""
        sections = self.snapshot["section"]
        if not sections[candidate.row]:
            return []
        rows = _best_rows(self.snapshot, self.wanted & (sections == sections[candidate.row]), self._total, SECTION)
        return [other for other in self._read(np.sort(rows)) if other.record.id != candidate.record.id]

    def among(self, numbers: list[int]) -> list[Candidate]:
        """These records, as far as they passed the filters, however they scored."""
        rows = self.wanted & filters.rows_of_records(self.snapshot, np.array(numbers, np.int64))
        return self._read(_best_rows(self.snapshot, rows, self._total, len(numbers)))

    def ranks(self, row: int) -> dict[str, int]:
        """Where a passage stands among all that passed the filters: by keywords, by meaning, and by every signal."""
        stages: dict[str, Scores] = {
            name: self._signals[name] for name in ("keywords", "meaning") if name in self._signals
        }
        stages["fused"] = self._total
        return {name: int((scores[self.wanted] > scores[row]).sum()) + 1 for name, scores in stages.items()}

    def _rows_about(self, word: str) -> Rows:
        """People ask with "five" about what a log writes as "5"."""
        rows = filters.rows_about(self._reader, self.snapshot, word, self.wanted)
        if COUNTS.get(word, 0) < 2 or word == "few":
            return rows
        return np.union1d(rows, filters.rows_about(self._reader, self.snapshot, str(COUNTS[word]), self.wanted))

    def _add(self, name: str, signal: Scores, weight: float = 1.0) -> None:
        self._signals[name] = signal * np.float32(weight)
        self._total = self._total + self._signals[name]

    def _hop(self, total: Scores) -> Scores:
        """Lift what the best facts lead to: "Mara's sister is Ines" leads to what is known of Ines."""
        lift, judged = np.zeros_like(total), self._judged
        for source in self._read(_best_rows(self.snapshot, judged & self._reachable, total, HOP_SOURCES)):
            names = [
                name for name in names_in(source.passage.of(source.record.text)) if name not in self._question.keywords
            ][:HOP_NAMES]
            paths = [filters.rows_with(self._reader, self.snapshot, name, judged) for name in names]
            if len(linked := filters.linked(self._reader, source.record.n)):
                paths.append(np.flatnonzero(judged & filters.rows_of_records(self.snapshot, linked)))
            for rows in paths:
                if len(rows) <= HOP_FANOUT:
                    lift[rows] = np.maximum(lift[rows], HOP_SHARE * (total[source.row] - total[rows]))
        return lift

    def _read(self, rows: Rows) -> list[Candidate]:
        snapshot = self.snapshot
        numbers = snapshot["record"][rows].tolist()
        records = self._reader.by_numbers(numbers) if numbers else {}
        held = self._held(rows)
        return [
            Candidate(
                record=records[n],
                row=row,
                passage=Span(int(snapshot["start"][row]), int(snapshot["end"][row])),
                signals={name: float(scores[row]) for name, scores in self._signals.items()},
                closeness=None if self._cosines is None else float(self._cosines[row]),
                held=held[place],
                coverage=sum(self.shares[word] for word in held[place]),
                is_judged=bool(self._judged[row]),
            )
            for place, (row, n) in enumerate(zip(rows.tolist(), numbers, strict=True))
            if n in records and not records[n].purged
        ]

    def _held(self, rows: Rows) -> list[frozenset[str]]:
        """The question's keywords that each row holds. A turn is read together with the one that it answers."""
        before = self.snapshot["before"][rows]
        held = {word: _holds(found, rows) | _holds(found, before) for word, found in self._postings.items()}
        return [frozenset(word for word in held if held[word][place]) for place in range(len(rows))]

    def is_near(self, candidate: Candidate, word: str) -> bool:
        """Whether one of the question's keywords is anywhere in the candidate's record or section."""
        rows, sections = self._postings[word], self.snapshot["section"]
        in_section = sections[candidate.row] and sections[candidate.row] in sections[rows]
        return word in candidate.held or bool(in_section) or candidate.record.n in self.snapshot["record"][rows]

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each keyword's share of the question, by its rarity."""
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
