"""A decision: what changes, why, and on whose word. Made by intake, upkeep or the owner; applied by the store."""

import re
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import Field

from custodian.domain.changes import Change
from custodian.domain.record import DEFAULT_SCOPE, Record, Value, new_id

OWNER = "owner"
INTAKE = "intake"
# A reason names a record in this way and never holds its text, so that a purge empties every reason that quotes it.
QUOTED = re.compile(r"\{(r_\w+)(?::(\d+)-(\d+))?\}")


class Outcome(StrEnum):
    """What became of a submission. Decisions by the owner and by the jobs have further outcomes of their own."""

    STORED = "stored"
    EXTENDED = "extended"
    REPLACED = "replaced"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    HISTORICAL = "historical"
    PENDING = "pending"
    SKIPPED = "skipped"
    REJECTED = "rejected"
    RETRACTED = "retracted"
    NOTED = "noted"


class Seen(Value):
    """What the daemon saw for itself, beside what the stamp claims."""

    channel: str = Field(description="inbox, http or owner")
    sender: str = Field(description="the file's Unix owner, or the token's agent")
    at: datetime
    file: str | None = None
    scopes: list[str] | None = Field(default=None, description="those to which the token was limited, if it was")


class ComparedRecord(Value):
    """A record that a submission was compared with."""

    record_id: str
    similarity: float
    relation: str
    scores: dict[str, float] = {}


class Decision(Value):
    id: str = Field(default_factory=lambda: new_id("d"))
    outcome: str
    reason: str
    actor: str = Field(default=INTAKE, description="intake, owner, or job:NAME")
    method: str = Field(description="the rule or the model version that decided")
    scope: str = DEFAULT_SCOPE
    record_id: str | None = None
    certainty: float | None = Field(default=None, description="set when a model decided")
    candidates: list[ComparedRecord] = Field(default_factory=list)
    changes: list[Change] = Field(default_factory=list)
    undoes: str | None = None
    batch: str | None = None
    agent: str | None = None
    machine: str | None = None
    submission_id: str | None = None
    submission: dict[str, Any] | None = Field(default=None, description="masked; a stored text is in its record")
    seen: Seen | None = None
    delivery: str | None = Field(default=None, exclude=True, description="which item of which claimed file")


class Logged(Decision):
    """A decision read back from the log, with the records in its reason spelled out."""

    n: int
    at: datetime
    hash: str
    text: str | None = Field(default=None, description="the beginning of what was submitted")
    undone_by: str | None = None
    erased: bool = False


def quote(record: Record, start: int = 0, end: int = 0) -> str:
    """Return the placeholder by which a reason quotes a record or, with offsets, one statement of it."""
    return f"{{{record.id}:{start}-{end}}}" if end else f"{{{record.id}}}"
