"""Keeps files moving through intake: in order within a sender, in turn between senders, and past any that is stuck."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import structlog

from custodian.domain.errors import CustodianError
from custodian.domain.receipt import Result
from custodian.inference.models import as_model_error
from custodian.intake.admit import Entry
from custodian.intake.batch import take
from custodian.intake.inbox.ahead import ReadingAhead
from custodian.intake.inbox.delivery import Delivery, State
from custodian.intake.inbox.folder import Claim, Inbox
from custodian.intake.inbox.lanes import Lanes, age
from custodian.intake.inbox.pace import BATCH_ITEMS, Pace
from custodian.runtime.background import in_background
from custodian.runtime.process import Runtime
from custodian.store.database import DatabaseError
from custodian.store.failures import explain

_FIRST_RETRY_SECONDS = 0.1
_LAST_RETRY_SECONDS = 30.0
_UNFINISHED_RETRY_SECONDS = 1.0
_LOOK_SECONDS = 0.05
_BATCHES_AHEAD = 2
# At a stop, an oversized entry gets this long to finish. Otherwise the next start takes it again.
_PARTING_SECONDS = 10.0
# Files written within this time of each other may have been listed in either order.
_SAME_MOMENT_SECONDS = 1.0
# These are failures of the machine or a model. The file is not to blame, so it waits for as long as it takes.
_OUTAGES = (CustodianError, OSError, DatabaseError, MemoryError)

log = structlog.get_logger()

Answers = list[Result | None]


class Slice(NamedTuple):
    """One file's part of a batch."""

    delivery: Delivery
    entries: list[Entry]


