"""What the holder of a token can do. The routes and MCP over HTTP both go through here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from custodian import clock
from custodian import operations as ops
from custodian.domain.decision import Seen
from custodian.domain.errors import CustodianError, NotFoundError, RefusedError, StoreError
from custodian.domain.policy import scope_to_write
from custodian.domain.receipt import Receipt
from custodian.domain.submission import MalformedError, Submission
from custodian.files import flush
from custodian.intake.admit import TOKEN_SCOPES, admit
from custodian.intake.inbox.folder import CLAIMED
from custodian.intake.inbox.parse import Item
from custodian.operations import dispatch
from custodian.operations.declaring import DECLARED
from custodian.runtime.process import Runtime
from custodian.servers.http.tokens import Grant
from custodian.transport.drop import await_receipt, drop
from custodian.transport.stamp import stamp

READS = tuple(name for name, operation in DECLARED.items() if operation.callers == "agents")
MOST_SUBMISSIONS = 5000
_FILE = re.compile(r"[A-Za-z0-9-]{1,120}\.json")


@dataclass(frozen=True)
class Caller:
    runtime: Runtime
    grant: Grant
    machine: str

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if name not in READS:
            raise RefusedError(f"A token cannot call {name[:80]}. Run that command on the daemon's machine.")
        grant = self.grant
        if grant.read_only and name == ops.repository_scope.name:
            arguments = {**arguments, "claim": False}
        return dispatch.read(
            self.runtime, name, arguments, agent=grant.agent, machine=self.machine, scopes=grant.scopes
        )

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float) -> Receipt | None:
        path = self.receipt_path(self.spool(submissions))
        return await_receipt(path, wait, lambda: not self.runtime.stopping.is_set())

    def spool(self, items: Sequence[Any]) -> str:
        """Put all the items, masked, where intake finds them, or none. Return the file's name."""
        if self.grant.read_only:
            raise RefusedError(f"The token of {self.grant.agent} is for reading only.")
        if not 0 < len(items) <= MOST_SUBMISSIONS:
            raise MalformedError(f"Send between 1 and {MOST_SUBMISSIONS} submissions at a time.")
        accepted = [self._placed(self._checked(item, number)) for number, item in enumerate(items, 1)]
        limits = {} if self.grant.scopes is None else {TOKEN_SCOPES: list(self.grant.scopes)}
        fields = [submission.model_dump(mode="json", exclude_unset=True) | limits for submission in accepted]
        folder = self.runtime.home.spool / self.grant.agent
        try:
            name = drop(folder, fields, self.grant.agent)
            # The sender removes its copy when it has the answer, so the file's name must be on the disk too.
            flush(folder)
            flush(folder.parent)
        except (CustodianError, OSError) as error:
            # The daemon's disk is at fault, so the sender must keep its copy.
            raise StoreError(str(error)) from error
        return name

    def receipt_path(self, file: str) -> Path:
        """Return where the receipt of one of this agent's files is, or will be."""
        home, name = self.runtime.home, f"{self.grant.agent}/{file}"
        # The places are tried in the order in which a file moves, so that it is seen at one place or the next.
        if _FILE.fullmatch(file) and (
            (home.spool / name).exists()
            or any((home.spool / CLAIMED).glob(f"*/{name}"))
            or (home.spool_receipts / name).exists()
        ):
            return home.spool_receipts / name
        raise NotFoundError("This token sent no such file, or its receipt is pruned. Sending it again is harmless.")

    def _checked(self, item: Any, number: int) -> Submission:
        if isinstance(item, Mapping):
            item = _lowered(item)
            if isinstance(given := item.get("provenance") or {}, Mapping):
                defaults = stamp(None, "http", self.machine, clock.now())
                item["provenance"] = {**defaults, **_lowered(given), "agent": self.grant.agent}
        seen = Seen(channel="http", sender=self.grant.agent, at=clock.now())
        entry = admit(Item(fields=item), self.runtime.settings.zone, seen)
        if entry.submission is None:
            raise MalformedError(f"Nothing was submitted. Item {number}: {entry.fault}")
        return entry.submission

    def _placed(self, submission: Submission) -> Submission:
        named = submission.scope if "scope" in submission.model_fields_set else self._scope_of_target(submission)
        return submission.model_copy(update={"scope": scope_to_write(named, self.grant.scopes)})

    def _scope_of_target(self, submission: Submission) -> str | None:
        if name := submission.replaces or submission.target:
            with self.runtime.reading(self.grant.scopes) as reader:
                record = reader.resolve(name, self.grant.agent)
            return record.scope if record else None
        return None


def _lowered(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Intake reads field names in any case, so the stamp must be fixed in any case."""
    return {str(name).strip().lower(): value for name, value in fields.items()}
