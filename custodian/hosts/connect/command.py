"""`connect`, for the full command and the one-file client alike."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from custodian.config.home import Home
from custodian.domain.errors import CustodianError
from custodian.hosts.connect import edits
from custodian.hosts.connect.trial import try_out
from custodian.hosts.connect.wiring import Wiring
from custodian.hosts.hooks.clients import Json, one_file
from custodian.hosts.known import NAMES, connectable
from custodian.hosts.known.host import Connectable
from custodian.text.controls import strip_controls
from custodian.transport.http import Server

ALL = "all"


@dataclass(frozen=True)
class Request:
    host: str
    agent: str | None = None
    url: str | None = None
    guard: bool = False
    read_only: bool = False
    undo: bool = False
    test: bool = False
    dry_run: bool = False
    yes: bool = False
    as_json: bool = False
    owners: Sequence[str] = ()
    importing: bool = False

    @property
    def changes_settings(self) -> bool:
        """--test alone leaves the connection as it is."""
        return not self.test or bool(self.yes or self.url or self.guard or self.read_only or self.agent or self.owners)


def connect(request: Request) -> bool:
    """Do as asked and print the result. Return False if it was not done."""
    _check(request)
    if request.host == ALL:
        reports = [_connect_one_of_all(request, host) for host in _found(request)]
        report: Json = {"host": ALL, "hosts": reports, "ok": all(each["ok"] for each in reports)}
    else:
        reports = [report := _connect(request, connectable(request.host))]
    if (request.host == ALL or request.importing) and request.changes_settings and not request.undo:
        report["imports"] = _offer_imports(request, [connectable(each["host"]) for each in reports if each["ok"]])
        report["ok"] &= all(each["state"] != "failed" for each in report["imports"])
    if request.as_json:
        print(json.dumps(report))
    return bool(report["ok"])


def _check(request: Request) -> None:
    if request.host not in (*NAMES, ALL):
        raise CustodianError(f"Name one of {', '.join(NAMES)}, or all. For another host, docs/agents.md has a recipe.")
    if request.test and (request.undo or request.dry_run):
        raise CustodianError("--test tries the connection as it is. Use it without --undo and --dry-run.")
    if request.host == ALL and request.agent:
        raise CustodianError("--agent names one host's agent. Connect that host by itself.")
    if request.owners and request.host != ALL and not connectable(request.host).has_guests:
        raise CustodianError(f"Nobody else talks to {request.host}. Leave --owner out.")
    if wrong := [owner for owner in request.owners if not re.fullmatch(r"[\w-]+:\S+", owner)]:
        raise CustodianError(f"--owner {wrong[0]} is not PLATFORM:ID. Write it like telegram:12345.")
    if request.importing and (one_file() or request.url or os.environ.get("CUSTODIAN_URL")):
        raise CustodianError("--import works on the daemon's machine. Copy the files there, and import them.")


def _found(request: Request) -> list[Connectable]:
    hosts = [host for host in map(connectable, NAMES) if host.folder.is_dir() or shutil.which(host.program)]
    if not hosts:
        raise CustodianError(f"None of {', '.join(NAMES)} is installed for this user. Name one to connect it anyway.")
    _say(request, f"Found {', '.join(host.name for host in hosts)}.")
    return hosts


def _connect_one_of_all(request: Request, host: Connectable) -> Json:
    """One host's broken settings do not hold up the others."""
    _say(request, f"\n{host.name}")
    try:
        return _connect(request, host)
    except CustodianError as error:
        _say(request, str(error))
        return {"host": host.name, "ok": False, "error": str(error)}


def _connect(request: Request, host: Connectable) -> Json:
    report: Json = {"host": host.name}
    done = _change(request, host, report) if request.changes_settings else True
    if done and request.test:
        report["steps"] = list(try_out(host))
        done = all(step["ok"] for step in report["steps"])
        for step in report["steps"]:
            _say(request, f"{'ok' if step['ok'] else 'FAILED':7}{step['step']}: {step['detail']}")
    return report | {"ok": done}


def _change(request: Request, host: Connectable, report: Json) -> bool:
    wiring = Wiring(host, host.name) if request.undo else _wiring(request, host)
    changes = edits.plan(wiring.edits(), undo=request.undo)
    report |= {"changes": [{"path": str(c.edit.path), "diff": c.shown()} for c in changes], "applied": False}
    for change in changes:
        _say(request, change.shown())
    if not changes:
        _say(request, f"Nothing to change: {host.name} is {'not connected' if request.undo else 'connected already'}.")
    if not changes or request.dry_run:
        return True
    if not (request.yes or _agreed("Go ahead?")):
        _say(request, "Nothing was changed. To go ahead without being asked, add --yes.")
        return False
    edits.apply(changes)
    report["applied"] = True
    host.finish(wiring, undo=request.undo)
    later = f"Connected. {host.next_step}\nAdd --test to prove the round trip, or --undo to take it back."
    _say(request, f"{host.name} is disconnected." if request.undo else later)
    return True


def _wiring(request: Request, host: Connectable) -> Wiring:
    owners = tuple(request.owners) if host.has_guests else ()
    wiring = Wiring(host, request.agent or host.name, guard=request.guard, read_only=request.read_only, owners=owners)
    if not (url := request.url or os.environ.get("CUSTODIAN_URL")):
        if one_file():
            raise CustodianError("Give the daemon's address with --url, and the token in CUSTODIAN_TOKEN.")
        Home().require()
        return wiring
    server = Server(url, os.environ.get("CUSTODIAN_TOKEN", ""), socket.gethostname())
    grant = server.grant()
    if request.agent not in (None, grant["agent"]):
        raise CustodianError(f"The token names its agent, {grant['agent']}. Leave --agent out, or use another token.")
    if request.read_only and not grant["read_only"]:
        raise CustodianError("Over HTTP the token decides who may write. Make one with `token add --read-only`.")
    return wiring._replace(agent=grant["agent"], url=server.url, token=server.token, read_only=grant["read_only"])


def _offer_imports(request: Request, hosts: Sequence[Connectable]) -> list[Json]:
    """Offer the imports. --yes does not start them, since years of conversations take a while and are the owner's to
    choose.
    """
    if one_file() or request.url or os.environ.get("CUSTODIAN_URL"):
        return []
    offers = [(host.name, path) for host in hosts for path in host.history() if _holds_something(path)]
    if offers:
        _say(request, "\nThese hold what your agents knew and said before:")
    return [{"host": name, "path": str(path), "state": _offer(request, name, path)} for name, path in offers]


def _offer(request: Request, host: str, path: Path) -> str:
    words = ["import", str(path), "--agent", request.agent or host]
    _say(request, f"  custodian {shlex.join(words)}")
    if request.dry_run or not (request.importing or (not request.yes and _agreed("  Import it now?"))):
        return "offered"
    command = [sys.executable, "-P", "-m", "custodian", "--home", str(Home().path), *words]
    done = subprocess.run(command, stdout=sys.stderr if request.as_json else None, check=False)
    return "failed" if done.returncode else "imported"


def _holds_something(path: Path) -> bool:
    return any(file.is_file() and file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))


def _agreed(question: str) -> bool:
    if not sys.stdin.isatty():
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _say(request: Request, text: str) -> None:
    print(strip_controls(text), file=sys.stderr if request.as_json else sys.stdout, flush=True)
