"""Hermes's state.db, which holds its sessions and their messages."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator

from custodian.hosts.project import is_private_project
from custodian.importing.formats import chats
from custodian.importing.formats.chats import Chat, Json, Message
from custodian.importing.source import Found, Source
from custodian.store.transfer import foreign

# Hermes stores a message of several parts as JSON behind this prefix.
_PARTS = "\0json:"
_SCRIPTED = ("cron", "batch", "api_server", "webhook")


def recognises(tables: Collection[str]) -> bool:
    return {"sessions", "messages", "schema_version"} <= set(tables)


def read(source: Source) -> Iterator[Found]:
    said: dict[str, list[Json]] = defaultdict(list)
    for row in sorted(foreign.table(source.path, "messages")[1], key=lambda row: row["id"]):
        said[row["session_id"]].append(row)
    found = []
    for session in foreign.table(source.path, "sessions")[1]:
        if why := _why_left_out(session):
            yield Found(f"session {session['id']}", left_out=why)
        else:
            scope, automated = source.options.scope_of(session.get("cwd")), session["source"] in _SCRIPTED
            messages = _messages(said[session["id"]])
            found.append(Chat("hermes", session["id"], messages, session["started_at"], scope, automated))
    yield from chats.read(source, found)


def _why_left_out(session: Json) -> str | None:
    if session.get("chat_type") not in (None, "", "dm"):
        return "It is a group chat, in which the owner's words cannot be told from a guest's."
    if session["source"] in ("subagent", "tool"):
        return "It is a subagent's work, not a conversation."
    return "Its project has switched capture off." if is_private_project(session.get("cwd") or "") else None


def _messages(rows: list[Json]) -> list[Message]:
    """Return a session's messages, each once.

    Compaction archives the rows and writes some of them again. A row that is only inactive was taken back.
    """
    kept = (row for row in rows if row.get("active", 1) or row.get("compacted"))
    archived = {(row["role"], row["content"]) for row in rows if row.get("compacted")}
    return [
        Message(chats.speaker(row["role"]), _text(row["content"] or ""), row["timestamp"])
        for row in kept
        if row.get("compacted") or (row["role"], row["content"]) not in archived
    ]


def _text(content: str) -> str:
    return chats.text_of(json.loads(content.removeprefix(_PARTS))) if content.startswith(_PARTS) else content
