"""Claude Code: command hooks in settings.json, an MCP server in .claude.json, and a transcript in JSON lines."""

import os
from collections.abc import Sequence
from pathlib import Path

from custodian.hosts.capture import steps
from custodian.hosts.capture.steps import Entry, Step, mapping, text_of
from custodian.hosts.connect import settings
from custodian.hosts.connect.edits import Edit
from custodian.hosts.connect.wiring import HOOK_SECONDS, NAME, Wiring
from custodian.hosts.known.host import Connectable, Conversation, Installed, Json

# These are the tools that act. Reading and searching are left alone, which also spares them the hook's time.
GUARDED_TOOLS = "Bash|Write|Edit|NotebookEdit|mcp__.*"
_PERMISSION = f"mcp__{NAME}"
_HEADLESS = "sdk-cli"
# These are entries in which nobody says anything. Some copy a whole request, with summaries and the bodies of commands.
_BOOKKEEPING = """system summary progress api-request api-request-blob api-request-route api-request-shape
    queue-operation last-prompt atis-latch mode permission-mode file-history-snapshot file-history-delta cost-state
    tools-used call-started declined-call custom-title ai-title agent-name tag pr-link""".split()
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly")


class ClaudeCode(Connectable):
    name, program = "claude-code", "claude"
    folder_variable, usual_folder = "CLAUDE_CONFIG_DIR", ".claude"
    next_step = "Start a new Claude Code session."
    context_limit = 10_000

    def steps(self, entry: Entry) -> list[Step] | None:
        kind = entry.get("type")
        if kind == "attachment":
            found = _typed_meanwhile(mapping(entry.get("attachment")))
        elif kind in (steps.USER, steps.ASSISTANT) and isinstance(entry.get("message"), dict):
            found = _message(entry)
        elif _describes_subagent(entry):
            return [Step(steps.SUBAGENT)]
        else:
            return [] if kind in _BOOKKEEPING else None
        if any(entry.get(flag) for flag in _NOT_SAID):
            return []
        started_by = entry.get("entrypoint")
        return [Step(steps.UNATTENDED if started_by == _HEADLESS else steps.ATTENDED)] * bool(started_by) + found

    def wrote(self, entry: Entry) -> bool:
        has_message = entry.get("type") in (steps.USER, steps.ASSISTANT) and isinstance(entry.get("message"), dict)
        is_bookkeeping = "sessionId" in entry and entry.get("type") in _BOOKKEEPING
        return has_message or is_bookkeeping or _describes_subagent(entry)

    def session_of(self, path: Path, entries: Sequence[Entry]) -> tuple[str, str]:
        name = next((entry["sessionId"] for entry in reversed(entries) if entry.get("sessionId")), "")
        return str(name), str(next((entry["cwd"] for entry in entries if entry.get("cwd")), ""))

    def is_unattended(self, payload: Entry) -> bool | None:
        started_by = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
        return super().is_unattended(payload) or (started_by == _HEADLESS if started_by else None)

    def run_of(self, meta: Entry) -> Conversation:
        return Conversation(os.environ.get("CLAUDE_CODE_SESSION_ID"), bool(self.is_unattended({})))

    def edits(self, wiring: Wiring) -> list[Edit]:
        hooks = {event: wiring.hook_group(event, HOOK_SECONDS, GUARDED_TOOLS) for event in wiring.events()}
        # Otherwise the tools are hidden behind a search, and missing from the first request.
        server = {"type": "http" if wiring.url else "stdio", **wiring.server(), "alwaysLoad": True}

        def add(given: Json) -> None:
            settings.set_hooks(given, hooks)
            settings.include(given, ("permissions", "allow"), _PERMISSION)

        def remove(given: Json) -> None:
            if settings.hook_commands(given):
                settings.set_hooks(given, {})
                settings.exclude(given, ("permissions", "allow"), _PERMISSION)

        return [
            settings.edit(self.folder / "settings.json", add, remove),
            settings.entry(self._servers, ("mcpServers", NAME), server, holds_token=bool(wiring.url)),
        ]

    def installed(self) -> Installed:
        hook = settings.prompt_hook(settings.load(self.folder / "settings.json"))
        return Installed(hook, settings.get(settings.load(self._servers), ("mcpServers", NAME)))

    def obstacle(self) -> str | None:
        if settings.load(self.folder / "settings.json").get("disableAllHooks"):
            return f"Claude Code runs no hook while disableAllHooks is set in {self.folder / 'settings.json'}."
        return None

    def history(self) -> list[Path]:
        return [self.folder / "CLAUDE.md", self.folder / "projects"]

    @property
    def _servers(self) -> Path:
        return (self.folder if os.environ.get(self.folder_variable) else Path.home()) / ".claude.json"


def _message(entry: Entry) -> list[Step]:
    message = entry["message"]
    text = text_of(message.get("content"))
    if entry.get("isApiErrorMessage"):
        return [Step(steps.ERROR, text)]
    found = steps.chat_steps({"role": entry["type"], "content": message.get("content")}) or []
    # A built-in command, such as /model, has its name first. One that sends a prompt has its message first.
    by_the_host = text.startswith("<command-name>") or message.get("model") == "<synthetic>" or not _by_a_person(entry)
    return [step for step in found if not (by_the_host and step.kind == entry["type"])]


def _typed_meanwhile(attachment: Entry) -> list[Step]:
    is_prompt = attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"
    return steps.said(steps.INTERJECTION, text_of(attachment.get("prompt"))) * (is_prompt and _by_a_person(attachment))


def _describes_subagent(entry: Entry) -> bool:
    """Return whether this is the one object in the .meta.json beside a subagent's transcript."""
    return "agentType" in entry and not entry.keys() & {"type", "text", "content", "memory"}


def _by_a_person(entry: Entry) -> bool:
    return bool(mapping(entry.get("origin")).get("kind", "human") == "human")


HOST = ClaudeCode()
