"""What an import and the daemon say to each other."""

from datetime import datetime
from typing import Any

from custodian.domain.record import Value

# What became of an export that was to be restored.
RESTORED, ALREADY_THERE, NOT_EMPTY = "restored", "already there", "not empty"


class Sent(Value):
    """The id under which an entry is known, or under which it can be sent."""

    id: str
    known: bool = False
    record_id: str | None = None
    at: datetime | None = None  # When it came in, if it is known.


class Past(Value):
    """An entry that its source holds outdated. `successor` is a record id, or the index of an earlier entry."""

    submission: dict[str, Any]
    successor: int | str | None = None
