"""Where an item comes from, and which part of the briefing it belongs in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, StrEnum, auto
from itertools import groupby

from custodian.domain.judging.overtaking import FLAGGED
from custodian.domain.owner import Owner, declared_in
from custodian.domain.reading import Role
from custodian.domain.record import CURATED, Kind, Record
from custodian.domain.speech import CAPTURED
from custodian.recall.pages import cues
from custodian.recall.pages.items import PageItem
from custodian.text.names.mentions import concerns_a_person
from custodian.text.owner import OWNER_NOUNS, is_owner, opens_with_owner

_DAY_IN_NAME = re.compile(r"\d{4}[-_]?\d\d[-_]?\d\d")
_NAME = re.compile(r"[^\W\d_a-z][\w.'’-]*(?: [^\W\d_a-z][\w.'’-]*){0,2}")
# Against an entry's kind, the reading model must be this sure.
_SURE = 0.8
# With the writer's word for it, this is enough.
_POSSIBLE = 0.3
_HEADING_WORDS = 4
# A name this near the start of an item is its subject.
_SUBJECT_WITHIN, _LABEL_WITHIN = 24, 40


class Origin(Enum):
    SENT = auto()  # An agent or the owner told memory this one thing.
    MEMORY_FILE = auto()  # Someone keeps it in a file that is not the log of a day.
    LOG = auto()
    NOTE = auto()


class Topic(StrEnum):
    OWNER = "The owner"
    PEOPLE = "People"
    RULES = "Rules"
    STANDING = "Projects and set-up"
    BLOCKED = "Blocked or broken"
    OPEN = "Open and due"
    LESSONS = "Lessons"
    LATELY = "Lately"


def origin_of(record: Record) -> Origin:
    if record.kind is Kind.DOCUMENT:
        return Origin.LOG if _DAY_IN_NAME.search(record.folder or "") else Origin.NOTE
    if CURATED in record.tags:
        is_log = record.kind is Kind.EVENT or _DAY_IN_NAME.search(record.provenance.session)
        return Origin.LOG if is_log else Origin.MEMORY_FILE
    return Origin.LOG if record.kind is Kind.SUMMARY or _tells_a_session(record) else Origin.SENT


def topic_of(item: PageItem, owner: Owner) -> Topic:
    """Return the topic of an item that is no open task."""
    record, reading, origin = item.record, item.reading, origin_of(item.record)
    if record.kind is Kind.RULE:
        return Topic.RULES
    if record.kind is Kind.SUMMARY or _tells_a_session(record) or (record.kind, origin) == (Kind.EVENT, Origin.SENT):
        return Topic.LATELY
    if record.kind is Kind.EXPERIENCE:
        return Topic.LESSONS
    if other_person(item, owner):
        return Topic.PEOPLE
    if is_of_the_owner(record) or _describes_the_owner(item, owner):
        return Topic.OWNER
    if origin is not Origin.SENT and _is_set_down_as_a_rule(item, owner):
        return Topic.RULES
    is_blocker = reading.blocker >= FLAGGED and reading.chance(Role.STATE, Role.HAPPENING, Role.TASK) >= _SURE
    is_blocker &= origin is Origin.SENT or bool(cues.SPEAKS_OF_TROUBLE.search(item.text))
    if is_blocker or (cues.HOLDS_UP.search(item.heading) and reading.role is not Role.HAPPENING):
        return Topic.STANDING if cues.IS_CLEARED.search(item.text) else Topic.BLOCKED
    if origin is Origin.SENT:
        return Topic.STANDING
    if (
        cues.LISTS_WHAT_IS_LEFT.search(item.subject)
        and origin is not Origin.NOTE
        and not cues.IS_DONE.search(item.text)
    ):
        return Topic.OPEN
    if reading.chance(Role.RULE) >= _SURE:
        return Topic.RULES
    if reading.chance(Role.KNOWLEDGE) >= FLAGGED and cues.LISTS_LESSONS.search(f"{item.heading} {item.label}"):
        return Topic.LESSONS
    is_news = reading.role is Role.HAPPENING or (item.opens_its_section and cues.IS_AN_OUTCOME.search(item.heading))
    return Topic.LATELY if origin is Origin.LOG and is_news else Topic.STANDING


def is_plainly_a_task(item: PageItem, owner: Owner) -> bool:
    """Return whether an item's open task is plainly one.

    The agenda lists them all, but a terse fact reads much like an order.
    """
    if item.record.kind is Kind.TASK or origin_of(item.record) is Origin.SENT:
        return True
    is_likely = origin_of(item.record) is Origin.LOG and item.reading.chance(Role.TASK) >= _SURE
    return bool(is_likely or cues.LISTS_TASKS.search(item.subject)) and not _is_an_instruction(item, owner)


def _is_set_down_as_a_rule(item: PageItem, owner: Owner) -> bool:
    """A memory file's list of rules stays whole, but for what is plainly a setting."""
    reading = item.reading
    is_listed = origin_of(item.record) is Origin.MEMORY_FILE and is_a_heading_for_rules(item.heading)
    is_listed &= reading.chance(Role.STATE) < _SURE or not item.label
    # "The merge needs approval" is about one merge.
    asks_first = cues.ASKS_FIRST.search(item.text) and reading.blocker < _SURE
    if is_listed or (asks_first and reading.role is not Role.HAPPENING):
        return True
    return _is_an_instruction(item, owner)


