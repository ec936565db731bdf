"""Follows folders of Markdown notes, such as an Obsidian vault, as passages. The folders are only ever read."""

import hashlib
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from custodian import clock
from custodian.config.capture import Mark
from custodian.domain.decision import OWNER, Seen
from custodian.domain.errors import CustodianError
from custodian.domain.record import Basis, Kind, Record, Status, same_text_key
from custodian.domain.submission import MAX_NAME_LENGTH, MalformedError
from custodian.intake.admit import admit
from custodian.intake.batch import take
from custodian.intake.dating import Dating, When
from custodian.intake.inbox.pace import BATCH_ITEMS
from custodian.intake.inbox.parse import MAX_FILE_BYTES, Item, text_of
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.store import capture
from custodian.store.reader import Reader
from custodian.text.markdown import Passage, passages
from custodian.text.secrets.masking import mask
from custodian.transport.stamp import stamp

AGENT = "note-folders"
# A look lists the folders and reads only what has changed.
_LOOK_SECONDS = 10.0
# A note marked as truth weighs more than a fact that an agent sent. A personal note may be a passing thought.
_WEIGHT: dict[Mark, dict[str, Any]] = {
    "truth": {"basis": Basis.STATED, "importance": 0.7},
    "personal": {"basis": Basis.INFERRED, "importance": 0.3},
}
_FAULTS_NAMED = 3
# The daemon's own look and the owner's command must not both submit the same edit.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _Note:
    """One file of a note folder. `name` is the session of its passages, and `place` their folder."""

    name: str
    path: Path
    place: str
    mark: Mark
    status: os.stat_result

    @property
    def look(self) -> tuple[int, int]:
        return self.status.st_mtime_ns, self.status.st_size


def following(runtime: Runtime) -> AbstractContextManager[None]:
    """Follow the note folders in the background while the block lasts. The daemon enters this."""
    return repeating(runtime, "Following the note folders", _LOOK_SECONDS, Follower(runtime).look)


