"""Whether a change must wait for the owner's approval."""

from dataclasses import dataclass, replace
from typing import Self

from custodian.domain import policy
from custodian.domain.policy import Approval
from custodian.domain.record import CANARY_SCOPE, Record
from custodian.domain.statement import Statement
from custodian.recall.personal import is_personal
from custodian.store import statements
from custodian.store.reader import Reader


class NotReadYetError(Exception):
    """The answer depends on a stored record that the reading model has not read."""

    def __init__(self, record: Record) -> None:
        self.record = record


@dataclass(frozen=True)
class ApprovalPolicy:
    """An unread record is in doubt, and so waits.

    A caller that can have it read gives the reading model's version as `read_by`, and gets a `NotReadYetError`.
    """

    memory: Reader
    approval: Approval
    read_by: str | None = None

    def why_ask(self, old: Record, new: Record, statement: Statement | None = None) -> str | None:
        """Why `new` may not retire `old`, or one statement of it, unasked. What the owner wrote is approved already."""
        if new.approved or old.scope == CANARY_SCOPE:
            return None
        return self.why_protected(old, new, statement)

    def why_protected(self, old: Record, new: Record, statement: Statement | None = None) -> str | None:
        """The same for a job: that the owner approved `new` is no approval of what a job later does with it."""
        return policy.why_owner_decides(old, new.basis, self.approval, lambda: self._is_personal(old, statement))

    def for_closing_a_task(self) -> Self:
        """Finishing a task changes no fact about the person that it names. The other grounds for asking hold."""
        return self if self.approval == "all" else replace(self, approval="none")

    def _is_personal(self, old: Record, statement: Statement | None) -> bool:
        if self.read_by and statements.unread(self.memory, [old], self.read_by):
            raise NotReadYetError(old)
        return is_personal(self.memory, old, statement)
