"""The authority check before a tool runs. It can stop a tool or have the user asked, and never grants anything."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)", re.MULTILINE)
# What a tool is aimed at. The content that it writes is left out: a file that mentions deploying deploys nothing.
_AIMS = ("description", "file_path", "notebook_path", "path", "url", "to", "recipient", "channel", "title", "name")
# Codex takes `ask` for a fault of the hook, and runs the tool.
_CANNOT_ASK = ("codex",)
_INSTEAD_OF_ASKING = " This host cannot ask for permission: the user can run it, or approve a rule that allows it."


def action_of(payload: Mapping[str, Any]) -> str:
    """The tool call in words."""
    given = payload.get("tool_input")
    fields = given if isinstance(given, dict) else {"command": given}
    tool, command = str(payload.get("tool_name") or ""), fields.get("command") or fields.get("cmd")
    if tool == "apply_patch":
        files = _PATCHED.findall(str(command))
        return "\n".join(f"{'delete' if change == 'Delete' else 'edit'} {path}" for change, path in files)
    if command:
        return shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    # An MCP tool is mcp__SERVER__TOOL. Its own name holds the verb, so that goes first.
    words = ["edit"] if tool in _EDITORS else " ".join(reversed(tool.removeprefix("mcp__").split("__"))).split("_")
    return " ".join([*words, *(str(fields[aim]) for aim in _AIMS if isinstance(fields.get(aim), str))]).strip()


def is_own_tool(payload: Mapping[str, Any]) -> bool:
    return str(payload.get("tool_name")).startswith("mcp__custodian__")


def verdict(checked: Mapping[str, Any], host: str) -> dict[str, Any]:
    """The host's reply. `allow` would skip the user's own permission prompt, so what is permitted gets no reply."""
    if checked["answer"] not in ("deny", "require", "ask"):
        return {"systemMessage": f"Custodian: {' '.join(checked['warnings'])}"} if checked["warnings"] else {}
    steps = f" First: {'; '.join(checked['steps'])}." if checked["steps"] else ""
    decision, way_out = "deny" if checked["answer"] == "deny" else "ask", ""
    if decision == "ask" and host in _CANNOT_ASK:
        decision, way_out = "deny", _INSTEAD_OF_ASKING
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": f"Custodian: {checked['reason']}{steps}{way_out}",
        }
    }
