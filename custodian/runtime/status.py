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
    # This says why the models have fallen back to the CPU, if they have.
    device_problem: str = ""
    # The statement queue has not moved since this time.
    statements_waiting_since: datetime | None = None

    def save(self, home: Home) -> None:
        write_atomically(home.status, self.model_dump_json())


def last_status(home: Home) -> DaemonStatus | None:
    """Return the status that the daemon last wrote. Only the lock tells whether it is still running."""
    try:
        return DaemonStatus.model_validate_json(home.status.read_bytes())
    except (OSError, ValidationError):
        return None
