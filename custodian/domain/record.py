"""A record: one thing that memory holds, with where it came from and what became of it."""

import secrets
import unicodedata
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

DEFAULT_SCOPE = "default"
# The canary's records live here. Readers leave this scope out unless they ask for it by name.
CANARY_SCOPE = "custodian.canary"
# The agent of what Custodian writes itself: summaries, insights and compiled answers.
OWN_AGENT = "custodian"
# This tag marks the entries of a memory file that someone maintained. None is junk, and none replaces another of its
# file.
CURATED = "curated"
# The entries of one imported file share a tag that begins with this.
FILE_TAG = "file:"
# The tag of entries whose time is only that of their file on disk. They overtake nothing.
UNDATED = "undated"
# The tag of entries that a file's properties or history date, or whose writing the daemon saw.
DATED = "dated"
# These tags hold the owner's choices for the briefing. With ":OFFSET", a tag is about the one line of the record that
# starts there.
KEPT_OUT, PINNED_IN = "kept-out", "pinned-in"
DEFAULT_IMPORTANCE = 0.5
_DAYS_PER_MONTH = 30.44


class Kind(StrEnum):
    FACT = "fact"
    PROFILE = "profile"
    EXPERIENCE = "experience"
    RULE = "rule"
    TASK = "task"
    SUMMARY = "summary"
    EVENT = "event"
    TURN = "turn"
    DOCUMENT = "document"


VERBATIM = frozenset({Kind.TURN, Kind.DOCUMENT})


class Status(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    PENDING = "pending"


class Basis(StrEnum):
    STATED = "stated"
    IMPLIED = "implied"
    INFERRED = "inferred"


CONFIDENCE = {Basis.STATED: 1.0, Basis.IMPLIED: 0.8, Basis.INFERRED: 0.5}


class Effect(StrEnum):
    ALLOW = "allow"
    DENY = "deny"
    REQUIRE = "require"


class How(StrEnum):
    """The way in which a statement stopped holding."""

    OVERTAKEN = "overtaken"  # A state has changed for good.
    COVERED = "covered"  # An exception holds in its place for a while.
    CLOSED = "closed"  # A task is done or dropped.


class Value(BaseModel):
    """An immutable value. Its validator is built on first use, which keeps short commands quick."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Provenance(Value):
    """Who said it, as the sender claims."""

    agent: str
    machine: str
    session: str
    at: datetime
    automated: bool = False


def own_provenance(session: str, at: datetime, automated: bool = False) -> Provenance:
    """Return the provenance of a text that Custodian wrote itself."""
    return Provenance(agent=OWN_AGENT, machine=OWN_AGENT, session=session, at=at, automated=automated)


class Overtaking(Value):
    """A span of one record that a span of another has put out of date. It holds offsets, and no words."""

    record_id: str
    start: int
    end: int
    how: How = How.OVERTAKEN
    by: str | None = Field(default=None, description="The record with the later statement. Null if the owner said so.")
    by_start: int = 0
    by_end: int = 0
    since: datetime = Field(description="From when the statement no longer holds. It may lie in the future.")
    until: datetime | None = Field(default=None, description="When an exception ends, if that is known.")

    def holds(self, now: datetime) -> bool:
        return self.since <= now and (self.until is None or now < self.until)

    def touches(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end

    def covers(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end


class Mark(Overtaking):
    """An overtaking as it is read, with the words of both statements."""

    text: str
    by_text: str | None
    decision_id: str


class Proposal(Value):
    """A change to `target` that waits for the owner. Its id is that of the decision that proposed it."""

    id: str
    action: Literal["replace", "retract", "overtake"]
    target: str
    target_text: str
    record_id: str | None
    text: str | None
    agent: str
    at: datetime
    overtaking: Overtaking | None = Field(
        default=None, description="Set if only a statement would be marked. The two texts are then the statements'."
    )


class Record(Value):
    n: int = Field(default=0, exclude=True, description="The row number, which indexes use. Zero until stored.")
    id: str = Field(default_factory=lambda: new_id("r"))
    submission_id: str
    text: str
    kind: Kind = Kind.FACT
    scope: str = DEFAULT_SCOPE
    status: Status = Status.ACTIVE
    basis: Basis = Basis.IMPLIED
    confidence: float = CONFIDENCE[Basis.IMPLIED]
    approved: bool = False
    pinned: bool = False
    purged: bool = False
    occurred_at: datetime
    recorded_at: datetime
    provenance: Provenance

    version: int = 1
    parent: str | None = None
    root: str | None = Field(default=None, description="The first version; null on the first version itself.")
    superseded_by: str | None = None

    about: list[str] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    folder: str | None = None
    importance: float = DEFAULT_IMPORTANCE
    expires_at: datetime | None = None
    review_at: datetime | None = None
    due_at: datetime | None = None
    completed_at: datetime | None = None
    governs: list[str] = Field(default_factory=list)
    effect: Effect | None = None
    requires: list[str] = Field(default_factory=list)

    # The fields from here on are filled in when the record is read.
    conflicts_with: list[str] = Field(default_factory=list)
    extends: list[str] = Field(default_factory=list)
    cites: list[str] = Field(default_factory=list)
    proposed: list[Proposal] = Field(default_factory=list, description="Unconfirmed changes, newest first.")
    marks: list[Mark] = Field(default_factory=list, description="Its statements that later ones overtook.")
    previously: str | None = Field(default=None, description="The text of the version before.")
    corroborated_by: list[Provenance] = Field(
        default_factory=list, description="The latest repeat by each agent and machine."
    )
    affirmed_at: datetime | None = Field(default=None, description="When it was last repeated or confirmed.")
    used_at: datetime | None = None

    @property
    def current_as_of(self) -> datetime:
        """The latest moment at which someone held this true. A time in the future counts as its arrival."""
        began = min(self.occurred_at, self.recorded_at)
        return max(began, self.affirmed_at or began)

    def expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def is_current(self, now: datetime) -> bool:
        """Return whether it is served as true: active, and not past its expiry."""
        return self.status is Status.ACTIVE and not self.expired(now)

    def marks_at(self, now: datetime) -> list[Mark]:
        """Return the marks that are in force.

        Those that wait for their day, and exceptions that have ended, are left out.
        """
        return [mark for mark in self.marks if mark.holds(now)]

    def is_overtaken(self, start: int, end: int) -> bool:
        """Return whether all of this span is marked for good, now or from a day to come."""
        return any(mark.how is not How.COVERED and mark.covers(start, end) for mark in self.marks)

    def confidence_at(self, now: datetime, monthly_decay: float) -> float:
        """Return the stored confidence, decayed since the last mention or use."""
        stated = min(self.provenance.at, self.recorded_at)
        last = max(moment for moment in (stated, self.affirmed_at, self.used_at) if moment)
        months = max((now - last).days, 0) / _DAYS_PER_MONTH
        return float(self.confidence * monthly_decay**months)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(7)}"


def same_text_key(text: str) -> str:
    """Return a key that is equal for texts that differ only in spacing, Unicode form, a first capital or closing
    punctuation.

    Other capitals count, because paths, identifiers and units (mW, MW) depend on them.
    """
    plain = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split()).rstrip(".!。！ ")
    return plain[:1].lower() + plain[1:]


def excerpt(text: str, length: int = 80) -> str:
    """Return the text as one line of at most `length` characters."""
    line = " ".join(text[: length * 8].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"
