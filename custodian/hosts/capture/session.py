"""One conversation, turned into submissions as it grows: its turns word for word, and an experience for each work.

A session is saved between hooks. It holds offsets and digests, never text, so a purge has nothing to find there.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from custodian.hosts.capture import steps
from custodian.hosts.capture.steps import ASSISTANT, INTERJECTION, USER, Entry, Step, entry_of
from custodian.hosts.capture.work import Work
from custodian.hosts.known import steps_of
from custodian.text.private import off_the_record, strip_private

Submission = dict[str, Any]
EntryAt = Callable[[int], Entry]

# At four bytes a character, this stays within a submission's limit. A longer turn goes in parts.
_TURN_CHARACTERS = 200_000
_BARE_COMMAND = re.compile(r"/[\w:-]+")
_NO_JSON = "(no JSON object)"
_REPLY, _NEXT, _CONVERSATION = "reply", "next", "conversation"


@dataclass
class Session:
    id: str
    agent: str
    machine: str
    scope: str
    automated: bool = False
    transcript: str = ""
    offset: int = 0
    # What was said before this moment is left out.
    since: float = 0.0
    at: str = ""
    work: Work = field(default_factory=Work)
    counts: dict[str, int] = field(default_factory=dict)
    # These are the turns that came with a hook and that the transcript has not shown yet.
    ahead: list[str] = field(default_factory=list)
    latest: str = ""
    host: str = "other"
    # This is what CUSTODIAN_AUTOMATED says, which overrules the host.
    declared_automated: bool | None = None
    # This is what is off the record from here on: the reply, also the next message, or the whole conversation.
    withholding: str = ""
    entry_id: str = ""
    of_subagent: bool = False
    # This counts how many entries were left out because no host is known to write their type.
    unknown: dict[str, int] = field(default_factory=dict)

    def read(self, limit: float = float("inf")) -> Iterator[Submission]:
        """Return what the transcript has gained. A line that is still being written is left for later."""
        path = Path(self.transcript)
        if not path.is_file():
            return
        if path.stat().st_size < self.offset:
            self.rewind()
        end = self.offset + limit
        with path.open("rb") as file:
            file.seek(self.offset)
            while self.offset < end and (line := file.readline()):
                entry = entry_of(line)
                if not entry and not line.endswith(b"\n"):
                    break
                if not entry and line.strip():
                    self.unknown[_NO_JSON] = self.unknown.get(_NO_JSON, 0) + 1
                yield from self.take(entry, self.offset)
                self.offset += len(line)

    def rewind(self) -> None:
        """Start again after a transcript was rewritten.

        The turns that are still there get their old ids, and are replays.
        """
        self.offset, self.counts, self.ahead, self.work, self.of_subagent = 0, {}, [], Work(), False

    def take(self, entry: Entry, place: int, entry_at: EntryAt | None = None) -> Iterator[Submission]:
        """Return what one entry adds.

        `entry_at` finds an earlier entry by its place, if they are not in a transcript.
        """
        moment = _moment(entry.get("timestamp"))
        if self.of_subagent or (moment and moment.timestamp() < self.since):
            return
        found = steps_of(entry, self.host)
        if any(step.kind == USER and not self.work.goes_on_with(step.text) for step in found):
            yield from self.close(entry_at)
        self.at = moment.isoformat() if moment else self.at
        for step in found:
            if step.kind in (steps.ATTENDED, steps.UNATTENDED):
                self.automated = step.kind == steps.UNATTENDED
            elif step.kind == steps.SUBAGENT:
                self.of_subagent = True
            elif step.kind == steps.UNKNOWN:
                self.unknown[step.text] = self.unknown.get(step.text, 0) + 1
            elif not step.entry_id or step.entry_id != self.entry_id:
                self.entry_id = step.entry_id or self.entry_id
                yield from self._follow(step, place)

    def hear(self, role: str, text: object) -> Iterator[Submission]:
        """Take a turn that came with the hook. The transcript may have it already, or later, or never."""
        for step in steps.said(role, text) if isinstance(text, str) else ():
            if (key := digest(role, step.text)) != self.latest:
                self.latest = key
                self.ahead += [key] if self.transcript else []
                yield from self._turn(role, self._on_the_record(step), "")

    def close(self, entry_at: EntryAt | None = None) -> Iterator[Submission]:
        """Return the experience of the work in hand."""
        work, self.work = self.work, Work()

        def text_at(place: int, kind: str) -> str:
            found = steps_of((entry_at or self._entry_at)(place), self.host)
            return strip_private("\n".join(step.text for step in found if step.kind == kind))

        if account := work.account(text_at):
            yield self._submission("experience", digest(self.id, account), account, self.at, [])

    def _follow(self, step: Step, place: int) -> Iterator[Submission]:
        if step.kind in (USER, INTERJECTION, ASSISTANT):
            role = ASSISTANT if step.kind == ASSISTANT else USER
            self.latest = digest(role, step.text)
            if self.latest in self.ahead:
                self.ahead.remove(self.latest)
            else:
                yield from self._turn(role, self._on_the_record(step), self.at)
        if step.kind != INTERJECTION:
            self.work.note(step, place)
        self.work.private |= bool(self.withholding)

    def _on_the_record(self, step: Step) -> str:
        """Return what may be kept of a turn.

        A reply often repeats what it was told, so it shares its prompt's privacy.
        """
        text = strip_private(step.text)
        if step.kind == ASSISTANT or self.withholding == _CONVERSATION:
            return "" if self.withholding else text
        reach, announced = off_the_record(text), self.withholding == _NEXT
        if reach in (_NEXT, _CONVERSATION):
            self.withholding = reach
        elif reach or announced or text != step.text:
            self.withholding = _REPLY
        elif step.kind == USER:
            self.withholding = ""
        # A bare "Don't remember that" gives nothing away, and tells the daemon about the turn before it.
        return text if reach in (None, "previous") and not announced else ""

    def _entry_at(self, offset: int) -> Entry:
        if not Path(self.transcript).is_file():
            return {}
        with Path(self.transcript).open("rb") as file:
            file.seek(offset)
            return entry_of(file.readline())

    def _turn(self, role: str, text: str, at: str) -> Iterator[Submission]:
        if not text or _BARE_COMMAND.fullmatch(text):
            return
        # Ids come from the words and their count, so the hook's payload, the transcript and an import agree on them.
        key = digest(role, text)
        self.counts[key] = self.counts.get(key, 0) + 1
        for start in range(0, len(text), _TURN_CHARACTERS):
            if part := text[start : start + _TURN_CHARACTERS].strip():
                yield self._submission("turn", digest(self.id, key, self.counts[key], start), part, at, [role])

    def _submission(self, kind: str, key: str, text: str, at: str, tags: list[str]) -> Submission:
        automated = self.automated if self.declared_automated is None else self.declared_automated
        stamp = {"agent": self.agent, "machine": self.machine, "session": self.id, "automated": automated}
        provenance = {**stamp, "at": at or datetime.now(UTC).isoformat()}
        filing = {"kind": kind, "scope": self.scope, "tags": ["captured", *tags]}
        return {"id": f"{kind}-{key}", "text": text, **filing, "provenance": provenance}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _moment(value: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(value))
        return moment.astimezone(moment.tzinfo)
    except (ValueError, OverflowError):
        return None
