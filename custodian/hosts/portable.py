"""The commands of the one-file client. It works against CUSTODIAN_URL with CUSTODIAN_TOKEN."""

import argparse
import json
import os
import socket
import sys
from typing import Any

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.domain.permission import permits
from custodian.hosts.hooks import run_hook
from custodian.hosts.hooks.clients import HookClient, open_client
from custodian.text.controls import strip_controls
from custodian.transport.stamp import new_submission_id, stamp

_WAIT_SECONDS = 120
_SUBMISSION_FIELDS = (
    "id", "kind", "scope", "basis", "replaces", "op", "target", "verdict", "folder", "importance",
    "occurred_at", "expires_at", "due_at",
)  # fmt: skip


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        run_hook(sys.argv[2:])
        return
    options = vars(_parser().parse_args())
    try:
        sys.exit(0 if options.pop("run")(**options) else 1)
    except (CustodianError, OSError) as error:
        sys.exit(strip_controls(str(error)))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Agent hosts run `hook EVENT`.")
    commands = parser.add_subparsers(required=True)

    def command(run: Any, *flags: str) -> argparse.ArgumentParser:
        added = commands.add_parser(run.__name__.strip("_"), help=run.__doc__)
        added.set_defaults(run=run)
        added.add_argument("--json", dest="as_json", action="store_true")
        for flag in flags:
            added.add_argument(flag, action="store_true")
        return added

    submit = command(_submit, "--wait")
    submit.add_argument("text", nargs="?", default="", help="or - to read it from standard input")
    for name in _SUBMISSION_FIELDS:
        submit.add_argument(f"--{name.replace('_', '-')}")
    submit.add_argument("--about", action="append")
    submit.add_argument("--tag", dest="tags", action="append")
    search, context, check = command(_search), command(_context), command(_check)
    search.add_argument("text")
    search.add_argument("-k", type=int, default=10)
    context.add_argument("query", nargs="?")
    check.add_argument("action")
    for reading in (search, context, check):
        reading.add_argument("--scope")
    connect = command(_connect, "--guard", "--undo", "--test", "--dry-run", "--yes")
    connect.add_argument("host")
    connect.add_argument("--url")
    connect.add_argument("--owner", dest="owners", action="append", default=[])
    return parser


def _submit(text: str, wait: bool, as_json: bool, **fields: Any) -> bool:
    """Submit a text. While the daemon cannot be reached, it waits on this device."""
    fields |= {"text": sys.stdin.read() if text == "-" else text, "id": fields["id"] or new_submission_id()}
    submission = {name: value for name, value in fields.items() if value is not None}
    receipt = _client().send([{**submission, "provenance": stamp(None, "cli")}], _WAIT_SECONDS if wait else 0)
    queued = {"submission_id": fields["id"], "outcome": "queued", "record_id": None, "reason": "It is safe on disk."}
    result = receipt["results"][0] if receipt else queued
    _show(result, as_json, f"{result['outcome']}: {result['reason']} [{result['record_id'] or fields['id']}]")
    return result["outcome"] != "rejected" and not (wait and receipt is None)


def _search(as_json: bool, **query: Any) -> bool:
    """Search memory."""
    results = ops.search(**query).via(_client().read).json
    for lack in results["degraded"]:
        print(strip_controls(lack), file=sys.stderr)
    lines = [f"{hit['id']}  {hit['note']}" for hit in results["hits"]]
    _show(results["hits"], as_json, "\n".join(lines) or "Nothing found.")
    return True


def _context(as_json: bool, **arguments: Any) -> bool:
    """Print what to put in a prompt."""
    if as_json:
        print(json.dumps(ops.context(**arguments).via(_client().read).json))
    else:
        print(strip_controls(_client().context(arguments)[0]))
    return True


def _check(as_json: bool, **arguments: Any) -> bool:
    """Ask whether an agent may do this. Exit 0 only if so."""
    checked = ops.check(**arguments).via(_client().read).json
    lines = [f"{checked['answer']}: {checked['reason']}", *checked["steps"], *checked["warnings"]]
    _show(checked, as_json, "\n".join(lines))
    return permits(checked["answer"])


def _connect(**options: Any) -> bool:
    """Connect an agent host on this device, or all of them."""
    from custodian.hosts.connect.command import Request, connect

    return connect(Request(**options))


def _client() -> HookClient:
    return open_client(os.environ.get("CUSTODIAN_AGENT", "cli"), socket.gethostname(), hurried=False)


def _show(value: Any, as_json: bool, text: str) -> None:
    print(json.dumps(value) if as_json else strip_controls(text))
