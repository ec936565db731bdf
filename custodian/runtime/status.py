"""The daemon's own account of itself, in a file, so that health needs neither the daemon nor the lock."""

from datetime import datetime

from pydantic import ValidationError

from custodian.config.home import Home
from custodian.domain.record import Value
from custodian.files import write_atomically


class DaemonStatus(Value):
    pid: int
    started_at: datetime
    at: datetime
    device: str | None
    backlog: int
    faults: list[str]
    # Why the models have fallen back to the CPU, if they have.
    device_problem: str = ""
    # Since when the queue of records whose statements wait to be compared has not moved.
    statements_waiting_since: datetime | None = None

    def save(self, home: Home) -> None:
        write_atomically(home.status, self.model_dump_json())


def last_status(home: Home) -> DaemonStatus | None:
    """What the daemon last said. Whether it still lives is the lock's to say."""
    try:
        return DaemonStatus.model_validate_json(home.status.read_bytes())
    except (OSError, ValidationError):
        return None
