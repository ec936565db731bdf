"""The owner's commands: undo, forget and restore."""

from typing import Annotated

import typer

from custodian import operations as ops
from custodian.cli.calls import act
from custodian.cli.output import AsJson, print_decisions, print_json, say
from custodian.domain.errors import CustodianError

app = typer.Typer()

Records = Annotated[list[str], typer.Argument(help="Record ids.")]


@app.command()
def undo(
    decisions: Annotated[list[str] | None, typer.Argument(help="Decision ids, from `custodian log`.")] = None,
    batch: Annotated[str | None, typer.Option(help="Take back a whole batch, such as an import.")] = None,
    as_json: AsJson = False,
) -> None:
    """Undo decisions. Undoing a skip, a merge or a judged replacement keeps both statements."""
    if bool(decisions) == bool(batch):
        raise CustodianError("Name the decisions to undo, or a batch with --batch.")
    if decisions:
        print_decisions(act(ops.undo(ids=decisions)).value, as_json)
    elif batch:
        undone = act(ops.undo_batch(batch=batch)).value
        print_json({"undone": undone}) if as_json else say(f"Undid {undone} decision(s).")


@app.command()
def forget(ids: Records, as_json: AsJson = False) -> None:
    """Archive records. They leave search and stay in history."""
    print_decisions(act(ops.forget(ids=ids)).value, as_json)


@app.command()
def restore(ids: Records, as_json: AsJson = False) -> None:
    """Make archived records active again."""
    print_decisions(act(ops.restore(ids=ids)).value, as_json)
