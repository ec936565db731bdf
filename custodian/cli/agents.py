"""context, check, connect, mcp and hook."""

from typing import Annotated

import typer

from custodian import operations as ops
from custodian.cli import tokens
from custodian.cli.calls import read
from custodian.cli.output import AsJson, print_json, say, warn
from custodian.domain.permission import permits
from custodian.domain.record import excerpt

app = typer.Typer()
app.add_typer(tokens.app, name="token")

Scope = Annotated[str | None, typer.Option(help="This scope and the default one.")]


@app.command()
def context(
    query: Annotated[str | None, typer.Argument(help="A prompt. Without one: the start of a conversation.")] = None,
    scope: Scope = None,
    budget: Annotated[int | None, typer.Option(min=0, help="At most this many characters.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print what to put in an agent's prompt."""
    given = read(ops.context(query=query, scope=scope, budget=budget)).json
    for lack in given["degraded"]:
        warn(lack)
    if as_json:
        print_json(given)
    elif given["text"]:
        say(given["text"])
    else:
        warn("Memory holds nothing for this, or nothing that fits the budget.")


@app.command()
def check(
    action: Annotated[str, typer.Argument(help='Such as "publish the portfolio page".')],
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Ask whether an agent may do this. Exits with 0 only if so."""
    checked = read(ops.check(action=action, scope=scope)).json
    if as_json:
        print_json(checked)
    else:
        say(f"{checked['answer']} (risk: {checked['risk']}): {checked['reason']}")
        for number, step in enumerate(checked["steps"], 1):
            say(f"  {number}. {step}")
        for warning in checked["warnings"]:
            say(f"Warning: {warning}")
        for other in checked["others"]:
            if not any(other["id"] in warning for warning in checked["warnings"]):
                say(f"Does not govern: '{excerpt(other['text'])}' [{other['id']}]: {other['why']}")
    if not permits(checked["answer"]):
        raise typer.Exit(1)


@app.command()
def connect(
    host: Annotated[str, typer.Argument(help="claude-code, codex, hermes, gemini, opencode, openclaw or all")],
    agent: Annotated[str | None, typer.Option(help="Its name in memory. Default: the host's.")] = None,
    url: Annotated[str | None, typer.Option(help="A daemon elsewhere. The token is read from CUSTODIAN_TOKEN.")] = None,
    guard: Annotated[bool, typer.Option("--guard", help="Also run the authority check before tools.")] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Recall, and store nothing.")] = False,
    owners: Annotated[
        list[str] | None,
        typer.Option("--owner", help="You in a group chat, as PLATFORM:ID."),
    ] = None,
    importing: Annotated[bool, typer.Option("--import", help="Also import its memory and conversations.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take Custodian out of the host's settings.")] = False,
    test: Annotated[bool, typer.Option("--test", help="Prove the round trip from this device.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show, then make, the changes that connect an agent host."""
    from custodian.hosts.connect import command as hosts

    switches = guard, read_only, undo, test, dry_run, yes, as_json
    if not hosts.connect(hosts.Request(host, agent, url, *switches, owners or (), importing)):
        raise typer.Exit(1)


@app.command()
def mcp(
    agent: Annotated[str | None, typer.Option(help="Default: CUSTODIAN_AGENT, else the client's own name.")] = None,
    scope: Annotated[str | None, typer.Option(help="The scope of a call that names none.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Leave out the tools that write.")] = False,
) -> None:
    """Serve MCP on standard input and output. Over HTTP, the daemon serves it at /mcp."""
    from custodian.servers.mcp.stdio import serve

    serve(agent, scope, read_only)


@app.command()
def hook(
    event: Annotated[
        str,
        typer.Argument(
            help="SessionStart, SubagentStart, UserPromptSubmit, PreToolUse, Stop, PreCompact or SessionEnd"
        ),
    ],
) -> None:
    """Answer an agent host's event, given as JSON on standard input. Always exits with 0.

    Options: --host HOST, --agent NAME, --scope SCOPE, --read-only (capture nothing), --plain (text, not JSON).
    """
    from custodian.hosts.hooks import run_hook

    run_hook([event])
