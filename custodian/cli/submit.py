"""submit."""

import os
import sys
from typing import Annotated

import typer

from custodian.cli.output import AsJson, print_json, say
from custodian.client.agent import Client
from custodian.domain.receipt import QUEUED

app = typer.Typer()


def _option(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=help, show_default=False)
    return option


def _piped() -> str:
    """Read standard input, whatever the locale. Bytes that cannot be decoded are left for validation to refuse."""
    from custodian.intake.inbox.parse import text_of

    return text_of(sys.stdin.buffer.read(), "surrogateescape")


@app.command()
def submit(
    text: Annotated[str, typer.Argument(help="What to remember, or - to read it from standard input.")] = "",
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the decision; fail if none comes.")] = False,
    kind: Annotated[
        str | None, _option("fact, profile, experience, rule, task, summary, event, turn, document")
    ] = None,
    scope: Annotated[str | None, _option("Judging stays inside a scope.")] = None,
    basis: Annotated[str | None, _option("stated, implied (the default) or inferred")] = None,
    id: Annotated[str | None, _option("Your id for this submission. Sent again, it is a replay.")] = None,
    replaces: Annotated[str | None, _option("The record that this corrects.")] = None,
    op: Annotated[str | None, _option("retract, confirm, complete or feedback; needs --target")] = None,
    target: Annotated[str | None, _option("The record that --op acts on.")] = None,
    verdict: Annotated[str | None, _option("For feedback: helpful, wrong or stale.")] = None,
    about: Annotated[list[str] | None, _option("An entity that it is about. Repeatable.")] = None,
    tag: Annotated[list[str] | None, _option("Repeatable.")] = None,
    folder: Annotated[str | None, _option("Where to file it.")] = None,
    importance: Annotated[float | None, _option("From 0 to 1.")] = None,
    occurred_at: Annotated[str | None, _option("When it became true.")] = None,
    expires_at: Annotated[str | None, _option("When it stops being served.")] = None,
    due_at: Annotated[str | None, _option("For a task: when it is due.")] = None,
    agent: Annotated[str | None, _option("The sender's name. Default: CUSTODIAN_AGENT, else cli.")] = None,
    as_json: AsJson = False,
) -> None:
    """Drop one submission in the inbox."""
    client = Client(agent=agent or os.environ.get("CUSTODIAN_AGENT") or "cli")
    result = client.submit(
        _piped() if text == "-" else text,
        wait=wait,
        id=id,
        kind=kind,
        scope=scope,
        basis=basis,
        replaces=replaces,
        op=op,
        target=target,
        verdict=verdict,
        about=about,
        tags=tag,
        folder=folder,
        importance=importance,
        occurred_at=occurred_at,
        expires_at=expires_at,
        due_at=due_at,
    )
    if as_json:
        print_json(result.model_dump(mode="json"))
    elif result.outcome == QUEUED:
        say(f"{result.reason} [{result.submission_id}]")
    else:
        replay = " (a replay)" if result.replay else ""
        say(f"{result.outcome}{replay}: {result.reason} [{result.record_id or result.decision_id}]")
    if result.outcome == "rejected" or (wait and result.outcome == QUEUED):
        raise typer.Exit(1)
