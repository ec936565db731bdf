"""What an item is worth to an agent that starts work, from 0 to about 1, and why. Search hits are no sign of worth."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, tzinfo

from custodian.domain.judging.overtaking import FLAGGED, is_dated
from custodian.domain.owner import Owner
from custodian.domain.reading import Role
from custodian.domain.record import DEFAULT_IMPORTANCE, Basis, Kind, Record
from custodian.recall.notes import day_of
from custodian.recall.pages import cues
from custodian.recall.pages.items import PageItem
from custodian.recall.pages.main_names import MainNames
from custodian.recall.pages.topics import Origin, Topic, is_a_heading_for_rules, origin_of
from custodian.text.front_matter import PROPERTIES
from custodian.text.names.spelling import name_key

PINNED = 10.0
# From this many entries on, a memory file also holds reference material.
LONG_FILE = 80
# An item starts from one of these, by whether someone chose to send or to keep it, or a writer's note merely has it.
_START = {Origin.SENT: 0.4, Origin.MEMORY_FILE: 0.1, Origin.LOG: 0.1, Origin.NOTE: 0.0}
_PER_IMPORTANCE = 0.6

# These are added.
_FIRST_IN_FILE = 0.2  # A file begins with what matters most.
_IN_A_SHORT_FILE = 0.25  # The fewer entries a file has, the more it says that one of them was kept.
_FIRST_UNDER_HEADING = 0.12  # It mostly says what the section is about. The next has half of this, and so on.
_DECLARED = 0.15
_CUED = 0.12
_NAMES_THE_OWNER = 0.1
_MAIN_NAME = 0.1  # A second has half of this, and so on.

# These multiply.
_BESIDE_A_MAIN_FILE = 0.6
_IN_PASSING = 0.85
_ROUTINE = 0.5
_UNSURE = 0.6
_DETAIL = 0.7

# Hosts load these at every start. Other files beside them are read when they are needed.
_MAIN_FILES = ("memory.md", "user.md", "claude.md", "agents.md")
# These count entries: how soon the bonus for an early place halves, what a short file is, and how long a note's opening
# is.
_ENTRIES_TO_HALVE, _SHORT_FILE, _LEAD_OF_A_NOTE = 20, 40, 5
# Within this many characters, a line says what it is.
_OPENING = 40
# From this chance on, a line that is on no list of tasks is still taken for a plan.
_SURELY = 0.7
# Below this share of its first worth, an item is said to be possibly out of date.
_FADED = 0.8
# A line with no date is taken to be this many days old, since memory files lag behind the logs.
_AGE_IF_UNDATED = 2
# After a capitalised word, a number is part of a name, as in "Phase 2".
_COUNT = re.compile(r"\b[A-Z][a-z]+ \d\b|(?<![\w:./+#$-])(~?\d[\d,]*(?:\+|%|/\d+)?)(?= [^\W\d]|[,;)]|$)")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+(?:\.\d+)?(?![\d.]\d)")
_WORD = re.compile(r"[^\W\d]{2}")
_HASH = re.compile(r"\b(?=[a-f]*\d)[\da-f]{7,40}\b")
_CODE = re.compile(r"```|~~|\b[A-Za-z\d+]{48}")
# This matches an aside, such as "*Kept by the agent.*" or a quotation.
_PREAMBLE = re.compile(r">|([*_]).*\1$")


@dataclass
class Weighed:
    item: PageItem
    topic: Topic
    origin: Origin
    day: date
    age: int
    worth: float = 0.0
    reasons: list[str] = field(default_factory=list)
    due: date | None = None
    holds_a_task: bool = False
    is_restated: bool = False
    remark: str = ""

    def add(self, amount: float, reason: str) -> None:
        self.worth += amount
        self.reasons += filter(None, [reason])

    def scale(self, factor: float, reason: str) -> None:
        self.worth *= factor
        self.reasons.append(reason)

    @property
    def is_given(self) -> bool:
        """Whether the owner or the sender has said what it is worth."""
        record = self.item.record
        return self.item.is_pinned or (record.importance != DEFAULT_IMPORTANCE and record.kind is not Kind.DOCUMENT)

    @property
    def is_an_exception(self) -> bool:
        """Whether someone sent it as holding only for a while, after which the usual state returns."""
        return self.origin is Origin.SENT and bool(
            self.item.record.expires_at or self.item.reading.temporary >= FLAGGED
        )

    @property
    def is_passing(self) -> bool:
        """Whether it tells how things stand at one moment, unlike what something is or where it lives."""
        if self.topic is not Topic.STANDING:
            return self.topic in (Topic.BLOCKED, Topic.OPEN, Topic.LATELY)
        item = self.item
        is_a_report = self.origin is Origin.LOG and cues.IS_A_SNAPSHOT.search(item.heading)
        is_a_plan = self.origin is not Origin.SENT and item.reading.chance(Role.TASK) >= _SURELY
        return bool(
            is_a_plan or is_a_report or cues.REPORTS_A_STATUS.search(item.text) or any(_COUNT.findall(item.text))
        )


class Scale:
    """This weighs items, which must come in the order in which they were stored.

    `in_use` has the latest days on which memory was in use, the earliest first.
    """

    def __init__(
        self, items: Sequence[PageItem], owner: Owner, names: MainNames, in_use: Sequence[date], zone: tzinfo
    ) -> None:
        self._owner, self._names, self._in_use, self._zone = owner, names, in_use, zone
        self._in_file: Counter[str] = Counter()
        self._sizes = Counter(item.record.provenance.session for item in items)
        self._has_a_main_file = _MAIN_FILES[0] in map(str.lower, self._sizes)
        self._ages: dict[str, list[int]] = defaultdict(list)
        for record in (item.record for item in items if is_dated(item.record)):
            self._ages[record.provenance.session].append(self._days_since(record))

    def weigh(self, item: PageItem, topic: Topic) -> Weighed:
        record = item.record
        one = Weighed(item, topic, origin_of(record), day_of(record.occurred_at, self._zone), self._age(record))
        if item.is_pinned:
            one.add(PINNED, "you pinned it")
        elif one.is_given:
            one.add(0.2 + record.importance, f"its sender gave it the importance {record.importance:g}")
        else:
            _estimate(one)
            self._by_place(one)
            self._by_names(one)
            if one.origin is not Origin.SENT:
                self._by_cues(one)
            _doubt(one)
            _fade(one)
        return one

    def _days_since(self, record: Record) -> int:
        return len(self._in_use) - bisect_right(self._in_use, record.current_as_of.astimezone(UTC).date())

    def _age(self, record: Record) -> int:
        """An entry with no date is no newer than the latest of its file that has one."""
        if is_dated(record):
            return self._days_since(record)
        return max(self._days_since(record), min(self._ages[record.provenance.session], default=_AGE_IF_UNDATED))

    def _by_place(self, one: Weighed) -> None:
        record = one.item.record
        file = record.provenance.session
        if one.origin is Origin.MEMORY_FILE:
            early = _FIRST_IN_FILE * 0.5 ** (self._in_file[file] / _ENTRIES_TO_HALVE)
            bonus = early + _IN_A_SHORT_FILE * min(_SHORT_FILE / self._sizes[file], 1)
            is_beside_it = self._has_a_main_file and file.lower() not in _MAIN_FILES
            one.add(bonus * (_BESIDE_A_MAIN_FILE if is_beside_it else 1), f"it is kept in {file}")
        if one.item.heading.partition(" / ")[2] == PROPERTIES and not cues.DESCRIBES_THE_PRESENT.match(one.item.text):
            return  # Aliases and telephone numbers are looked up when they are needed.
        if one.origin is Origin.NOTE and self._in_file[file] < _LEAD_OF_A_NOTE and self._is_its_title(one.item):
            one.add(_FIRST_IN_FILE + _CUED, "it opens your note on that subject")
        if one.origin is not Origin.SENT:
            place = 0 if _is_on_a_list(one) else one.item.place
            one.add(_FIRST_UNDER_HEADING * 0.5**place, "it opens its section" * one.item.opens_its_section)
        self._in_file[file] += 1

    def _is_its_title(self, item: PageItem) -> bool:
        """Return whether a note is named after a main name, and this is its opening or a part on how things stand."""
        title, _, heading = item.heading.partition(" / ")
        is_a_lead = (
            heading in ("", PROPERTIES) or cues.DESCRIBES_THE_PRESENT.search(heading) or cues.INSTRUCTS.search(heading)
        )
        return bool(is_a_lead) and any(name_key(title) == name_key(one.name) for one in self._names.of(item))

    def _by_names(self, one: Weighed) -> None:
        if names := self._names.of(one.item):
            bonus = sum(_MAIN_NAME * name.weight * 0.5**n for n, name in enumerate(names))
            one.add(bonus, f"{names[0].name} is often named")
        if self._owner.is_named_in(f"{one.item.heading} {one.item.text}") and one.topic is not Topic.OWNER:
            one.add(_NAMES_THE_OWNER, "it names you")
        if one.topic is Topic.PEOPLE and not self._is_someone_known(one):
            one.scale(_UNSURE, "the person is hardly known")

    def _is_someone_known(self, one: Weighed) -> bool:
        item = one.item
        is_declared = one.origin is Origin.SENT or item.record.kind is Kind.PROFILE
        return is_declared or bool(cues.LISTS_PEOPLE.search(f"{item.heading} {item.record.folder}"))

    def _by_cues(self, one: Weighed) -> None:
        _by_heading(one)
        if one.topic in (Topic.RULES, Topic.OWNER):
            self._as_a_rule(one)
        elif one.topic is Topic.LATELY:
            _as_news(one)
        elif one.topic is Topic.STANDING:
            self._as_a_state(one)
        elif one.topic is Topic.LESSONS and one.origin is Origin.LOG:
            self._as_a_lesson(one)

    def _as_a_lesson(self, one: Weighed) -> None:
        """A log files much under "Lessons" that merely happened."""
        teaches = one.item.reading.chance(Role.KNOWLEDGE, Role.RULE) >= FLAGGED
        if not (teaches or self._owner.is_named_in(one.item.text)):
            one.scale(_UNSURE, "it may be no lesson")

    def _as_a_state(self, one: Weighed) -> None:
        item = one.item
        says_what_it_is = item.opens_its_section and (_is_marked(item) or self._names.is_about_one(item))
        if item.reading.role is Role.HAPPENING:
            one.scale(_DETAIL, "it is history")
        elif item.reading.role in (Role.KNOWLEDGE, Role.NOTHING) and not says_what_it_is:
            one.scale(_DETAIL, "it is background")
        elif (
            self._sizes[item.record.provenance.session] > LONG_FILE
            and one.origin is Origin.MEMORY_FILE
            and not (says_what_it_is or _is_marked(item))
        ):
            one.scale(_DETAIL, "it is a detail of a long file")
        if one.origin is not Origin.MEMORY_FILE and not self._names.is_about_one(item):
            one.scale(_IN_PASSING, "its subject is none of your main ones")

    def _as_a_rule(self, one: Weighed) -> None:
        item = one.item
        words, is_rule = f"{item.heading}: {item.text}", one.topic is Topic.RULES
        if cues.ASKS_FIRST.search(item.text):
            one.add(2 * _CUED, "it says what to ask you first")
        elif is_a_heading_for_rules(item.heading) or cues.INSTRUCTS.search(item.text[:_OPENING]):
            one.add(_CUED, "it is set down as a rule or preference")
        elif is_rule and one.origin is Origin.NOTE and not self._owner.is_named_in(words):
            one.scale(_UNSURE, "it may be a rule only within its note")
        elif is_rule and one.origin is not Origin.MEMORY_FILE and not cues.OBLIGES.search(words):
            one.scale(_ROUTINE, "it may be no rule")


def _is_on_a_list(one: Weighed) -> bool:
    """In a list of blockers, each counts as much as the first."""
    return one.topic is Topic.BLOCKED and bool(cues.HOLDS_UP.search(one.item.heading))


def _is_marked(item: PageItem) -> bool:
    """Return whether a heading above it says that it matters."""
    return any(
        cue.search(item.filed_under) for cue in (cues.NAMES_THE_WORK, cues.DESCRIBES_THE_PRESENT, cues.IS_STRESSED)
    )


def _by_heading(one: Weighed) -> None:
    item = one.item
    if cues.IS_ROUTINE.search(f"{item.filed_under} {item.label}") and one.topic not in (Topic.OWNER, Topic.BLOCKED):
        one.scale(_ROUTINE, "its heading is for routine or reference")
    elif cues.NAMES_THE_WORK.search(item.heading) or cues.HOLDS_UP.search(item.heading):
        one.add(_CUED * 1.5, "its heading says that it matters now")
    elif one.origin is Origin.MEMORY_FILE and cues.IS_STRESSED.search(item.filed_under):
        one.add(_CUED, "its heading stresses it")
    elif cues.DESCRIBES_THE_PRESENT.search(item.heading or item.label):
        one.add(_CUED * 0.75, "its heading says that it matters now")
    elif one.origin is Origin.LOG and one.topic is Topic.STANDING:
        one.scale(_IN_PASSING, "a log mentions it in passing")


def _as_news(one: Weighed) -> None:
    """A section of a log tells one piece of news, and then how it came about."""
    item = one.item
    if _is_an_outcome(item):
        one.add(_CUED, "it is an outcome")
    elif not item.opens_its_section:
        one.scale(_ROUTINE, "it is a step on the way")


def _is_an_outcome(item: PageItem) -> bool:
    return bool(cues.IS_AN_OUTCOME.search(f"{item.heading * item.opens_its_section} {item.text}"))


def _estimate(one: Weighed) -> None:
    record, reading = one.item.record, one.item.reading
    one.add(_START[one.origin] + _PER_IMPORTANCE * reading.importance, f"it reads as {_grade(reading.importance)}")
    if record.kind in (Kind.RULE, Kind.TASK, Kind.PROFILE, Kind.EXPERIENCE) and one.topic is not Topic.LATELY:
        # In a log, the kind was only guessed from a heading.
        is_likely = reading.chance(Role.RULE, Role.TASK, Role.KNOWLEDGE) if one.origin is Origin.LOG else 1.0
        one.add(_DECLARED * is_likely, f"it is filed as {record.kind}")
    if record.approved and record.kind is not Kind.DOCUMENT:
        one.add(_DECLARED, "you wrote or approved it")
    if one.topic is Topic.BLOCKED:
        one.add(_DECLARED * reading.blocker, "it holds something up")


def _grade(importance: float) -> str:
    return "important" if importance >= 0.65 else "useful" if importance >= 0.4 else "a detail"


def _doubt(one: Weighed) -> None:
    item, reading = one.item, one.item.reading
    if item.record.basis is Basis.INFERRED:
        one.scale(0.7, "it is only inferred")
    if item.record.provenance.automated:
        one.scale(0.5, "a scheduled job wrote it")
    if one.origin is Origin.SENT:
        return
    if one.origin is Origin.LOG and item.record.kind is Kind.RULE and reading.chance(Role.RULE) < FLAGGED:
        one.scale(_UNSURE, "it may be no rule")
    leans = cues.LEANS_ON_ANOTHER.match(item.text) and item.record.kind is not Kind.RULE
    if leans or _WORD.search(item.before) or item.text.endswith((";", ",")):
        one.scale(_ROUTINE, "it goes on from other sentences")
    elif item.has_a_lead and item.text[:1].islower() and one.topic is Topic.RULES:
        one.scale(_UNSURE, "it goes on from other sentences")
    elif item.has_a_lead and one.topic is not Topic.OWNER:
        one.scale(_IN_PASSING, "it is one entry of a list")
    elif item.has_a_lead and not (_is_marked(item) or cues.INSTRUCTS.search(item.filed_under)):
        one.scale(_DETAIL, "it is one entry of a list")
    if len(_HASH.findall(item.text)) > 2:
        one.scale(_UNSURE, "it is a list of commits")
    if _CODE.search(item.text) or item.text.endswith(":") or _PREAMBLE.match(item.before.strip(": ") or item.text):
        one.scale(0.3, "it cannot be read alone")
    if one.origin is not Origin.MEMORY_FILE and (reading.role is Role.NOTHING or reading.supposed >= FLAGGED):
        one.scale(0.3, "it says nothing that lasts")


def _fade(one: Weighed) -> None:
    factor = 0.5 ** (one.age / _half_life(one))
    one.worth *= factor
    if factor < _FADED:
        one.reasons.append("it may be out of date")


def _half_life(one: Weighed) -> float:
    """Return the days in use after which the item is worth half."""
    item = one.item
    if item.reading.temporary >= FLAGGED and not item.record.expires_at:
        return 1
    if one.origin is Origin.SENT:
        return 4 if one.topic is Topic.LATELY else 240
    if one.topic is Topic.LATELY and _is_an_outcome(item):
        return 3
    if one.is_passing:
        # A log repeats a trouble or a next step for as long as it lasts. A memory file need not.
        return 2.5 if one.origin is Origin.LOG else 5
    if one.topic is Topic.STANDING and (one.origin is Origin.LOG or _VERSION.search(item.text)):
        return 15
    return 60