def is_a_heading_for_rules(heading: str) -> bool:
    """In a long heading, such a word is more likely the subject of a story."""
    return len(heading.split()) <= _HEADING_WORDS and bool(cues.INSTRUCTS.search(heading))


def _is_an_instruction(item: PageItem, owner: Owner) -> bool:
    """Return whether a file reports it as the owner's directive or preference."""
    label = f"{item.heading} {item.text[:_LABEL_WITHIN]}"
    is_theirs = owner.is_named_in(label) or any(noun in label.lower().split() for noun in OWNER_NOUNS)
    is_worded_so = cues.INSTRUCTS.search(label) or cues.OBLIGES.search(item.text)
    return is_theirs and bool(is_worded_so) and item.reading.chance(Role.RULE) >= _POSSIBLE


def with_their_people(items: Sequence[PageItem], owner: Owner) -> list[PageItem]:
    """A profile may have a section on someone else, whose entries do not each say so."""
    found: list[PageItem] = []
    for _, section in groupby(items, key=lambda item: (item.record.provenance.session, item.heading)):
        entries = list(section)
        person = _person_of_section(entries, owner)
        found += [replace(item, person=person) for item in entries] if person else entries
    return found


def _person_of_section(entries: Sequence[PageItem], owner: Owner) -> str:
    first = entries[0]
    # While the owner's name is unknown, a name in a heading may be theirs.
    if (
        first.record.kind is not Kind.PROFILE
        or not first.heading
        or not (owner.name or cues.IS_MY_RELATION.search(first.text))
    ):
        return ""
    if owner.is_named_in(first.heading) or owner.opens(first.text) or cues.IS_THE_OWNERS.search(first.heading):
        return ""
    if (named := declared_in([first.text]).name) and not owner.is_called(named):
        return named
    is_of_a_person = first.reading.about_person >= FLAGGED or cues.NAMES_A_RELATION.search(first.text)
    is_a_name = _NAME.fullmatch(first.heading) and not cues.LISTS_PEOPLE.search(first.heading)
    return first.heading if is_of_a_person and is_a_name else ""


def other_person(item: PageItem, owner: Owner) -> str | None:
    """Return the person other than the owner whom the item, or the heading above it, is about."""
    if item.record.kind is Kind.DOCUMENT and item.reading.about_person >= FLAGGED and _is_titled_by_name(item, owner):
        return item.heading.partition(" / ")[0]
    if item.person or owner.opens(item.text) or owner.is_named_in(item.heading):
        return item.person or None
    people = (name.text for name in item.reading.names if name.type == "person" and name.text[:1].isupper())
    subjects = (name for name in people if name in item.heading or name.split()[0] in item.text[:_SUBJECT_WITHIN])
    others = (name for name in subjects if not owner.is_named_in(name))
    return next(others, None) if item.reading.about_person >= FLAGGED else None


def _is_titled_by_name(item: PageItem, owner: Owner) -> bool:
    """Return whether a note has a person's name as its title, as a note "Bo" that begins "Ana's brother" does."""
    title = item.heading.partition(" / ")[0]
    return bool(_NAME.fullmatch(title) and cues.NAMES_A_RELATION.search(item.text)) and not owner.is_named_in(title)


def is_of_the_owner(record: Record) -> bool:
    if record.kind is not Kind.FACT:
        return record.kind is Kind.PROFILE
    if any(map(is_owner, record.about)):
        return True
    return opens_with_owner(record.text) and concerns_a_person(record.text)


def _describes_the_owner(item: PageItem, owner: Owner) -> bool:
    """In an agent's own files, "I" is the agent, so only the owner's name counts there."""
    reading, origin = item.reading, origin_of(item.record)
    if reading.role not in (Role.STATE, Role.RULE) or reading.blocker >= FLAGGED:
        return False
    if origin is Origin.SENT and (reading.about_owner >= _SURE or any(map(owner.is_called, item.record.about))):
        return True
    if origin is Origin.LOG and reading.about_owner < FLAGGED:
        return False
    return owner.opens(item.text) or (origin is not Origin.LOG and owner.opens(item.heading.removeprefix("About ")))


def _tells_a_session(record: Record) -> bool:
    return record.kind is Kind.EXPERIENCE and CAPTURED in record.tags
