"""A question that asks for the whole picture of one entity is answered first by that entity's page."""

import re

from custodian.config.settings import Settings
from custodian.domain.entity import Entity
from custodian.domain.errors import CustodianError
from custodian.domain.query import Hit, Query
from custodian.domain.record import Kind, Record, own_provenance
from custodian.recall.pages.catalog import select
from custodian.recall.pages.own_note import NoteLine, note_lines
from custodian.recall.pages.text import MORE, entry
from custodian.recall.pages.wiki import current_truth
from custodian.store.entities import lookup
from custodian.store.reader import Reader
from custodian.text.controls import strip_controls

# With fewer records, the records themselves are the whole picture.
LEAST_RECORDS = 3
# A hit goes into a prompt beside others.
HIT_BUDGET = 1500
NOTE_BUDGET = 1000
LONGEST_QUESTION = 200

_OVERVIEW = re.compile(
    r"(?:please |can you |could you )*(?:"
    r"(?:tell me|what do (?:i|we|you) (?:know|have|remember)|what(?: is|'s) known|everything|all) (?:\w+ )?(?:about|on)"
    r"|(?:give me |what(?: is|'s) )?(?:an? |the )?(?:current )?(?:overview|summary|status|state) (?:of|on)"
    r"|(?:catch me up|brief me|update me|fill me in) on|summari[sz]e|describe|where (?:are we|do we stand) (?:on|with)"
    r") (?:the |our |my )?(?:project )?(?P<name>.+?)(?: project)?",
    re.IGNORECASE,
)
# These are better answered by single records, unless the owner has written a note on the entity.
_FOR_A_NOTE = re.compile(
    r"(?:(?:who|what|how)(?: is|'s) )?(?:the |our |my )?(?:project )?(?P<name>.+?)(?: project)?"
    r"(?:(?:'s)? (?:current )?(?:status|state)| going| doing)?",
    re.IGNORECASE,
)
# Any other field narrows the search to records, which a page is not.
_OPEN_TO_PAGES = frozenset({"text", "k", "scope", "fast", "asked_at", "explain"})


def page_hit(reader: Reader, settings: Settings, query: Query, score: float) -> Hit | None:
    """Return the owner's note and the current truth as one hit, which has the entity's id and cites its records."""
    wants_overview = _OVERVIEW.fullmatch(question := plain_question(query))
    asked = wants_overview or _FOR_A_NOTE.fullmatch(question)
    if not asked or not (entity := _named(reader, asked["name"], query.scope)):
        return None
    selection = select(reader, settings, query.scope, HIT_BUDGET)
    records, notes = _from_the_note(note_lines(reader, entity, selection.now))
    if not (records or wants_overview):
        return None
    has_note, room = bool(records), HIT_BUDGET - sum(map(len, notes))
    truth = current_truth(selection, entity)
    for record in truth:
        if len(note := entry(record, selection.zone)) <= room:
            records.append(record)
            notes.append(note)
            room -= len(note)
    if not has_note and len(records) < LEAST_RECORDS:
        return None
    notes += [MORE] if any(record not in records for record in truth) else []
    return Hit(
        id=entity.id,
        submission_id=entity.id,
        text="\n".join([f"{entity.name}:", *notes]),
        kind=Kind.SUMMARY,
        scope=entity.scope,
        confidence=min(record.confidence for record in records),
        occurred_at=max(record.current_as_of for record in records),
        recorded_at=selection.now,
        provenance=own_provenance(session="page", at=selection.now),
        about=[entity.name],
        cites=[record.id for record in records],
        score=score,
        tier="strong",
        note=" ".join([f"Current truth about {entity.name}:", *notes]),
        explain={"route": "page", "ranks": {}, "scores": {}, "evidence": {}} if query.explain else None,
    )


def plain_question(query: Query) -> str:
    """Return the question's bare words, or nothing if it is too long or too narrowed for a page to answer."""
    if len(query.text) > LONGEST_QUESTION or not _OPEN_TO_PAGES.issuperset(query.model_dump(exclude_defaults=True)):
        return ""
    return " ".join(query.text.replace("’", "'").split()).rstrip("?.! ")


def _from_the_note(lines: list[NoteLine]) -> tuple[list[Record], list[str]]:
    """Return the passages that fit, and their words as one entry."""
    records: dict[str, Record] = {}
    said, room = [], NOTE_BUDGET
    for line in lines:
        opening = f"{line.heading}: " if line.heading and line.record.id not in records else ""
        if (room := room - len(opening + line.wording)) < 0:
            break
        records[line.record.id] = line.record
        said.append(strip_controls(opening + line.wording))
    return list(records.values()), [f"[the owner's note] {' • '.join(said)}"] if said else []


def _named(reader: Reader, name: str, scope: str | None) -> Entity | None:
    try:
        return lookup.find(reader, name, scope)
    except CustodianError:  # With no entity or several, the ordinary hits answer.
        return None