def notes_in(folder: Path) -> Iterator[Path]:
    """Yield the Markdown files, without those in hidden folders such as .obsidian and .trash.

    A missing folder raises an error.
    """

    def fail(error: OSError) -> None:
        raise error

    for place, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        paths = (Path(place, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in (".md", ".markdown") and path.is_file())


class Follower:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # This holds what each note looked like when memory last agreed with it. It is None before the first look.
        self._seen: dict[str, tuple[int, int]] | None = None

    def look(self) -> Counter[str]:
        """Bring memory up to date with the folders, and return how many decisions had which outcome."""
        with _ONE_AT_A_TIME:
            notes = self._list()
            looks = {name: note.look for name, note in notes.items()}
            return Counter() if looks == self._seen else self._update(notes)

    def _list(self) -> dict[str, _Note]:
        notes = {}
        for written, mark in self._runtime.settings.note_folders.items():
            folder = Path(written).expanduser()
            try:
                for path in notes_in(folder):
                    name = f"note-{hashlib.sha256(os.fsencode(f'{mark} {path}')).hexdigest()[:20]}"
                    notes[name] = _Note(name, path, str(path.relative_to(folder.parent)), mark, path.stat())
            except OSError as error:
                # An unplugged disk must not look as if every note had been deleted.
                raise CustodianError(
                    f"{error.filename} cannot be read ({error.strerror}), so the notes stay as they were. "
                    f"If it is gone for good, run `custodian import {folder} --notes off`."
                ) from error
        return notes

    def _update(self, notes: dict[str, _Note]) -> Counter[str]:
        held: dict[str, list[Record]] = {}
        with self._runtime.reading() as reader:
            for record in capture.own_documents(reader, AGENT):
                held.setdefault(record.provenance.session, []).append(record)
        seen = self._seen = {name: look for name, look in (self._seen or {}).items() if name in notes}
        outcomes = self._take([_retraction(r) for name in held.keys() - notes.keys() for r in held[name]])
        faults = []
        for name, note in notes.items():
            if seen.get(name) == note.look or self._runtime.stopping.is_set():
                continue
            try:
                changes = self._changes(note, held.get(name, []), was_edited=name in seen)
            except (OSError, MalformedError) as error:
                faults.append(f"{note.path}: {error}")
            else:
                outcomes += self._take(changes)
                seen[name] = note.look
        if faults:
            raise CustodianError(f"{len(faults)} of the notes cannot be read. {' '.join(faults[:_FAULTS_NAMED])}")
        return outcomes

    def _changes(self, note: _Note, held: list[Record], was_edited: bool) -> list[dict[str, Any]]:
        """Return the submissions that bring memory in line with a note.

        An edited passage replaces the one that stood under its heading, and one that is gone is retracted.
        """
        text = _read(note)
        wanted = {same_text_key(passage.text): passage for passage in _masked_passages(text, note.path.stem)}
        gone = [record for record in held if same_text_key(record.text) not in wanted]
        kept = {same_text_key(record.text) for record in held}
        with self._runtime.reading() as reader:
            names = {key: name for key in wanted.keys() - kept if (name := _free_id(note.name + key, reader))}
        dating, changes = Dating(note.path, text, self._runtime.settings.zone), []
        for key, passage in wanted.items() if names else ():
            when = dating.of(passage.blocks)
            if key in names:
                old = next((record for record in gone if _heading(record.text) == _heading(passage.text)), None)
                gone = [record for record in gone if record is not old]
                filing = _filing(note, _seen_now(when) if was_edited else when)
                changes.append({**filing, "id": names[key], "text": passage.text, "replaces": old and old.id})
        return [*changes, *map(_retraction, gone)]

    def _take(self, submissions: list[dict[str, Any]]) -> Counter[str]:
        """Take submissions in by the owner's channel.

        The owner wrote the note, so an edit waits for nobody's approval.
        """
        seen, zone = Seen(channel=OWNER, sender=AGENT, at=clock.now()), self._runtime.settings.zone
        outcomes: Counter[str] = Counter()
        for start in range(0, len(submissions), BATCH_ITEMS):
            entries = [admit(Item(fields), zone, seen) for fields in submissions[start : start + BATCH_ITEMS]]
            outcomes.update(result.outcome for result in take(self._runtime, entries) if result)
        return outcomes


def _read(note: _Note) -> str:
    if note.status.st_size > MAX_FILE_BYTES:
        raise MalformedError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB. Split it.")
    # The note is masked whole, since a secret may span the border between two passages.
    return mask(text_of(note.path.read_bytes()))


def _masked_passages(text: str, title: str) -> list[Passage]:
    """Return the passages in the words in which they will be stored.

    They are masked again, because a cell may look like a secret only beside its column's name.
    """
    return [replace(passage, text=mask(passage.text)) for passage in passages(text, title)]


def _heading(text: str) -> str:
    return text.partition("\n")[0]


def _seen_now(when: When) -> When:
    """Date an edit that the daemon has just seen as now, unless it is to the log of another day."""
    now = clock.now()
    return when if when.day and when.day != now.astimezone(when.at.tzinfo).date() else When(now)


def _filing(note: _Note, when: When) -> dict[str, Any]:
    filing = {"kind": Kind.DOCUMENT, "folder": note.place[-MAX_NAME_LENGTH:], "tags": [note.mark, *when.tags]}
    return {**filing, **_WEIGHT[note.mark], **_stamp(note.name, when.at)}


def _free_id(content: str, reader: Reader) -> str | None:
    """Return an unused id for a passage.

    One that comes back gets a new id, but one that the owner forgot or purged gets None, and stays out.
    """
    for generation in count():
        name = f"note-{reader.digest(content)}-{generation}"
        if not (record := reader.resolve(name, AGENT)):
            return name
        if record.purged or not (record.status is Status.SUPERSEDED or reader.retracted_at(record)):
            break
    return None


def _retraction(record: Record) -> dict[str, Any]:
    return {"op": "retract", "target": record.id, **_stamp(record.provenance.session, clock.now())}


def _stamp(session: str, at: datetime) -> dict[str, Any]:
    return {"provenance": stamp(AGENT, session, at=at)}
