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
from custodian.recall.pages.topics import Origin, Topic, origin_of
from custodian.text.front_matter import PROPERTIES

PINNED = 10.0
# What an item starts from. Someone chose to send or to keep it, or a writer's note merely has it.
_START = {Origin.SENT: 0.4, Origin.MEMORY_FILE: 0.1, Origin.LOG: 0.1, Origin.NOTE: 0.0}
_PER_IMPORTANCE = 0.6

# These are added.
_FIRST_IN_FILE = 0.2  # A file begins with what matters most.
_IN_A_SHORT_FILE = 0.25  # The fewer entries a file has, the more it says that one of them was kept.
_FIRST_UNDER_HEADING = 0.06
_DECLARED = 0.15
_CUED = 0.12
_NAMES_THE_OWNER = 0.1
_MAIN_NAME = 0.1

# These multiply.
_BESIDE_A_MAIN_FILE = 0.6
_IN_PASSING = 0.85
_ROUTINE = 0.7
_UNSURE = 0.6

# Hosts load these at every start. Other files beside them are read when they are needed.
_MAIN_FILES = ("memory.md", "user.md", "claude.md", "agents.md")
# In entries: how soon the bonus for an early place halves, what is a short file, and how long a note's opening is.
_ENTRIES_TO_HALVE, _SHORT_FILE, _LEAD_OF_A_NOTE = 20, 40, 5
_LABEL_WORDS = 4
# A name is a main one once this many other files or conversations have it.
_SOURCES_OF_A_MAIN_NAME = 4
# Below this share of its first worth, an item is said to be possibly out of date.
_FADED = 0.8
# A line with no date is taken to be this many days old, since memory files lag behind the logs.
_AGE_IF_UNDATED = 2
# After a capitalised word, a number is part of a name, as in "Phase 2".
_COUNT = re.compile(r"\b[A-Z][a-z]+ \d\b|(?<![\w:./+#$-])(~?\d[\d,]*(?:\+|%|/\d+)?)(?= [^\W\d]|[,;)]|$)")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+(?:\.\d+)?(?![\d.]\d)")
_WORD = re.compile(r"[^\W\d]{2}")
_CODE = re.compile(r"```|~~")
# Such as "*Kept by the agent.*" or a quotation.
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
        self.reasons.append(reason)

    def scale(self, factor: float, reason: str) -> None:
        self.worth *= factor
        self.reasons.append(reason)

    @property
    def is_given(self) -> bool:
        """Whether the owner or the sender has said what it is worth."""
        record = self.item.record
        return self.item.is_pinned or (record.importance != DEFAULT_IMPORTANCE and record.kind is not Kind.DOCUMENT)

    @property
    def has_a_count(self) -> bool:
        return self.topic is Topic.STANDING and any(_COUNT.findall(self.item.text))


