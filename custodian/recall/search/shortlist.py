"""From every passage that passed the filters to the few records worth reading whole."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from custodian.recall.search import narrowing, routing, signals
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.census import Census, Meaning, scan_bits
from custodian.recall.search.question import About, Question, names_in
from custodian.recall.search.weights import Weights
from custodian.store.index import filters
from custodian.store.index.arrays import Mask, Rows, Scores, holds, union
from custodian.store.index.cache import SECTION, Snapshot
from custodian.store.reader import Reader
from custodian.text.dates.periods import COUNTS
from custodian.text.sentences import Span

RESERVED = 3  # Places for judged records, in the shortlist and before the reranker.
HOP_SOURCES = 2  # How many of the best judged records are followed one hop.
HOP_NAMES = 4  # Of each.
HOP_FANOUT = 30  # A name in more records than this is a hub, and leads nowhere in particular.
HOP_SHARE = 0.5  # A hop closes this much of the gap to its source, so it never overtakes it.
_BLANK = np.zeros(1, np.int64)


@dataclass
class _Weighed:
    """Some rows in ascending order, which are all of them unless the store is very large, and their scores."""

    rows: Rows
    closeness: Scores | None
    total: Scores
    signals: dict[str, Scores] = field(default_factory=dict)

    def add(self, name: str, signal: Scores, weight: float = 1.0) -> None:
        self.signals[name] = signal * np.float32(weight)
        self.total = self.total + self.signals[name]

    def places(self, rows: Rows) -> Rows:
        """Where those of the rows stand that were weighed."""
        if self.rows[-1] == len(self.rows) - 1:
            return rows[rows < len(self.rows)]
        places: Rows = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        return places.compress(self.rows[places] == rows)

    def within(self, ascending: Rows) -> Rows:
        """The same, for rows that are in order and may be many more."""
        return (
            self.places(ascending) if len(ascending) <= len(self.rows) else np.flatnonzero(holds(ascending, self.rows))
        )


class Shortlist:
    """One question's first-stage scores. `meaning` is None in a search by keyword only."""

    def __init__(
        self, reader: Reader, snapshot: Snapshot, wanted: Mask, question: Question, meaning: Meaning | None
    ) -> None:
        self.snapshot = snapshot
        self.wanted = wanted
        self._reader = reader
        self._question = question
        bits = scan_bits(snapshot, meaning)
        self._postings = {word: self._rows_about(word) for word in question.keywords}
        self._census = Census(snapshot, wanted, self._postings, meaning, bits)
        self._reachable = wanted
        if meaning is None:
            self._reachable = np.zeros_like(wanted)
            for rows in self._postings.values():
                self._reachable[rows] = True
        self._judged = wanted & routing.judged(snapshot)
        self._hops: list[tuple[int, Rows]] | None = None  # From a row to those that it leads to.

    def weigh(self, weights: Weights, by_keyword: bool, routed: bool, depth: int) -> None:
        """`depth` is how many records will be asked for."""
        self._weights, self._by_keyword, self._routed = weights, by_keyword, routed
        crowds = routing.crowds(self.snapshot) if routed else []
        self._crowds = [members for crowd in crowds if (members := crowd & self.wanted).any()]
        self._weighed = self._weigh(np.arange(len(self.snapshot)) if self.snapshot.is_exact else self._narrowed(depth))
        if self._judged.any():
            hops = self._find_hops()
            self._include(*(rows for _, rows in hops))
            self._hops = hops
            self._weighed.add("hop", self._hop_signal(self._weighed))

    def best(self, count: int) -> list[Candidate]:
        """The best records, and the best few judged ones however much else outscores them."""
        records = self.snapshot["record"]
        rows = self._best(self._weighed, self._reachable, count)
        reserved = self._best(self._weighed, self._judged & self._reachable, RESERVED)
        return self._read(np.concatenate([rows, reserved[~np.isin(records[reserved], records[rows])]]))

    def crowds(self, candidates: list[Candidate]) -> list[list[Candidate]]:
        return [[candidate for candidate in candidates if crowd[candidate.row]] for crowd in self._crowds]

    def beside(self, candidate: Candidate) -> list[Candidate]:
        """The other entries under its heading, in the file's order."""
        if not (section := self.snapshot["section"][candidate.row]):
            return []
        rows = self._best_of(self.snapshot.in_sections([section]), SECTION)
        return [other for other in self._read(np.sort(rows)) if other.record.id != candidate.record.id]

    def among(self, numbers: list[int]) -> list[Candidate]:
        """These records, as far as they passed the filters, however they scored."""
        rows = filters.rows_of_records(self.snapshot, np.array(numbers, np.int64))
        return self._read(self._best_of(rows, len(numbers)))

    def ranks(self, row: int) -> dict[str, int]:
        """Where a passage stands among all that were weighed: by keywords, by meaning, and by every signal."""
        weighed = self._weighed
        stages = {name: scores for name, scores in weighed.signals.items() if name in ("keywords", "meaning")}
        stages["fused"] = weighed.total
        wanted, (place,) = self.wanted[weighed.rows], weighed.places(np.array([row]))
        return {name: int((scores[wanted] > scores[place]).sum()) + 1 for name, scores in stages.items()}

    def _rows_about(self, word: str) -> Rows:
        """People ask with "five" about what a log writes as "5"."""
        rows = filters.rows_about(self._reader, self.snapshot, word, self.wanted)
        if COUNTS.get(word, 0) < 2 or word == "few":
            return rows
        return union(rows, filters.rows_about(self._reader, self.snapshot, str(COUNTS[word]), self.wanted))

    def _weigh(self, rows: Rows) -> _Weighed:
        weights, question, census = self._weights, self._question, self._census
        snapshot, wanted = self.snapshot if self.snapshot.is_exact else self.snapshot.part(rows), self.wanted[rows]
        found = _Weighed(rows, census.closeness(rows) if census.meaning else None, np.zeros(len(rows), np.float32))
        postings = {word: found.within(held) for word, held in self._postings.items()}
        if self._by_keyword:
            found.add("keywords", signals.keyword_signal(snapshot, census, postings, weights))
        if found.closeness is not None:
            found.add("meaning", signals.meaning_signal(snapshot, wanted, found.closeness, census, weights))
        found.add("speaker", signals.speaker_signal(snapshot, wanted, question.speakers, postings), weights.speaker)
        found.add("substance", signals.substance_signal(snapshot), weights.substance)
        if question.periods:
            found.add("period", signals.period_signal(snapshot, question.periods), weights.period)
        elif question.wants_latest:
            found.add("latest", signals.latest_signal(snapshot, self._newest, weights))
        if question.about is About.PRESENT:
            recent, ages = self._recent
            recency = signals.recency_signal(snapshot, wanted, found.places(recent), ages[holds(rows, recent)])
            found.add("recency", recency, weights.recency)
        if self._routed:
            found.add("route", routing.route_signal(snapshot, question.route, weights))
        if self._crowds:
            crowded = [routing.crowding_signal(crowd[rows], found.total) for crowd in self._crowds]
            found.add("crowding", np.sum(crowded, 0), weights.crowding)
        if self._hops is not None:
            found.add("hop", self._hop_signal(found))
        return found

    @cached_property
    def _newest(self) -> float:
        newest = self.snapshot["occurred"].max(where=self.wanted, initial=-np.inf)
        return min(float(newest), self._question.asked_at.timestamp())

    @cached_property
    def _recent(self) -> tuple[Rows, NDArray[np.float64]]:
        return signals.recent_lines(self.snapshot, self.wanted, self._question.asked_at)

    def _narrowed(self, depth: int) -> Rows:
        """The leaders among the likely rows, with the passages around them, on which their scores also depend."""
        question, reachable = self._question, self._reachable
        recent = self._recent[0] if question.about is About.PRESENT else _BLANK[:0]
        groups = list(narrowing.groups(self.snapshot, question, recent))
        likely = narrowing.likely_rows(self._census, reachable, groups, self._weights, self._by_keyword, depth)
        alone = self._weigh(union(_BLANK, likely))
        of_groups = (self._best(alone, reachable & group, narrowing.LEADING_OF_A_GROUP) for group in groups)
        leaders = union(_BLANK, self._best(alone, reachable, narrowing.LEADING + depth), *of_groups)
        return self.snapshot.around(leaders)

    def _include(self, *groups: Rows) -> None:
        """Weigh these rows too, if narrowing has left any of them out."""
        rows = union(_BLANK, *groups)
        if not holds(self._weighed.rows, rows).all():
            self._weighed = self._weigh(union(self._weighed.rows, self.snapshot.around(rows)))

    def _best(self, weighed: _Weighed, among: Mask, count: int) -> Rows:
        return _best_rows(self.snapshot, weighed, np.flatnonzero(among[weighed.rows]), count)

    def _best_of(self, rows: Rows, count: int) -> Rows:
        self._include(wanted := rows[self.wanted[rows]])
        return _best_rows(self.snapshot, self._weighed, self._weighed.places(wanted), count)

    def _find_hops(self) -> list[tuple[int, Rows]]:
        """What the best facts lead to: "Mara's sister is Ines" leads to what is known of Ines."""
        hops, judged = [], self._judged
        for source in self._read(self._best(self._weighed, judged & self._reachable, HOP_SOURCES)):
            names = [
                name for name in names_in(source.passage.of(source.record.text)) if name not in self._question.keywords
            ][:HOP_NAMES]
            paths = [filters.rows_with(self._reader, self.snapshot, name, judged) for name in names]
            if len(linked := filters.linked(self._reader, source.record.n)):
                rows = filters.rows_of_records(self.snapshot, linked)
                paths.append(rows[judged[rows]])
            hops += [(source.row, rows) for rows in paths if len(rows) <= HOP_FANOUT]
        return hops

    def _hop_signal(self, weighed: _Weighed) -> Scores:
        lift, total = np.zeros_like(weighed.total), weighed.total
        for source, rows in self._hops or ():
            start, ends = weighed.places(np.array([source])), weighed.places(rows)
            lift[ends] = np.maximum(lift[ends], HOP_SHARE * (total[start] - total[ends]))
        return lift

    def _read(self, rows: Rows) -> list[Candidate]:
        snapshot, weighed = self.snapshot, self._weighed
        numbers = snapshot["record"][rows].tolist()
        records = self._reader.by_numbers(numbers) if numbers else {}
        return [
            Candidate(
                record=records[n],
                row=row,
                passage=Span(int(snapshot["start"][row]), int(snapshot["end"][row])),
                signals={name: float(scores[place]) for name, scores in weighed.signals.items()},
                closeness=None if weighed.closeness is None else float(weighed.closeness[place]),
                held=held,
                coverage=sum(self.shares[word] for word in held),
                is_judged=bool(self._judged[row]),
            )
            for row, n, place, held in zip(rows.tolist(), numbers, weighed.places(rows), self._held(rows), strict=True)
            if n in records and not records[n].purged
        ]

    def _held(self, rows: Rows) -> list[frozenset[str]]:
        """The question's keywords that each row holds. A turn is read together with the one that it answers."""
        before = self.snapshot["before"][rows]
        held = {word: holds(found, rows) | holds(found, before) for word, found in self._postings.items()}
        return [frozenset(word for word in held if held[word][place]) for place in range(len(rows))]

    def is_near(self, candidate: Candidate, word: str) -> bool:
        """Whether one of the question's keywords is anywhere in the candidate's record or section."""
        rows, sections = self._postings[word], self.snapshot["section"]
        in_section = sections[candidate.row] and sections[candidate.row] in sections[rows]
        return word in candidate.held or bool(in_section) or candidate.record.n in self.snapshot["record"][rows]

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each keyword's share of the question, by its rarity."""
        worth = {word: self._census.rarity(max(len(rows), 1)) for word, rows in self._postings.items()}
        return {word: value / sum(worth.values()) for word, value in worth.items()}


def _best_rows(snapshot: Snapshot, weighed: _Weighed, places: Rows, count: int) -> Rows:
    """At these places, the best row of each of the best records, best first. Of two equals, the later stored."""
    scores, taken = weighed.total, 2 * count
    while True:
        top = places if taken >= len(places) else places[np.argpartition(-scores[places], taken)[:taken]]
        rows = weighed.rows[top[np.lexsort((-top, -scores[top]))]]
        _, firsts = np.unique(snapshot["record"][rows], return_index=True)
        if len(firsts) >= count or taken >= len(places):
            return rows[np.sort(firsts)[:count]]
        taken *= 8  # One long document holds most of the best passages.
