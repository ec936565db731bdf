"""Puts the groups of commands together, and turns errors into one plain line."""

import importlib
import os
import sys
from typing import Annotated, Any

import typer

from custodian.cli import GROUPS
from custodian.cli.output import warn
from custodian.domain.errors import CustodianError


def build(command: str | None = None) -> typer.Typer:
    """Return the application with the group that has `command`, or with all groups."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in [name for name, (_, commands) in GROUPS.items() if command in commands] or GROUPS:
        group: typer.Typer = importlib.import_module(f"custodian.cli.{name}").app
        entries: list[Any] = [*group.registered_commands, *group.registered_groups]
        for entry in entries:
            entry.rich_help_panel = GROUPS[name][0]
        app.registered_commands += group.registered_commands
        app.registered_groups += group.registered_groups
    return app


def run(words: list[str]) -> None:
    try:
        build(words[0] if words else None)(words, prog_name="custodian")
    except CustodianError as error:
        warn(str(error))
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        warn(f"{error.filename or 'The system'}: {error.strerror or error}.")
        sys.exit(1)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"custodian {version('custodian-memory')}")
        raise typer.Exit


def _options(
    home: Annotated[str | None, typer.Option(help="The memory's folder. Default: CUSTODIAN_HOME.")] = None,
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """One careful, local memory for all your AI agents."""
