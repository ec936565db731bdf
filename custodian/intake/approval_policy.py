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
    """Decides whether a change needs the owner's approval.

    A record that the reading model has not read is in doubt, so a change to it waits. A caller that can have it read
    gives the model's version as `read_by`, and gets a `NotReadYetError`.
    """

    memory: Reader
    approval: Approval
    read_by: str | None = None

    def why_ask(self, old: Record, new: Record, statement: Statement | None = None) -> str | None:
        """Return why the owner must be asked before `new` retires `old` or one statement of it, or None.

        What the owner wrote is approved already.
        """
        if new.approved or old.scope == CANARY_SCOPE:
            return None
        return self.why_protected(old, new, statement)

    def why_protected(self, old: Record, new: Record, statement: Statement | None = None) -> str | None:
        """Do as `why_ask` does, for a job.

        That the owner approved `new` is no approval of what a job later does with it.
        """
        return policy.why_owner_decides(old, new.basis, self.approval, lambda: self._is_personal(old, statement))

    def for_closing_a_task(self) -> Self:
        """Return the policy for closing a task, which changes no fact about the person that it names.

        The other grounds for asking still hold.
        """
        return self if self.approval == "all" else replace(self, approval="none")

    def _is_personal(self, old: Record, statement: Statement | None) -> bool:
        if self.read_by and statements.unread(self.memory, [old], self.read_by):
            raise NotReadYetError(old)
        return is_personal(self.memory, old, statement)
