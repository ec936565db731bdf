"""The tools that Hermes's provider offers its model, and the changes to Hermes's own memory that it passes on."""

from collections.abc import Mapping
from typing import Any

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.hosts.hooks import hermes_files
from custodian.hosts.hooks.clients import HookClient, Json
from custodian.operations.declaring import as_typed
from custodian.text.scaffolding import defuse
from custodian.transport.stamp import new_submission_id

_WAIT_SECONDS = 5
_MOST_NOTES = 8


def call_tool(client: HookClient, tool: object, arguments: Mapping[str, Any], sender: Json, scope: str | None) -> Json:
    """A model wrote `arguments`. `scope` is the project's, if Hermes works in one."""
    if tool == "search":
        found = ops.search(as_typed(arguments.get("query")), k=_MOST_NOTES).via(client.read).json
        notes = [{"id": hit["id"], "note": defuse(hit["note"]), "tier": hit["tier"]} for hit in found["hits"]]
        return {"notes": notes, "degraded": found["degraded"]}
    if tool == "check":
        checked = ops.check(action=as_typed(arguments.get("action")), scope=scope).via(client.read).json
        return {name: value for name, value in checked.items() if name in ("answer", "reason", "steps", "warnings")}
    if tool == "remember":
        fields = {name: arguments.get(name) for name in ("text", "kind", "basis", "replaces")}
        return _send(client, fields | {"scope": None if fields["kind"] == "profile" else scope}, sender)
    if tool == "retract":
        return _send(client, {"op": "retract", "target": arguments.get("id")}, sender)
    if tool == "removed":
        return _removed(client, str(arguments.get("entry")), sender)
    raise CustodianError(f"There is no tool {tool}.")


def _removed(client: HookClient, entry: str, sender: Json) -> Json:
    """Hermes also removes entries to make room. So it retracts only a record that nobody else has vouched for."""
    hermes_files.keep_out(client, entry)
    ours = hermes_files.OUR_ENTRY.fullmatch(entry)
    words = ours["text"] if ours else entry
    hits: Any = ops.search(words, k=_MOST_NOTES, mode="keyword", fast=True).via(client.read).json["hits"]
    for hit in hits:
        is_it = hit["id"] == ours["id"] if ours else hit["text"].split() == entry.split() and hit["kind"] != "turn"
        if is_it and {stamp["agent"] for stamp in (hit["provenance"], *hit["corroborated_by"])} == {sender["agent"]}:
            return _send(client, {"op": "retract", "target": hit["id"]}, sender)
    return {}


def _send(client: HookClient, fields: Json, sender: Json) -> Json:
    if target := fields.get("target") or fields.get("replaces"):
        fields["scope"] = client.scope_of(target)
    given = {name: value for name, value in fields.items() if value is not None}
    receipt = client.send([{**given, "id": new_submission_id(), "provenance": sender}], _WAIT_SECONDS)
    queued = {"outcome": "queued", "reason": "It is safe, and is decided later."}
    return dict(receipt["results"][0]) if receipt else queued
