"""What a hook does at each of its host's events. Its steps are independent: one may fail, and the others still run."""

import argparse
import json
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NoReturn

from custodian.domain.errors import CustodianError
from custodian.hosts.hooks import OverdueError, guard, reports
from custodian.hosts.hooks.clients import HookClient, Json, open_client
from custodian.hosts.hooks.given import GivenNotes
from custodian.hosts.hooks.guests import is_guest
from custodian.hosts.known import COMPACT, END, PROMPT, START, STOP, SUBAGENT_START, TOOL, host_named
from custodian.hosts.project import DEFAULT_SCOPE, declared_automated
from custodian.hosts.scopes import Scopes
from custodian.text.controls import strip_controls
from custodian.text.decode import decode
from custodian.transport.device import short_digest, state_folder

HERMES_TOOL, HERMES_FILES = "HermesTool", "HermesFiles"
_CAPTURING = (START, PROMPT, STOP, COMPACT, END)
_EVENTS = (*_CAPTURING, SUBAGENT_START, TOOL)
# The daemon reads only the two ends of a prompt, so no more need travel.
_PROMPT_END = 4000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CustodianError(f"{message}. Usage: custodian hook EVENT [--host HOST] [--agent NAME] [--scope SCOPE]")


def respond(words: list[str]) -> None:
    # Told no width, argparse imports shutil to measure the terminal.
    parser = _Parser(add_help=False, formatter_class=partial(argparse.HelpFormatter, width=80))
    parser.add_argument("event")
    parser.add_argument("--host", default="claude-code")
    parser.add_argument("--owner", action="append", default=[])
    for name in ("--agent", "--scope", "--connection"):
        parser.add_argument(name)
    for name in ("--plain", "--json", "--read-only"):
        parser.add_argument(name, action="store_true")
    options = parser.parse_args(words)
    if options.event not in (*_EVENTS, HERMES_TOOL, HERMES_FILES):
        raise CustodianError(f"{options.event} is not one of {', '.join(_EVENTS)}; nothing was done.")
    hook = _Hook(options, _payload())
    reply = hook.reply()
    if options.plain:
        text = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        sys.stdout.buffer.write(text.encode(errors="replace"))
    elif reply:
        print(json.dumps(reply))
    sys.stdout.flush()
    hook.capture()


def _payload() -> Json:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        payload = json.loads(decode(data, "replace").strip() or "{}")
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise CustodianError("standard input is not a JSON object. The host sends its event there.")
    return payload


