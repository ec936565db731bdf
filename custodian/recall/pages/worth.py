"""What an item is worth to an agent that starts work, from 0 to about 1, and why. Search hits are no sign of worth."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date

from custodian.domain.judging.overtaking import FLAGGED, is_dated
from custodian.domain.owner import Owner
from custodian.domain.reading import Role
from custodian.domain.record import DEFAULT_IMPORTANCE, Basis, Kind
from custodian.recall.pages.items import Item
from custodian.recall.pages.topics import Origin, Topic, origin_of

PINNED = 10.0
# That someone chose to send or keep a line says as much as the reading model does. Most of a log is passing detail.
_START = {Origin.SENT: 0.4, Origin.MEMORY_FILE: 0.3, Origin.LOG: 0.1, Origin.NOTE: 0.05}
_PER_IMPORTANCE = 0.6
# A memory file begins with what matters most. The bonus halves every so many entries.
_FIRST_IN_FILE, _ENTRIES_TO_HALVE = 0.25, 20
_DECLARED, _FIRST_UNDER_HEADING, _NAMES_THE_OWNER = 0.15, 0.06, 0.1
# A name is a main one once this many other files or conversations have it.
_MAIN_NAME, _SOURCES_OF_A_MAIN_NAME = 0.1, 4
# The days in use after which an item is worth half. What is not listed lasts.
_HALF_LIFE = {Topic.BLOCKED: 3.0, Topic.LATELY: 3.0, Topic.OPEN: 5.0}
_HALF_LIFE_OF_A_COUNT, _HALF_LIFE_IN_A_LOG, _HALF_LIFE_OF_THE_REST = 3.0, 8.0, 60.0
# A line with no date is taken to be this many days old, since memory files lag behind the logs.
_AGE_IF_UNDATED = 2
_COUNT = re.compile(r"(?<![\w:./+#$-])~?\d[\d,]*(?:\+|%|/\d+)?(?= [^\W\d]|[,;)]|$)")
_CODE = re.compile(r"```|~~~")
# Such as "*Kept by the agent.*" or a quotation above the first heading.
_PREAMBLE = re.compile(r">|([*_]).*\1$")


@dataclass
class Weighed:
    item: Item
    topic: Topic
    origin: Origin
    age: int
    worth: float = 0.0
    reasons: list[str] = field(default_factory=list)
    due: date | None = None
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
        return self.topic is Topic.STANDING and bool(_COUNT.search(self.item.text))


class Scale:
    """Weighs items, which must come in the order in which they were stored.

    `in_use` has the latest days on which memory was in use, the earliest first.
    """

    def __init__(self, items: Sequence[Item], owner: Owner, in_use: Sequence[date]) -> None:
        self._owner, self._in_use = owner, in_use
        self._in_file: Counter[str] = Counter()
        self._under_heading: Counter[tuple[str, str | None, str]] = Counter()
        sources = {(name, item.record.provenance.session) for item in items for name in _own_names(item)}
        self._sources = Counter(name for name, _ in sources)

    def weigh(self, item: Item, topic: Topic) -> Weighed:
        record = item.record
        later = len(self._in_use) - bisect_right(self._in_use, record.current_as_of.astimezone(UTC).date())
        one = Weighed(item, topic, origin_of(record), later if is_dated(record) else max(later, _AGE_IF_UNDATED))
        if item.is_pinned:
            one.add(PINNED, "you pinned it")
        elif one.is_given:
            one.add(0.2 + record.importance, f"its sender gave it the importance {record.importance:g}")
        else:
            _estimate(one)
            self._by_place(one)
            self._by_names(one)
            _doubt(one)
            _fade(one)
        return one

    def _by_place(self, one: Weighed) -> None:
        record = one.item.record
        file, section = record.provenance.session, (record.provenance.session, record.folder, one.item.heading)
        if one.origin is Origin.MEMORY_FILE:
            one.add(_FIRST_IN_FILE * 0.5 ** (self._in_file[file] / _ENTRIES_TO_HALVE), f"it is kept in {file}")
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


def _own_names(item: Item) -> list[str]:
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
    if _CODE.search(item.text) or item.text.endswith(":") or (not item.heading and _PREAMBLE.match(item.text)):
        one.scale(0.3, "it cannot be read alone")
    if one.origin is not Origin.MEMORY_FILE and (reading.role is Role.NOTHING or reading.supposed >= FLAGGED):
        one.scale(0.3, "it says nothing that lasts")


def _fade(one: Weighed) -> None:
    if one.origin is Origin.SENT and one.topic is not Topic.LATELY:
        half_life = _HALF_LIFE_OF_THE_REST * 4
    elif one.has_a_count:
        half_life = _HALF_LIFE_OF_A_COUNT
    elif one.origin is Origin.LOG and one.topic is Topic.STANDING:
        half_life = _HALF_LIFE_IN_A_LOG
    else:
        half_life = _HALF_LIFE.get(one.topic, _HALF_LIFE_OF_THE_REST)
    if one.item.reading.temporary >= FLAGGED and not one.item.record.expires_at:
        half_life = 1.0
    factor = 0.5 ** (one.age / half_life)
    one.worth *= factor
    if factor < 0.8:
        one.reasons.append("it may be out of date")
