"""Reads a host's transcript, a little further on each hook, into verbatim turns and one experience.

Standard library only and self-contained, because it is bundled into the one-file client. Its state files hold
offsets and digests, never text, so a purge has nothing to find there.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

PROJECT_FILE = ".custodian.toml"
USER, ASSISTANT, TOOL, RESULT, ERROR = "user", "assistant", "tool", "result", "error"
_OFF = ("false", "off", "no", "0")
# A hook has a fraction of a second. What is left of a longer backlog is read by the next hooks.
_READ_BYTES = 4 << 20
# At four bytes a character, this stays within a submission's limit. A longer turn goes in parts.
_TURN_CHARACTERS = 200_000
# Fewer tool calls than this are a question and its answer, not a piece of work.
_REAL_WORK_CALLS = 3
# A session that has not ended, and has been silent this long, is taken to have crashed.
_SILENT_SECONDS = 3600
# Hosts drop transcripts after 30 days, so no session is resumed later than this.
_KEEP_STATE_SECONDS = 45 * 86400
_UTC = timezone.utc  # noqa: UP017 (a laptop's own Python may be 3.9)

_INJECTED = re.compile(
    r"<(system-reminder|recalled-memory|memory-context|environment_context|user_instructions|turn_aborted|skill"
    r"|(?:local-command|bash|ide|task)[-_][a-z_-]+|command-message|[a-z-]+-hook)>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_COMMAND_TAG = re.compile(r"\s*</?command-(?:name|args)>\s*")
_BY_THE_HOST = ("[Request interrupted", "Caveat: The messages below", "# AGENTS.md instructions", "No response request")
_EXIT_CODE = re.compile(r'(?i)(?:exit[ _]code|exited with code)"?:? *-?[1-9]')
_CAUSE = re.compile(r"(?i)error|fatal|failed|exception|denied|not found|cannot|no such|no space|timed out|killed")
_GAVE_UP = re.compile(
    r"(?i)\b(?:could ?n[o’']t|can ?n?[o’']t|unable to|not able to|n[o’']t able to|still (?:fail|broken|crash)\w*"
    r"|(?:build|deploy\w*|tests?|migration|install\w*|it) (?:fails?|failed)|did ?n[o’']t work|blocked|gave up)\b"
)
_SUCCEEDED = re.compile(r"(?i)\b(?:now (?:pass|work|succeed|build)|(?:pass|work|succeed)\w* now|all (?:\w+ ){0,2}pass)")


class Step(NamedTuple):
    kind: str
    text: str


@dataclass
class Work:
    """What a stretch of a session did. `places` says where its goal, last answer and open error can be read."""

    calls: int = 0
    last: str = ""
    places: dict[str, int] = field(default_factory=dict)

    @property
    def is_unfinished(self) -> bool:
        return self.last in (TOOL, RESULT, ERROR)

    def note(self, step: Step, place: int) -> None:
        self.last = step.kind
        self.calls += step.kind == TOOL
        if step.kind in (ASSISTANT, ERROR) or (step.kind == USER and not self.calls):
            self.places[step.kind] = place
        elif step.kind == USER:
            self.places.setdefault(USER, place)

    def account(self, text_at: Callable[[int, str], str]) -> str | None:
        """The goal, the outcome and the cause of a failure, if this was real work."""
        if self.calls < _REAL_WORK_CALLS or USER not in self.places:
            return None
        goal, answer, error = (text_at(self.places[k], k) if k in self.places else "" for k in (USER, ASSISTANT, ERROR))
        if self.is_unfinished:
            outcome, failed = "unfinished, the session stopped in the middle of the work.", True
        else:
            failed = bool(error and _GAVE_UP.search(answer) and not _SUCCEEDED.search(answer))
            outcome = f"{'failed' if failed else 'finished'}. {_opening(answer, 400)}"
        causes = [line for line in error.splitlines() if _CAUSE.search(line)] or error.strip().splitlines()[-1:]
        cause = f"\nLast error: {_opening(' '.join(causes[:1] + causes[1:][-1:]), 300)}" if failed and causes else ""
        return f"Goal: {_opening(goal, 300)}\nOutcome: {outcome.strip()}{cause}"


@dataclass
class Session:
    """How far one conversation has been read, and the stamp that its submissions get."""

    id: str
    agent: str
    machine: str
    scope: str
    automated: bool = False
    transcript: str = ""
    offset: int = 0
    since: float = 0.0
    at: str = ""
    work: Work = field(default_factory=Work)
    counts: dict[str, int] = field(default_factory=dict)
    ahead: list[str] = field(default_factory=list)
    latest: str = ""

    def read(self, limit: float = float("inf")) -> Iterator[dict[str, Any]]:
        """The turns that the transcript has gained. A line that is still being written is left for later."""
        path = Path(self.transcript)
        if not path.is_file():
            return
        if path.stat().st_size < self.offset:
            # Rewritten. Counted afresh, the turns that are still there get their old ids and are replays.
            self.offset, self.counts, self.ahead, self.work = 0, {}, [], Work()
        end = self.offset + limit
        with path.open("rb") as file:
            file.seek(self.offset)
            while self.offset < end and (line := file.readline()):
                entry = entry_of(line)
                if not entry and not line.endswith(b"\n"):
                    break
                yield from self.take(entry, self.offset)
                self.offset += len(line)

    def take(self, entry: Mapping[str, Any], place: int) -> Iterator[dict[str, Any]]:
        """The turns in one entry, but for those that a hook has sent ahead of the transcript."""
        if moment := _moment(entry.get("timestamp")):
            if moment.timestamp() < self.since:
                return
            self.at = moment.isoformat()
        started_by = entry.get("entrypoint") or _mapping(entry.get("payload")).get("source")
        self.automated = self.automated or started_by in ("sdk-cli", "exec")
        for step in steps_of(entry):
            self.work.note(step, place)
            if step.kind in (USER, ASSISTANT):
                self.latest = _digest(*step)
                if self.latest in self.ahead:
                    self.ahead.remove(self.latest)
                else:
                    yield from self._turn(step, self.at)

    def hear(self, role: str, said: object) -> Iterator[dict[str, Any]]:
        """A turn that came with the hook. The transcript may have it already, or later, or never."""
        text = _spoken(said) if isinstance(said, str) else ""
        if text and (key := _digest(role, text)) != self.latest:
            self.latest = key
            self.ahead += [key] if self.transcript else []
            yield from self._turn(Step(role, text), "")

    def close(self, entry_at: Callable[[int], Mapping[str, Any]] | None = None) -> Iterator[dict[str, Any]]:
        """The experience of the work since the last one. `entry_at` is for entries that are not in a file."""
        work, self.work, fetch = self.work, Work(), entry_at or self._entry_at
        account = work.account(lambda at, kind: "\n".join(s.text for s in steps_of(fetch(at)) if s.kind == kind))
        if account:
            yield self._submission("experience", _digest(self.id, account), account, self.at, [])

    def _entry_at(self, offset: int) -> Mapping[str, Any]:
        with Path(self.transcript).open("rb") as file:
            file.seek(offset)
            return entry_of(file.readline())

    def _turn(self, step: Step, at: str) -> Iterator[dict[str, Any]]:
        # Ids come from the words and their count, so the hook's payload, the transcript and an import agree on them.
        key = _digest(*step)
        self.counts[key] = self.counts.get(key, 0) + 1
        for start in range(0, len(step.text), _TURN_CHARACTERS):
            if part := step.text[start : start + _TURN_CHARACTERS].strip():
                yield self._submission("turn", _digest(self.id, key, self.counts[key], start), part, at, [step.kind])

    def _submission(self, kind: str, key: str, text: str, at: str, tags: list[str]) -> dict[str, Any]:
        stamp = {"agent": self.agent, "machine": self.machine, "session": self.id, "automated": self.automated}
        provenance = {**stamp, "at": at or datetime.now(_UTC).isoformat()}
        filing = {"kind": kind, "scope": self.scope, "tags": ["captured", *tags]}
        return {"id": f"{kind}-{key}", "text": text, **filing, "provenance": provenance}


class Captured(list[dict[str, Any]]):
    """Submissions to send. Until `commit` is called, the next hook finds them again."""

    def __init__(self) -> None:
        super().__init__()
        self.sessions: dict[Path, Session] = {}

    def commit(self) -> None:
        for path, session in self.sessions.items():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = path.with_name(f".{os.getpid()}.tmp")
            draft.write_text(json.dumps(asdict(session)), "utf-8")
            draft.replace(path)
            path.with_suffix(".ended" if path.suffix == ".open" else ".open").unlink(missing_ok=True)


def capture(
    event: str,
    payload: Mapping[str, Any],
    *,
    host: str,
    agent: str,
    machine: str,
    state_folder: Path,
    config: Path | None = None,
) -> Captured:
    """What a hook should submit. `config` is the home's config.toml, where there is one."""
    found, cwd = Captured(), str(payload.get("cwd") or "")
    transcript = str(payload.get("transcript_path") or "")
    name = " ".join(str(payload.get("session_id") or Path(transcript).stem).split())[:200]
    if not name or payload.get("agent_context") in ("cron", "subagent", "flush"):
        return found
    state = Path(state_folder) / _digest(host, name)
    session = _load(state) or Session(name, agent, machine, scope_of(cwd))
    session.transcript = os.path.expanduser(transcript) or session.transcript  # noqa: PTH111 (keeps "" empty)
    session.automated = session.automated or _unattended(payload)
    off = _switched_off(cwd, config)
    if off or payload.get("source") == "fork":
        # What is said while capture is off stays out for good, and a fork begins with its parent's turns.
        session.since, session.work = time.time(), Work()
    if off:
        found.sessions[state.with_suffix(".ended")] = session
        return found
    before = session.offset
    found += session.read(_READ_BYTES)
    if caught_up := session.offset - before < _READ_BYTES:
        found += session.hear(USER, payload.get("prompt"))
        found += session.hear(ASSISTANT, payload.get("last_assistant_message"))
    if event != "SessionEnd" and not session.transcript and isinstance(payload.get("messages"), list):
        for step in (step for message in payload["messages"] for step in steps_of(_mapping(message))):
            found += session.hear(*step) if step.kind in (USER, ASSISTANT) else []
    if ended := event == "SessionEnd" and caught_up:
        found += _ending(session, payload.get("messages"))
    found.sessions[state.with_suffix(".ended" if ended else ".open")] = session
    if event in ("SessionStart", "Stop"):
        _close_crashed(state, found)
    return found


