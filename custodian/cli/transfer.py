"""import and export."""

import os
import socket
import sys
from collections.abc import Callable
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from custodian.cli import calls
from custodian.cli.output import AsJson, print_json, progress, say, table, warn
from custodian.domain.errors import CustodianError
from custodian.domain.record import excerpt

if TYPE_CHECKING:
    from custodian.importing.report import Report, Summary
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
    path: Annotated[str, typer.Argument(help="Markdown, a transcript, JSON, CSV, SQLite, an export, or a folder.")],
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
    from custodian.importing.formats.rows import read_mapping
    from custodian.importing.importer import Importer
    from custodian.importing.report import has_failures
    from custodian.importing.source import Options

    others = {"scope": scope, "agent": agent, "map": columns, "table": sql_table, "dates": dates, "encoding": encoding}
    if notes and (unused := next((name for name, given in others.items() if given), None)):
        raise CustodianError(
            f"--{unused} does not work with --notes, which follows Markdown into the default scope. "
            "Leave one of them out."
        )
    if not path.strip():
        raise CustodianError("The path is empty. Name a file or a folder, or . for the current one.")
    source, importer = Path(os.path.expanduser(path)), Importer(calls.owner(), dry_run, _drain, progress)  # noqa: PTH111
    if notes:
        followed = importer.follow(source.resolve(), notes.value)
        print_json(followed) if as_json else _show_followed(followed, source.resolve(), notes)
    elif not scope and (restored := importer.restore(source)):
        print_json(restored) if as_json else _show_restored(restored)
    else:
        zone, mapping = load_settings(importer.local.home).zone, read_mapping(columns or ())
        order: Any = dates and dates.value
        options = Options(zone, socket.gethostname(), scope, agent, mapping, sql_table, order, encoding)
        report = importer.bring_entries(source, options)
        print_json(report) if as_json else _show(report)
        raise typer.Exit(has_failures(report))


@app.command()
def export(
    path: Annotated[Path | None, typer.Argument(help="The file to write. Default: standard output.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the whole memory as JSONL: records, lineage, provenance and the log."""
    from custodian.importing import exporting

    calls.owner().home.require()
    if path is None or path == Path("-"):
        sys.stdout.writelines(exporting.as_text(calls.runtime(), as_list=as_json))
        return
    exporting.to_file(calls.runtime(), path)
    if as_json:
        print_json({"path": str(path)})
    else:
        say(f"Exported to {path}.")


def _drain(advance: "Advance") -> None:
    from custodian.daemon import run_once

    with closing(calls.runtime()) as runtime:
        run_once(runtime, lambda results: advance(len(results)), progress)


def _show(report: "Report") -> None:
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


def _some(lines: list[str], tell: Callable[[str], None]) -> None:
    for line in lines[:_SHOWN]:
        tell(line)
    if len(lines) > _SHOWN:
        tell(f"… and {len(lines) - _SHOWN:,} more, which --json lists.")


def _counted(outcomes: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()) or "nothing"


def _show_restored(summary: "Summary") -> None:
    ((outcome, records),) = summary["outcomes"].items()
    done = "Dry run" if summary["dry_run"] else "Imported"
    say(f"{done}: {records:,} records {outcome}, with their lineage and the log.")


def _show_followed(summary: "Summary", folder: Path, notes: Notes) -> None:
    counts = _counted(summary["outcomes"])
    if summary["dry_run"]:
        say(f"Dry run: {counts}.")
    else:
        say(f"{folder} is {'no longer' if notes is Notes.OFF else 'now'} followed. Passages: {counts}.")
