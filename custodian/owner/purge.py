"""Purging: erasing a record's content from the database and from every file that Custodian derived from it."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from custodian import clock
from custodian.config.home import Home
from custodian.domain.changes import Created, Erase
from custodian.domain.decision import OWNER, Decision, Logged, Outcome
from custodian.domain.errors import RefusedError, StoreError
from custodian.domain.record import Record, Value
from custodian.files import flush, write_atomically
from custodian.owner import traces
from custodian.owner.decisions import enact
from custodian.owner.edit import archive
from custodian.runtime.process import Runtime
from custodian.store import erasure
from custodian.store.database import DatabaseError
from custodian.store.reader import Reader
from custodian.store.writer import Writer


class Related(Value):
    """What a purge takes only when it is asked to."""

    versions: list[Record]
    sources: list[Record]


class Purged(Value):
    decision: Logged
    records: list[str]
    other_versions: list[str]
    still_in_records: list[str]
    still_in_backups: list[str]
    warnings: list[str]

    def after(self, still_in_backups: list[Path], warnings: list[str]) -> "Purged":
        """Return this result with what is left once the backups have been purged too."""
        return self.model_copy(update={"still_in_backups": list(map(str, still_in_backups)), "warnings": warnings})


class _Content(NamedTuple):
    records: list[Record]
    texts: set[str]
    decision_ids: list[str]

    @property
    def record_ids(self) -> list[str]:
        return [record.id for record in self.records]


def related(runtime: Runtime, ids: list[str]) -> Related:
    """Return the other versions of these records, and the turns in which they or those versions were said."""
    with runtime.reading() as reader:
        versions = _other_versions(reader, ids)
        return Related(versions=versions, sources=_sources(reader, [*ids, *(version.id for version in versions)]))


def purge(runtime: Runtime, ids: list[str], versions: bool = False, sources: bool = False) -> Purged:
    """Erase records with their duplicates and derived text. A decision's id erases what a skipped submission said."""
    home = runtime.home
    with runtime.writing() as writer:
        wanted = [*ids, *(record.id for record in _other_versions(writer, ids))] if versions else ids
        content = _gather(writer, [*wanted, *(record.id for record in _sources(writer, wanted))] if sources else wanted)
        if not content.records and not content.decision_ids:
            raise RefusedError(f"{', '.join(ids)}: already purged.")
        parts = erasure.statements_of(writer, content.record_ids)
        decision = _erase(writer, content)
        # Files go before the commit: after it, a crash would leave them with no way to find the text again.
        erased = next(change for change in decision.changes if isinstance(change, Erase))
        _remember(home, [*erased.record_ids, *erased.decision_ids])
        traces.scrub_files(home, content.texts, parts, content.record_ids)
        traces.remove_drafts(home)
        home.wal_to_empty.touch()
    warnings = traces.warnings(runtime)
    with runtime.reading() as reader:
        return Purged(
            decision=decision,
            records=content.record_ids,
            other_versions=[record.id for record in _other_versions(reader, ids)],
            still_in_records=erasure.still_holding(reader, content.record_ids, content.texts),
            still_in_backups=[str(path) for path in backups_holding(home, content.record_ids or erased.decision_ids)],
            warnings=warnings,
        )


def purge_again(runtime: Runtime) -> Purged | None:
    """Purge from a restored backup whatever has been purged since it was made."""
    with runtime.exclusive() as writer:
        ids = erasure.not_erased(writer, remembered(runtime.home))
        return purge(runtime, ids) if ids else None


def purge_in_copy(copy: Writer, ids: Collection[str]) -> None:
    """Erase from another database, such as a backup, what it holds of these."""
    with copy.transaction():
        if held := erasure.not_erased(copy, ids):
            _erase(copy, _gather(copy, held))


def remembered(home: Home) -> list[str]:
    """Return the ids of all records and decisions that were ever purged in this home."""
    lines = home.purges.read_text().splitlines() if home.purges.exists() else []
    return [name for line in lines for name in json.loads(line)["ids"]]


def backups_holding(home: Home, ids: Collection[str]) -> Iterator[Path]:
    """Return the backups that hold purged text. One that cannot be read may hold anything."""
    for path in sorted(home.backups.rglob("*.db")):
        try:
            holds = erasure.copy_holds(path, ids)
        except (StoreError, DatabaseError):
            holds = True
        if holds:
            yield path


def _named_records(reader: Reader, ids: list[str]) -> Iterator[Record]:
    """A decision stands for the records that it created."""
    for name in ids:
        if name.startswith("d_"):
            yield from (reader.get(c.record_id) for c in reader.decision(name).changes if isinstance(c, Created))
        else:
            yield reader.get(name)


def _other_versions(reader: Reader, ids: list[str]) -> list[Record]:
    named = {record.id: record for record in _named_records(reader, ids)}
    found = {version.id: version for record in named.values() for version in erasure.versions(reader, record)}
    return [version for version in found.values() if version.id not in named]


def _sources(reader: Reader, ids: list[str]) -> list[Record]:
    named = list(_named_records(reader, ids))
    copies = [copy for record in named for copy in erasure.with_copies(reader, record)]
    return erasure.sources(reader, [*named, *copies])


def _gather(reader: Reader, ids: list[str]) -> _Content:
    decisions = [decision for name in ids if name.startswith("d_") and not (decision := reader.decision(name)).erased]
    if name := next((decision.id for decision in decisions if decision.outcome == Outcome.REJECTED), None):
        raise RefusedError(f"A rejected item is not in the database. Delete the file in rejected/ that names {name}.")
    named = _named_records(reader, [*(name for name in ids if not name.startswith("d_")), *(d.id for d in decisions)])
    records = {copy.id: copy for record in named for copy in erasure.with_copies(reader, record)}
    texts = {*((d.submission or {}).get("text", "") for d in decisions), *(record.text for record in records.values())}
    return _Content(list(records.values()), texts - {""}, [decision.id for decision in decisions])


def _erase(writer: Writer, content: _Content) -> Logged:
    records = content.records
    notes = sorted({*content.decision_ids, *erasure.notes_holding(writer, content.record_ids, content.texts)})
    # Two of the records may be the two sides of one proposal, which can be withdrawn only once.
    archived = {repr(change): change for record in records for change in archive(writer, record)}
    decision = Decision(
        outcome="purged",
        reason=f"The owner erased the content of {len(records)} record(s) and {len(notes)} decision(s).",
        actor=OWNER,
        method=OWNER,
        changes=[*archived.values(), Erase(record_ids=content.record_ids, decision_ids=notes)],
        **({"scope": records[0].scope, "record_id": records[0].id} if records else {}),
    )
    return enact(writer, decision)


def _remember(home: Home, ids: list[str]) -> None:
    earlier = home.purges.read_text() if home.purges.exists() else ""
    write_atomically(home.purges, earlier + json.dumps({"at": clock.now().isoformat(), "ids": ids}) + "\n")
    flush(home.path)
