"""A page about one entity, compiled whenever it is read, so that it cannot hold a stale fact as current."""

from collections.abc import Mapping
from itertools import chain, zip_longest

from custodian.domain.decision import Logged
from custodian.domain.entity import Entity, Stated
from custodian.domain.reading import Role
from custodian.domain.record import Kind, Record, Status, excerpt
from custodian.recall.derived import is_derived
from custodian.recall.pages.own_note import note_lines
from custodian.recall.pages.selection import Selection, label
from custodian.recall.pages.text import Line, escape, fit, line
from custodian.store import statements
from custodian.store.entities import lookup

NOTE, SUMMARY, TRUTH, OPEN, RELATED = "From the owner's note", "Summary", "Current truth", "Open tasks", "Related"
TIMELINE, ACTIVITY = "Timeline", "Activity log"
# The log has the rest.
MOST_ACTIVITY = 20
MOST_RELATIONS = 30
REMINDER_LENGTH = 70
# A long note leaves this share of its page to what agents have said since.
AFTER_THE_NOTE = 0.4


def current_truth(selection: Selection, entity: Entity) -> list[Record]:
    """Return what agents said of it and still holds, the most important first.

    Events and routine output come last. Of those, the ones that tell a state which still holds lead, the latest first.
    """
    found = selection.by_importance(r for r in selection.queries.of_entity(entity.id) if not is_derived(r))
    logged = [record for record in found if record.kind in (Kind.EVENT, Kind.SUMMARY)]
    read = statements.of(selection.reader, logged)

    def tells_a_state(record: Record) -> bool:
        return any(one.reading.role is Role.STATE and not record.is_overtaken(*one.span) for one in read[record.id])

    logged.sort(key=lambda record: (record.pinned, tells_a_state(record), record.current_as_of), reverse=True)
    return [*(record for record in found if record.kind not in (Kind.EVENT, Kind.SUMMARY)), *logged]


def wiki_page(selection: Selection, entity: Entity, budget: int, files: Mapping[str, str] | None = None) -> str:
    """`files` gives, by entity id, the pages that can be linked to."""
    zone = selection.zone
    current = selection.by_importance(selection.still_true(selection.queries.of_entity(entity.id)))
    aliases = f"; also called {escape(', '.join(entity.aliases))}" if entity.aliases else ""
    lines = [Line("", f"{entity.subtype.capitalize()}{aliases} `{entity.id}`")]
    lines += _of_the_note(selection, entity, budget)
    lines += [line(SUMMARY, record, zone) for record in current if is_derived(record)]
    lines += [
        line(OPEN if record.kind is Kind.TASK else TRUTH, record, zone)
        for record in current
        if record.kind not in (Kind.EVENT, Kind.SUMMARY)
    ]
    texts = {record.id: record.text for record in current}
    lesser = (
        [_related(stated, entity, files or {}) for stated in _relations(selection, entity)],
        [_past(record, selection) for record in selection.queries.timeline(entity.id)],
        [_logged(decision, texts, selection) for decision in selection.queries.activity(entity.id, MOST_ACTIVITY)],
    )
    # What room the current truth leaves is shared between the other sections.
    lines += filter(None, chain.from_iterable(zip_longest(*lesser)))
    return fit(label(entity), lines, budget, ("", NOTE, SUMMARY, TRUTH, OPEN, RELATED, TIMELINE, ACTIVITY))


def _of_the_note(selection: Selection, entity: Entity, budget: int) -> list[Line]:
    lines, room, heading = [], budget * (1 - AFTER_THE_NOTE), ""
    for one in note_lines(selection.reader, entity, selection.now):
        opening = f"{one.heading}: " if one.heading not in ("", heading) else ""
        lines.append(Line(NOTE, f"{escape(opening + one.wording)} `{one.record.id}`", one.record))
        room, heading = room - len(lines[-1].text), one.heading
        if room < 0:
            break
    return lines


def _relations(selection: Selection, entity: Entity) -> list[Stated]:
    found = lookup.relations_of(selection.reader, entity)
    return sorted(found, key=lambda stated: -len(stated.record_ids))[:MOST_RELATIONS]


def _related(stated: Stated, entity: Entity, files: Mapping[str, str]) -> Line:
    def end(name: str, entity_id: str) -> str:
        linked = entity_id != entity.id and entity_id in files
        return f"[{escape(name).replace(']', ')')}]({files[entity_id]})" if linked else escape(name)

    ends = end(stated.subject, stated.subject_id), end(stated.object, stated.object_id)
    return Line(RELATED, f"{ends[0]} {escape(stated.type.replace('_', ' '))} {ends[1]} `{stated.record_ids[-1]}`")


def _past(record: Record, selection: Selection) -> Line:
    plain = line(TIMELINE, selection.followed(record), selection.zone)
    return plain._replace(text=f"~~{plain.text}~~") if record.status is Status.SUPERSEDED else plain


def _logged(decision: Logged, texts: Mapping[str, str], selection: Selection) -> Line:
    """Only current `texts` are shown: a reason may quote what was forgotten, which a page must not bring back."""
    when = f"{decision.at.astimezone(selection.zone):%Y-%m-%d %H:%M}"
    subject = f" `{decision.record_id}`" if decision.record_id else ""
    if text := texts.get(decision.record_id or ""):
        subject = f' "{escape(excerpt(text, REMINDER_LENGTH))}"{subject}'
    undone = ", since undone" if decision.undone_by else ""
    who = escape(decision.agent or decision.actor)
    return Line(ACTIVITY, f"{when} {who}: {decision.outcome}{subject}{undone} (`{decision.id}`)")
