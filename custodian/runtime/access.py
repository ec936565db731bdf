"""What a read operation is given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from custodian.runtime.process import Runtime
    from custodian.store.reader import Reader


@dataclass(frozen=True)
class Call:
    """The context of one read. `agent` is None when the owner or a job is looking, which does not count as use."""

    runtime: "Runtime"
    reader: "Reader"
    agent: str | None = None
    machine: str = ""
