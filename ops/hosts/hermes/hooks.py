"""What Custodian does in Hermes besides being its memory provider. `custodian connect hermes` installs it as a plugin.

It runs the guard before tools, and keeps Custodian's entries in MEMORY.md and USER.md out of the requests that have
the briefing already, or that come from a guest.
"""

import json
import logging
import re
import subprocess
from pathlib import Path

CONNECTION = Path(__file__).parents[1] / "custodian" / "connection.json"
SECONDS = 15
# Tools that act. Reading and searching are left alone, which also spares them the hook's time.
GUARDED = re.compile(r"terminal|write_file|patch|send_message|mcp_.*")
# One of these is in the system prompt whenever the provider has decided what this conversation may know.
PROVIDED = ("<recalled-memory>", "The owner's shared memory is not available in this chat.")
OUR_ENTRY = re.compile(r"(?m)^\[\d{4}-\d\d-\d\d\] .* \[r_[0-9a-f]+\]$(?:\n§\n)?")

log = logging.getLogger(__name__)


def guard(tool_name, args=None, session_id="", **_):
    from agent.runtime_cwd import resolve_agent_cwd

    if not GUARDED.fullmatch(tool_name):
        return None
    sent = {"session_id": session_id, "cwd": str(resolve_agent_cwd()), "tool_name": tool_name, "tool_input": args}
    try:
        connection = json.loads(CONNECTION.read_bytes())
        words = [*connection["program"], "hook", "PreToolUse", *connection["options"]]
        done = subprocess.run(
            words, input=json.dumps(sent), capture_output=True, text=True, timeout=SECONDS, check=True
        )
        reply = json.loads(done.stdout or "{}")
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        reply = {"systemMessage": f"Custodian: the guard could not check this action, and did not stop it. {error}"}
    if "systemMessage" in reply:
        log.warning("%s", reply["systemMessage"])
    if not (verdict := reply.get("hookSpecificOutput")):
        return None
    action = "block" if verdict["permissionDecision"] == "deny" else "approve"
    return {"action": action, "message": verdict["permissionDecisionReason"]}


def leave_out_our_entries(request, **_):
    """Hermes has put its files in the system prompt, whose place in a request depends on the model's API."""
    changed = {name: _without_entries(request[name]) for name in ("system", "instructions") if name in request}
    if messages := request.get("messages"):
        changed["messages"] = [_without_entries(m) if m.get("role") in ("system", "developer") else m for m in messages]
    return {"request": {**request, **changed}}


def _without_entries(value):
    if isinstance(value, dict):
        return {name: _without_entries(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_without_entries(part) for part in value]
    return OUR_ENTRY.sub("", value) if isinstance(value, str) and any(sign in value for sign in PROVIDED) else value


def register(ctx):
    if json.loads(CONNECTION.read_bytes()).get("guard"):
        ctx.register_hook("pre_tool_call", guard)
    ctx.register_middleware("llm_request", leave_out_our_entries)
