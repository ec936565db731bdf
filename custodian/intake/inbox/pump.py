"""Keeps files moving through intake: in order within a sender, in turn between senders, and past any that is stuck."""

import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import structlog

from custodian.domain.errors import CustodianError
from custodian.domain.receipt import Result
from custodian.inference.models import blaming
from custodian.intake.admit import Entry
from custodian.intake.batch import take
from custodian.intake.inbox.delivery import Delivery
from custodian.intake.inbox.folder import Inbox
from custodian.runtime.process import Runtime
from custodian.store.database import DatabaseError

# One commit's worth: enough to keep the models' batches full, little enough that a newcomer's turn comes soon.
BATCH_ITEMS = 128
BATCH_CHARACTERS = 500_000
_FIRST_RETRY_SECONDS = 0.1
_LAST_RETRY_SECONDS = 30.0
_UNFINISHED_RETRY_SECONDS = 1.0
# Files written within this time of each other may have been listed in either order.
_SAME_MOMENT_SECONDS = 1.0
# Failures of the machine or a model. The file is not to blame, so it waits for as long as it takes.
_OUTAGES = (CustodianError, OSError, DatabaseError, MemoryError)

log = structlog.get_logger()

Share = tuple[Delivery, list[Entry]]


class Pump:
    def __init__(self, runtime: Runtime, on_results: Callable[[Sequence[Result]], None] = lambda _: None) -> None:
        self._runtime = runtime
        self._on_results = on_results
        self._inboxes = Inbox.all_of(runtime.home)
        self._lanes: dict[str, deque[Delivery]] = {}
        self._waiting: list[Delivery] = []
        self._known: dict[tuple[str, str], list[Delivery]] = {}
        self._faults: dict[Delivery, str] = {}
        self._failures_in_a_row = 0
        self._commit_failed = False
        self._paused_until = 0.0
        for inbox in self._inboxes:
            for claim in inbox.recover():
                self._enqueue(Delivery(runtime, inbox, claim.name, claim.path.lstat(), claim))

    @property
    def fault(self) -> str | None:
        """Why a file cannot be taken in, if one cannot."""
        return next(iter(self._faults.values()), None)

    @property
    def stalled(self) -> bool:
        """Whether the last batch could not be committed. One file's own trouble is no stall."""
        return bool(self._faults and self._commit_failed)

    @property
    def backlog(self) -> int:
        return sum(map(len, self._lanes.values())) + len(self._waiting)

    def scan(self) -> None:
        """Queue the files that have arrived, oldest first."""
        found = [
            Delivery(self._runtime, inbox, name, status)
            for inbox in self._inboxes
            for name, status in inbox.arrivals()
            if all(known.claim for known in self._known.get((inbox.channel, name), ()))
        ]
        for delivery in sorted(found, key=_age):
            self._enqueue(delivery)

    def seconds_to_next(self) -> float | None:
        """How long until there is something to try, if nothing new arrives."""
        due = 0.0 if self._lanes else min((delivery.retry_at for delivery in self._waiting), default=None)
        return None if due is None else max(0.0, max(due, self._paused_until) - time.monotonic())

    def step(self) -> None:
        """Take in one batch, if there is one."""
        if time.monotonic() < self._paused_until:
            return
        self._recall_waiting()
        if shares := self._gather():
            try:
                self._commit(shares)
            except Exception as error:
                self._commit_failed = True
                self._failed([delivery for delivery, _ in shares], error)

    def drain(self) -> None:
        """Take in all that can be now. Files that are still being written stay; an outage is raised."""
        self.scan()
        while not self._runtime.stopping.is_set():
            if not self._lanes and not any(d.due_soon for d in self._waiting if d not in self._faults):
                break
            time.sleep(self.seconds_to_next() or 0)
            self.step()
            if self._failures_in_a_row > 2:
                break
        if self.fault:
            raise CustodianError(f"{self.fault} Nothing is lost: the files wait in the inbox.")

    def _enqueue(self, delivery: Delivery) -> None:
        self._known.setdefault((delivery.inbox.channel, delivery.name), []).append(delivery)
        self._lanes.setdefault(_lane(delivery), deque()).append(delivery)

    def _recall_waiting(self) -> None:
        now = time.monotonic()
        due = [delivery for delivery in self._waiting if delivery.retry_at <= now]
        self._waiting = [delivery for delivery in self._waiting if delivery.retry_at > now]
        for delivery in sorted(due, key=_age, reverse=True):
            self._lanes.setdefault(_lane(delivery), deque()).appendleft(delivery)

    def _gather(self) -> list[Share]:
        """An equal part of the batch from each lane. A suspect gets a batch to itself."""
        shares: list[Share] = []
        lanes = list(self._lanes)[:BATCH_ITEMS]
        for name in lanes:
            # To the back, so that with more lanes than a batch holds, each still gets its turn.
            lane = self._lanes[name] = self._lanes.pop(name)
            room, size = BATCH_ITEMS // len(lanes), BATCH_CHARACTERS // len(lanes)
            while lane and room > 0 and size > 0 and not (shares and (lane[0].suspect or shares[0][0].suspect)):
                delivery = lane.popleft()
                if (entries := self._next_of(delivery, BATCH_ITEMS if delivery.suspect else room, size)) is not None:
                    shares.append((delivery, entries))
                    room -= len(entries)
                    size -= sum(len(entry.submission.text) for entry in entries if entry.submission)
                    room = room if len(entries) >= delivery.remaining else 0
            if not lane:
                del self._lanes[name]
            if shares and shares[0][0].suspect:
                break
        return sorted(shares, key=lambda share: _age(share[0]))

    def _next_of(self, delivery: Delivery, count: int, size: int) -> list[Entry] | None:
        try:
            if delivery.suspect:
                self._load_models()
            if delivery.open():
                return delivery.entries(count, size)
        except Exception as error:
            self._failed([delivery], error)
            return None
        if delivery.gone:
            self._forget(delivery)
        else:
            self._wait(delivery, _UNFINISHED_RETRY_SECONDS)
        return None

    def _load_models(self) -> None:
        """Before an attempt is counted, so that a kill during the slow start is not held against a file."""
        with blaming("embedder"):
            _ = self._runtime.models.embedder.size

    def _commit(self, shares: list[Share]) -> None:
        others = [*(delivery for delivery, _ in shares), *(lane[0] for lane in self._lanes.values())]
        oldest = sorted((delivery for delivery in others if not delivery.deferred), key=_age)[:2]
        batch: list[Entry] = []
        for delivery, entries in shares:
            patient = any(d is not delivery and d.written <= delivery.written + _SAME_MOMENT_SECONDS for d in oldest)
            batch += [replace(entry, patient=True) for entry in entries] if patient else entries
        answers = iter(take(self._runtime, batch))
        self._failures_in_a_row, self._commit_failed = 0, False
        for delivery, entries in shares:
            results = [result for result in [next(answers) for _ in entries] if result]
            try:
                self._advance(delivery, results, deferred=len(results) < len(entries))
            except Exception as error:
                self._failed([delivery], error)

    def _advance(self, delivery: Delivery, results: list[Result], deferred: bool) -> None:
        delivery.results += results
        delivery.deferred = deferred
        delivery.pardon(everything=deferred)
        self._faults.pop(delivery, None)
        self._on_results(results)
        if deferred:
            self._wait(delivery, _UNFINISHED_RETRY_SECONDS)
        elif delivery.remaining:
            self._lanes.setdefault(_lane(delivery), deque()).appendleft(delivery)
        else:
            delivery.finish()
            namesakes = self._known[delivery.inbox.channel, delivery.name]
            for earlier in namesakes[: namesakes.index(delivery)]:
                earlier.overtaken = earlier.claim is not None
            self._forget(delivery)

    def _failed(self, deliveries: list[Delivery], error: Exception) -> None:
        outage = isinstance(error, _OUTAGES)
        log.error("intake failed; the files wait", files=len(deliveries), error=str(error), exc_info=not outage)
        if outage:
            self._paused_until = time.monotonic() + _backoff(self._failures_in_a_row, _UNFINISHED_RETRY_SECONDS)
            self._failures_in_a_row += 1
        for delivery in deliveries:
            if outage:
                self._faults[delivery] = str(error) if isinstance(error, CustodianError) else f"Intake failed: {error}."
            delivery.fail(blameless=outage)
            self._wait(delivery, _LAST_RETRY_SECONDS if outage else _FIRST_RETRY_SECONDS)

    def _wait(self, delivery: Delivery, longest: float) -> None:
        delivery.retry_at = time.monotonic() + _backoff(delivery.retries, longest)
        delivery.retries += 1
        self._waiting.append(delivery)

    def _forget(self, delivery: Delivery) -> None:
        key = (delivery.inbox.channel, delivery.name)
        self._known[key].remove(delivery)
        self._faults.pop(delivery, None)
        if not self._known[key]:
            del self._known[key]


def _backoff(attempts: int, longest: float) -> float:
    return min(_FIRST_RETRY_SECONDS * 2.0 ** min(attempts, 16), longest)


def _age(delivery: Delivery) -> tuple[float, str]:
    return delivery.written, delivery.name


def _lane(delivery: Delivery) -> str:
    """Who probably sent a file, without reading it: its folder, its Unix owner, and the words that start its name."""
    folder, _, name = delivery.name.rpartition("/")
    words = re.match(r"(?:[^\W\d_]+[-_. ])*", name.rpartition(".")[0] + ".")
    return f"{delivery.inbox.channel}/{delivery.uid}/{folder}/{words[0] if words else ''}"