class IntakeQueue:
    def __init__(
        self,
        runtime: Runtime,
        on_results: Callable[[Sequence[Result]], None] = lambda _: None,
        batch_seconds: float | None = None,
    ) -> None:
        """With `batch_seconds`, a batch takes about that long, and an entry too large for one is taken beside them."""
        self._runtime = runtime
        self._on_results = on_results
        self._pace = Pace(batch_seconds)
        self._inboxes = Inbox.all_of(runtime.home)
        self._lanes = Lanes()
        self._ahead = ReadingAhead(runtime)
        self._by_name: dict[tuple[str, str], list[Delivery]] = {}
        # A later file of the same name has its receipt already, which these must not overwrite.
        self._outdated: set[Delivery] = set()
        self._oversized: tuple[Slice, Future[Answers]] | None = None
        self._faults: dict[Delivery, str] = {}
        self._outages_in_a_row = 0
        self._paused_until = 0.0
        for inbox in self._inboxes:
            self._adopt(inbox.recover())

    @property
    def fault(self) -> str | None:
        """Why a file cannot be taken in, if one cannot."""
        return next(iter(self._faults.values()), None)

    @property
    def backlog(self) -> int:
        return len(self._lanes)

    def scan(self) -> None:
        """Queue the files that have arrived, oldest first."""
        # A daemon that lost its lock may claim a file before it notices, and stops without finishing it.
        for inbox in self._inboxes:
            self._adopt(inbox.claims())
        found = [
            Delivery(self._runtime, inbox, name, status)
            for inbox in self._inboxes
            for name, status in inbox.arrivals()
            if all(known.claim for known in self._by_name.get((inbox.channel, name), ()))
        ]
        for delivery in sorted(found, key=age):
            self._enqueue(delivery)

    def seconds_to_next(self) -> float | None:
        """Return how long it is until there is something to try, if nothing new arrives."""
        now = time.monotonic()
        times = [now] if self._lanes.ready() else [delivery.retry_at for delivery in self._lanes.waiting]
        if self._oversized:
            times.append(now + _LOOK_SECONDS)
        return max(0.0, max(min(times), self._paused_until) - now) if times else None

    def step(self) -> None:
        """Take in one batch, if there is one."""
        self._collect_oversized()
        if time.monotonic() < self._paused_until:
            return
        self._lanes.recall_waiting()
        if slices := self._gather():
            self._settle(slices, partial(self._take_timed, slices))

    def drain(self) -> None:
        """Take in all that can be now. Files that are still being written stay; an outage is raised."""
        self.scan()
        while not self._runtime.stopping.is_set() and self._has_work_soon() and self._outages_in_a_row <= 2:
            time.sleep(self.seconds_to_next() or 0)
            self.step()
        if self.fault:
            raise CustodianError(f"{self.fault} Nothing is lost: the files wait in the inbox.")

    def close(self) -> None:
        self._ahead.close()
        if self._oversized:
            (delivery, _), answers = self._oversized
            wait([answers], _PARTING_SECONDS)
            delivery.clear_attempts()
            self._collect_oversized()

    def _has_work_soon(self) -> bool:
        waiting = (delivery for delivery in self._lanes.waiting if delivery not in self._faults)
        return bool(self._lanes.heads) or any(not delivery.waits_for_its_writer for delivery in waiting)

    def _adopt(self, claims: Sequence[Claim]) -> None:
        """Queue the claimed files that are not in this queue yet."""
        for claim in claims:
            if all(known.claim != claim for known in self._by_name.get((claim.inbox.channel, claim.name), ())):
                with suppress(FileNotFoundError):
                    self._enqueue(Delivery(self._runtime, claim.inbox, claim.name, claim.path.lstat(), claim))

    def _enqueue(self, delivery: Delivery) -> None:
        self._by_name.setdefault((delivery.inbox.channel, delivery.name), []).append(delivery)
        self._lanes.append(delivery)

    def _gather(self) -> list[Slice]:
        """Gather a batch, with an equal part from each lane while there is room.

        A suspect file gets a batch to itself.
        """
        slices: list[Slice] = []
        names, room = self._lanes.ready()[:BATCH_ITEMS], 1.0
        for name in names:
            if (head := self._lanes.head(name)) and head.is_suspect and not slices:
                if alone := self._next_slice(head, BATCH_ITEMS, 1.0):
                    return [alone]
                continue
            taken = self._from_lane(name, BATCH_ITEMS // len(names), 1 / len(names))
            slices += taken
            if (room := room - sum(map(self._weigh, taken))) <= 0:
                break
        return sorted(slices, key=lambda one: age(one.delivery))

    def _from_lane(self, name: str, count: int, room: float) -> list[Slice]:
        slices: list[Slice] = []
        while count > 0 and room > 0 and (head := self._lanes.head(name)) and not head.is_suspect:
            if one := self._next_slice(head, count, room, follows_another=bool(slices)):
                slices.append(one)
                count, room = count - len(one.entries), room - self._weigh(one)
            if head.state in (State.DECIDING, State.DEFERRED) and (not one or len(one.entries) < head.remaining):
                break
        return slices

    def _next_slice(self, delivery: Delivery, count: int, room: float, follows_another: bool = False) -> Slice | None:
        """Take a file out of its lane, and return its slice of this batch.

        If it has nothing for this batch, it is put where it belongs and None is returned.
        """
        self._lanes.remove(delivery)
        try:
            if delivery.is_suspect:
                self._load_models()
            one = Slice(delivery, delivery.next_slice(count, room, self._pace)) if delivery.open() else None
        except Exception as error:
            self._failed([delivery], error)
            return None
        if delivery.state is State.GONE:
            self._forget(delivery)
        elif one is None:
            self._postpone(delivery)
        # One that keeps failing is taken with nothing beside it, to be sure that it is the cause.
        elif not any(map(self._pace.is_oversized, one.entries)) or delivery.has_failed_twice:
            return one
        elif follows_another:
            self._lanes.put_first(delivery)
        else:
            self._start_oversized(one)
        return None

    def _weigh(self, one: Slice) -> float:
        return sum(map(self._pace.weigh, one.entries))

    def _load_models(self) -> None:
        """Load the models before an attempt is counted, so that a kill during the slow start is not held against a
        file.
        """
        with as_model_error("embedder"):
            _ = self._runtime.models.embedder.size

    def _start_oversized(self, one: Slice) -> None:
        """Take an oversized entry in a thread of its own.

        Its lane waits while the others go on. Only one such entry is in hand at a time.
        """
        self._lanes.hold(one.delivery)
        if self._oversized:
            one.delivery.clear_attempts()
        else:
            self._oversized = one, in_background("oversized entry", partial(take, self._runtime, self._batch([one])))

    def _collect_oversized(self) -> None:
        if self._oversized and self._oversized[1].done():
            (one, answers), self._oversized = self._oversized, None
            self._lanes.release()
            self._lanes.remove(one.delivery)
            self._settle([one], answers.result)

    def _batch(self, slices: list[Slice]) -> list[Entry]:
        """Join the slices into a batch.

        An entry may be deferred if another file, which may hold its target, is at least as old as its own.
        """
        queued = {*(delivery for delivery, _ in slices), *self._lanes.heads}
        oldest = sorted((delivery for delivery in queued if delivery.state is not State.DEFERRED), key=age)[:2]
        batch: list[Entry] = []
        for delivery, entries in slices:
            may_defer = any(d is not delivery and d.written <= delivery.written + _SAME_MOMENT_SECONDS for d in oldest)
            batch += [replace(entry, may_defer=True) for entry in entries] if may_defer else entries
        return batch

    def _take_timed(self, slices: list[Slice]) -> Answers:
        began, batch = time.monotonic(), self._batch(slices)
        answers = take(self._runtime, batch, self._ahead.advance(batch, self._upcoming(slices)))
        # Replays cost next to nothing, and would make the next batch of new entries too large.
        if all(answer and not answer.replay for answer in answers):
            self._pace.learn(batch, time.monotonic() - began)
        return answers

    def _upcoming(self, slices: list[Slice]) -> list[Entry]:
        """Return the entries that will probably make the next batches.

        There are none during a suspect file's attempt, which must not be blamed for another file's crash.
        """
        in_hand = {delivery: len(entries) for delivery, entries in slices}
        largest = max(in_hand, key=in_hand.__getitem__)
        wanted, found = 0 if largest.is_suspect else _BATCHES_AHEAD * sum(in_hand.values()), list[Entry]()
        for delivery in (*in_hand, *self._lanes.first_in_lane_of(largest, wanted)):
            if len(found) < wanted:
                found += delivery.upcoming(in_hand.get(delivery, 0), wanted - len(found), self._pace)
        return found

    def _settle(self, slices: list[Slice], decide: Callable[[], Answers]) -> None:
        try:
            answers = iter(decide())
        except Exception as error:
            self._failed([delivery for delivery, _ in slices], error)
            return
        self._outages_in_a_row = 0
        for delivery, entries in slices:
            results = [result for result in [next(answers) for _ in entries] if result]
            try:
                self._advance(delivery, results, deferred=len(results) < len(entries))
            except Exception as error:
                self._failed([delivery], error)

    def _advance(self, delivery: Delivery, results: list[Result], deferred: bool) -> None:
        delivery.advance(results, deferred=deferred)
        self._faults.pop(delivery, None)
        self._on_results(results)
        if deferred:
            self._postpone(delivery)
        elif delivery.remaining:
            self._lanes.put_first(delivery)
        else:
            delivery.finish(with_receipt=delivery not in self._outdated)
            self._runtime.demand.report("receipt", time.time() - delivery.arrived)
            namesakes = self._by_name[delivery.inbox.channel, delivery.name]
            self._outdated.update(earlier for earlier in namesakes[: namesakes.index(delivery)] if earlier.claim)
            self._forget(delivery)

    def _failed(self, deliveries: list[Delivery], error: Exception) -> None:
        outage = isinstance(error, _OUTAGES)
        log.error("intake failed; the files wait", files=len(deliveries), error=str(error), exc_info=not outage)
        if outage:
            pause = _FIRST_RETRY_SECONDS * 2.0 ** min(self._outages_in_a_row, 16)
            self._paused_until = time.monotonic() + min(pause, _UNFINISHED_RETRY_SECONDS)
            self._outages_in_a_row += 1
        for delivery in deliveries:
            if outage:
                self._faults[delivery] = _describe(error)
            delivery.fail(outage=outage)
            self._postpone(delivery, _LAST_RETRY_SECONDS if outage else _FIRST_RETRY_SECONDS)

    def _postpone(self, delivery: Delivery, longest: float = _UNFINISHED_RETRY_SECONDS) -> None:
        delivery.postpone(_FIRST_RETRY_SECONDS, longest)
        self._lanes.waiting.append(delivery)

    def _forget(self, delivery: Delivery) -> None:
        key = (delivery.inbox.channel, delivery.name)
        self._by_name[key].remove(delivery)
        self._faults.pop(delivery, None)
        self._outdated.discard(delivery)
        if not self._by_name[key]:
            del self._by_name[key]


def _describe(outage: Exception) -> str:
    if isinstance(outage, DatabaseError):
        return explain(outage)
    return str(outage) if isinstance(outage, CustodianError) else f"Intake failed: {outage}."