def scope_of(cwd: str | os.PathLike[str] | None) -> str:
    """The scope that a project's file names, else its repository's name, which is the same in every clone."""
    for folder in _upwards(cwd):
        if named := _setting(folder / PROJECT_FILE, "scope"):
            return named
        # A repository of dotfiles in the user's home is no project.
        if (git := folder / ".git").exists() and folder != Path.home():
            if linked := re.match(r"gitdir: *(.+?)(?:[/\\]worktrees[/\\][^/\\]+)?$", _contents(git).strip()):
                git = (folder / linked[1]).resolve()
            origin = re.search(
                r'\[remote "origin"\][^\[]*?url *= *\S*?([\w.-]+?)(?:\.git)?/?\s', _contents(git / "config")
            )
            return origin[1] if origin else (git.parent if git.name == ".git" else folder).name or "default"
    return "default"


def is_private_project(cwd: str) -> bool:
    """Whether a project's own file switches capture off."""
    return any(_setting(folder / PROJECT_FILE, "capture").lower() in _OFF for folder in _upwards(cwd))


def entry_of(line: str | bytes) -> Mapping[str, Any]:
    """One line of a transcript; empty if it is corrupt."""
    try:
        text = line.decode("utf-8", "replace") if isinstance(line, bytes) else line
        return _mapping(json.loads(text.lstrip("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def steps_of(entry: Mapping[str, Any]) -> list[Step]:
    """What happened in an entry of Claude Code or Codex, or in a plain chat message."""
    if entry.get("isMeta") or entry.get("isSidechain") or entry.get("isCompactSummary"):
        return []
    message = _mapping(entry.get("payload") if entry.get("type") == "response_item" else entry.get("message", entry))
    role, content, form = message.get("role") or entry.get("type"), message.get("content"), str(message.get("type"))
    if entry.get("isApiErrorMessage"):
        return [Step(ERROR, _text_of(content))]
    if role == "tool" or form.endswith("_call_output"):
        output = _text_of(message.get("output", content))
        return [Step(ERROR if _EXIT_CODE.search(output) else RESULT, output.replace("\\n", "\n"))]
    if form.endswith("_call"):
        return [Step(TOOL, "")]
    said = _spoken(_text_of(content)) if role in (USER, ASSISTANT) else ""
    steps = [Step(str(role), said)] if said else []
    for block in map(_mapping, content if isinstance(content, list) else []):
        if block.get("type") == "tool_use":
            steps.append(Step(TOOL, ""))
        elif block.get("type") == "tool_result":
            steps.append(Step(ERROR if block.get("is_error") else RESULT, _text_of(block.get("content"))))
    return steps + [Step(TOOL, "")] * (len(calls) if isinstance(calls := message.get("tool_calls"), list) else 0)


def _ending(session: Session, messages: object) -> Iterator[dict[str, Any]]:
    if session.transcript or not isinstance(messages, list):
        return session.close() if Path(session.transcript).is_file() else iter(())
    for place, message in enumerate(messages):
        for step in steps_of(_mapping(message)):
            session.work.note(step, place)
    return session.close(messages.__getitem__)


def _close_crashed(own: Path, found: Captured) -> None:
    """Finish the other sessions that never ended, and forget those that are long over."""
    room, now = _READ_BYTES, time.time()
    for path in sorted(own.parent.glob("*.ended")):
        if now - _changed(path) > _KEEP_STATE_SECONDS:
            path.unlink(missing_ok=True)
    for path in sorted(own.parent.glob("*.open")):
        session = _load(path) if path.stem != own.stem and now - _changed(path) > _SILENT_SECONDS else None
        if not session or (session.transcript and now - _changed(Path(session.transcript)) <= _SILENT_SECONDS):
            continue
        room += session.offset
        found += session.read(room - session.offset)
        room -= session.offset
        if room <= 0:
            # More is left than one hook has time for. It stays open, and a later hook goes on.
            found.sessions[path] = session
            return
        work = session.work
        found += _ending(session, None)
        if work.is_unfinished:
            # It may only be waiting, for a build or for a permission. If it goes on, its real outcome needs the goal.
            session.work = work
        found.sessions[path.with_suffix(".ended")] = session


def _load(state: Path) -> Session | None:
    """None also for a damaged state: the transcript is then read again, and its turns are replays."""
    saved = entry_of(_contents(state.with_suffix(".open")) or _contents(state.with_suffix(".ended")))
    try:
        return Session(**{**saved, "work": Work(**saved["work"])})
    except (KeyError, TypeError):
        return None


def _switched_off(cwd: str, config: Path | None) -> bool:
    wholly = os.environ.get("CUSTODIAN_CAPTURE") or (_setting(config, "capture") if config else "")
    return wholly.lower() in _OFF or is_private_project(cwd)


def _unattended(payload: Mapping[str, Any]) -> bool:
    declared = os.environ.get("CUSTODIAN_AUTOMATED", "").lower() in ("true", "on", "yes", "1")
    return declared or payload.get("automated") is True or os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"


def _setting(path: Path, name: str) -> str:
    """One flat TOML value, read without tomllib, which Python 3.9 lacks."""
    found = re.search(rf"""(?m)^[ \t]*{name}[ \t]*=[ \t]*["']?([^"'#\r\n]*)""", _contents(path))
    return found[1].strip() if found else ""


def _upwards(cwd: str | os.PathLike[str] | None) -> list[Path]:
    return [Path(cwd), *Path(cwd).parents] if cwd and Path(cwd).is_absolute() else []


def _contents(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""


def _changed(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0.0


def _text_of(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (block if isinstance(block, str) else _mapping(block).get("text") for block in content)
    return "\n\n".join(text for text in texts if isinstance(text, str))


def _spoken(text: str) -> str:
    """Without what the host, or our own hook, put into the turn."""
    said = _COMMAND_TAG.sub(" ", _INJECTED.sub("", text)).strip()
    return "" if said.startswith(_BY_THE_HOST) else said


def _opening(text: str, length: int) -> str:
    """The prose that a text begins with, cut between words so that a secret stays whole enough to be masked."""
    line = " ".join(re.sub(r"```.*?(?:```|\Z)", " ", text[: length * 20], flags=re.DOTALL).split())
    return line if len(line) <= length else line[:length].rpartition(" ")[0] + "…"


def _moment(value: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(value).replace("Z", "+00:00"))
        return moment.astimezone(moment.tzinfo)
    except (ValueError, OverflowError):
        return None


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]
