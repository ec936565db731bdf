"""The authority check before a tool runs. It can stop a tool or have the user asked, and never grants anything."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

_EDITORS = ("write", "edit", "multiedit", "notebookedit", "write_file", "replace", "patch")
# Each host has its own prefix for our server. The whole name must match, or another server could pass for ours.
_OWN_TOOL = (
    r"(?:mcp__(?:plugin_custodian_)?custodian__|mcp_custodian_|custodian__?)"
    r"(?:search|search_conversations|history|entity|context|check|remember|correct|retract|feedback)"
)
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)", re.MULTILINE)
# These fields say what a tool is aimed at. The content that it writes is left out, since a file that mentions deploying
# deploys nothing.
_AIMS = "action description file_path filePath notebook_path path url to recipient channel title name".split()
_PATCH_FIELDS = ("command", "patchText", "patch", "input")
_INSTEAD_OF_ASKING = " This host cannot ask for permission: the user can run it, or approve a rule that allows it."


def action_of(payload: Mapping[str, Any]) -> str:
    """Return the tool call in words."""
    given = payload.get("tool_input")
    fields = given if isinstance(given, dict) else {"command": given}
    tool, command = str(payload.get("tool_name") or ""), fields.get("command") or fields.get("cmd")
    files = _PATCHED.findall("\n".join(str(fields.get(name)) for name in _PATCH_FIELDS)) if "patch" in tool else []
    if files or tool == "apply_patch":
        return "\n".join(f"{'delete' if change == 'Delete' else 'edit'} {path}" for change, path in files)
    if command:
        return shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    # An MCP tool is mcp__SERVER__TOOL. Its own name holds the verb, so that goes first.
    if isinstance(mcp := payload.get("mcp_context"), dict):
        tool = f"{mcp.get('server_name')}__{mcp.get('tool_name')}"
    name = " ".join(reversed(tool.removeprefix("mcp__").removeprefix("mcp_").split("__")))
    words = ["edit"] if tool.lower() in _EDITORS else name.split("_")
    return " ".join([*words, *(str(fields[aim]) for aim in _AIMS if isinstance(fields.get(aim), str))]).strip()


def is_own_tool(payload: Mapping[str, Any]) -> bool:
    return bool(re.fullmatch(_OWN_TOOL, str(payload.get("tool_name"))))


def verdict(checked: Mapping[str, Any], *, can_ask: bool) -> dict[str, Any]:
    """Return the host's reply.

    `allow` would skip the user's own permission prompt, so what is permitted gets no reply.
    """
    if checked["answer"] not in ("deny", "require", "ask"):
        return {"systemMessage": f"Custodian: {' '.join(checked['warnings'])}"} if checked["warnings"] else {}
    steps = f" First: {'; '.join(checked['steps'])}." if checked["steps"] else ""
    decision, way_out = "deny" if checked["answer"] == "deny" else "ask", ""
    if decision == "ask" and not can_ask:
        decision, way_out = "deny", _INSTEAD_OF_ASKING
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": f"Custodian: {checked['reason']}{steps}{way_out}",
        }
    }
