"""The complete export and its way back in, and the parts of an import that only the owner may do."""

import getpass
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, Literal

from custodian import clock
from custodian.config.capture import Mark
from custodian.config.settings import save_settings
from custodian.domain.changes import Create, supersede
from custodian.domain.decision import OWNER, Outcome, Seen
from custodian.domain.errors import CustodianError, RefusedError
from custodian.domain.receipt import Result
from custodian.domain.record import Record, Status
from custodian.domain.submission import Submission
from custodian.domain.transfer import ALREADY_THERE, NOT_EMPTY, RESTORED, Past, Sent
from custodian.intake.admit import admit
from custodian.intake.inbox.parse import Item
from custodian.intake.note_folders import Follower
from custodian.intake.statements.queue import catch_up
from custodian.owner.decisions import by_owner
from custodian.owner.edit import archive
from custodian.owner.export_file import BEGINS, ENDS, read_export
from custodian.runtime.process import Runtime
from custodian.store.migrations import FORMAT
from custodian.store.reader import Reader
from custodian.store.transfer import tables
from custodian.store.verify import verify
from custodian.store.writer import Passages, Writer


def export(reader: Reader) -> Iterator[dict[str, Any]]:
    """Yield the whole memory, an object a line. The last line shows that none is missing."""
    yield {"type": BEGINS, "format": FORMAT, "at": clock.now().isoformat(), "hash": tables.last_hash(reader)}
    written = 0
    for line in tables.dump(reader):
        written += 1
        yield line
    yield {"type": ENDS, "lines": written}


def restore(runtime: Runtime, path: Path, dry_run: bool = False) -> tuple[str, int]:
    """Take an export into an empty home, all or nothing. Return what became of it, and how many records it has."""
    heading, *lines = (line for _, line in read_export(path))
    texts = [line.get("text", "") for line in lines if line["type"] == "records"]
    with runtime.reading() as reader:
        if reader.last_decision():
            return ALREADY_THERE if tables.has_hash(reader, heading["hash"]) else NOT_EMPTY, len(texts)
    if dry_run:
        return RESTORED, len(texts)
    passages = runtime.passages(filter(None, texts))
    with runtime.writing() as writer:
        if writer.last_decision():
            return NOT_EMPTY, len(texts)
        if passages:
            writer.adopt_embedder(runtime.models.embedder.name, runtime.models.embedder.size)
        try:
            tables.load(writer, lines, passages)
        except (KeyError, TypeError, AttributeError) as error:
            raise CustodianError(f"{path} was altered: a line lacks {error}. Nothing was imported.") from error
        if problems := verify(writer):
            raise RefusedError(f"{path} does not verify, so nothing was imported. {problems[0]} Export it again.")
    return RESTORED, len(texts)


def look_up(runtime: Runtime, names: list[tuple[str, str]]) -> list[Sent]:
    """Return what is known of each (agent, submission id). An id whose decision was undone gives way to a new one."""
    with runtime.reading() as reader:
        return [_sent(reader, agent, name) for agent, name in names]


def _sent(reader: Reader, agent: str, first: str) -> Sent:
    for generation in count():
        name = f"{first}~{generation}" if generation else first
        if not (earlier := reader.earlier(agent, name)):
            break
        if not earlier.decision.undone_by:
            return Sent(id=name, known=True, record_id=earlier.decision.record_id, at=earlier.decision.at)
    return Sent(id=name)


def keep_history(runtime: Runtime, past: list[Past], batch: str) -> list[Result | None]:
    """Store outdated entries as history. They are not judged, so they can neither hide nor absorb a current fact."""
    seen = Seen(channel=OWNER, sender=getpass.getuser(), at=clock.now())
    entries = [admit(Item(entry.submission), runtime.settings.zone, seen) for entry in past]
    if fault := next((entry.fault for entry in entries if entry.fault), None):
        raise RefusedError(fault)
    submissions = [entry.submission for entry in entries if entry.submission]
    passages = runtime.passages(submission.text for submission in submissions)
    record_ids: list[str | None] = []
    results = []
    with runtime.writing() as writer:
        writer.adopt_embedder(runtime.models.embedder.name, runtime.models.embedder.size)
        for entry, submission in zip(past, submissions, strict=True):
            name = record_ids[entry.successor] if isinstance(entry.successor, int) else entry.successor
            successor = found if name and (found := writer.get(name)).scope == submission.scope else None
            record_id, result = _keep(writer, submission, successor, passages, batch=batch, seen=seen)
            record_ids.append(record_id)
            results.append(result)
    return results


def _keep(
    writer: Writer, submission: Submission, successor: Record | None, passages: Passages, **origin: Any
) -> tuple[str | None, Result | None]:
    stamp, fingerprint = submission.provenance, None
    if writer.earlier(stamp.agent, submission.id or ""):
        # It was current at an earlier import. Only a record of its own is retired, not one that it repeated.
        record = writer.resolve(submission.id or "", stamp.agent)
        if not record or record.status is not Status.ACTIVE or record.submission_id != submission.id:
            return record.id if record else None, None
        replaced = successor is not None and writer.head(successor).id != record.id
        changes = supersede(record, successor.id) if successor and replaced else archive(writer, record)
    else:
        lineage = (
            {"status": Status.SUPERSEDED, "superseded_by": successor.id} if successor else {"status": Status.ARCHIVED}
        )
        record = submission.to_record(clock.now()).model_copy(update=lineage)
        changes, fingerprint = [Create(record=record)], writer.digest(submission.canonical(stamp=False))
        origin |= {"agent": stamp.agent, "machine": stamp.machine, "submission_id": submission.id}
    reason = "Kept as history: the imported table holds it outdated."
    decision = by_owner(Outcome.HISTORICAL, reason, record, changes, **origin)
    writer.apply(decision, passages, fingerprint)
    named = {"submission_id": submission.id, "record_id": record.id, "decision_id": decision.id}
    return record.id, Result(outcome=decision.outcome, reason=reason, **named)


def follow(runtime: Runtime, folder: Path, mark: Mark | Literal["off"]) -> Counter[str]:
    """Follow a folder of notes from now on, or no longer, and bring memory up to date with it."""
    folders = {path: was for path, was in runtime.settings.note_folders.items() if Path(path).expanduser() != folder}
    if mark != "off":
        if not folder.is_dir():
            raise RefusedError(f"{folder} is not a folder that the daemon can read. --notes takes a folder.")
        if runtime.home.path.is_relative_to(folder) or folder.is_relative_to(runtime.home.path):
            raise RefusedError(f"{folder} overlaps the home, whose views would come back as notes. Name a subfolder.")
        folders[str(folder)] = mark
    save_settings(runtime.home, note_folders=folders)
    runtime.settings.note_folders = folders
    outcomes = Follower(runtime).look()
    catch_up(runtime)
    return outcomes
