"""The keywords that callers pass, and the JSON of the results that hooks read. Tests keep these equal to the models."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

# A time is a datetime, a date, or either of them as text or as seconds since 1970.
When = date | str | float | None


class SearchOptions(TypedDict, total=False):
    """The filters and options of docs/search.md."""

    all: bool
    as_of: When
    mode: Literal["hybrid", "keyword", "vector"]
    kinds: Sequence[str]
    agent: str | None
    entity: str | None
    tag: str | None
    folder: str | None
    since: When
    until: When
    asked_at: When
    explain: bool


class QueryFields(SearchOptions, total=False):
    k: int
    scope: str | None
    fast: bool


class SubmissionFields(TypedDict, total=False):
    """A submission's fields besides its text. Those of the stamp may be given here, or inside `provenance`."""

    id: str | None
    kind: str | None
    op: str | None
    replaces: str | None
    target: str | None
    verdict: str | None
    scope: str | None
    basis: str | None
    occurred_at: When
    about: Sequence[str] | None
    tags: Sequence[str] | None
    folder: str | None
    importance: float | None
    expires_at: When
    review_at: When
    due_at: When
    governs: Sequence[str] | None
    effect: str | None
    requires: Sequence[str] | None
    sources: Sequence[str] | None
    batch: str | None
    provenance: Mapping[str, Any]
    agent: str
    machine: str
    session: str
    at: When
    automated: bool


class HitJson(TypedDict):
    """The fields that callers print. A hit also has all those of a record."""

    id: str
    text: str
    score: float
    tier: Literal["strong", "weak"]
    note: str
    explain: dict[str, Any] | None


class ResultsJson(TypedDict):
    hits: list[HitJson]
    degraded: list[str]


class ContextJson(TypedDict):
    text: str
    record_ids: list[str]
    fingerprints: list[str]
    degraded: list[str]
    capture: bool


class EntriesJson(TypedDict):
    entries: list[str]
    outdated: list[str]


class OtherJson(TypedDict):
    """A relevant record that does not govern."""

    id: str
    kind: str
    text: str
    why: str


class CheckJson(TypedDict):
    action: str
    answer: Literal["deny", "require", "ask", "allow", "ungoverned"]
    risk: Literal["high", "medium", "low"]
    steps: list[str]
    rule: dict[str, Any] | None
    reason: str
    warnings: list[str]
    others: list[OtherJson]
