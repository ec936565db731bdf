"""Fills a budget with the items of most worth, so that no topic, heading or matter crowds out the others."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from custodian.domain.record import CURATED, Kind
from custodian.recall.pages.digest import Digest
from custodian.recall.pages.layout import Layout
from custodian.recall.pages.likeness import RELATED, SAME_MATTER, TOUCHED
from custodian.recall.pages.topics import Origin, Topic
from custodian.recall.pages.worth import Weighed

# A line of a log or note that is worth less is left out even where there is room.
LEAST_WORTH = 0.42
# Logs and notes have states by the hundred, so one of those has to be worth more.
_LEAST_FOR_A_STATE = 0.52
# A state of less worth than the first is added only while less than the second, as a share of the room, is taken.
_FILLING_BELOW = {Origin.SENT: 0.0, Origin.MEMORY_FILE: 0.58, Origin.LOG: 0.65, Origin.NOTE: 0.65}
_FILLED_TO = {Origin.MEMORY_FILE: 0.7, Origin.LOG: 0.5, Origin.NOTE: 0.5}
# Once this many characters are chosen from under a heading, the next item there is worth half.
_CHARACTERS_TO_HALVE, _CHARACTERS_OF_A_LIST = 300, 900
# Under these topics, a heading stands over a list of which every entry counts.
_LISTS = (Topic.RULES, Topic.BLOCKED, Topic.OPEN)
# Entries of a profile are short, and share words without repeating each other.
_SAME_WORDS = 0.6
# An item of up to this many characters is taken at its worth. A longer one has to earn its room.
_USUAL_LENGTH, _LENGTH_EXPONENT = 70, 0.3


def choose(
    digest: Digest,
    layout: Layout,
    room: int,
    shares: Mapping[Topic, float],
    wanted: Callable[[Weighed], bool] = lambda _: True,
) -> bool:
    """Add items to the layout: pinned ones, then each topic's share of the room, then the best of the rest.

    Return whether any was left out for want of room.
    """
    chooser = _Chooser(digest, layout, room, lambda one: one.topic in shares and wanted(one))
    chooser.fill(room, lambda one: one.item.is_pinned)
    for topic, share in shares.items():
        chooser.fill(int(room * share), partial(_is_of, topic))
    left_out = chooser.fill(room, lambda one: not _is_filling(one))
    for origin, share in _FILLED_TO.items():
        left_out |= chooser.fill(chooser.room - int(room * (1 - share)), partial(_is_filling_from, origin))
    return left_out


def _is_of(topic: Topic, one: Weighed) -> bool:
    return one.topic is topic and not _is_filling(one)


def _is_filling(one: Weighed) -> bool:
    """A middling state is worth reading only where memory has little else to say."""
    return one.topic is Topic.STANDING and one.worth < _FILLING_BELOW[one.origin] and not one.is_given


def _is_filling_from(origin: Origin, one: Weighed) -> bool:
    return one.origin is origin and _is_filling(one)


def is_eligible(one: Weighed) -> bool:
    least = _LEAST_FOR_A_STATE if one.topic is Topic.STANDING else LEAST_WORTH
    return not (one.item.is_kept_out or one.is_restated) and (one.worth >= least or _is_owed(one))


def _is_owed(one: Weighed) -> bool:
    """What was sent to be remembered is shown wherever there is room. An event counts only while it is news."""
    return one.origin is Origin.SENT and one.topic is not Topic.LATELY


class _Chooser:
    def __init__(self, digest: Digest, layout: Layout, room: int, wanted: Callable[[Weighed], bool]) -> None:
        self._weighed, self._likeness, self._layout, self.room = digest.weighed, digest.likeness, layout, room
        self._open = np.array([wanted(one) and is_eligible(one) for one in self._weighed], np.bool_)
        self._too_alike = np.array([_too_alike(one) for one in self._weighed])
        self._worth = np.array([one.worth * _for_length(one) for one in self._weighed])
        self._said = np.zeros(len(self._weighed))
        self._changed_by = np.array(
            [next((m.by for m in one.item.record.marks if m.by), "") for one in self._weighed], np.str_
        )
        numbers: dict[tuple[Topic, str], int] = {}
        self._groups = np.array([numbers.setdefault(_section_of(one), len(numbers)) for one in self._weighed])

    def fill(self, allowance: int, among: Callable[[Weighed], bool]) -> bool:
        left, crowded_out = self._open & np.array([among(one) for one in self._weighed], np.bool_), False
        while (left := left & (self._said < self._too_alike)).any():
            n = int(np.where(left, self._worth * (1 - self._said / 2), -1).argmax())
            left[n], one = False, self._weighed[n]
            if (cost := self._layout.cost(one)) > min(allowance, self.room):
                crowded_out = True
                continue
            allowance, self.room, self._open[n] = allowance - cost, self.room - cost, False
            self._layout.add(one)
            # Whoever keeps a memory file does not say one thing twice under one heading, however alike the words.
            is_a_sibling = (self._groups == self._groups[n]) & (one.origin is Origin.MEMORY_FILE)
            # Nor does an exception say what usually holds, or a change to come what holds today.
            is_apart = is_a_sibling | one.is_an_exception | (self._changed_by == one.item.record.id)
            self._said = np.maximum(self._said, np.minimum(self._likeness[n], np.where(is_apart, TOUCHED, 1)))
            if one.item.heading:
                to_halve = _CHARACTERS_OF_A_LIST if one.topic in _LISTS else _CHARACTERS_TO_HALVE
                self._worth[self._groups == self._groups[n]] *= 0.5 ** (len(one.item.text) / to_halve)
        return crowded_out


def _section_of(one: Weighed) -> tuple[Topic, str]:
    record = one.item.record
    return one.topic, (CURATED in record.tags and record.folder) or one.item.heading


def _too_alike(one: Weighed) -> float:
    """Return the likeness to a chosen item from which this one adds nothing. Logs tell one trouble in many wordings."""
    is_on_a_kept_list = bool(one.item.record.kind is Kind.TASK or one.due) and one.origin is Origin.MEMORY_FILE
    if _is_owed(one) or one.is_given or is_on_a_kept_list:
        return 2.0
    if one.item.record.kind is Kind.PROFILE:
        return _SAME_WORDS
    is_a_logs_rule = one.topic is Topic.RULES and one.origin is Origin.LOG and not one.item.record.approved
    return RELATED if one.topic in (Topic.BLOCKED, Topic.LATELY, Topic.LESSONS) or is_a_logs_rule else SAME_MATTER


def _for_length(one: Weighed) -> float:
    if one.is_given:
        return 1.0
    return float((_USUAL_LENGTH / max(len(one.item.text), _USUAL_LENGTH)) ** _LENGTH_EXPONENT)
