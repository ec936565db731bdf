"""Codex: command hooks in hooks.json, which the user must trust, an MCP server in config.toml, and a transcript."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from custodian.hosts.capture import steps
from custodian.hosts.capture.steps import Entry, Step, blocks, mapping, text_of
from custodian.hosts.connect import settings, toml_text
from custodian.hosts.connect.edits import Edit, read
from custodian.hosts.connect.wiring import HOOK_SECONDS, NAME, Wiring
from custodian.hosts.known.host import END, Connectable, Conversation, Installed, Json

_GUARDED_TOOLS = "Bash|Write|Edit|NotebookEdit|mcp__.*"
_END_SECONDS = 3
# Codex starts its first turn without the servers that are not up by then. Marking ours as required would also do,
# but Codex would then refuse to start whenever memory is out of reach.
_GRACE = ("mcp_optional_startup_grace_ms", 5000)
_HEADLESS = "exec"
_BOOKKEEPING = ("turn_context", "world_state", "token_usage_record", "compacted")
_UNSPOKEN_ITEMS = ("reasoning", "compaction", "ghost_snapshot")


class Codex(Connectable):
    name = program = "codex"
    folder_variable, usual_folder = "CODEX_HOME", ".codex"
    next_step = "Start Codex and trust the new hooks (/hooks): until then they do not run."
    context_limit = 7_500

    def can_ask(self) -> bool:
        """Codex takes `ask` for a fault of the hook, and runs the tool."""
        return False

    def steps(self, entry: Entry) -> list[Step] | None:
        kind, payload = entry.get("type"), mapping(entry.get("payload"))
        if kind == "response_item":
            return [] if mapping(entry.get("metadata")).get("compaction_output") else _item(payload)
        if kind == "session_meta":
            of_subagent = payload.get("thread_source") == "subagent" or "subagent" in mapping(payload.get("source"))
            return [Step(steps.SUBAGENT)] if of_subagent else _started_by(payload.get("source"))
        if kind == "event_msg":
            # Each turn says who started it, since `codex exec resume` can go on with a person's conversation.
            turn = mapping(payload.get("turn_attribution")) if payload.get("type") == "task_started" else {}
            return _started_by(turn.get("turn_trigger")) if turn else []
        return [] if kind in _BOOKKEEPING else None

    def wrote(self, entry: Entry) -> bool:
        return entry.get("type") in ("session_meta", "response_item")

    def session_of(self, path: Path, entries: Sequence[Entry]) -> tuple[str, str]:
        meta = mapping(next((entry.get("payload") for entry in entries if entry.get("type") == "session_meta"), None))
        return str(meta.get("id") or ""), str(meta.get("cwd") or "")

    def run_of(self, meta: Entry) -> Conversation:
        turn = mapping(meta.get("x-codex-turn-metadata"))
        return Conversation(turn.get("session_id"), turn.get("turn_trigger") == _HEADLESS)

    def edits(self, wiring: Wiring) -> list[Edit]:
        seconds = {event: _END_SECONDS if event == END else HOOK_SECONDS for event in wiring.events()}
        hooks = {event: wiring.hook_group(event, seconds[event], _GUARDED_TOOLS) for event in seconds}
        server = {"http_headers" if key == "headers" else key: value for key, value in wiring.server().items()}
        trust = [("hooks", "state", key) for key in self._hashes()]

        def add(text: str) -> str:
            return toml_text.with_default(toml_text.with_table(text, ("mcp_servers", NAME), server), *_GRACE)

        def remove(text: str) -> str:
            for table in [("mcp_servers", NAME), *trust]:
                text = toml_text.with_table(text, table, None)
            return toml_text.without_default(text, _GRACE[0])

        return [
            settings.edit(self._hooks, partial(settings.set_hooks, ours=hooks), partial(settings.set_hooks, ours={})),
            Edit(self._config, add, remove, holds_token=bool(wiring.url)),
        ]

    def installed(self) -> Installed:
        server = settings.get(toml_text.parse(read(self._config)), ("mcp_servers", NAME))
        server = server and {**server, "headers": server.get("http_headers")}
        return Installed(settings.prompt_hook(settings.load(self._hooks)), server)

    def obstacle(self) -> str | None:
        config = toml_text.parse(read(self._config))
        if False in (settings.get(config, ("features", "hooks")), settings.get(config, ("features", "codex_hooks"))):
            return f"Hooks are switched off under [features] in {self._config}."
        hashes = self._hashes()
        saved = {key: mapping(settings.get(config, ("hooks", "state", key))) for key in hashes}
        skipped = [k for k in hashes if saved[k].get("trusted_hash") != hashes[k] or saved[k].get("enabled") is False]
        if skipped:
            return f"{len(skipped)} of {len(hashes)} hooks are not trusted, or are switched off. {self.next_step}"
        return None

    def history(self) -> list[Path]:
        return [self.folder / "AGENTS.md", self.folder / "memories", self.folder / "sessions"]

    def _hashes(self) -> dict[str, str]:
        """Return for each of our hooks the key under which Codex saves its trust, and the hash that it expects."""
        found = {}
        for event, group, hook, place in settings.our_hooks(settings.load(self._hooks)):
            label = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
            identity: Json = {**group, "event_name": label, "hooks": [{"async": False, "timeout": 600, **hook}]}
            text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            key = f"{self.folder.resolve() / self._hooks.name}:{label}:{place[0]}:{place[1]}"
            found[key] = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
        return found

    @property
    def _hooks(self) -> Path:
        return self.folder / "hooks.json"

    @property
    def _config(self) -> Path:
        return self.folder / "config.toml"


def _started_by(source: object) -> list[Step]:
    return [Step(steps.UNATTENDED if source == _HEADLESS else steps.ATTENDED)]


def _item(item: Entry) -> list[Step] | None:
    form = str(item.get("type", "message"))
    if form == "message":
        role = item.get("role")
        return steps.said(str(role), text_of(_typed(item))) if role in (steps.USER, steps.ASSISTANT) else []
    if form.endswith("_output"):
        return [steps.result(text_of(item.get("output")))]
    if form.endswith("_call"):
        return [Step(steps.TOOL)]
    return [] if form in _UNSPOKEN_ITEMS else None


def _typed(message: Entry) -> object:
    """Codex labels each part of a user's message. Versions that do not are left to the host's tags."""
    kinds = mapping(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    if message.get("role") != steps.USER or not isinstance(kinds, list):
        return message.get("content")
    return [part for part, kind in zip(blocks(message.get("content")), kinds, strict=False) if kind == "user.text"]


HOST = Codex()
