"""Purging: erasing a record's content from the database and from every file that Custodian derived from it."""

import html
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from custodian import clock
from custodian.config.home import Home
from custodian.domain.changes import Created, Erase
from custodian.domain.decision import OWNER, Decision, Logged, Outcome
from custodian.domain.errors import RefusedError, StoreError
from custodian.domain.record import Record, Value, excerpt
from custodian.files import write_atomically
from custodian.owner.decisions import enact
from custodian.owner.edit import archive
from custodian.runtime.process import Runtime
from custodian.store import erasure
from custodian.store.database import DatabaseError
from custodian.store.log import PURGED
from custodian.store.writer import Writer

# Derived files may shorten a text, so they are searched for its beginning.
_OPENING_LENGTH = 40


class Purged(Value):
    decision: Logged
    records: list[str]
    still_in_records: list[str]
    still_in_backups: list[str]
    warnings: list[str]


def purge(runtime: Runtime, ids: list[str]) -> Purged:
    """Erase records with their duplicates and derived text. A decision's id erases what a skipped submission said."""
    home = runtime.home
    with runtime.exclusive() as writer:
        with writer.transaction():
            records, texts, notes = _gather(writer, ids)
            if not records and not notes:
                raise RefusedError(f"{', '.join(ids)}: already purged.")
            record_ids = [record.id for record in records]
            notes = sorted({*notes, *erasure.notes_holding(writer, record_ids, texts)})
            decision = enact(writer, _decision(writer, records, notes))
            # Files go before the commit: after it, a crash would leave them with no way to find the text again.
            _remember(home, [*record_ids, *notes])
            _scrub_files(home, texts, record_ids)
        emptied = erasure.truncate_wal(writer)
        holders = erasure.still_holding(writer, record_ids, texts)
    return Purged(
        decision=decision,
        records=record_ids,
        still_in_records=holders,
        still_in_backups=[str(path) for path in _backups_holding(home, record_ids or notes)],
        warnings=[]
        if emptied
        else ["A reader kept the write-ahead log busy. It holds the text until the next restart."],
    )


def purge_again(runtime: Runtime) -> Purged | None:
    """After a backup is restored: purge whatever in it has been purged since it was made."""
    with runtime.exclusive() as writer:
        ids = erasure.not_erased(writer, _remembered(runtime.home))
        return purge(runtime, ids) if ids else None


def _gather(writer: Writer, ids: list[str]) -> tuple[list[Record], set[str], list[str]]:
    records: dict[str, Record] = {}
    texts, notes = set(), []
    for name in ids:
        if not name.startswith("d_"):
            records |= {copy.id: copy for copy in erasure.with_copies(writer, writer.get(name))}
        elif not (decision := writer.decision(name)).erased:
            if decision.outcome == Outcome.REJECTED:
                raise RefusedError(
                    f"A rejected item is not in the database. Delete the file in rejected/ that names {name}."
                )
            for made in (change.record_id for change in decision.changes if isinstance(change, Created)):
                records |= {copy.id: copy for copy in erasure.with_copies(writer, writer.get(made))}
            notes.append(name)
            texts.add((decision.submission or {}).get("text", ""))
    return list(records.values()), {*texts, *(record.text for record in records.values())} - {""}, notes


def _decision(writer: Writer, records: list[Record], notes: list[str]) -> Decision:
    archived = [change for record in records for change in archive(writer, record)]
    erase = Erase(record_ids=[record.id for record in records], decision_ids=notes)
    return Decision(
        outcome="purged",
        reason=f"The owner erased the content of {len(records)} record(s) and {len(notes)} decision(s).",
        actor=OWNER,
        method=OWNER,
        changes=[*archived, erase],
        **({"scope": records[0].scope, "record_id": records[0].id} if records else {}),
    )


def _remember(home: Home, ids: list[str]) -> None:
    earlier = home.purges.read_text() if home.purges.exists() else ""
    write_atomically(home.purges, earlier + json.dumps({"at": clock.now().isoformat(), "ids": ids}) + "\n")


def _remembered(home: Home) -> list[str]:
    lines = home.purges.read_text().splitlines() if home.purges.exists() else []
    return [name for line in lines for name in json.loads(line)["ids"]]


def _scrub_files(home: Home, texts: Collection[str], record_ids: Collection[str]) -> None:
    quotes = {_in_json(f"'{excerpt(text)}'"): f"'{PURGED}'" for text in texts}
    whole: dict[str, str] = {}
    for text in texts:
        mark = "" if len(text) > erasure.DISTINCTIVE_LENGTH else '"'
        whole |= {
            f"{mark}{form}{mark}": f"{mark}{PURGED}{mark}" for form in (text, _in_json(text), json.dumps(text)[1:-1])
        }
    for folder, replacements in ((home.receipts, quotes), (home.rejected, {**whole, **quotes})):
        for path, content in _contents(folder):
            scrubbed = content
            for old, new in replacements.items():
                scrubbed = scrubbed.replace(old, new)
            if scrubbed != content:
                write_atomically(path, scrubbed)
    signs = {*record_ids, *(_letters(text)[:_OPENING_LENGTH] for text in texts if len(_letters(text)) > 8)}
    for folder in (home.views, home.reports):
        for path, content in _contents(folder):
            plain = _letters(html.unescape(content))
            if any(sign in content or sign in plain for sign in signs):
                path.unlink(missing_ok=True)


def _contents(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in list(folder.rglob("*")):
        try:
            if not path.is_symlink() and path.is_file():
                yield path, path.read_text("utf-8", errors="replace")
        except FileNotFoundError:
            continue


def _letters(text: str) -> str:
    """Letters and digits alone, which survive any escaping for Markdown."""
    return re.sub(r"[\W_]+", "", text)


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _backups_holding(home: Home, ids: Collection[str]) -> Iterator[Path]:
    for path in sorted(home.backups.rglob("*.db")):
        try:
            holds = erasure.copy_holds(path, ids)
        except (StoreError, DatabaseError):
            holds = True
        if holds:
            yield path
