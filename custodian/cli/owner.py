"""The owner's commands: waiting, approve, decline, undo, forget and restore."""

from collections.abc import Sized
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python

from custodian import operations as ops
from custodian.cli.calls import act, read
from custodian.cli.output import AsJson, print_decisions, print_json, say, table, warn
from custodian.domain.errors import CustodianError
from custodian.domain.record import Kind, Record, excerpt

app = typer.Typer()

Records = Annotated[list[str], typer.Argument(help="Record ids.")]
Waiting = Annotated[list[str] | None, typer.Argument(help="Ids from `custodian waiting`, or from a receipt.")]
Every = Annotated[bool, typer.Option("--all", help="Every waiting replacement and retraction. New rules stay.")]


@app.command()
def waiting(as_json: AsJson = False) -> None:
    """List the changes and new rules that wait for your answer."""
    proposals = read(ops.waiting()).value
    rules = _new_rules()
    if as_json:
        print_json(to_jsonable_python({"proposals": proposals, "rules": rules}))
        return
    rows = []
    for proposal in proposals:
        old = excerpt(proposal.target_text, 200)
        change = f"'{old}' becomes '{excerpt(proposal.text, 200)}'" if proposal.text else f"retract '{old}'"
        rows.append((proposal.record_id or proposal.id, proposal.agent, change))
    rows += [(rule.id, rule.provenance.agent, f"new rule '{excerpt(rule.text, 400)}'") for rule in rules]
    table(["Id", "From", "Change"], rows, empty="Nothing waits for you.")
    if rows:
        both = " If both statements are true, say so in `custodian review`." if proposals else ""
        warn(f"Answer with `custodian approve ID` or `custodian decline ID`.{both}")


@app.command()
def approve(ids: Waiting = None, every: Every = False, as_json: AsJson = False) -> None:
    """Approve waiting changes, or a rule."""
    chosen = _chosen(ids, every)
    overtaken = _overtaken() if every else []
    decisions = act(ops.approve(ids=[name for name in chosen if name not in overtaken])).value
    print_decisions(decisions, as_json)
    if overtaken:
        warn(f"Left waiting, since the current record was stated later: {' '.join(overtaken)}. Answer each by its id.")
    if every and not as_json:
        _say_what_all_left(chosen)
    if any(decision.outcome != "approved" for decision in decisions):
        raise typer.Exit(1)


@app.command()
def decline(ids: Waiting = None, every: Every = False, as_json: AsJson = False) -> None:
    """Decline waiting changes, or a new rule."""
    decisions = act(ops.decline(ids=_chosen(ids, every))).value
    print_decisions(decisions, as_json)
    if every and not as_json:
        _say_what_all_left(decisions)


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


def _new_rules() -> list[Record]:
    return [rule for rule in read(ops.list_records(kinds=(Kind.RULE,))).value if not rule.approved]


def _say_what_all_left(answered: Sized) -> None:
    if not answered:
        say("No change waits for you.")
    if rules := _new_rules():
        warn(f"{len(rules)} new rule(s) still wait, to be answered one by one. `custodian waiting` lists them.")


def _overtaken() -> list[str]:
    """The proposals that would put an older statement in the place of a newer one."""
    return [
        proposal.id
        for proposal in read(ops.waiting()).value
        if proposal.at < Record.model_validate(read(ops.show(id=proposal.target)).json).current_as_of
    ]


def _chosen(ids: list[str] | None, every: bool) -> list[str]:
    if bool(ids) == every:
        raise CustodianError("Name the ids to answer, or use --all. `custodian waiting` lists them.")
    # Oldest first would approve a value and then have to ask again about the newer one.
    return ids or [p.id for p in sorted(read(ops.waiting()).value, key=lambda p: p.at, reverse=True)]
