"""A record that may become a hit, with all that search has found out about it."""

from dataclasses import dataclass, field

from custodian.domain.record import Mark, Record
from custodian.text.sentences import Span


@dataclass(eq=False)
class Candidate:
    record: Record
    row: int  # This is the row of its best passage.
    passage: Span
    signals: dict[str, float]  # This is what each signal of the first stage gave that passage.
    closeness: float | None  # This is its closeness in meaning: zero for unrelated texts, and one for the same.
    held: frozenset[str]  # These are the question's keywords that it holds.
    coverage: float  # This is their share of the question, weighted by rarity.
    is_judged: bool

    # These are the parts of its text that bear on the question, best first.
    excerpts: list[Span] = field(default_factory=list)
    logit: float | None = None  # This is the reranker's logit for the best excerpt.
    section_logit: float | None = None  # This is its logit for all the entries under the heading.
    # The marks on the statement that matches. Each points to the end of its chain of successors.
    overtaken: list[Mark] = field(default_factory=list)
    replaced_by: Record | None = None  # For a turn, this is the current version of a fact that was drawn from it.
    is_outdated: bool = False  # It no longer holds, and the question is not about the past.
    was_asked_for: bool = False  # It no longer holds, but did at the time that the question is about.
    is_strong: bool = False
    is_of_someone_else: bool = False  # The question is about the owner, and this is about another person.
    # These are the parts of its final score. Only ranking.py sets them.
    parts: dict[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return sum(self.parts.values())

    @property
    def successors(self) -> list[str]:
        """The ids of the records that hold in its place, if that bears on the question."""
        later = [mark.by for mark in self.overtaken if mark.by] + ([self.replaced_by.id] if self.replaced_by else [])
        return later if self.is_outdated or self.was_asked_for else []

    @property
    def best_text(self) -> str:
        return (self.excerpts[0] if self.excerpts else self.passage).of(self.record.text)
