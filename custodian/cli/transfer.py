"""import and export."""

import json
import os
import secrets
import socket
import sys
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from custodian import clock
from custodian import operations as ops
from custodian.cli import calls
from custodian.cli.output import AsJson, print_json, progress, say, table, warn
from custodian.domain.errors import CustodianError
from custodian.domain.record import excerpt
from custodian.operations.declaring import as_typed

if TYPE_CHECKING:
    from custodian.importing.plan import Plan, Planned
    from custodian.importing.run import Advance

app = typer.Typer()

# A terminal is shown this many lines of each sort; --json has them all.
_SHOWN = 20
_WORTH_A_LOOK = ("skipped", "rejected", "replaced", "conflict", "pending")


class Notes(StrEnum):
    TRUTH = "truth"
    PERSONAL = "personal"
    OFF = "off"


class Dates(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="Markdown, a transcript, JSON, CSV, SQLite, an export, or a folder.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be imported; change nothing.")] = False,
    scope: Annotated[str | None, typer.Option(help="The scope for everything in it.")] = None,
    agent: Annotated[str | None, typer.Option(help="The author of entries that name none.")] = None,
    columns: Annotated[list[str] | None, typer.Option("--map", help="FIELD=COLUMN, for a table. Repeatable.")] = None,
    sql_table: Annotated[str | None, typer.Option("--table", help="Which table of an SQLite file.")] = None,
    dates: Annotated[Dates | None, typer.Option(help="How to read a date such as 01/02/2026.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If it is not UTF-8 or UTF-16, such as cp1252.")] = None,
    notes: Annotated[Notes | None, typer.Option(help="Follow the folder as notes of this sort, or stop.")] = None,
    as_json: AsJson = False,
) -> None:
    """Bring in what you already have. Repeating it adds no doubles."""
    from custodian.config.settings import load_settings
    from custodian.importing import plan
    from custodian.importing.formats import detect
    from custodian.importing.source import Options
    from custodian.owner.transfer import is_export

    home, path = calls.owner().home, path.expanduser()
    others = {"scope": scope, "agent": agent, "map": columns, "table": sql_table, "dates": dates, "encoding": encoding}
    if notes and (unused := next((name for name, given in others.items() if given), None)):
        raise CustodianError(
            f"--{unused} does not work with --notes, which follows Markdown into the default scope. "
            "Leave one of them out."
        )
    if not dry_run and not home.database.exists() and path.exists():
        with calls.runtime().as_writer("`custodian import`"):
            pass
    if notes:
        _follow(path.resolve(), notes, dry_run, as_json)
        return
    if path.is_file() and is_export(path) and not scope and _restore(path, dry_run, as_json):
        return
    order: Any = dates and dates.value
    zone = load_settings(home).zone
    options = Options(zone, socket.gethostname(), scope, agent, _mapping(columns), sql_table, order, encoding)
    planned = plan.plan(detect.read(path, options), zone)
    report = _report(planned, _carry_out(planned, dry_run), dry_run)
    if as_json:
        print_json(report)
    else:
        _show(report)
    if planned.faults or "rejected" in report["outcomes"]:
        raise typer.Exit(1)


