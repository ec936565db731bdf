"""The order in which files are taken: oldest first within a sender's lane, and in turn between lanes."""

import re
import time
from collections import deque
from itertools import islice

from custodian.intake.inbox.delivery import Delivery


class Lanes:
    def __init__(self) -> None:
        self._lanes: dict[str, deque[Delivery]] = {}
        self._held: set[str] = set()
        # These have left their lanes until their `retry_at`, so that the files behind them can pass.
        self.waiting: list[Delivery] = []

    def __len__(self) -> int:
        return sum(map(len, self._lanes.values())) + len(self.waiting)

    @property
    def heads(self) -> list[Delivery]:
        return [lane[0] for lane in self._lanes.values()]

    def ready(self) -> list[str]:
        """Return the lanes that have a file and are not held. Those whose last turn is longest ago come first."""
        return [name for name in self._lanes if name not in self._held]

    def head(self, name: str) -> Delivery | None:
        return self._lanes[name][0] if name in self._lanes else None

    def first_in_lane_of(self, delivery: Delivery, count: int) -> list[Delivery]:
        return list(islice(self._lanes.get(_lane(delivery), ()), count))

    def append(self, delivery: Delivery) -> None:
        self._lanes.setdefault(_lane(delivery), deque()).append(delivery)

    def put_first(self, delivery: Delivery) -> None:
        self._lanes.setdefault(_lane(delivery), deque()).appendleft(delivery)

    def remove(self, delivery: Delivery) -> None:
        """Take a file out of its lane.

        The lane goes to the back, so that each gets its turn even with more lanes than a batch holds.
        """
        lane = self._lanes.pop(name := _lane(delivery))
        lane.remove(delivery)
        if lane:
            self._lanes[name] = lane

    def hold(self, delivery: Delivery) -> None:
        """Put it first in its lane, which gets no turn until `release`."""
        self.put_first(delivery)
        self._held.add(_lane(delivery))

    def release(self) -> None:
        self._held.clear()

    def recall_waiting(self) -> None:
        now = time.monotonic()
        due = [delivery for delivery in self.waiting if delivery.retry_at <= now]
        self.waiting = [delivery for delivery in self.waiting if delivery.retry_at > now]
        for delivery in sorted(due, key=age, reverse=True):
            self.put_first(delivery)


def age(delivery: Delivery) -> tuple[float, str]:
    return delivery.written, delivery.name


def _lane(delivery: Delivery) -> str:
    """Return a file's lane, which stands for its likely sender.

    It is made of the file's folder, its Unix owner, and the words that start its name.
    """
    folder, _, name = delivery.name.rpartition("/")
    words = re.match(r"(?:[^\W\d_]+[-_. ])*", name.rpartition(".")[0] + ".")
    return f"{delivery.inbox.channel}/{delivery.uid}/{folder}/{words[0] if words else ''}"
