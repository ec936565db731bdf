"""purge."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from custodian import operations as ops
from custodian.cli.calls import act, read
from custodian.cli.output import AsJson, print_decisions, print_json, say, warn
from custodian.domain.record import Record, excerpt

if TYPE_CHECKING:
    from custodian.owner.purge import Purged

app = typer.Typer()

_SHOWN_LENGTH = 200


@app.command()
def purge(
    ids: Annotated[list[str], typer.Argument(help="Record ids, or the decision that skipped a text.")],
    versions: Annotated[bool, typer.Option("--versions", help="Also their earlier and later versions.")] = False,
    sources: Annotated[bool, typer.Option("--sources", help="Also the turns in which they were said.")] = False,
    backups: Annotated[bool, typer.Option("--backups", help="Also from the backups, as `backup purge` does.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase records' content for good, with their duplicates and derived text."""
    if not yes and sys.stdin.isatty() and sys.stdout.isatty():
        ids, versions, sources = _ask(ids, versions, sources), False, False
    purged = act(ops.purge(ids=ids, versions=versions, sources=sources)).value
    if backups:
        cleared = act(ops.purge_backups()).value
        purged = purged.after(cleared.still_in_backups, cleared.warnings)
    if as_json:
        print_json(purged.model_dump(mode="json"))
    else:
        _print_purged(purged, backups_tried=backups)


def _ask(ids: list[str], versions: bool, sources: bool) -> list[str]:
    """Show what would be erased, and return the ids that the owner agrees to."""
    for name in ids:
        warn(f"{name}: {excerpt(read(ops.show(id=name)).value.text or '', _SHOWN_LENGTH)}")
    related = act(ops.related_to_purge(ids=ids)).value
    chosen = [*ids, *_offer(related.versions, "other version(s)", versions)]
    chosen += _offer(related.sources, "turn(s) in which it was said", sources)
    typer.confirm(f"Erase these {len(chosen)} for good? This cannot be undone", abort=True, err=True)
    return chosen


def _offer(records: Sequence[Record], what: str, wanted: bool) -> list[str]:
    for record in records:
        warn(f"  {record.id}: {excerpt(record.text, _SHOWN_LENGTH)}")
    taken = records and (wanted or typer.confirm(f"Erase these {len(records)} {what} too?", err=True))
    return [record.id for record in records if taken]


def _print_purged(purged: "Purged", *, backups_tried: bool) -> None:
    print_decisions([purged.decision], as_json=False)
    if versions := purged.other_versions:
        say(f"Its other versions were not erased. To erase them: custodian purge {' '.join(versions)}")
    if holders := [name for name in purged.still_in_records if name not in versions]:
        say("These records hold its source, its words, or an earlier or later value.")
        say(f"To erase them too: custodian purge {' '.join(holders)}")
    if purged.still_in_backups and not backups_tried:
        for path in purged.still_in_backups:
            say(f"This backup still holds it, and is purged again if it is restored: {path}")
        say("To erase it from the backups now: custodian backup purge")
    for warning in purged.warnings:
        warn(warning)
