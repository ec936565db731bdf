"""Submitting to memory and reading it, from Python."""

import os
import secrets
import socket
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from custodian import operations as ops
from custodian.client import connect
from custodian.domain.query import Hit, Results
from custodian.domain.receipt import QUEUED, Result
from custodian.domain.record import Record
from custodian.operations.shapes import CheckJson, SearchOptions, SubmissionFields
from custodian.transport.stamp import new_submission_id, stamp

_WAIT_SECONDS = 120.0


class DegradedSearchWarning(UserWarning):
    """A search had to do without a model or an index, so it may have missed something."""


class Client:
    """An agent's access to memory. It can submit and read, and can never approve, undo or purge."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        url: str | None = None,
        token: str | None = None,
        agent: str | None = None,
        machine: str | None = None,
        session: str | None = None,
    ) -> None:
        self.agent = agent or os.environ.get("CUSTODIAN_AGENT") or "python"
        self.machine = machine or socket.gethostname()
        self.session = session or secrets.token_hex(6)
        self._transport = connect(home, url, token, self.agent, self.machine)

    def submit(self, text: str = "", *, wait: bool | float = False, **fields: Unpack[SubmissionFields]) -> Result:
        """Submit a text with any of a submission's fields. The stamp is filled in.

        `wait` is True, or seconds to wait for the decision. Until there is one, the outcome is `queued`.
        """
        return self.submit_many([{"text": text, **fields}], wait=wait)[0]

    def submit_many(self, submissions: Sequence[Mapping[str, Any]], *, wait: bool | float = False) -> list[Result]:
        """Submit several as one file, which keeps their order. Nothing is sent if one is malformed."""
        from custodian.domain.submission import read_submission

        stamped = [self._stamped(submission) for submission in submissions]
        for submission in stamped:
            read_submission(submission)
        receipt = self._transport.send(stamped, _WAIT_SECONDS if wait is True else wait) if stamped else None
        if receipt:
            return receipt.results
        reason = "Queued: it is safe on disk, and will be decided when the daemon (`custodian run`) gets it."
        return [Result(submission_id=str(s["id"]), outcome=QUEUED, reason=reason) for s in stamped]

    def search(
        self, query: str, k: int = 10, scope: str | None = None, fast: bool = False, **more: Unpack[SearchOptions]
    ) -> list[Hit]:
        """Return the best `k` records, best first. `more` takes the filters and options of docs/search.md."""
        found = ops.search(query, k=k, scope=scope, fast=fast, **more).via(self._transport.read)
        results = Results.model_validate(found.json)
        _warn_of(results.degraded)
        return results.hits

    def context(self, query: str | None = None, scope: str | None = None, budget: int | None = None) -> str:
        """Return text for a prompt: the notes that bear on `query` or, without a query, the briefing."""
        context = ops.context(query=query, scope=scope, budget=budget).via(self._transport.read).json
        _warn_of(context["degraded"])
        return context["text"]

    def check(self, action: str, scope: str | None = None) -> CheckJson:
        """Return whether the owner's rules let an agent do this, as `custodian check --json` gives it."""
        return ops.check(action=action, scope=scope).via(self._transport.read).json

    def get(self, record_id: str) -> Record:
        return Record.model_validate(ops.show(id=record_id).via(self._transport.read).json)

    def history(self, record_id: str) -> list[Record]:
        """Return every version of a record, oldest first."""
        return ops.history(id=record_id).via(self._transport.read).value

    def _stamped(self, submission: Mapping[str, Any]) -> dict[str, Any]:
        fields = dict(submission)
        own = stamp(self.agent, self.session, self.machine)
        given = {name: fields.pop(name) for name in (*own, "automated") if name in fields}
        provenance = {**own, **given, **fields.get("provenance", {})}
        return {**fields, "id": fields.get("id") or new_submission_id(), "provenance": provenance}


def _warn_of(degraded: Sequence[str]) -> None:
    for lack in degraded:
        warnings.warn(lack, DegradedSearchWarning, stacklevel=3)
