"""What to put in a prompt: a briefing at the start of a conversation, and the notes that bear on each prompt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field, NonNegativeInt

from custodian import clock
from custodian.domain.errors import NotFoundError
from custodian.domain.query import Evidence, Hit, Query
from custodian.domain.record import DEFAULT_SCOPE, Kind, Record, Status, Value
from custodian.recall.briefing import Briefing, file_entries
from custodian.recall.given import fingerprint
from custodian.recall.search.operations import search
from custodian.recall.search.question import read_question
from custodian.runtime.access import Call
from custodian.text.echo import strip_recalled, wrap
from custodian.text.sentences import sentences

MOST_NOTES = 5
_CANDIDATES = 10
# Turns and experiences repeat what was asked, so a question that is asked often would crowd out its own answer.
_MOST_EXPERIENCES = 2
_NOT_FROM_TALK = [kind for kind in Kind if kind not in (Kind.TURN, Kind.EXPERIENCE)]
# The first is the share of a prompt's words, by weight, that a note must have. The second is for that share plus its
# closeness in meaning, each from 0 to 1.
_SOME_WORDS, _SAME_SUBJECT = 0.15, 0.6
# Of a long prompt the two ends are read: what is asked stands there, and what is pasted stands between.
_PROMPT_END = 500
_MOST_SENTENCES = 4
_ACKNOWLEDGEMENT = re.compile(
    r"(?:(?:y|n|yes|yep|no|ok|okay|sure|thanks|thank you|please|hi|hello|go on|go ahead|continue|proceed|do it|done|"
    r"next|great|good|looks good)\b\W*)*|/[\w:-]+",
    re.IGNORECASE,
)
_BY_KEYWORDS = "The daemon did not answer, so these notes were found by keywords only."
_WRAPPER_LENGTH = len(wrap(""))


class Context(Value):
    text: str = Field(description="marked as recalled data and within the budget; empty if there is nothing to say")
    record_ids: list[str]
    fingerprints: list[str] = Field(default=[], description="send these as `given` with the conversation's prompts")
    degraded: list[str] = []
    capture: bool = Field(default=True, description="whether the owner wants conversations kept")


class Entries(Value):
    entries: list[str]
    outdated: list[str]


def context(
    call: Call,
    query: str | None = None,
    scope: str | None = None,
    budget: NonNegativeInt | None = None,
    session: str | None = None,
    keywords: bool = False,
    heartbeat: Literal["hook", "hook failed"] | None = None,
    given: tuple[str, ...] = (),
) -> Context:
    """`budget` is in characters. `session` names the conversation, whose own turns the agent has already,
    and `given` has the fingerprints of the notes that it has."""
    settings = call.runtime.settings
    if heartbeat and call.agent:
        for action in {"hook", heartbeat}:
            call.runtime.tally.acted(call.agent, call.machine, action)
    if query is None:
        result = _briefing(call, scope, settings.start_budget if budget is None else budget)
    else:
        hits, degraded = _relevant(call, query, scope, session, keywords)
        hits = [hit for hit in hits if fingerprint(hit, hit.note) not in given]
        result = _as_notes(hits, degraded, scope, settings.prompt_budget if budget is None else budget)
        if call.agent:
            call.runtime.tally.used(result.record_ids)
    return result.model_copy(update={"capture": settings.capture})


def entries(call: Call, page: Literal["user", "memory"], held: tuple[str, ...] = ()) -> Entries:
    """Return a page as plain entries for a host's own memory file, the most important first.

    Entries that the file holds in its own words are left out, and the result says which of those are no longer current.
    """
    known = {text: call.reader.same_text(text, DEFAULT_SCOPE) for text in held}
    twins = {record.id for records in known.values() for record in records}
    lines = file_entries(call.reader, call.runtime.settings, page)
    return Entries(
        entries=[line for record_id, line in lines.items() if record_id not in twins],
        outdated=[text for text, records in known.items() if _are_outdated(call, records)],
    )


def scope_of(call: Call, name: str, agent: str) -> str:
    """Return the scope that a correction of this record, or of this submission of the agent's, must name."""
    if record := call.reader.resolve(name, agent):
        return record.scope
    raise NotFoundError(f"There is no record {name}. Search gives the ids.")


def _are_outdated(call: Call, twins: Sequence[Record]) -> bool:
    """Return whether the records were replaced or retracted.

    What was only archived, as by undoing its import, is no less true.
    """
    retired = all(record.status in (Status.SUPERSEDED, Status.ARCHIVED) for record in twins)
    return retired and any(record.superseded_by or call.reader.retracted_at(record) for record in twins)


