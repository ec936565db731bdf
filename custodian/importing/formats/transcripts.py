"""Transcripts of Claude Code and Codex, read exactly as capture reads them, so that the two never double a turn."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from custodian import clock
from custodian.hosts.capture.transcript import PROJECT_FILE, Session, entry_of, is_private_project, scope_of
from custodian.importing.source import Found, Source

# A session that spoke more recently may still be at work, and its outcome is not known yet.
_OVER_AFTER = timedelta(hours=1)


def recognises(entry: Mapping[str, Any]) -> bool:
    of_claude = entry.get("type") in ("user", "assistant") and isinstance(entry.get("message"), dict)
    return of_claude or entry.get("type") in ("session_meta", "response_item")


def read(source: Source) -> Iterator[Found]:
    lines = source.text.split("\n")
    entries = [entry_of(line) for line in lines]
    session, cwd = _session(source, entries)
    if is_private_project(cwd):
        yield Found("the session", left_out=f"Its project, {cwd}, has capture = false in {PROJECT_FILE}.")
        return
    for n, entry in enumerate(entries):
        if not entry and lines[n].strip():
            yield Found(f"line {n + 1}", left_out="It is not a whole JSON object.")
        yield from (Found(f"line {n + 1}", turn) for turn in session.take(entry, n))
    if clock.now() - datetime.fromisoformat(session.at) > _OVER_AFTER:
        yield from (Found("the session", experience) for experience in session.close(entries.__getitem__))
    if aside := sum(1 for entry in entries if entry.get("isSidechain")):
        yield Found(f"{aside} lines", left_out="They are a subagent's work, not the conversation.")


def _session(source: Source, entries: Sequence[Mapping[str, Any]]) -> tuple[Session, str]:
    """The session, and the folder that it worked in."""
    meta: dict[str, Any] = next(
        (e["payload"] for e in entries if e.get("type") == "session_meta" and isinstance(e.get("payload"), dict)), {}
    )
    name = meta.get("id") or next((e["sessionId"] for e in reversed(entries) if e.get("sessionId")), source.path.stem)
    cwd = meta.get("cwd") or next((e["cwd"] for e in entries if e.get("cwd")), "")
    agent = source.options.agent or ("codex" if meta else "claude-code")
    scope = source.options.scope or scope_of(str(cwd))
    return Session(str(name), agent, source.options.machine, scope, at=source.changed.isoformat()), str(cwd)
