"""`connect`, for the full command and the one-file client alike."""

import json
import os
import shutil
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass, replace

from custodian.config.home import Home
from custodian.domain.errors import CustodianError
from custodian.hosts.connect import edits, known
from custodian.hosts.connect.known import HOSTS, Wiring, folder_of
from custodian.hosts.connect.trial import try_out
from custodian.hosts.hooks import hermes
from custodian.hosts.hooks.links import Json, one_file, open_link
from custodian.text.printable import printable
from custodian.transport.http import Server

_NEXT = {
    "claude-code": "Start a new Claude Code session.",
    "codex": "Start Codex and trust the new hooks (/hooks): until then they do not run.",
    "hermes": "Restart Hermes. `custodian import` brings in what its MEMORY.md and USER.md hold already.",
}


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


def connect(request: Request) -> bool:
    """Do as asked and print the result. False if it was not done."""
    if request.host not in HOSTS:
        raise CustodianError(f"Name one of {', '.join(HOSTS)}. For another host, docs/agents.md has a recipe.")
    if request.test and (request.undo or request.dry_run):
        raise CustodianError("--test tries the connection as it is. Use it without --undo and --dry-run.")
    report: Json = {"host": request.host}
    connecting = not request.test or request.yes or request.url or request.guard or request.read_only or request.agent
    done = _change(request, report) if connecting else True
    if done and request.test:
        report["steps"] = list(try_out(request.host))
        done = all(step["ok"] for step in report["steps"])
        for step in report["steps"]:
            _say(request, f"{'ok' if step['ok'] else 'FAILED':7}{step['step']}: {step['detail']}")
    if request.as_json:
        print(json.dumps(report | {"ok": done}))
    return done


def _change(request: Request, report: Json) -> bool:
    host = request.host
    wiring = Wiring(host, host) if request.undo else _wiring(request)
    changes = edits.plan(known.edits(wiring), undo=request.undo)
    report |= {"changes": [{"path": str(c.edit.path), "diff": c.shown()} for c in changes], "applied": False}
    for change in changes:
        _say(request, change.shown())
    if not changes:
        _say(request, f"Nothing to change: {host} is {'not connected' if request.undo else 'connected already'}.")
    if not changes or request.dry_run:
        return True
    if not (request.yes or _agreed()):
        _say(request, "Nothing was changed. To go ahead without being asked, add --yes.")
        return False
    edits.apply(changes)
    report["applied"] = True
    if host == "hermes":
        _finish_hermes(wiring, request.undo)
    later = f"Connected. {_NEXT[host]}\nAdd --test to prove the round trip, or --undo to take it back."
    _say(request, f"{host} is disconnected." if request.undo else later)
    return True


def _wiring(request: Request) -> Wiring:
    if request.guard and request.host == "hermes":
        raise CustodianError("Hermes has no pre-tool hook for a provider. Leave --guard out: it gets a check tool.")
    wiring = Wiring(request.host, request.agent or request.host, guard=request.guard, read_only=request.read_only)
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
    return replace(wiring, agent=grant["agent"], url=server.url, token=server.token, read_only=grant["read_only"])


def _finish_hermes(wiring: Wiring, undo: bool) -> None:
    folder = folder_of("hermes")
    if undo:
        hermes.clear_files(folder)
        shutil.rmtree(folder / "plugins" / "custodian" / "__pycache__", ignore_errors=True)
        with suppress(OSError):
            (folder / "plugins" / "custodian").rmdir()
    else:
        connection = str(wiring.connection) if wiring.url else None
        hermes.write_files(open_link(wiring.agent, socket.gethostname(), connection, hurried=False), folder)


def _agreed() -> bool:
    if not sys.stdin.isatty():
        return False
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _say(request: Request, text: str) -> None:
    print(printable(text), file=sys.stderr if request.as_json else sys.stdout, flush=True)