def _briefing(call: Call, scope: str | None, budget: int) -> Context:
    briefing = Briefing(call.reader, call.runtime.settings, scope, budget)
    items = [one.item for one in briefing.layout.chosen]
    fingerprints = [fingerprint(item.record, item.record.text if item.is_all_there else item.text) for item in items]
    record_ids = list(dict.fromkeys(item.record.id for item in items))
    return Context(text=briefing.text, record_ids=record_ids, fingerprints=fingerprints)


def _relevant(
    call: Call, prompt: str, scope: str | None, session: str | None, keywords: bool
) -> tuple[list[Hit], list[str]]:
    found: dict[str, Hit] = {}
    degraded = [_BY_KEYWORDS] if keywords else []
    questions = _questions(prompt)
    # There is time to rerank once, and the reranker is best at a plain question.
    reranked = next((text for text in reversed(questions) if text.endswith("?")), None)
    for text in questions:
        fast, mode = keywords or (len(questions) > 1 and text != reranked), "keyword" if keywords else "hybrid"
        query = Query(text=text, k=_CANDIDATES, scope=scope, fast=fast, mode=mode, explain=True)
        # The search is made for no agent, since only what is given to the agent counts as used.
        results = search(replace(call, agent=None), query)
        strong = [hit for hit in results.hits if hit.tier == "strong"]
        if len(results.hits) == _CANDIDATES and not any(hit.kind in _NOT_FROM_TALK for hit in results.hits):
            behind = search(replace(call, agent=None), query.model_copy(update={"kinds": _NOT_FROM_TALK, "fast": True}))
            strong += [hit for hit in behind.hits if hit.tier == "strong"]
        found |= {hit.id: hit for hit in strong or results.hits[:1] if strong or _bears_on(hit, text)}
        degraded += results.degraded
    # What was once said may have been overtaken since, so it stands in only where no record answers.
    surplus = [hit.id for hit in found.values() if hit.kind is Kind.EXPERIENCE][_MOST_EXPERIENCES:]
    records = [hit for hit in found.values() if hit.kind is not Kind.TURN and hit.id not in surplus]
    elsewhere = [hit for hit in found.values() if hit.provenance.session != session]
    # The prompt itself, as it was typed in an earlier conversation, tells the agent nothing.
    turns = _said_once([hit for hit in elsewhere if hit.text.casefold().split() != prompt.casefold().split()])
    return (records or turns)[:MOST_NOTES], list(dict.fromkeys(degraded))


def _said_once(turns: Sequence[Hit]) -> list[Hit]:
    """Turns are never merged, so the same words may be found many times. The latest stands, in the best one's place."""
    latest: dict[tuple[str, str], Hit] = {}
    for turn in turns:
        words = turn.scope, " ".join(turn.text.casefold().split())
        if words not in latest or turn.occurred_at > latest[words].occurred_at:
            latest[words] = turn
    return list(latest.values())


def _bears_on(best: Hit, text: str) -> bool:
    """An instruction asks nothing, so no note answers it. The best one still helps if it has the same subject."""
    words, meaning = Evidence.of(best)
    asks = read_question(text, clock.now()).is_direct
    return not asks and best.kind is not Kind.TURN and words >= _SOME_WORDS and words + meaning >= _SAME_SUBJECT


def _questions(prompt: str) -> list[str]:
    """Return the prompt, and then its sentences: a note that bears on one of them is lost in the whole."""
    text = strip_recalled(prompt).strip()
    if len(text) > 2 * _PROMPT_END:
        text = f"{text[:_PROMPT_END]}\n{text[-_PROMPT_END:]}"
    parts = [span.of(text) for span in sentences(text) if not _ACKNOWLEDGEMENT.fullmatch(span.of(text))]
    if len(parts) < 2:
        return parts
    half = _MOST_SENTENCES // 2
    return list(dict.fromkeys([text, *parts[:half], *parts[-half:]]))


def _as_notes(hits: Sequence[Hit], degraded: list[str], scope: str | None, budget: int) -> Context:
    warning = [f"({' '.join(degraded)})"] if degraded else []
    room = budget - _WRAPPER_LENGTH - sum(len(line) + 1 for line in warning)
    lines: dict[str, str] = {}
    for hit in hits:
        if len(line := _line(hit, hit.note, scope)) < room:
            lines[hit.id] = line
            room -= len(line) + 1
    text = wrap("\n".join([*lines.values(), *warning])) if lines else ""
    fingerprints = [fingerprint(hit, hit.note) for hit in hits if hit.id in lines]
    return Context(text=text, record_ids=list(lines), fingerprints=fingerprints, degraded=degraded)


def _line(record: Record, note: str, scope: str | None) -> str:
    """Return a note with its id, by which an agent corrects it."""
    where = "" if record.scope in (DEFAULT_SCOPE, scope) else f", scope {record.scope}"
    return f"- {note} [{record.id}{where}]"
