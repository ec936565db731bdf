"""Transcripts of Claude Code, Codex and Gemini CLI, read exactly as capture reads them, so no turn is doubled."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from custodian import clock
from custodian.hosts.capture.session import Session
from custodian.hosts.capture.steps import Entry, entry_of
from custodian.hosts.known import WITH_TRANSCRIPTS, connectable
from custodian.hosts.known.host import Connectable
from custodian.hosts.project import PROJECT_FILE, is_private_project
from custodian.importing.source import Found, Source

# A session that spoke more recently may still be at work, and its outcome is not known yet.
_OVER_AFTER = timedelta(hours=1)
_A_SUBAGENTS = "a subagent's work, not the conversation."


def recognises(entry: Entry) -> bool:
    return _writer([entry]) is not None


def read(source: Source) -> Iterator[Found]:
    lines = source.text.split("\n")
    entries = [entry_of(line) for line in lines]
    host = _writer(entries)
    assert host
    name, cwd = host.session_of(source.path, entries)
    if is_private_project(cwd):
        yield Found("the session", left_out=f"Its project, {cwd}, has capture = false in {PROJECT_FILE}.")
        return
    options = source.options
    who = name or source.path.stem, options.agent or host.name, options.machine
    session = Session(*who, options.scope or options.scope_of(cwd), at=source.changed.isoformat(), host=host.name)
    for n, entry in enumerate(entries):
        if not entry and lines[n].strip():
            yield Found(f"line {n + 1}", left_out="It is not a whole JSON object.")
        yield from (Found(f"line {n + 1}", item) for item in session.take(entry, n, entries.__getitem__))
    if clock.now() - datetime.fromisoformat(session.at) > _OVER_AFTER:
        yield from (Found("the session", experience) for experience in session.close(entries.__getitem__))
    if session.of_subagent:
        yield Found("the session", left_out=f"It is {_A_SUBAGENTS}")
    if aside := sum(1 for entry in entries if entry.get("isSidechain")):
        yield Found(f"{aside} lines", left_out=f"They are {_A_SUBAGENTS}")
    for kind, count in session.unknown.items():
        yield Found(f"{count} lines", left_out=f"Their type, {kind!r}, is not known to hold what was typed or said.")


def _writer(entries: Sequence[Entry]) -> Connectable | None:
    hosts = [connectable(name) for name in WITH_TRANSCRIPTS]
    return next((host for entry in entries for host in hosts if host.wrote(entry)), None)
