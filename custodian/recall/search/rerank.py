"""The second stage of search: a cross-encoder reads the candidates that could still win."""

import math
import re

from custodian.domain.record import Kind
from custodian.domain.statement import heading_of
from custodian.inference.models import as_model_error
from custodian.inference.protocols import Reranker
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.excerpts import body_of
from custodian.recall.search.rewording import Rewording
from custodian.recall.search.shortlist import RESERVED, Shortlist
from custodian.store.reader import Reader
from custodian.text.names.mentions import names_not_in_text
from custodian.text.sentences import Span

# A turn that is further behind the leader than this almost never wins. Other text may, by the reranker's word.
TURN_REACH, REACH = 4.0, 10.0
LEAST_DEPTH = 5
# This is the budget for each place of the depth, so that long passages cost no more time than short.
CHARACTERS_EACH = 300
READ_IN_FULL = 6  # Every excerpt is read of this many leaders, and only the best excerpt of the others.
SECTIONS_READ, SECTION_CHARACTERS = 8, 600
QUESTION = re.compile(r"(?:^|(?<=[.!?:。！？\n]))[^.!?:。！？\n]*+[?？]")
ASKED_LENGTH = 200
_EMPHASIS = re.compile(r"\*\*|`")


def rerank(
    candidates: list[Candidate], question: str, reranker: Reranker, shortlist: Shortlist, reader: Reader, depth: int
) -> None:
    """Give the leading candidates, which come best first, their logits, and sort their excerpts by them."""
    chosen = _within_budget(candidates, question, depth)
    for judged in [candidate for candidate in candidates if candidate.is_judged][:RESERVED]:
        chosen.setdefault(judged, judged.excerpts[:1])
    asked = _questions_answered(list(chosen), shortlist, reader)
    texts = [_as_read(one, span, asked.get(one.row)) for one, spans in chosen.items() for span in spans]
    with as_model_error("reranker"):
        logits = iter(reranker.score(question, texts))
        scored = {candidate: {span: next(logits) for span in spans} for candidate, spans in chosen.items()}
    for candidate, read in scored.items():
        candidate.logit = max(read.values())
        candidate.excerpts[: len(read)] = sorted(read, key=read.__getitem__, reverse=True)


def rerank_reworded(candidates: list[Candidate], rewording: Rewording, reranker: Reranker) -> None:
    """Give each candidate that has been read the best logit of its wordings."""
    read = [one for one in candidates if one.logit is not None]
    asked = [(one, other) for one in read for other in rewording.of(one.record, _as_read(one, one.excerpts[0], None))]
    for question in {other.question for _, other in asked}:
        some = [(one, other) for one, other in asked if other.question == question]
        with as_model_error("reranker"):
            logits = reranker.score(question, [other.text for _, other in some])
        for (one, other), logit in zip(some, logits, strict=True):
            one.logit = max(one.logit or 0.0, logit - other.discount)


def rerank_sections(candidates: list[Candidate], question: str, reranker: Reranker, shortlist: Shortlist) -> None:
    """Read the sections of the leading entries whole. A list, or a symptom with its cause, answers only so."""
    sections = shortlist.snapshot["section"]
    leaders = {sections[one.row]: one for one in reversed(candidates) if sections[one.row]}
    chosen = sorted(leaders.values(), key=candidates.index)[:SECTIONS_READ]
    texts = [_section_as_read(one, shortlist.beside(one)) for one in chosen]
    with as_model_error("reranker"):
        logits = dict(zip((sections[one.row] for one in chosen), reranker.score(question, texts), strict=True))
    least = min(logits.values(), default=math.inf)
    for one in candidates:
        # A record with no section stands for one itself. A section that was not read is taken for a poor one.
        own = None if one.logit is None else min(one.logit, least) if sections[one.row] else one.logit
        one.section_logit = logits.get(sections[one.row], own)


def _section_as_read(candidate: Candidate, others: list[Candidate]) -> str:
    entries = sorted([candidate, *others], key=lambda one: one.row)
    heading = heading_of(candidate.record).of(candidate.record.text)
    lines = ". ".join(body_of(one.record).of(one.record.text) for one in entries)
    return " ".join(_EMPHASIS.sub("", f"{heading}: {lines}").split())[:SECTION_CHARACTERS]


def _within_budget(candidates: list[Candidate], question: str, depth: int) -> dict[Candidate, list[Span]]:
    chosen, budget = {}, depth * CHARACTERS_EACH
    for place, candidate in enumerate(candidates[:depth]):
        reach = TURN_REACH if candidate.record.kind is Kind.TURN else REACH
        if place < LEAST_DEPTH or (budget > 0 and candidate.score >= candidates[0].score - reach):
            chosen[candidate] = candidate.excerpts[: None if place < READ_IN_FULL else 1]
            budget -= sum(len(question) + span.end - span.start for span in chosen[candidate])
    return chosen


def _as_read(candidate: Candidate, span: Span, asked: str | None) -> str:
    """Return an excerpt after what it needs to be understood: its headings, its subject, or the question that it
    answers.
    """
    record = candidate.record
    subject = heading_of(record).of(record.text) or ", ".join(names_not_in_text(record.text, record.about))
    lead = asked or (subject and f"{subject[:ASKED_LENGTH]}:")
    return " ".join(_EMPHASIS.sub("", f"{lead} {span.of(record.text)}").split())


def _questions_answered(candidates: list[Candidate], shortlist: Shortlist, reader: Reader) -> dict[int, str]:
    """Return by row what the turn before had asked. "Five years now" means nothing without it."""
    snapshot = shortlist.snapshot
    before = {candidate.row: snapshot["before"][candidate.row] for candidate in candidates}
    asking = {row: other for row, other in before.items() if shortlist.wanted[other] and snapshot["asks"][other]}
    records = reader.by_numbers(snapshot["record"][other] for other in asking.values()) if asking else {}
    found = {}
    for row, other in asking.items():
        if record := records.get(snapshot["record"][other]):
            questions = QUESTION.findall(record.text[snapshot["start"][other] : snapshot["end"][other]])
            found[row] = " ".join(one.strip() for one in questions[-2:])[-ASKED_LENGTH:]
    return found
