"""An answer in words from a search's hits. It cites its records, or says that memory does not know."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic import Field

from custodian.domain.errors import ModelError
from custodian.domain.query import Hit, Results
from custodian.domain.record import Value, excerpt
from custodian.inference.protocols import Llm

NOTES_SHOWN = 3
# The LLM is given this many characters of notes. With its instructions and its reply, they fit a context of 4,096
# tokens.
BUDGET = 6000
LONGEST_QUESTION = 1000


class Citation(Value):
    record_ids: list[str]
    note: str


class Reply(Value):
    known: bool
    answer: str | None = Field(default=None, description="The LLM's words. Null without one, or if nothing is known.")
    sources: list[Citation] = Field(description="What the answer rests on or, if nothing is known, the nearest notes.")
    degraded: list[str] = []


def reply(question: str, results: Results, llm: Llm | None, today: date) -> Reply:
    """Without an LLM, or if it fails, the strong hits stand for the answer."""
    degraded = list(results.degraded)
    if llm and results.hits:
        try:
            return _from_llm(question, _within_budget(results.hits), llm, today, degraded)
        except ModelError as error:
            degraded.append(f"Answered without the LLM. {error}")
    strong = [hit for hit in results.hits if hit.tier == "strong"]
    return Reply(known=bool(strong), sources=_sources((strong or results.hits)[:NOTES_SHOWN]), degraded=degraded)


def _from_llm(question: str, hits: Sequence[Hit], llm: Llm, today: date, degraded: list[str]) -> Reply:
    """Weak hits are given too, since the LLM is the better judge of what answers. What cites nothing is dropped."""
    notes = [{"n": n, "note": excerpt(hit.note, BUDGET)} for n, hit in enumerate(hits, 1)]
    data = {"question": excerpt(question, LONGEST_QUESTION), "today": today.isoformat(), "notes": notes}
    said = llm.ask("answer", data, _schema(len(hits)))
    cited = [hit for n, hit in enumerate(hits, 1) if n in said["notes"]]
    if cited and (answer := said["answer"].strip()):
        return Reply(known=True, answer=answer, sources=_sources(cited), degraded=degraded)
    return Reply(known=False, sources=_sources(hits[:NOTES_SHOWN]), degraded=degraded)


def _within_budget(hits: Sequence[Hit]) -> list[Hit]:
    kept, room = list[Hit](), BUDGET
    for hit in hits:
        if len(hit.note) <= room or not kept:
            kept.append(hit)
            room -= len(hit.note)
    return kept


def _schema(count: int) -> dict[str, Any]:
    numbers = {"type": "array", "items": {"enum": list(range(1, count + 1))}, "maxItems": count}
    return {
        "type": "object",
        "properties": {"notes": numbers, "answer": {"type": "string"}},
        "required": ["notes", "answer"],
        "additionalProperties": False,
    }


def _sources(hits: Sequence[Hit]) -> list[Citation]:
    return [Citation(record_ids=hit.record_ids, note=hit.note) for hit in hits]