class Scale:
    """Weighs items, which must come in the order in which they were stored.

    `in_use` has the latest days on which memory was in use, the earliest first.
    """

    def __init__(self, items: Sequence[PageItem], owner: Owner, in_use: Sequence[date], zone: tzinfo) -> None:
        self._owner, self._in_use, self._zone = owner, in_use, zone
        self._in_file: Counter[str] = Counter()
        self._sizes = Counter(item.record.provenance.session for item in items)
        self._has_a_main_file = _MAIN_FILES[0] in map(str.lower, self._sizes)
        self._ages: dict[str, list[int]] = defaultdict(list)
        for record in (item.record for item in items if is_dated(item.record)):
            self._ages[record.provenance.session].append(self._days_since(record))
        self._under_heading: Counter[tuple[str, str | None, str]] = Counter()
        sources = {(name, item.record.provenance.session) for item in items for name in _own_names(item)}
        self._sources = Counter(name for name, _ in sources)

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
        file, section = record.provenance.session, (record.provenance.session, record.folder, one.item.heading)
        if one.origin is Origin.MEMORY_FILE:
            early = _FIRST_IN_FILE * 0.5 ** (self._in_file[file] / _ENTRIES_TO_HALVE)
            bonus = early + _IN_A_SHORT_FILE * min(_SHORT_FILE / self._sizes[file], 1)
            is_beside_it = self._has_a_main_file and file.lower() not in _MAIN_FILES
            one.add(bonus * (_BESIDE_A_MAIN_FILE if is_beside_it else 1), f"it is kept in {file}")
        title, _, heading = one.item.heading.partition(" / ")
        if heading == PROPERTIES and not cues.DESCRIBES_THE_PRESENT.match(one.item.text):
            return  # Aliases and telephone numbers are looked up when they are needed.
        if one.origin is Origin.NOTE and title in self._sources and self._in_file[file] < _LEAD_OF_A_NOTE:
            one.add(_FIRST_IN_FILE + _CUED, "it opens your note on that subject")
        if one.origin is not Origin.SENT and not self._under_heading[section]:
            one.add(_FIRST_UNDER_HEADING, "it opens its section")
        self._in_file[file] += 1
        self._under_heading[section] += 1

    def _by_names(self, one: Weighed) -> None:
        name = max(_own_names(one.item), key=self._sources.__getitem__, default="")
        if (sources := self._sources[name]) > 1:
            one.add(
                _MAIN_NAME * min((sources - 1) / _SOURCES_OF_A_MAIN_NAME, 1),
                f"{name} is often named",
            )
        if self._owner.is_named_in(f"{one.item.heading} {one.item.text}") and one.topic is not Topic.OWNER:
            one.add(_NAMES_THE_OWNER, "it names you")
        if one.topic is Topic.PEOPLE and not self._is_someone_known(one):
            one.scale(_UNSURE, "the person is hardly known")

    def _is_someone_known(self, one: Weighed) -> bool:
        item = one.item
        is_declared = one.origin is Origin.SENT or item.record.kind is Kind.PROFILE
        return is_declared or bool(cues.LISTS_PEOPLE.search(f"{item.heading} {item.record.folder}"))

    def _by_cues(self, one: Weighed) -> None:
        item = one.item
        words = f"{item.heading}: {item.text}"
        if cues.IS_ROUTINE.search(item.heading) and one.topic not in (Topic.OWNER, Topic.BLOCKED):
            one.scale(_ROUTINE, "its heading is for routine or reference")
        elif cues.NAMES_THE_WORK.search(item.heading) or cues.HOLDS_UP.search(item.heading):
            one.add(_CUED * 1.5, "its heading says that it matters now")
        elif cues.DESCRIBES_THE_PRESENT.search(item.heading):
            one.add(_CUED * 0.75, "its heading says that it matters now")
        elif one.origin is Origin.LOG and one.topic is Topic.STANDING:
            one.scale(_IN_PASSING, "a log mentions it in passing")
        # In a long heading, such a word is more likely the subject of a story.
        label = f"{item.heading * (len(item.heading.split()) <= _LABEL_WORDS)} {item.text[:40]}"
        if one.topic in (Topic.RULES, Topic.OWNER) and cues.INSTRUCTS.search(label):
            one.add(_CUED, "it is set down as a rule or preference")
        elif one.topic is Topic.RULES and one.origin is not Origin.MEMORY_FILE and not cues.OBLIGES.search(words):
            one.scale(_UNSURE, "it may be no rule")
        if one.topic is Topic.LATELY and cues.IS_AN_OUTCOME.search(words):
            one.add(_CUED, "it is an outcome")


def _own_names(item: PageItem) -> list[str]:
    """Everybody's tools and places say nothing about what matters to this owner."""
    return [name.text for name in item.reading.names if name.type in ("project", "agent", "machine")]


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
        one.scale(1 - FLAGGED + reading.chance(Role.RULE), "it may be no rule")
    if _WORD.search(item.before):
        one.scale(_UNSURE, "it goes on from other sentences")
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
    """The days in use after which the item is worth half."""
    item = one.item
    if item.reading.temporary >= FLAGGED and not item.record.expires_at:
        return 1
    if one.origin is Origin.SENT:
        return 4 if one.topic is Topic.LATELY else 240
    # A log repeats a trouble or a next step for as long as it lasts.
    if one.origin is Origin.LOG and one.topic in (Topic.BLOCKED, Topic.OPEN):
        return 3
    if one.has_a_count or one.topic in (Topic.BLOCKED, Topic.LATELY):
        return 4
    if one.topic is Topic.OPEN or (one.topic is Topic.STANDING and one.origin is Origin.LOG):
        return 8
    return 15 if one.topic is Topic.STANDING and _VERSION.search(item.text) else 60