class _Hook:
    def __init__(self, options: argparse.Namespace, payload: Json) -> None:
        self._options, self._host = options, host_named(options.host)
        self._event: str = options.event
        self._payload = self._host.received(self._event, payload)
        self._agent: str = options.agent or os.environ.get("CUSTODIAN_AGENT") or options.host
        self._machine = socket.gethostname()
        self._is_guest = is_guest(payload, options.owner)
        self._overdue = False
        self._reply: Json = {}

    def reply(self) -> Json:
        if self._event == TOOL:
            self._attempt("the guard could not check this action, and did not stop it", self._guard)
        elif self._is_guest:
            return {"guest": True}
        elif self._event in (START, SUBAGENT_START, PROMPT):
            self._attempt("recall failed", self._recall)
        elif self._event == COMPACT:
            self._attempt("recall failed", lambda: self._given.clear())
        elif self._event in (HERMES_TOOL, HERMES_FILES):
            self._attempt("a call from Hermes failed", self._serve_hermes)
        if self._payload.get("group") and not self._is_guest:
            self._reply["owner"] = True
        return self._host.reply(self._event, self._reply)

    def capture(self) -> None:
        if self._event in _CAPTURING and not (self._options.read_only or self._is_guest or self._overdue):
            self._attempt("capture failed", self._capture)

    def _attempt(self, failure: str, step: Callable[[], None]) -> None:
        """A failure goes to stderr, with the next heartbeat to the daemon, and where it matters to the user."""
        try:
            step()
        except (Exception, OverdueError) as error:
            self._overdue = isinstance(error, OverdueError)
            cause = (
                str(error) if self._overdue or isinstance(error, CustodianError) else f"{type(error).__name__}: {error}"
            )
            message = strip_controls(f"Custodian: {failure}. {cause}")
            reports.log(f"{self._agent} {self._event}", message)
            if self._event in (START, TOOL, HERMES_TOOL):
                self._reply["systemMessage"] = message
            with suppress(Exception):
                (self._state / "failed").touch()
                if step == self._capture:
                    # The reply has gone out already.
                    self._notices.keep(message)

    def _capture(self) -> None:
        from custodian.hosts.capture.collect import capture

        found = capture(
            self._event,
            self._payload,
            host=self._options.host,
            agent=self._agent,
            machine=self._machine,
            scope=lambda: self._scope or DEFAULT_SCOPE,
            state_folder=self._state,
            config=self._client.config,
        )
        if found:
            self._client.send([{**item, "scope": self._options.scope or item["scope"]} for item in found])
        found.commit()
        for name in sorted(found.unknown_types):
            self._notices.add(
                f"Entries of the unknown type {name!r} in the transcripts of {self._options.host} are left out. "
                "If turns are missing, upgrade Custodian."
            )

    def _recall(self) -> None:
        given, unreported = [], False
        # A device that cannot keep any state can still recall.
        with suppress(OSError):
            if self._event != PROMPT and self._payload.get("source") != "resume":
                self._given.clear()
            given, unreported = self._given.read(), (self._state / "failed").exists()
        text, fingerprints = self._context(given, "hook failed" if unreported else "hook")
        if text:
            self._reply["hookSpecificOutput"] = {"hookEventName": self._event, "additionalContext": text}
        with suppress(OSError):
            (self._state / "failed").unlink(missing_ok=True)
            if self._host.keeps_notes and self._payload.get("session_id"):
                self._given.add(fingerprints)
            if not self._payload.get("agent_id") and (notices := self._notices.take()):
                self._reply["systemMessage"] = "\n".join(notices)

    def _context(self, given: list[str], heartbeat: str) -> tuple[str, list[str]]:
        arguments: dict[str, Any] = {"scope": self._scope, "heartbeat": heartbeat}
        if self._event == PROMPT:
            arguments |= {"query": self._query(), "session": str(self._payload.get("session_id"))}
            # A daemon that has not been restarted since an upgrade gives no fingerprints, and would refuse any.
            arguments |= {"given": given} if given else {}
        text, fingerprints = self._client.context(arguments)
        if (limit := self._host.context_limit) and len(text) > limit:
            return self._client.context(arguments | {"budget": limit})
        return text, fingerprints

    def _query(self) -> str:
        from custodian.text.private import strip_private
        from custodian.text.scaffolding import strip_scaffolding

        prompt = strip_private(strip_scaffolding(str(self._payload.get("prompt") or self._payload.get("query") or "")))
        ends = prompt if len(prompt) <= 2 * _PROMPT_END else f"{prompt[:_PROMPT_END]}\n{prompt[-_PROMPT_END:]}"
        return ends.encode(errors="replace").decode()

    def _guard(self) -> None:
        if not guard.is_own_tool(self._payload) and (action := guard.action_of(self._payload)):
            scope = None
            # A broken project file must not switch the guard off.
            with suppress(CustodianError, OSError):
                scope = self._scope
            self._reply = guard.verdict(self._client.check(action, scope), can_ask=self._host.can_ask())

    def _serve_hermes(self) -> None:
        from custodian.hosts.hooks import hermes_files, hermes_tools
        from custodian.transport.stamp import stamp

        payload = self._payload
        if self._event == HERMES_FILES:
            hermes_files.fill(self._client, Path(payload["hermes_home"]))
        elif not (payload.get("unasked") and self._is_private()):
            declared = declared_automated()
            automated = bool(payload.get("automated")) if declared is None else declared
            sender = stamp(self._agent, payload.get("session_id") or "hermes", self._machine, automated=automated)
            arguments = payload.get("arguments") or {}
            self._reply = hermes_tools.call_tool(self._client, payload.get("tool"), arguments, sender, self._scope)

    def _is_private(self) -> bool:
        from custodian.hosts.capture.collect import is_off_the_record, is_switched_off

        cwd, session = (str(self._payload.get(name) or "") for name in ("cwd", "session_id"))
        return is_switched_off(cwd, self._client.config) or is_off_the_record(self._state, self._options.host, session)

    @cached_property
    def _scope(self) -> str | None:
        """A project's own scope, which is read with the default one. Outside any project, everything is read."""
        if self._options.scope or not isinstance(cwd := self._payload.get("cwd"), str):
            return str(self._options.scope or "") or None
        claim = not (self._options.read_only or self._is_guest)
        scopes = Scopes(self._client.read, self._client.name, claim=claim, tell=lambda text: self._notices.add(text))
        scope = scopes.of(cwd, afresh=self._event == START)
        return None if scope == DEFAULT_SCOPE else scope

    @cached_property
    def _client(self) -> HookClient:
        return open_client(self._agent, self._machine, self._options.connection)

    @cached_property
    def _state(self) -> Path:
        return state_folder("hooks", self._client.name, short_digest(self._agent))

    @cached_property
    def _given(self) -> GivenNotes:
        return GivenNotes(self._state, self._payload)

    @cached_property
    def _notices(self) -> reports.Notices:
        return reports.Notices(self._state, f"{self._agent} {self._event}")
