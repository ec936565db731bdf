"""Fills a budget with the items of most worth, so that no topic, heading or matter crowds out the others."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from custodian.recall.pages.digest import SAME_MATTER, Digest
from custodian.recall.pages.layout import Layout
from custodian.recall.pages.topics import Origin, Topic
from custodian.recall.pages.worth import Weighed

# A line of a log or note that is worth less is left out even where there is room.
LEAST_WORTH = 0.45
# Each item that is chosen from under a heading makes the next one worth this share.
_UNDER_ONE_HEADING = 0.94
# An item of up to this many characters is taken at its worth. A longer one has to earn its room.
_USUAL_LENGTH, _LENGTH_EXPONENT = 80, 0.2


def choose(
    digest: Digest,
    layout: Layout,
    room: int,
    shares: Mapping[Topic, float],
    wanted: Callable[[Weighed], bool] = lambda _: True,
) -> bool:
    """Add items to the layout: pinned ones, then each topic's share of the room, then the best of the rest.

    Returns whether any was left out for want of room.
    """
    chooser = _Chooser(digest, layout, room, lambda one: one.topic in shares and wanted(one))
    chooser.fill(room, lambda one: one.item.is_pinned)
    for topic, share in shares.items():
        chooser.fill(int(room * share), lambda one, topic=topic: one.topic is topic)  # type: ignore[misc]
    return chooser.fill(room, lambda _: True)


def is_eligible(one: Weighed) -> bool:
    return not (one.item.is_kept_out or one.is_restated) and (one.worth >= LEAST_WORTH or _is_owed(one))


def _is_owed(one: Weighed) -> bool:
    """What was sent to be remembered is shown wherever there is room. An event counts only while it is news."""
    return one.origin is Origin.SENT and one.topic is not Topic.LATELY


class _Chooser:
    def __init__(self, digest: Digest, layout: Layout, room: int, wanted: Callable[[Weighed], bool]) -> None:
        self._weighed, self._likeness, self._layout, self._room = digest.weighed, digest.likeness, layout, room
        self._open = np.array([wanted(one) and is_eligible(one) for one in self._weighed], np.bool_)
        self._owed = np.array([_is_owed(one) or one.is_given for one in self._weighed], np.bool_)
        self._worth = np.array([one.worth * _for_length(one) for one in self._weighed])
        self._said = np.zeros(len(self._weighed))
        groups = Counter((one.topic, one.item.heading) for one in self._weighed)
        numbers = {group: n for n, group in enumerate(groups)}
        self._groups = np.array([numbers[one.topic, one.item.heading] for one in self._weighed])

    def fill(self, allowance: int, among: Callable[[Weighed], bool]) -> bool:
        left, crowded_out = self._open & np.array([among(one) for one in self._weighed], np.bool_), False
        while (left := left & (self._owed | (self._said < SAME_MATTER))).any():
            n = int(np.where(left, self._worth * (1 - self._said / 2), -1).argmax())
            left[n], one = False, self._weighed[n]
            if (cost := self._layout.cost(one)) > min(allowance, self._room):
                crowded_out = True
                continue
            allowance, self._room, self._open[n] = allowance - cost, self._room - cost, False
            self._layout.add(one)
            self._said = np.maximum(self._said, self._likeness[n])
            if one.item.heading:
                self._worth[self._groups == self._groups[n]] *= _UNDER_ONE_HEADING
        return crowded_out


def _for_length(one: Weighed) -> float:
    if one.is_given:
        return 1.0
    return float((_USUAL_LENGTH / max(len(one.item.text), _USUAL_LENGTH)) ** _LENGTH_EXPONENT)
