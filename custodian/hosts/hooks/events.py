"""What a hook does at each of its host's events. Its steps are independent: one may fail, and the others still run."""

import argparse
import json
import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.files import write_atomically
from custodian.hosts.capture import transcript
from custodian.hosts.hooks import OverdueError, guard
from custodian.hosts.hooks.links import Json, Link, open_link
from custodian.text.printable import printable
from custodian.transport.device import short_digest, state_folder

START, PROMPT, TOOL = "SessionStart", "UserPromptSubmit", "PreToolUse"
HERMES_TOOL, HERMES_FILES = "HermesTool", "HermesFiles"
CAPTURING = (START, PROMPT, "Stop", "PreCompact", "SessionEnd")
# Beyond these, a host puts a preview and a file's path in the prompt instead of the text.
_HOST_LIMITS = {"claude-code": 10_000, "codex": 7_500}
# The daemon reads only the two ends of a prompt, so no more need travel.
_PROMPT_END = 4000
_LOGGED_LINES = 100


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CustodianError(f"{message}. Usage: custodian hook EVENT [--host HOST] [--agent NAME] [--scope SCOPE]")


def respond(words: list[str]) -> None:
    parser = _Parser(add_help=False)
    parser.add_argument("event")
    parser.add_argument("--host", default="claude-code")
    for name in ("--agent", "--scope", "--connection"):
        parser.add_argument(name)
    for name in ("--plain", "--json", "--read-only"):
        parser.add_argument(name, action="store_true")
    options = parser.parse_args(words)
    hook = _Hook(options, _payload())
    reply = hook.reply()
    if options.plain:
        text = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        sys.stdout.buffer.write(text.encode(errors="replace"))
    elif reply:
        print(json.dumps(reply))
    sys.stdout.flush()
    if options.event in CAPTURING and not options.read_only:
        hook.attempt("capture", hook.capture)


def _payload() -> Json:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace").strip() or "{}")
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise CustodianError("standard input is not a JSON object. The host sends its event there.")
    return payload


def _log(message: str) -> None:
    from custodian.text.secrets.masking import mask

    path = state_folder() / "hook-errors.log"
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    lines.append(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {' '.join(mask(message).split())}")
    write_atomically(path, "\n".join(lines[-_LOGGED_LINES:]) + "\n")


class _Hook:
    def __init__(self, options: argparse.Namespace, payload: Json) -> None:
        self._options, self._payload = options, payload
        self._event: str = options.event
        self._agent: str = options.agent or os.environ.get("CUSTODIAN_AGENT") or options.host
        self._machine = socket.gethostname()
        self._reply: Json = {}

    def reply(self) -> Json:
        if self._event in (START, PROMPT):
            self.attempt("recall", self._recall)
        elif self._event == TOOL and not guard.is_own_tool(self._payload):
            self.attempt("the authority check", self._guard)
        elif self._event in (HERMES_TOOL, HERMES_FILES):
            self.attempt("a call from Hermes", self._serve_hermes)
        elif self._event not in (*CAPTURING, TOOL):
            raise CustodianError(f"{self._event} is not one of {', '.join([*CAPTURING, TOOL])}; nothing was done.")
        return self._reply

    def attempt(self, step: str, work: Callable[[], None]) -> None:
        """A failure goes to stderr, with the next heartbeat to the daemon, and where it matters to the user."""
        try:
            work()
        except (Exception, OverdueError) as error:
            cause = (
                str(error) if isinstance(error, CustodianError | OverdueError) else f"{type(error).__name__}: {error}"
            )
            message = printable(f"Custodian: {step} failed. {cause}")
            print(message, file=sys.stderr)
            if self._event in (START, TOOL, HERMES_TOOL):
                self._reply["systemMessage"] = message
            with suppress(Exception):
                _log(f"{self._agent} {self._event} {message}")
                (self._state / "failed").touch()
            if isinstance(error, OverdueError):
                # No time is left for the other steps.
                sys.exit()

    def capture(self) -> None:
        who = {"host": self._options.host, "agent": self._agent, "machine": self._machine}
        found = transcript.capture(
            self._event, self._payload, **who, state_folder=self._state, config=self._link.config
        )
        if found:
            self._link.send([{**item, "scope": self._options.scope or item["scope"]} for item in found])
        found.commit()

    def _recall(self) -> None:
        failed = None
        with suppress(OSError):
            failed = self._state / "failed"
        unreported = failed is not None and failed.exists()
        arguments: dict[str, Any] = {"scope": self._scope(), "heartbeat": "hook failed" if unreported else "hook"}
        if self._event == PROMPT:
            prompt = str(self._payload.get("prompt") or "")
            ends = prompt if len(prompt) <= 2 * _PROMPT_END else f"{prompt[:_PROMPT_END]}\n{prompt[-_PROMPT_END:]}"
            arguments |= {
                "query": ends.encode(errors="replace").decode(),
                "session": str(self._payload.get("session_id")),
            }
        text = self._link.context(arguments)
        if len(text) > (limit := _HOST_LIMITS.get(self._options.host, len(text))):
            text = self._link.context(arguments | {"budget": limit})
        if text:
            self._reply["hookSpecificOutput"] = {"hookEventName": self._event, "additionalContext": text}
        if failed and unreported:
            failed.unlink(missing_ok=True)

    def _guard(self) -> None:
        if action := guard.action_of(self._payload):
            checked = ops.check(action=action, scope=self._scope()).via(self._link.read).json
            self._reply = guard.verdict(checked, self._options.host)

    def _serve_hermes(self) -> None:
        from custodian.hosts.hooks import hermes

        if self._event == HERMES_FILES:
            hermes.write_files(self._link, Path(self._payload["hermes_home"]))
        else:
            self._reply = hermes.call_tool(self._link, self._payload, self._agent, self._machine)

    def _scope(self) -> str | None:
        """A repository's own scope and the default one. Outside any, everything."""
        if self._options.scope:
            return str(self._options.scope)
        cwd = self._payload.get("cwd")
        scope = transcript.scope_of(cwd) if isinstance(cwd, str) and cwd else None
        return None if scope == "default" else scope

    @cached_property
    def _link(self) -> Link:
        return open_link(self._agent, self._machine, self._options.connection)

    @cached_property
    def _state(self) -> Path:
        return state_folder("hooks", self._link.name, short_digest(self._agent))
