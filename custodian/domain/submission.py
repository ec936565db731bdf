"""A submission: what an agent sends, checked field by field."""

import difflib
import json
import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime, time, tzinfo
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from custodian.domain.errors import CustodianError
from custodian.domain.record import (
    CONFIDENCE,
    DEFAULT_IMPORTANCE,
    DEFAULT_SCOPE,
    Basis,
    Effect,
    Kind,
    Provenance,
    Record,
    Value,
)
from custodian.text.dates.times import parse_time

MAX_TEXT_BYTES = 1 << 20
MAX_NAME_LENGTH = 500
MAX_LIST_LENGTH = 200
# A reason lists this many faults; an item with thousands is not helped by the rest.
_FAULTS_NAMED = 5


class MalformedError(CustodianError):
    """The submission cannot be accepted as written."""


class Op(StrEnum):
    ADD = "add"
    RETRACT = "retract"
    CONFIRM = "confirm"
    COMPLETE = "complete"
    FEEDBACK = "feedback"


class Verdict(StrEnum):
    HELPFUL = "helpful"
    WRONG = "wrong"
    STALE = "stale"


def _time(value: object, info: ValidationInfo) -> datetime:
    return parse_time(value, (info.context or {}).get("zone", UTC))


def _listed(value: object) -> object:
    if isinstance(value, list):
        return [entry for entry in value if not _is_blank(entry)]
    return [value] if isinstance(value, str) else value


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _one_line(name: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", name):
        raise ValueError("it holds a line break or another control character. Remove it")
    # macOS writes accents as separate characters, and a name must be the same from every machine.
    return unicodedata.normalize("NFC", name)


def _fitting_text(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("it is not valid UTF-8, and guessing its encoding could change it. Send it as UTF-8")
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise ValueError("it is over the limit of 1 MiB. Send it in parts")
    return text.replace("\r\n", "\n").strip("\x00").replace("\x00", "\ufffd").strip()


Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Time = Annotated[datetime, BeforeValidator(_time)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_one_line)
]
Names = Annotated[list[Name], Field(max_length=MAX_LIST_LENGTH), BeforeValidator(_listed)]


class _Written(Value):
    """A value that a sender wrote.

    It forgives differences of case, nulls and blanks, and refuses fields that do not exist.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        if not isinstance(fields, Mapping):
            return fields
        tidy = {str(key).strip().lower(): value for key, value in fields.items()}
        if len(tidy) < len(fields):
            raise ValueError("a field is given twice, in different case. Keep one")
        return {key: value for key, value in tidy.items() if not _is_blank(value) or key not in cls.model_fields}


class Stamp(_Written):
    agent: Name = Field(description="the name of the agent that sent it")
    machine: Name = Field(description="the name of the machine that sent it")
    session: Name = Field(description="the id of the conversation or run that it came from")
    at: Time = Field(description="the time at which it was said")
    automated: bool = Field(default=False, description="a scheduled run with no person in it")

    def provenance(self) -> Provenance:
        return Provenance(**dict(self))


class Submission(_Written):
    text: Annotated[str, AfterValidator(_fitting_text)] = Field(default="", description="what to remember")
    provenance: Stamp = Field(description="an object with agent, machine, session and at")
    id: Name | None = Field(default=None, description="unique per agent; sent again, it is a replay")
    kind: Annotated[Kind, Lower] = Kind.FACT
    op: Annotated[Op, Lower] = Op.ADD
    replaces: Name | None = Field(default=None, description="a record id, or one of this agent's submission ids")
    target: Name | None = Field(default=None, description="the record that `op` acts on, named as in `replaces`")
    verdict: Annotated[Verdict | None, Lower] = None
    scope: Name = DEFAULT_SCOPE
    basis: Annotated[Basis, Lower] = Basis.IMPLIED
    occurred_at: Time | None = Field(default=None, description="when it became true; by default provenance.at")
    about: Names = []
    tags: Names = []
    folder: Name | None = None
    importance: float | None = Field(default=None, ge=0, le=1)
    expires_at: Time | None = None
    review_at: Time | None = None
    due_at: Time | None = None
    governs: Names = []
    effect: Annotated[Effect | None, Lower] = None
    requires: Names = []
    sources: Names = Field(default=[], description="the turns that it was drawn from, named as in `replaces`")
    batch: Name | None = Field(default=None, description="a name under which many submissions can be undone together")

    @model_validator(mode="after")
    def _fields_agree(self) -> Self:
        adding, feedback = self.op is Op.ADD, self.op is Op.FEEDBACK
        faults = [
            (adding and not self.text, "text is missing or empty. Add what should be remembered"),
            (adding and self.target, "target needs an op, such as retract. To correct a record, use replaces"),
            (not adding and not self.target, f"op {self.op} needs a target. Add a record id or a submission id"),
            (not adding and self.replaces, f"replaces cannot go with op {self.op}. Send two submissions"),
            (feedback and not self.verdict, "feedback needs a verdict. Add helpful, wrong or stale"),
            (not feedback and self.verdict, "verdict goes only with op feedback"),
            (
                self.kind is Kind.SUMMARY and self.provenance.agent == "custodian",
                "summaries by the agent custodian are those that reflection writes. Use another agent name",
            ),
            (self.id and self.id.startswith("r_"), "id may not start with r_, which marks record ids"),
            (
                self.kind is not Kind.RULE and (self.governs or self.effect or self.requires),
                "governs, effect and requires go only with kind rule",
            ),
        ]
        for present, fault in faults:
            if present:
                raise ValueError(fault)
        return self

    @property
    def occurred(self) -> datetime:
        """When it became true.

        A bare date on the day of the stamp means the time of the stamp, and not the midnight before.
        """
        given, said = self.occurred_at, self.provenance.at
        if given is None or (given.time() == time() and given.date() == said.astimezone(given.tzinfo).date()):
            return said
        return given

    def canonical(self, *, stamp: bool) -> str:
        """Return a text that is the same for the same content.

        Defaults are left out, so that a new optional field changes nothing.
        """
        left_out = {"id", "batch"} if stamp else {"id", "batch", "provenance"}
        return json.dumps(self.model_dump(mode="json", exclude_defaults=True, exclude=left_out), sort_keys=True)

    def to_record(self, now: datetime) -> Record:
        copied = {name: getattr(self, name) for name in _COPIED}
        return Record(
            submission_id=self.id or "",
            provenance=self.provenance.provenance(),
            confidence=CONFIDENCE[self.basis],
            importance=DEFAULT_IMPORTANCE if self.importance is None else self.importance,
            occurred_at=self.occurred,
            recorded_at=now,
            **copied,
        )


_COPIED = (
    "text", "kind", "scope", "basis", "about", "tags", "folder",
    "expires_at", "review_at", "due_at", "governs", "effect", "requires",
)  # fmt: skip


def read_submission(fields: object, zone: tzinfo = UTC) -> Submission:
    """Validate one item. Times without an offset are in `zone`."""
    if not isinstance(fields, Mapping):
        raise MalformedError("it is not a JSON object. Send an object with text and provenance.")
    try:
        return Submission.model_validate(fields, context={"zone": zone})
    except ValidationError as error:
        raise MalformedError(" ".join(_explain(fault) for fault in error.errors()[:_FAULTS_NAMED])) from error


def _explain(fault: Mapping[str, Any]) -> str:
    path = [str(part)[:60] for part in fault["loc"]]
    place = ".".join(path)
    known = (Stamp if len(path) > 1 and path[0] == "provenance" else Submission).model_fields
    if fault["type"] == "missing":
        return f"{place} is missing. Add {known[path[-1]].description}."
    if fault["type"] == "extra_forbidden":
        if len(path) == 1 and place in Stamp.model_fields:
            return f"{place} is not a field. It belongs inside provenance."
        if close := difflib.get_close_matches(path[-1], known, n=1):
            return f"{place} is not a field. Did you mean {close[0]}?"
        return f"{place} is not a field. The fields are {', '.join(known)}."
    if fault["type"] == "model_type":
        return f"{place} must be {known[path[-1]].description}."
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{place}: {cause}." if place else f"{cause}."
