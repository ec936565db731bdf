"""What every importer is given, and what it gives back."""

import codecs
import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from custodian.domain.errors import CustodianError
from custodian.domain.record import CURATED, FILE_TAG, UNDATED, Kind
from custodian.domain.submission import MalformedError
from custodian.hosts.project import Folder, local_scope
from custodian.intake.inbox.parse import text_of

DateOrder = Literal["day-first", "month-first"]


class UnreadableError(CustodianError):
    """Nothing can be imported from this file as it is."""


@dataclass(frozen=True)
class Options:
    """What the owner said on the command line."""

    zone: tzinfo
    machine: str
    scope: str | None = None
    agent: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    table: str | None = None
    dates: DateOrder | None = None
    encoding: str | None = None
    # This gives the scope of a project's folder.
    scope_of: Callable[[Folder], str] = local_scope


@dataclass(frozen=True)
class Guess:
    """A sign that an entry's kind was only guessed, so that the reading model decides it."""

    otherwise: Kind  # The entry's kind if it is neither a rule nor a task.


@dataclass(frozen=True)
class Found:
    """One entry of a file: a submission, or why it is left out, or the fault that keeps it out.

    `key` is the source's own id for it, by which `replaces` and `replaced_by` point at other entries of the file.
    `former_ids` has, for each part that release 0.1 made of the entry, the ids that it may have given that part.
    """

    place: str
    fields: dict[str, Any] = field(default_factory=dict)
    key: str | None = None
    replaces: str | None = None
    replaced_by: str | None = None
    outdated: bool = False
    left_out: str | None = None
    fault: str | None = None
    former_ids: tuple[tuple[str, ...], ...] = ()
    guess: Guess | None = None
    file_date: datetime | None = None


@dataclass(frozen=True)
class Source:
    path: Path
    options: Options

    @cached_property
    def text(self) -> str:
        data, encoding = self.path.read_bytes(), self.options.encoding
        try:
            text = codecs.decode(data, encoding) if encoding else text_of(data)
        except MalformedError as error:
            raise UnreadableError(f"{error} Or name its encoding, such as --encoding cp1252.") from error
        except (LookupError, UnicodeError) as error:
            raise UnreadableError(f"--encoding {encoding} does not work for it: {error}.") from error
        return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")

    @cached_property
    def changed(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime, self.options.zone)

    @cached_property
    def kept_together(self) -> list[str]:
        """The tags of entries that another memory holds side by side, which say that none is junk and none replaces
        another.
        """
        return [CURATED, FILE_TAG + hashlib.sha256(f"{self.path.name} {self.changed}".encode()).hexdigest()[:8]]

    def submission(self, text: str, *, at: object = None, agent: object = None, **fields: Any) -> dict[str, Any]:
        """Build the submission for an entry.

        What has no date of its own is as old as the file, so that it does not outdate what is newer.
        """
        stamp = {
            "agent": agent or self.options.agent or "import",
            "machine": fields.pop("machine", None) or self.options.machine,
            "session": fields.pop("session", None) or self.path.name,
            "at": at or self.changed,
        }
        fields["occurred_at"] = fields.get("occurred_at") or at
        undated = [] if fields["occurred_at"] else [UNDATED]
        filing = {
            "tags": list(dict.fromkeys(["imported", *fields.pop("tags", ()), *undated])),
            "scope": self.options.scope or fields.pop("scope", None),
        }
        return {
            name: value
            for name, value in {"text": text, **fields, **filing, "provenance": stamp}.items()
            if value is not None
        }


def with_subject(text: str, name: str) -> str:
    """Put a name before a text that lacks it.

    Other memories leave the subject out, so "Is vegetarian" of two people would otherwise become one record.
    """
    return text if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", text) else f"{name}: {text}"
