"""What one hook captures: it loads the session, reads on from where the last hook stopped, and saves it again."""

import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from custodian.hosts.capture.session import Session, Submission, digest
from custodian.hosts.capture.steps import ASSISTANT, USER, Entry, blocks, entry_of
from custodian.hosts.capture.work import Work
from custodian.hosts.known import END, START, STOP, host_named, steps_of
from custodian.hosts.project import as_switch, declared_automated, is_private_project, switches_capture_off

# A hook has a fraction of a second. What is left of a longer backlog is read by the next hooks.
_READ_BYTES = 4 << 20
# A session that has not ended, and has been silent this long, is taken to have crashed.
_SILENT_SECONDS = 3600
# Hosts drop transcripts after 30 days, so no session is resumed later than this.
KEEP_STATE_SECONDS = 45 * 86400
_NOT_A_CONVERSATION = ("cron", "subagent", "flush")


class Captured(list[Submission]):
    """Submissions to send. Until `commit` is called, the next hook finds them again."""

    def __init__(self) -> None:
        super().__init__()
        self.sessions: dict[Path, Session] = {}

    @property
    def unknown_types(self) -> set[str]:
        return {name for session in self.sessions.values() for name in session.unknown}

    def commit(self) -> None:
        for path, session in self.sessions.items():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = path.with_name(f".{os.getpid()}.tmp")
            draft.write_text(json.dumps(asdict(session)), "utf-8")
            draft.replace(path)
            path.with_suffix(".ended" if path.suffix == ".open" else ".open").unlink(missing_ok=True)


def capture(
    event: str,
    payload: Entry,
    *,
    host: str,
    agent: str,
    machine: str,
    scope: Callable[[], str],
    state_folder: Path,
    config: Path | None = None,
) -> Captured:
    """Return what a hook should submit. `config` is the home's config.toml, where there is one."""
    found, transcript = Captured(), os.path.expanduser(str(payload.get("transcript_path") or ""))  # noqa: PTH111
    name = " ".join(str(payload.get("session_id") or Path(transcript).stem).split())[:200]
    # A subagent's events carry its parent's session, and its prompt was written by the parent.
    if not name or payload.get("agent_id") or payload.get("agent_context") in _NOT_A_CONVERSATION:
        return found
    state = state_folder / digest(host, name)
    off = is_switched_off(str(payload.get("cwd") or ""), config)
    session = _load(state) or Session(name, agent, machine, scope())
    if session.transcript and transcript not in ("", session.transcript):
        session.rewind()
    session.host, session.transcript = host, transcript or session.transcript
    if off or payload.get("source") == "fork":
        # What is said while capture is off stays out for good, and a fork begins with its parent's turns.
        session.since, session.work = time.time(), Work()
    if off:
        found.sessions[state.with_suffix(".ended")] = session
        return found
    ended = _read_on(session, event, payload, found) and event == END
    if ended:
        found += _experiences(session, payload.get("messages"))
    found.sessions[state.with_suffix(".ended" if ended else ".open")] = session
    if event in (START, STOP):
        _close_crashed(state, found)
    return found


def is_switched_off(cwd: str, config: Path | None) -> bool:
    wholly = as_switch(os.environ.get("CUSTODIAN_CAPTURE"))
    if wholly is None and config:
        wholly = not switches_capture_off(config)
    return wholly is False or is_private_project(cwd)


def is_off_the_record(state_folder: Path, host: str, session_id: str) -> bool:
    """Return whether the conversation's latest prompt was private, in whole or in part."""
    session = _load(state_folder / digest(host, session_id))
    return bool(session and session.withholding)


def _read_on(session: Session, event: str, payload: Entry, found: Captured) -> bool:
    """Add the new turns. Return False if more of the transcript is left."""
    session.declared_automated = declared_automated()
    unattended = host_named(session.host).is_unattended(payload)
    before = session.offset
    # This is set once for the entries that do not say, and again for the hook's own turn.
    session.automated = session.automated if unattended is None else unattended
    found += session.read(_READ_BYTES)
    session.automated = session.automated if unattended is None else unattended
    if session.offset - before >= _READ_BYTES:
        return False
    found += session.hear(USER, payload.get("prompt"))
    found += session.hear(ASSISTANT, payload.get("last_assistant_message"))
    if event != END and not session.transcript:
        for step in (step for message in blocks(payload.get("messages")) for step in steps_of(message, session.host)):
            found += session.hear(step.kind, step.text) if step.kind in (USER, ASSISTANT) else []
        found += _experiences(session, payload.get("history"), only_last=True)
    return True


def _experiences(session: Session, history: object, *, only_last: bool = False) -> Iterator[Submission]:
    """Return the experiences in the transcript, or in the messages that a host without one has sent along."""
    if session.transcript:
        yield from session.close()
        return
    messages = blocks(history)
    withholding = session.withholding if session.withholding == "conversation" else ""
    again = replace(session, work=Work(), counts={}, since=0.0, at="", withholding=withholding)
    for place, message in enumerate(messages):
        earlier = [item for item in again.take(message, place, messages.__getitem__) if item["kind"] == "experience"]
        # These messages have no times by which to leave out what was said while capture was off.
        yield from () if only_last or session.since else earlier
    yield from again.close(messages.__getitem__)


def _close_crashed(own: Path, found: Captured) -> None:
    """Finish the other sessions that never ended, and forget those that are long over."""
    room, now = _READ_BYTES, time.time()
    for path in [*own.parent.glob("*.ended"), *own.parent.glob("*.given")]:
        if now - _changed(path) > KEEP_STATE_SECONDS:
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
        found += session.close()
        if work.is_unfinished:
            # It may only be waiting, for a build or for a permission. If it goes on, its real outcome needs the goal.
            session.work = work
        found.sessions[path.with_suffix(".ended")] = session


def _load(state: Path) -> Session | None:
    """Return the saved session, or None if it is missing or damaged.

    The transcript is then read again, and its turns are replays.
    """
    for path in (state.with_suffix(".open"), state.with_suffix(".ended")):
        try:
            saved = entry_of(path.read_bytes())
            return Session(**{**saved, "work": Work(**saved["work"])})
        except (FileNotFoundError, KeyError, TypeError):
            continue
    return None


def _changed(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0.0
