"""token: who may come in over HTTP."""

from pathlib import Path
from typing import Annotated

import typer

from custodian.cli.calls import owner
from custodian.cli.output import AsJson, print_json, say, table, warn
from custodian.files import write_atomically
from custodian.servers.http.tokens import TokenFile

app = typer.Typer(no_args_is_help=True, help="Let agents on other devices in, over HTTP.")

Agent = Annotated[str, typer.Argument(help="The name that its submissions will carry.")]


@app.command()
def add(
    agent: Agent,
    scope: Annotated[list[str] | None, typer.Option(help="Only this scope. Repeatable; default is one too.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="It can submit nothing.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Revoke the token that the agent has.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a token and print it, this once."""
    from custodian.config.settings import load_settings

    home = owner().home
    is_off = not load_settings(home).http_port
    token = TokenFile(home).add(agent, scope or (), read_only=read_only, replace=replace)
    if as_json:
        print_json({"agent": agent, "token": token, "scopes": scope or None, "read_only": read_only})
    else:
        say(token)
    if scope and "default" not in scope:
        warn("It will not see the default scope, where your profile and general rules are. --scope default adds it.")
    if is_off:
        warn(f"HTTP is off. Set http_port = 8765 in {home.config}, and restart the daemon.")


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """Show who has a token, and what it allows."""
    grants = TokenFile(owner().home).grants()
    if as_json:
        print_json([grant.model_dump(mode="json") for grant in grants])
        return
    rows = [
        (g.agent, f"{g.created_at:%Y-%m-%d}", "read" if g.read_only else "read, submit", ", ".join(g.scopes or ["all"]))
        for g in grants
    ]
    table(["Agent", "Made", "May", "Scopes"], rows, empty="No tokens.")


@app.command()
def revoke(agent: Agent, as_json: AsJson = False) -> None:
    """End an agent's token, at once."""
    TokenFile(owner().home).revoke(agent)
    if as_json:
        print_json({"agent": agent, "revoked": True})
    else:
        say(f"The token of {agent} is revoked.")


@app.command()
def client(
    path: Annotated[Path, typer.Argument(dir_okay=False)] = Path("custodian.pyz"), as_json: AsJson = False
) -> None:
    """Write the one-file client, for a device that has only Python. It holds no token."""
    from custodian.hosts.bundle import bundle

    write_atomically(path, bundle(), mode=0o755)
    if as_json:
        print_json({"path": str(path.absolute())})
    else:
        say(f"Wrote {path}. On the device: CUSTODIAN_TOKEN=... python3 {path.name} connect HOST --url URL")
