"""The canary: one record's whole life, by the ways that agents use. It lives in a scope that readers leave out."""

import secrets
from functools import partial
from pathlib import Path
from typing import Any

from custodian import clock
from custodian import operations as ops
from custodian.config.home import Home
from custodian.domain.decision import Outcome
from custodian.domain.errors import CustodianError
from custodian.domain.query import Evidence, Hit, Query
from custodian.domain.receipt import Result
from custodian.domain.record import CANARY_SCOPE
from custodian.files import write_atomically
from custodian.intake.inbox.queue import IntakeQueue
from custodian.recall.search import operations
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime
from custodian.store.index import search_index
from custodian.store.lock import daemon_runs
from custodian.transport import local_socket
from custodian.transport.drop import await_receipt, drop
from custodian.transport.stamp import stamp

AGENT = "custodian-canary"
# Senders take turns, so even behind a large import a receipt comes within a few batches.
RECEIPT_SECONDS = 180.0
_TEXT = "The canary sings in the {place} of the coal mine, and its ring reads {ring}."
# It has none of the telling words of the text.
_PARAPHRASE = "Where in the pit is the song of the small yellow bird heard?"
# Closeness is 0 for unrelated texts, as for vectors of two different models. The default embedder gives about 0.45.
_LEAST_CLOSENESS = 0.15
# The ring has only letters, and few, since it must be one word to the index and must not look like a secret.
_RING_LETTERS, _RING_LENGTH = "bcdfghjkmnpqrtvwxz", 10


class CanaryError(CustodianError):
    """One step of the canary went wrong."""


def canary(runtime: Runtime) -> str:
    """Drop a record, find it by keyword and by meaning, replace it, see that the old one is gone, and retract it."""
    run = _CanaryRun(runtime)
    run.check_what_is_stored()
    run.retract_active()
    old = run.add("first gallery", Outcome.STORED)
    run.expect(old, "by keyword", Query(text=run.ring, mode="keyword", fast=True))
    run.expect(old, "by meaning", Query(text=_PARAPHRASE, mode="vector", fast=True))
    new = run.add("second gallery", Outcome.REPLACED, replaces=old)
    run.expect(new, "after it was replaced", Query(text=f"Where does the canary {run.ring} sing?"))
    run.retract_active()
    remember_inbox(runtime.home)
    how = "through the daemon" if run.through_daemon else "with no daemon running"
    return f"Stored, found by keyword and by meaning, replaced and retracted, {how}."


def remember_inbox(home: Home) -> None:
    """Note which folder is known to work as the inbox."""
    write_atomically(_identity_file(home), str(home.inbox.stat().st_ino))


def inbox_was_replaced(home: Home) -> bool:
    known = _identity_file(home)
    return known.exists() and known.read_text() != str(home.inbox.stat().st_ino)


def _identity_file(home: Home) -> Path:
    return home.run / "inbox.inode"


class _CanaryRun:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.through_daemon = daemon_runs(runtime.home.lock)
        self.ring = "".join(secrets.choice(_RING_LETTERS) for _ in range(_RING_LENGTH))

    def check_what_is_stored(self) -> None:
        """Check that earlier records can still be found.

        A fresh one is found even when all others are lost, or when the embedder's files have been swapped.
        """
        with self._runtime.reading() as reader:
            if problems := search_index.problems(reader):
                raise CanaryError(" ".join(problems))
        earlier = self._search(Query(text=_PARAPHRASE, mode="vector", fast=True, all=True))
        if not all(map(_is_near, earlier)):
            raise CanaryError(
                "Earlier canaries are no longer found by meaning: the embedder is not the one that indexed them. "
                "Run `custodian reindex --all`."
            )

    def retract_active(self) -> None:
        with self._runtime.reading() as reader:
            active = reader.records(scope=CANARY_SCOPE, agent=AGENT)
        for record in active:
            self._submit(Outcome.RETRACTED, op="retract", target=record.id)

    def add(self, place: str, outcome: Outcome, replaces: str | None = None) -> str | None:
        return self._submit(outcome, text=_TEXT.format(place=place, ring=self.ring), replaces=replaces).record_id

    def expect(self, record_id: str | None, how: str, query: Query) -> None:
        hits = self._search(query)
        if not any(hit.id == record_id and (query.mode != "vector" or _is_near(hit)) for hit in hits):
            raise CanaryError(f"The canary was not found {how}. Run `custodian reindex --all`.")
        if any(hit.id != record_id and self.ring in hit.text for hit in hits):
            raise CanaryError("Search still serves the canary that was replaced. Run `custodian verify`.")

    def _submit(self, outcome: Outcome, **fields: Any) -> Result:
        runtime, home = self._runtime, self._runtime.home
        name = drop(
            home.inbox,
            [{**fields, "scope": CANARY_SCOPE, "provenance": stamp(AGENT, self.ring, at=clock.now())}],
            AGENT,
        )
        try:
            if not self.through_daemon:
                IntakeQueue(runtime).drain()
            patience = RECEIPT_SECONDS if self.through_daemon else 0
            receipt = await_receipt(home.receipts / name, patience, lambda: not runtime.stopping.is_set())
        finally:
            (home.inbox / name).unlink(missing_ok=True)
            (home.receipts / name).unlink(missing_ok=True)
        if not receipt:
            raise CanaryError(f"The canary got no receipt: nothing takes files from {home.inbox}. Restart the daemon.")
        if (result := receipt.results[0]).outcome != outcome:
            raise CanaryError(f"The canary was {result.outcome}, and should have been {outcome}: {result.reason}")
        return result

    def _search(self, query: Query) -> list[Hit]:
        """Search as no agent, so that it counts as nobody's lookup."""
        query = query.model_copy(update={"scope": CANARY_SCOPE, "agent": AGENT, "explain": True})
        if self.through_daemon:
            daemon = partial(local_socket.call, self._runtime.home.read_socket)
            results = ops.search_by_query(query=query).via(daemon).value
        else:
            with self._runtime.reading() as reader:
                results = operations.search(Call(self._runtime, reader), query)
        if results.degraded:
            raise CanaryError(f"Search is degraded. {' '.join(results.degraded)}")
        return results.hits


def _is_near(hit: Hit) -> bool:
    return Evidence.of(hit).closeness >= _LEAST_CLOSENESS
