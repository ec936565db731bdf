"""health, job, backup and service."""

import os
import sys
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from custodian import operations as ops
from custodian.cli import calls
from custodian.cli.output import AsJson, print_json, say, table, warn
from custodian.domain.errors import RefusedError

if TYPE_CHECKING:
    from custodian.upkeep.operations import JobState

app = typer.Typer()
job = typer.Typer(no_args_is_help=True, help="The scheduled jobs: run one now, or see their history.")
backup = typer.Typer(no_args_is_help=True, help="List backups, restore one, or purge them. `job run backup` makes one.")
service = typer.Typer(no_args_is_help=True, help="Run the daemon under systemd, or under launchd on macOS.")
app.add_typer(job, name="job")
app.add_typer(backup, name="backup")
app.add_typer(service, name="service")


@app.command()
def health(as_json: AsJson = False) -> None:
    """Say what is broken, each with its fix, and what is news. Exits 0 only when well. Sends nothing."""
    _refuse_other_users()
    _health(as_json, send=False)


@job.command("run")
def run_job(
    name: Annotated[str, typer.Argument(help="canary, health, reflect, score, report or backup.")],
    once_a_day: Annotated[
        bool, typer.Option("--once-a-day", help="For health: send nothing that this morning's message has said.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run a job now, with or without the daemon. Exits 0 only if it worked; for health, only when all is well."""
    if name == "health":
        _health(as_json, send=True, once_a_day=once_a_day)
    run = calls.act(ops.run_job(job=name))
    ok = run.value.outcome == "ok"
    if as_json:
        print_json({"ok": ok, **run.json})
    else:
        say(f"{name}: {run.value.outcome}. {run.value.summary}")
    raise typer.Exit(not ok)


@job.command("list")
def list_jobs(as_json: AsJson = False) -> None:
    """Show each job's time, and how its last run went. --json has the last ten."""
    jobs = calls.read(ops.list_jobs())
    if as_json:
        print_json(jobs.json)
    else:
        table(["job", "owner", "when", "limit", "last run", "outcome", "summary"], map(_job_row, jobs.value))


@backup.command("list")
def list_backups(as_json: AsJson = False) -> None:
    """Show the backups, newest first, and whether each is still as it was when it was verified."""
    from custodian.upkeep.backup import backups

    _refuse_other_users()
    found = [(copy, copy.path.stat().st_size, copy.is_intact()) for copy in backups(calls.owner().home)]
    if as_json:
        print_json([{"path": str(c.path), "at": c.at.isoformat(), "bytes": n, "intact": ok} for c, n, ok in found])
        return
    rows = [(_local(c.at), f"{n / 1e6:.1f} MB", "intact" if ok else "CORRUPT", c.path) for c, n, ok in found]
    table(["made", "size", "state", "file"], rows, "No backup yet. `custodian job run backup` makes one.")


@backup.command()
def restore(
    path: Annotated[Path | None, typer.Argument(help="A backup. Default: the newest intact one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Put a backup in the database's place, keeping what it replaces. Stop the daemon first."""
    from custodian.upkeep import backup as backups

    calls.owner()
    # With no file named, the command is easily typed just to see what it does.
    if path is None and sys.stdin.isatty() and sys.stdout.isatty():
        typer.confirm("Go back to the newest backup, and set aside all that came since?", abort=True, err=True)
    with closing(calls.runtime()) as runtime:
        restored = backups.restore(runtime, path)
    if as_json:
        print_json(restored.model_dump(mode="json"))
        return
    for damaged in restored.passed_over:
        warn(f"Passed over {damaged}, which is corrupt.")
    say(f"Restored {restored.backup}")
    if restored.kept:
        say(f"What it replaced is kept as {restored.kept}")
        say("Whatever was stored or approved after the backup is only in that file. To go back, restore it.")
    if restored.purged_again:
        say(f"Purged again: {restored.purged_again} record(s) that were purged after the backup was made.")


@backup.command("purge")
def purge_backups(as_json: AsJson = False) -> None:
    """Erase all that was ever purged from each backup, which keeps the rest, and from Litestream's folder."""
    cleared = calls.act(ops.purge_backups())
    if as_json:
        print_json(cleared.json)
        return
    say(f"Erased purged text from {len(cleared.value.purged_backups)} backup(s).")
    for warning in cleared.value.warnings:
        warn(warning)


@service.command()
def install(
    system: Annotated[bool, typer.Option("--system", help="Run it as a Unix user of its own. Needs root.")] = False,
    user: Annotated[str, typer.Option(help="With --system: that user, whose group the agents join.")] = "custodian",
    to: Annotated[Path | None, typer.Option(help="Write here, instead of /etc, ~/.config or ~/Library.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the systemd units or launchd agents, and print the commands that start them."""
    from custodian.servers import launchd
    from custodian.servers.systemd import units

    if sys.platform != "darwin":
        installed = units.install_for_system(user, to) if system else units.install_for_user(to)
    elif system:
        raise RefusedError("--system needs Linux with systemd. On macOS, leave it out to run the daemon as yourself.")
    else:
        installed = launchd.install(to)
    if as_json:
        print_json(installed.model_dump(mode="json"))
        return
    say("\n".join([*(f"Wrote {path}" for path in installed.files), "", "Next:", *(f"  {c}" for c in installed.next)]))
    for warning in installed.warnings:
        warn(warning)


def _refuse_other_users() -> None:
    """Refuse a Unix user who does not own the home.

    To such a user its private folders look empty or unwritable, so the report would be false.
    """
    with suppress(OSError):
        if os.geteuid() not in (0, calls.owner().home.database.stat().st_uid):
            raise RefusedError("This home belongs to another user. Run this command as the daemon's Unix user.")


def _health(as_json: bool, *, send: bool, once_a_day: bool = False) -> None:
    from custodian.runtime import logs
    from custodian.upkeep.health.morning import from_outside

    logs.configure()
    found = from_outside(calls.owner().home, send=send, once_a_day=once_a_day)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        say(f"{found.title}\n\n{found.text}")
    raise typer.Exit(not found.ok)


def _job_row(state: "JobState") -> list[str]:
    plan = [state.name, state.owner, state.when, f"{state.limit_seconds / 60:.0f} min"]
    if not state.runs:
        return [*plan, "never", "", ""]
    last = state.runs[0]
    return [*plan, _local(last.started_at), last.outcome, last.summary]


def _local(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
