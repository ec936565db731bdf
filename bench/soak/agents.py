"""The processes that write and read while the daemon comes and goes."""

import multiprocessing
import random
import time
from collections import Counter
from contextlib import suppress

from bench import corpus
from bench.soak import statements
from custodian import Client, CustodianError
from custodian import operations as ops
from custodian.client.local import Local
from custodian.config.home import Home

WRITERS, READERS = [f"writer-{letter}" for letter in "abcdefgh"], 4
_FILE_ITEMS = 10
# The rest are judged, which on two cores is what sets the length of the run.
_TURN_SHARE = 0.85
_SECONDS_BETWEEN_READS = 2.0


class Agents:
    def __init__(self, home: Home, submissions: int) -> None:
        self._home, self._each = home, submissions // len(WRITERS)
        self._allowed = multiprocessing.Value("d", 0.0)
        self._done, self._tallies = multiprocessing.Event(), multiprocessing.Queue()
        self._writers = [
            multiprocessing.Process(target=self._write, args=[n], daemon=True) for n in range(len(WRITERS))
        ]
        readers = [multiprocessing.Process(target=self._read, args=[n], daemon=True) for n in range(READERS)]
        for process in (*self._writers, *readers):
            process.start()

    @property
    def submissions(self) -> set[tuple[str, str]]:
        """The agent and the id of each."""
        return {(agent, str(n)) for agent in WRITERS for n in range(self._each)}

    def allow(self, share: float) -> None:
        """Let the writers send this share of their submissions."""
        self._allowed.value = share

    def have_sent_all(self) -> bool:
        return not any(writer.is_alive() for writer in self._writers)

    def stop_reading(self) -> Counter[str]:
        """The number of "reads", and that of each error."""
        self._done.set()
        return sum((self._tallies.get() for _ in range(READERS)), Counter[str]())

    def _write(self, number: int) -> None:
        client, count = Client(self._home.path, agent=WRITERS[number]), self._each
        items = [item for item, _ in corpus.items(count, seed=number, turn_share=_TURN_SHARE)]
        items = [{"text": item["text"], "kind": item.get("kind"), "id": str(n)} for n, item in enumerate(items)]
        for n in range(0, count, statements.EVERY):
            items[n] |= statements.entry(number, n // statements.EVERY)
        for start in range(0, count, _FILE_ITEMS):
            while True:
                # The writers are out of step, so that every run of the daemon finds new work.
                if start + _FILE_ITEMS * (number / len(WRITERS) - 1) < self._allowed.value * count:
                    with suppress(CustodianError):  # The disk is full: nothing was submitted, so try again.
                        client.submit_many(items[start : start + _FILE_ITEMS])
                        break
                time.sleep(0.2)

    def _read(self, number: int) -> None:
        """Through the daemon while it lives, and straight from the database while it does not."""
        local, chance, seen = Local(self._home, f"reader-{number}"), random.Random(number), Counter[str]()
        while not self._done.wait(chance.uniform(0, 2 * _SECONDS_BETWEEN_READS)):
            try:
                ops.search(corpus.question(corpus.parts(chance)), fast=True).via(local.read)
                ops.list_records(limit=5).via(local.read)
                seen["reads"] += 2
            except Exception as error:
                seen[f"{type(error).__name__}: {error}"] += 1
        self._tallies.put(seen)
