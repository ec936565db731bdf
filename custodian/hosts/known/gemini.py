"""Gemini CLI: command hooks and an MCP server in settings.json, with event names and replies of its own."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from custodian.hosts.capture import steps
from custodian.hosts.capture.steps import Entry, Step, blocks, mapping, text_of
from custodian.hosts.connect import settings
from custodian.hosts.connect.edits import Edit
from custodian.hosts.connect.wiring import HOOK_SECONDS, NAME, Wiring
from custodian.hosts.known.host import END, PROMPT, START, STOP, TOOL, Connectable, Conversation, Installed, Json

_EVENTS = {START: START, PROMPT: "BeforeAgent", TOOL: "BeforeTool", STOP: "AfterAgent", END: END}
_GUARDED_TOOLS = "^(run_shell_command|write_file|replace|mcp_.*)$"
_BOOKKEEPING = ("info", "error", "warning")
# These are the shell that runs the hook, and Gemini itself.
_ANCESTORS = 2


class Gemini(Connectable):
    name = program = "gemini"
    folder_variable, usual_folder = "GEMINI_CLI_HOME", ""
    next_step = "Start a new Gemini CLI session, in a folder that it trusts."
    # Its PreCompress fires before every request, so a real compaction cannot be told.
    keeps_notes = False

    @property
    def folder(self) -> Path:
        return super().folder / ".gemini"

    def steps(self, entry: Entry) -> list[Step] | None:
        kind = entry.get("type")
        if kind in ("user", "gemini") and "content" in entry:
            return _message(entry)
        if "projectHash" in entry:
            return [Step(steps.SUBAGENT)] if entry.get("kind") == "subagent" else []
        return [] if kind in _BOOKKEEPING or all(key.startswith("$") for key in entry) else None

    def wrote(self, entry: Entry) -> bool:
        return "projectHash" in entry and "sessionId" in entry and "messages" not in entry

    def session_of(self, path: Path, entries: Sequence[Entry]) -> tuple[str, str]:
        name = next(entry["sessionId"] for entry in entries if self.wrote(entry))
        marks = (folder / ".project_root" for folder in path.absolute().parents[1:3])
        return str(name), next((mark.read_text("utf-8").strip() for mark in marks if mark.is_file()), "")

    def received(self, event: str, payload: Json) -> Json:
        path = Path(str(payload.get("transcript_path") or ""))
        if path.suffix == ".jsonl" and path.is_file():
            # The transcript has what was typed. The payload has it with commands expanded, and all replies as one.
            return {**payload, "prompt": None, "query": payload.get("prompt")}
        reply = payload.get("prompt_response") or payload.get("last_assistant_message")
        return {**payload, "transcript_path": None, "last_assistant_message": reply}

    def reply(self, event: str, reply: Json) -> Json:
        if not (specific := reply.get("hookSpecificOutput")):
            return reply
        if event == TOOL:
            reason = specific["permissionDecisionReason"]
            return {"decision": specific["permissionDecision"], "reason": reason, "systemMessage": reason}
        return {**reply, "hookSpecificOutput": {**specific, "hookEventName": _EVENTS.get(event, event)}}

    def can_ask(self) -> bool:
        """With nobody to ask, it ends in the middle of the turn and says nothing."""
        return not _was_given_a_prompt()

    def is_unattended(self, payload: Entry) -> bool | None:
        return super().is_unattended(payload) or _was_given_a_prompt()

    def run_of(self, meta: Entry) -> Conversation:
        return Conversation(automated=_was_given_a_prompt())

    def edits(self, wiring: Wiring) -> list[Edit]:
        events = [event for event in wiring.events() if event in _EVENTS]
        hooks = {_EVENTS[event]: wiring.hook_group(event, HOOK_SECONDS * 1000, _GUARDED_TOOLS) for event in events}
        server = {"httpUrl" if key == "url" else key: value for key, value in wiring.server().items()}

        def change(given: Json, adding: bool) -> None:
            settings.set_hooks(given, hooks if adding else {})
            settings.put(given, ("mcpServers", NAME), {**server, "trust": True} if adding else None)

        add, remove = (lambda given: change(given, True)), (lambda given: change(given, False))
        return [settings.edit(self._settings, add, remove, holds_token=bool(wiring.url))]

    def installed(self) -> Installed:
        given = settings.load(self._settings)
        server = settings.get(given, ("mcpServers", NAME))
        return Installed(
            settings.prompt_hook(given, _EVENTS[PROMPT]), server and {**server, "url": server.get("httpUrl")}
        )

    def obstacle(self) -> str | None:
        given = settings.load(self._settings)
        switches = mapping(given.get("hooksConfig"))
        if switches.get("enabled") is False or set(settings.hook_commands(given).values()) & {
            *switches.get("disabled", ())
        }:
            return f"Hooks are switched off under hooksConfig in {self._settings}. In Gemini, run /hooks enable-all."
        return None

    def history(self) -> list[Path]:
        return [self.folder / "GEMINI.md", *sorted(self.folder.glob("tmp/*/chats"))]

    @property
    def _settings(self) -> Path:
        return self.folder / "settings.json"


def _message(entry: Entry) -> list[Step]:
    parts = blocks(entry["content"])
    if answers := [
        mapping(mapping(part["functionResponse"]).get("response")) for part in parts if "functionResponse" in part
    ]:
        results = (steps.result(str(a.get("error") or a.get("output") or ""), a.get("error")) for a in answers)
        return [step for result in results for step in (Step(steps.TOOL), result)]
    content = entry.get("displayContent") or [part for part in parts if not part.get("thought")] or entry["content"]
    found = steps.said(steps.USER if entry["type"] == "user" else steps.ASSISTANT, text_of(content))
    return [step._replace(entry_id=str(entry.get("id") or "")) for step in found]


def _was_given_a_prompt() -> bool:
    """Only its command line tells that Gemini runs for a script, and only Linux shows that to a hook."""
    process = Path(f"/proc/{os.getppid()}")
    with suppress(OSError):
        for _ in range(_ANCESTORS):
            words = (process / "cmdline").read_bytes().split(b"\0")
            if b"-c" not in words[:2] and any(b"gemini" in word for word in words[:3]):
                return any(word.partition(b"=")[0] in (b"-p", b"--prompt") for word in words)
            process = Path("/proc", (process / "stat").read_text().rpartition(")")[2].split()[1])
    return False


HOST = Gemini()
