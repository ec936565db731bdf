"""What every sender puts on a submission: its id, and who said it where and when."""

import secrets
import socket
from datetime import datetime
from typing import Any

from custodian import clock


def new_submission_id() -> str:
    """Return a new id.

    With one, a submission can be sent again harmlessly, and named later in `replaces` or `target`.
    """
    return f"s_{secrets.token_hex(10)}"


def stamp(
    agent: str | None, session: str, machine: str | None = None, at: datetime | None = None, automated: bool = False
) -> dict[str, Any]:
    """Return a submission's `provenance`, by default from this machine and now.

    A token's holder need not name the agent.
    """
    when = (at or clock.now().astimezone()).isoformat()
    fields = {"agent": agent, "machine": socket.gethostname() if machine is None else machine, "session": session}
    return {
        name: value
        for name, value in {**fields, "at": when, "automated": automated or None}.items()
        if value is not None
    }
