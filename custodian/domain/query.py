"""A question put to memory, and its answer."""

from datetime import datetime, time, timedelta, timezone
from typing import Any, Literal, NamedTuple

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from custodian.domain.record import Kind, Record, Value
from custodian.text.dates.times import parse_time


class Query(Value):
    model_config = ConfigDict(extra="forbid")

    text: str
    k: int = Field(default=10, ge=1)
    scope: str | None = None
    fast: bool = False
    all: bool = Field(default=False, description="also records that are not active")
    as_of: datetime | None = None
    mode: Literal["hybrid", "keyword", "vector"] = "hybrid"
    kinds: list[Kind] = Field(default=[], description="any of these; empty means all")
    agent: str | None = None
    entity: str | None = None
    tag: str | None = None
    folder: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    asked_at: datetime | None = Field(default=None, description='what "last week" counts from; by default, now')
    explain: bool = False

    @field_validator("since", "until", "as_of", "asked_at", mode="before")
    @classmethod
    def _read_time(cls, value: object, info: ValidationInfo) -> datetime | None:
        """Parse a time of the query.

        Without an offset it stays naive, for search to put in the owner's zone. A bare date stands for the whole day.
        """
        if value is None or isinstance(value, datetime):
            return value
        moment = parse_time(value)
        if moment == parse_time(value, timezone(timedelta(hours=1))):
            return moment
        has_time = ":" in str(value) or moment.time() != time.min
        ends_day = info.field_name != "since" and not has_time
        return datetime.combine(moment.date(), time.max if ends_day else moment.time())


class Hit(Record):
    score: float
    tier: Literal["strong", "weak"] = "weak"
    note: str = Field(default="", description="the hit as a dated note, ready for a prompt")
    context: list[str] = Field(default=[], description="the ids of other records that the note also shows")
    explain: dict[str, Any] | None = None

    @property
    def record_ids(self) -> list[str]:
        """The records that the note shows. A compiled answer is no record itself."""
        return [self.id, *self.context] if self.id.startswith("r_") else self.cites


class Evidence(NamedTuple):
    """How a hit matches its question: the share of the words that it has, and its closeness in meaning, from 0 to 1."""

    coverage: float
    closeness: float

    @staticmethod
    def of(hit: Hit) -> "Evidence":
        """Read the evidence of a hit from a search that was asked to `explain`.

        A compiled answer has none, and gets zeros.
        """
        given = hit.explain["evidence"] if hit.explain else {}
        return Evidence(*(given.get(name, 0.0) for name in Evidence._fields))


class Results(Value):
    hits: list[Hit]
    degraded: list[str] = Field(default=[], description="what this search had to do without, and why")
