"""The five core pages: user, memory, agenda, people and insights."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta

from custodian.domain.entity import Entity, name_key
from custodian.domain.names.sightings import title_of
from custodian.domain.record import Kind, Record
from custodian.recall.pages.choosing import choose, is_eligible
from custodian.recall.pages.digest import Digest, dated_and_open, digest_of, gather
from custodian.recall.pages.layout import Layout, PageLayout
from custodian.recall.pages.selection import INSIGHT_TAG, Selection, name_of
from custodian.recall.pages.text import MORE
from custodian.recall.pages.topics import Origin, Topic, other_person
from custodian.recall.pages.worth import Weighed
from custodian.store.entities import lookup

OVERDUE, TODAY, THIS_WEEK, LATER, UNDATED = "Overdue", "Today", "Next seven days", "Later", "No date"
DOUBTFUL = "Perhaps to do"
INFERRED, LESSONS, AGREED, VOLATILE = "Inferred", "Lessons", "Said by several agents", "Changes often"
WEEK = timedelta(days=7)
# Each topic is sure of this share of its page.
SHARES: dict[str, Mapping[Topic, float]] = {
    "user": {Topic.OWNER: 1.0},
    "memory": {Topic.RULES: 0.25, Topic.STANDING: 0.35, Topic.BLOCKED: 0.12, Topic.LESSONS: 0.1, Topic.LATELY: 0.08},
}

# This holds the layout, and whether anything was left out of it for want of room.
Filled = tuple[Layout, bool]


def core_page(selection: Selection, name: str, budget: int) -> str:
    title, more = f"# {name.capitalize()}\n", f"\n{MORE}\n"
    layout, left_out = PAGES[name](selection, budget - len(title) - len(more))
    body = layout.text() + more * left_out or "\nNothing yet.\n"
    return title + body if len(title + body) <= budget else ""


def _user(selection: Selection, room: int) -> Filled:
    layout = PageLayout(selection.zone, None, lambda _: "", [])
    return layout, choose(_gathered(selection), layout, room, SHARES["user"])


def _memory(selection: Selection, room: int) -> Filled:
    layout = PageLayout(selection.zone, None)
    return layout, choose(_gathered(selection), layout, room, SHARES["memory"])


def _agenda(selection: Selection, room: int) -> Filled:
    """Lay out every open task, however slight: pinned ones first, then by their date, then by their worth."""

    def urgency(one: Weighed) -> str:
        if one.topic is not Topic.OPEN:
            return DOUBTFUL
        if one.due and one.due <= selection.today:
            return TODAY if one.due == selection.today else OVERDUE
        return UNDATED if not one.due else THIS_WEEK if one.due <= selection.today + WEEK else LATER

    tasks = dated_and_open(selection.reader, selection.scope, selection.now, selection.zone)
    digest = digest_of(selection.reader, selection.settings, [], selection.now, tasks)
    listed = [one for one in digest.weighed if one.holds_a_task]
    listed.sort(key=lambda one: (not one.item.is_pinned, one.topic is not Topic.OPEN, one.due or date.max, -one.worth))
    layout = PageLayout(selection.zone, None, urgency, (OVERDUE, TODAY, THIS_WEEK, LATER, UNDATED, DOUBTFUL))
    return _in_turn(layout, listed, room)


def _people(selection: Selection, room: int) -> Filled:
    """An item stands under the person whom it is about, or names first. Each person gets a turn."""
    named = selection.queries.about_people()
    digest = _digest(selection, [*selection.queries.of_kind(Kind.PROFILE), *(record for record, _ in named)])
    entities = {id_: lookup.find(selection.reader, id_) for id_ in {id_ for _, id_ in named}}
    people: dict[str, list[Entity]] = {}
    for record, id_ in named:
        if not any(map(digest.owner.is_called, (entities[id_].name, *entities[id_].aliases))):
            people.setdefault(record.id, []).append(entities[id_])

    def person(one: Weighed) -> str:
        first = _first_named(one, people.get(one.item.record.id, []))
        return name_of(first) if first else other_person(one.item, digest.owner) or ""

    turns: Counter[str] = Counter()
    placed = []
    for one in sorted(digest.weighed, key=lambda one: -one.worth):
        name = "" if (one.topic, one.origin) == (Topic.OWNER, Origin.MEMORY_FILE) else person(one)
        if name and (is_eligible(one) or _is_in_their_note(one, name)):
            turns[name] += 1
            placed.append((not one.item.is_pinned, turns[name], one))
    listed = [one for *_, one in sorted(placed, key=lambda place: place[:2])]
    return _in_turn(PageLayout(selection.zone, None, person, []), listed, room)


def _insights(selection: Selection, room: int) -> Filled:
    """Lay out what the LLM inferred, and what can be extracted without one."""
    queries = selection.queries
    groups = {
        VOLATILE: queries.often_changed(),
        AGREED: queries.repeated(),
        INFERRED: selection.still_true(queries.derived(INSIGHT_TAG)),
    }
    sections = {record.id: section for section, group in groups.items() for record in group}
    listed = _digest(selection, [record for group in groups.values() for record in group]).weighed
    for one in listed:
        one.remark = _remark(sections[one.item.record.id], one.item.record)
    lessons = (one for one in _gathered(selection).weighed if one.topic is Topic.LESSONS and is_eligible(one))
    listed += [one for one in lessons if one.item.record.id not in sections]
    order = (INFERRED, LESSONS, AGREED, VOLATILE)
    layout = PageLayout(selection.zone, None, lambda one: sections.get(one.item.record.id, LESSONS), order)
    listed.sort(key=lambda one: (not one.item.is_pinned, sections.get(one.item.record.id) != INFERRED, -one.worth))
    return _in_turn(layout, [one for one in listed if not one.item.is_kept_out], room)


PAGES: dict[str, Callable[[Selection, int], Filled]] = {
    "user": _user,
    "memory": _memory,
    "agenda": _agenda,
    "people": _people,
    "insights": _insights,
}


def _gathered(selection: Selection) -> Digest:
    return gather(selection.reader, selection.settings, selection.scope, selection.now)


def _digest(selection: Selection, records: Iterable[Record]) -> Digest:
    return digest_of(selection.reader, selection.settings, records, selection.now)


def _in_turn(layout: Layout, listed: Sequence[Weighed], room: int) -> Filled:
    left_out = False
    for one in listed:
        if (cost := layout.cost(one)) <= room:
            layout.add(one)
            room -= cost
        else:
            left_out = True
    return layout, left_out


def _first_named(one: Weighed, people: Sequence[Entity]) -> Entity | None:
    text = name_key(" ".join([one.item.heading, one.item.text, *one.item.record.about]))
    places = [(text.find(name_key(name)), person) for person in people for name in (person.name, *person.aliases)]
    return min((pair for pair in places if pair[0] >= 0), key=lambda pair: pair[0], default=(0, None))[1]


def _is_in_their_note(one: Weighed, person: str) -> bool:
    is_shown = not (one.item.is_kept_out or one.is_restated)
    return is_shown and one.origin is Origin.NOTE and name_key(title_of(one.item.record)) == name_key(person)


def _remark(section: str, record: Record) -> str:
    if section == AGREED:
        return ", ".join(dict.fromkeys(stamp.agent for stamp in (record.provenance, *record.corroborated_by)))
    return f"version {record.version}" if section == VOLATILE else f"cites {', '.join(record.cites)}"
