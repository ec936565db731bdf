"""What the Hermes provider asks for beyond the common events: its tools, and its two memory files."""

import fcntl
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.files import write_atomically
from custodian.hosts.connect.edits import read
from custodian.hosts.connect.formats import memory_setting
from custodian.hosts.hooks.links import Json, Link
from custodian.operations.declaring import as_typed
from custodian.operations.shapes import EntriesJson
from custodian.transport.stamp import new_submission_id, stamp

SEPARATOR = "\n§\n"
# The page, its file, the setting that limits the file, and Hermes's default for it.
_FILES = (("memory", "MEMORY.md", "memory_char_limit", 2200), ("user", "USER.md", "user_char_limit", 1375))
# A full file refuses Hermes's own additions.
_FILL = 0.8
OUR_ENTRY = re.compile(r"\[\d{4}-\d\d-\d\d\] .* \[r_[0-9a-f]+\]")
_WAIT_SECONDS = 5
_MOST_NOTES = 8


def write_files(link: Link, hermes_home: Path) -> None:
    """Fill the room that Hermes's own entries leave. One of those goes only once memory knows it to be outdated."""
    config = read(hermes_home / "config.yaml")
    for page, name, setting, default in _FILES:
        path = hermes_home / "memories" / name
        given = ops.file_entries(page=as_typed(page), held=tuple(_own(read(path)))).via(link.read).json
        limit = int(written) if (written := memory_setting(config, setting) or "").isdigit() else default

        def refill(own: list[str], given: EntriesJson = given, limit: int = limit) -> list[str]:
            entries = [entry for entry in own if entry not in given["outdated"]]
            for entry in given["entries"]:
                if len(SEPARATOR.join([*entries, entry])) <= limit * _FILL:
                    entries.append(entry)
            return entries

        _rewrite(path, refill)


def clear_files(hermes_home: Path) -> None:
    """Take our entries out again."""
    for _, name, _, _ in _FILES:
        if (path := hermes_home / "memories" / name).exists():
            _rewrite(path, lambda own: own)


def call_tool(link: Link, payload: Mapping[str, Any], agent: str, machine: str) -> Json:
    """`payload` holds `tool` and its `arguments`, which a model wrote."""
    tool, arguments = payload.get("tool"), payload.get("arguments") or {}
    if tool == "search":
        found = ops.search(as_typed(arguments.get("query")), k=_MOST_NOTES).via(link.read).json
        notes = [{name: hit[name] for name in ("id", "note", "tier")} for hit in found["hits"]]
        return {"notes": notes, "degraded": found["degraded"]}
    if tool == "check":
        checked = ops.check(action=as_typed(arguments.get("action"))).via(link.read).json
        return {name: checked[name] for name in ("answer", "reason", "steps", "warnings")}
    if tool not in ("remember", "retract"):
        raise CustodianError(f"There is no tool {tool}.")
    sender = stamp(agent, payload.get("session_id") or "hermes", machine, automated=bool(payload.get("automated")))
    if tool == "retract":
        fields = {"op": "retract", "target": arguments.get("id")}
    else:
        fields = {name: arguments.get(name) for name in ("text", "kind", "basis", "replaces")}
    if target := fields.get("target") or fields.get("replaces"):
        fields["scope"] = link.scope_of(target)
    receipt = link.send([{**fields, "id": new_submission_id(), "provenance": sender}], _WAIT_SECONDS)
    return (
        dict(receipt["results"][0]) if receipt else {"outcome": "queued", "reason": "It is safe, and is decided later."}
    )


def _own(text: str) -> list[str]:
    entries = (entry.strip() for entry in text.replace("\r\n", "\n").split(SEPARATOR))
    return [entry for entry in entries if entry and not OUR_ENTRY.fullmatch(entry)]


def _rewrite(path: Path, change: Callable[[list[str]], list[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f"{path.name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = read(path)
        if (after := SEPARATOR.join(change(_own(before)))) != before.strip():
            write_atomically(path.resolve(), after)
