"""The second stage of search: a cross-encoder reads the candidates that could still win."""

import re

from custodian.inference.models import blaming
from custodian.inference.protocols import Reranker
from custodian.recall.search.shortlist import RESERVED, Candidate, Shortlist
from custodian.store.reader import Reader
from custodian.text.names.mentions import unspoken

RERANK_WEIGHT = 0.5  # For each logit. It adds to the first stage, so a reranker without an opinion changes nothing.
WITHIN_REACH = 4.0  # A candidate further behind the leader than this almost never wins.
LEAST_DEPTH = 5
CHARACTERS_EACH = 300  # The budget for each place of the depth, so that long passages cost no more time than short.
QUESTION = re.compile(r"(?:^|(?<=[.!?:。！？\n]))[^.!?:。！？\n]*+[?？]")
ASKED_LENGTH = 200


def rerank(
    candidates: list[Candidate], question: str, reranker: Reranker, shortlist: Shortlist, reader: Reader, depth: int
) -> None:
    """Add the reranker's opinion to the leading candidates, which come best first."""
    chosen, budget = [], depth * CHARACTERS_EACH
    for place, candidate in enumerate(candidates[:depth]):
        if place >= LEAST_DEPTH and (budget <= 0 or candidate.score < candidates[0].score - WITHIN_REACH):
            break
        chosen.append(candidate)
        budget -= len(question) + len(candidate.passage)
    best_statements = [candidate for candidate in candidates if candidate.is_statement][:RESERVED]
    chosen += [candidate for candidate in best_statements if candidate not in chosen]
    asked = _questions_answered(chosen, shortlist, reader)
    with blaming("reranker"):
        logits = reranker.score(
            question, [f"{asked.get(one.row) or _subject(one)} {one.passage}".strip() for one in chosen]
        )
    for candidate, logit in zip(chosen, logits, strict=True):
        candidate.logit = logit
        # Counted from the worst, so that being read never puts a candidate behind one that was not.
        candidate.parts["reranker"] = RERANK_WEIGHT * (logit - min(logits))


def _subject(candidate: Candidate) -> str:
    """What the record is about, where its text does not say."""
    names = unspoken(candidate.record.text, candidate.record.about)
    return f"{', '.join(names)[:ASKED_LENGTH]}:" if names else ""


def _questions_answered(candidates: list[Candidate], shortlist: Shortlist, reader: Reader) -> dict[int, str]:
    """By row, what the turn before had asked. "Five years now" means nothing without it."""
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
