"""A search's final order. Every part of a hit's score is set here, under the name that `--explain` prints."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from custodian.config.settings import Settings
from custodian.domain.record import Kind
from custodian.domain.statement import heading_of
from custodian.recall.search import routing
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.question import About, Asks, Question, Route
from custodian.recall.search.shortlist import Shortlist
from custodian.recall.search.siblings import is_about_another
from custodian.recall.search.standing import standing
from custodian.recall.search.tiers import says_when
from custodian.recall.search.weights import Weights
from custodian.text.words import keywords

# These signals of the first stage say how well the words match, which the reranker also judges.
MATCH = ("keywords", "meaning", "hop")
PLAIN_LOGIT = -2.0  # From here on, a text plainly bears on the question.
# A candidate that scores `SPREAD` below another is e times less evidence. Logs that hold less of it than
# `LEAST_EVIDENCE` say little about each other. What is no line of a log stands level with one at `USUALLY_NEWER`.
SPREAD, LEAST_EVIDENCE, USUALLY_NEWER = 2.0, 0.4, 0.4
LEAD = 0.1  # By this much a statement leads the one whose place it takes.
TRUTH = "truth"  # This tag marks a note that the owner keeps as the truth about its subject.


@dataclass(frozen=True)
class Ranking:
    question: Question
    shortlist: Shortlist
    verdicts: Mapping[str, Mapping[str, int]]  # This is the agents' feedback, by record id.
    now: datetime
    settings: Settings
    weights: Weights

    def order(self, candidates: list[Candidate]) -> list[Candidate]:
        """Sort the candidates, best first.

        This is called once to choose what the reranker reads, and once more with its logits.
        """
        kept = self._match_kept(candidates)
        for one in candidates:
            one.parts = {name: part * (kept if name in MATCH else 1) for name, part in one.signals.items()}
            verdicts = self.verdicts.get(one.record.id, {})
            one.parts |= standing(one.record, verdicts, self.now, self.settings.monthly_decay, self.weights)
            one.parts["says when"] = self.weights.says_when * self._says_when(one)
            one.parts["answers"] = self.weights.answers * self._is_judged_answer(one, candidates)
        self._add_the_rerankers_opinion(candidates)
        self._recount_crowds(candidates)
        self._prefer_the_last_word(candidates)
        self._put_truth_first(candidates)
        self._put_in_order_of_time(candidates)
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def _match_kept(self, candidates: list[Candidate]) -> float:
        turns = _share_of_turns(candidates)
        return turns + (1 - turns) * self.weights.match_kept

    def _add_the_rerankers_opinion(self, candidates: list[Candidate]) -> None:
        """Add the logits, counted from the worst, so that being read never puts a candidate behind one that was not."""
        logits = [logit for one in candidates for logit in (one.logit, one.section_logit) if logit is not None]
        least, weights = min(logits, default=0), self.weights
        # Lines of a log that plainly bear on the present differ by their age more than by their wording.
        slope = weights.beyond_plain if any(one.signals.get("recency") for one in candidates) else 1

        def opinion(logit: float | None) -> float:
            return 0 if logit is None else logit - least - (1 - slope) * max(logit - max(PLAIN_LOGIT, least), 0)

        section = weights.section * (1 - _share_of_turns(candidates))
        for one in candidates:
            one.parts["reranker"] = weights.reranker * opinion(one.logit)
            one.parts["section"] = section * opinion(one.section_logit)

    def _says_when(self, candidate: Candidate) -> bool:
        """A line of a log is as much dated as any other, so only for other records does this tell them apart."""
        from_file = self.shortlist.snapshot["from_file"][candidate.row]
        return self.question.asks is Asks.WHEN and not from_file and says_when(candidate)

    def _is_judged_answer(self, candidate: Candidate, candidates: list[Candidate]) -> bool:
        is_routed = self.settings.routing and self.question.route is Route.TRUTH
        if not (is_routed and candidate.is_judged and candidate.is_strong):
            return False
        return not candidate.is_of_someone_else and not is_about_another(candidate, self.question, candidates)

    def _prefer_the_last_word(self, candidates: list[Candidate]) -> None:
        """Marks are incomplete, so a line of a log also yields to later lines that bear on the question as much."""
        lines = [one for one in candidates if one.signals.get("recency")]
        if not lines:
            return
        bearing = np.array([one.score - one.parts.get("recency", 0) for one in candidates])
        shares = np.exp((bearing - bearing.max()) / SPREAD)
        evidence = dict(zip(candidates, shares / shares.sum(), strict=True))
        total, sections = max(sum(evidence[one] for one in lines), LEAST_EVIDENCE), self.shortlist.snapshot["section"]

        def is_later(other: Candidate, one: Candidate) -> bool:
            side_by_side = sections[one.row] and sections[one.row] == sections[other.row]
            return not side_by_side and (other.record.occurred_at, other.row) > (one.record.occurred_at, one.row)

        newer = {one: float(sum(evidence[other] for other in lines if is_later(other, one)) / total) for one in lines}
        for one in candidates:
            one.parts["last word"] = self.weights.last_word * (USUALLY_NEWER - newer.get(one, USUALLY_NEWER))

    def _put_truth_first(self, candidates: list[Candidate]) -> None:
        """If the owner's note on the question's subject answers it, no line of an older log comes before it."""
        for note in candidates if self.question.about is About.PRESENT else ():
            record = note.record
            if TRUTH not in record.tags or not note.is_strong:
                continue
            title = keywords(heading_of(record).of(record.text).partition(" > ")[0])
            if title and set(title).issubset(self.question.keywords):
                for line in candidates:
                    if line.signals.get("recency") and line.record.occurred_at < record.occurred_at:
                        _lift(note, line, "truth")

    def _recount_crowds(self, candidates: list[Candidate]) -> None:
        """The reranker reorders a crowd, and each member's penalty follows its new place."""
        for members in self.shortlist.crowds(candidates):
            for place, member in enumerate(sorted(members, key=lambda one: one.parts["crowding"] - one.score)):
                member.parts["crowding"] = self.weights.crowding * routing.crowding(place)

    def _put_in_order_of_time(self, candidates: list[Candidate]) -> None:
        """Of a statement and its successor, the one that holds at the time in question takes the better place."""
        by_id = {candidate.record.id: candidate for candidate in candidates}
        for one in candidates:
            for later in filter(None, map(by_id.get, one.successors)):
                _lift(*((one, later, "held then") if one.was_asked_for else (later, one, "successor")))
            announced = (mark.by or "" for mark in one.record.marks if mark.since > self.now)
            for later in filter(None, map(by_id.get, announced if self.question.about is About.PRESENT else ())):
                _lift(one, later, "holds still")
        for one in candidates:
            one.parts["outdated"] = -self.weights.outdated * one.is_outdated


def _lift(candidate: Candidate, above: Candidate, part: str) -> None:
    candidate.parts[part] = candidate.parts.get(part, 0) + max(above.score + LEAD - candidate.score, 0)


def _share_of_turns(candidates: list[Candidate]) -> float:
    """Return the share of turns among what the reranker has read.

    Before it has, the first stage counts in full, as it does for turns.
    """
    read = [one.record.kind is Kind.TURN for one in candidates if one.logit is not None]
    return sum(read) / len(read) if read else 1