@app.command()
def export(
    path: Annotated[Path | None, typer.Argument(help="The file to write. Default: standard output.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the whole memory as JSONL: records, lineage, provenance and the log."""
    from custodian.owner import transfer

    home = calls.owner().home
    with calls.runtime().reading() as reader:
        if path is None or path == Path("-"):
            _write(transfer.export(reader), sys.stdout, as_list=as_json)
            return
        target = _replaceable(path, home.path)
        draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                _write(transfer.export(reader), file, as_list=False)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise CustodianError(f"{path} cannot be written: {error.strerror}. Name another place.") from error
    if as_json:
        print_json({"path": str(path)})
    else:
        say(f"Exported to {path}.")


def _replaceable(path: Path, home: Path) -> Path:
    """The file that an export may take the place of. A link stays a link."""
    from custodian.owner.transfer import is_export

    target = path.resolve()
    if path.exists() and not path.is_file():
        raise CustodianError(f"{path} is not a plain file. Name one, or leave it out for standard output.")
    if path.exists() and target.is_relative_to(home.resolve()) and not is_export(target):
        raise CustodianError(f"{path} is part of the home, and would be lost. Name another place.")
    return target


def _write(lines: Iterable[dict[str, Any]], file: TextIO, as_list: bool) -> None:
    opening, between, closing = ("[", ", ", "]\n") if as_list else ("", "\n", "\n")
    for n, line in enumerate(lines):
        file.write((between if n else opening) + json.dumps(line))
    file.write(closing)


def _mapping(pairs: list[str] | None) -> dict[str, str]:
    from custodian.importing.formats.rows import FIELDS

    mapping = {}
    for pair in (pair for given in pairs or () for pair in given.split(",")):
        field, equals, column = (part.strip() for part in pair.partition("="))
        if not equals or field not in FIELDS:
            raise CustodianError(f"--map {pair} is not FIELD=COLUMN. The fields are {', '.join(FIELDS)}.")
        mapping[field] = column
    return mapping


def _carry_out(planned: "Plan", dry_run: bool) -> str | None:
    """Returns the batch's name, if anything was changed."""
    from custodian.importing import run as carry_out

    def drain(advance: "Advance") -> None:
        from custodian.daemon import run_once

        runtime = calls.runtime()
        try:
            run_once(runtime, lambda results: advance(len(results)))
        finally:
            runtime.close()

    local, entries = calls.owner(), planned.entries
    if local.home.database.exists():
        carry_out.look_up(entries, local)
    if dry_run:
        return None
    batch = f"import-{clock.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    with progress("Importing", sum(not entry.known for entry in entries)) as advance:
        carry_out.send(entries, batch, local, drain, advance)
    return batch if any(entry.outcome != carry_out.ALREADY_THERE for entry in entries) else None


def _report(planned: "Plan", batch: str | None, dry_run: bool) -> dict[str, Any]:
    from custodian.text.secrets.masking import mask

    def shown(entry: "Planned") -> dict[str, Any]:
        fields = entry.fields
        what = {"text": mask(fields.get("text", "")), "kind": fields.get("kind", "fact"), "outdated": entry.outdated}
        origin = {"scope": fields.get("scope", "default"), **{n: fields["provenance"][n] for n in ("agent", "at")}}
        result = {"outcome": entry.outcome, "record_id": entry.record_id, "reason": entry.reason}
        return {"place": entry.place, **what, **origin, **result}

    return {
        "batch": batch,
        "dry_run": dry_run,
        "outcomes": Counter(entry.outcome for entry in planned.entries),
        "entries": [shown(entry) for entry in planned.entries],
        "left_out": [{"place": found.place, "reason": found.left_out} for found in planned.left_out],
        "faults": [{"place": found.place, "reason": mask(found.fault or "")} for found in planned.faults],
    }


def _show(report: dict[str, Any]) -> None:
    entries, dry_run = report["entries"], report["dry_run"]
    if dry_run and entries:
        lines = ((e["outcome"], e["kind"], e["at"][:10], "(outdated) " * e["outdated"] + e["text"]) for e in entries)
        table(["", "kind", "date", "text"], ((*line[:3], excerpt(line[3], 300)) for line in lines))
    notable = [e for e in entries if e["outcome"] in _WORTH_A_LOOK]
    _some([f"{e['outcome']}: {e['place']}: '{excerpt(e['text'], 60)}' {e['reason']}" for e in notable], say)
    _some([f"left out: {entry['place']}: {entry['reason']}" for entry in report["left_out"]], say)
    _some([f"not imported: {entry['place']}: {entry['reason']}" for entry in report["faults"]], warn)
    say(f"{'Dry run' if dry_run else 'Imported'}: {_counted(report['outcomes'])}.")
    if rules := sum(e["kind"] == "rule" and bool(e["reason"]) and not e["outdated"] for e in entries):
        say(f"Rules among them: {rules}. A rule permits nothing until you approve it in `custodian review`.")
    if report["batch"]:
        say(f"To take it all back: custodian undo --batch {report['batch']}")


def _some(lines: list[str], tell: Any) -> None:
    for line in lines[:_SHOWN]:
        tell(line)
    if len(lines) > _SHOWN:
        tell(f"… and {len(lines) - _SHOWN:,} more, which --json lists.")


def _counted(outcomes: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()) or "nothing"


def _restore(path: Path, dry_run: bool, as_json: bool) -> bool:
    """False if the home is not empty, so that the export's records can only join what is there."""
    if dry_run and not calls.owner().home.database.exists():
        return False
    with progress("Restoring"):
        outcome, records = calls.act(ops.restore_export(path=path.resolve(), dry_run=dry_run)).value
    if outcome == "not empty":
        return False
    if as_json:
        print_json({"batch": None, "dry_run": dry_run, "outcomes": {outcome: records}})
    else:
        say(f"{'Dry run' if dry_run else 'Imported'}: {records:,} records {outcome}, with their lineage and the log.")
    return True


def _follow(folder: Path, notes: Notes, dry_run: bool, as_json: bool) -> None:
    from custodian.intake.note_folders import notes_in

    if dry_run:
        outcomes = {"notes": sum(1 for _ in notes_in(folder))}
    else:
        with progress("Reading the notes"):
            outcomes = calls.act(ops.follow_folder(folder=folder, mark=as_typed(notes.value))).json
    if as_json:
        print_json({"batch": None, "dry_run": dry_run, "outcomes": outcomes})
    elif dry_run:
        say(f"Dry run: {_counted(outcomes)}.")
    else:
        say(f"{folder} is {'no longer' if notes is Notes.OFF else 'now'} followed. Passages: {_counted(outcomes)}.")
