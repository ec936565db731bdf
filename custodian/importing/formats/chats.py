"""Conversations from elsewhere: the exports of ChatGPT and Claude.ai, and plain lists of role and content."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from custodian.domain.record import DEFAULT_SCOPE, UNDATED
from custodian.domain.speech import ASSISTANT, USER
from custodian.hosts.capture.session import Session
from custodian.hosts.capture.steps import blocks, mapping
from custodian.importing.formats.dates import DateReader
from custodian.importing.source import Found, Source, UnreadableError

Json = Mapping[str, Any]

# Both services give the conversations in an export this file name. ChatGPT numbers the parts of a large one.
EXPORTED = re.compile(r"conversations(?:-\d+)?\.json")

_SPEAKERS = dict.fromkeys(("user", "human"), USER) | dict.fromkeys(("assistant", "ai", "model", "bot"), ASSISTANT)
_OTHER_ROLES = ("system", "developer", "tool", "function")
_UNSAID = f"They are hidden from the conversation, or their role is none of {', '.join(_SPEAKERS)}."
_TEXT_PARTS = (None, "text", "input_text", "output_text", "audio_transcription")
# The usual names of a plain message's fields.
_CONTENT, _TIME = ("content", "text", "parts", "message"), ("timestamp", "created_at", "time", "date")
_SESSION = ("session_id", "conversation_id", "chat_id")


@dataclass(frozen=True)
class Message:
    """One message of a conversation.

    `role` is None for what neither side said aloud, such as a tool's output or a hidden prompt.
    """

    role: str | None
    text: str
    at: object = None


@dataclass(frozen=True)
class Chat:
    agent: str
    id: str
    messages: Sequence[Message]
    began: object = None
    scope: str = DEFAULT_SCOPE
    automated: bool = False


def chats_in(value: object) -> list[Chat]:
    """Return the conversations in a file's JSON value, or none if it holds something else."""
    items: list[Any] = value if isinstance(value, list) else [value]
    if not items or not all(isinstance(item, dict) for item in items):
        return []
    if _is_a_list_of_messages(items):
        sessions: dict[str, list[Json]] = {}
        for item in items:
            sessions.setdefault(str(_field(item, *_SESSION) or ""), []).append(item)
        return [_plain({"id": name, "messages": messages}) for name, messages in sessions.items()]
    # An export also lists the conversations in which nothing was said.
    if all("mapping" in item for item in items) and any(mapping(item["mapping"]) for item in items):
        return [_chatgpt(item) for item in items]
    if all("chat_messages" in item for item in items):
        return [_claude(item) for item in items]
    begun = [item for item in items if item.get("messages") != []]
    return [_plain(item) for item in begun] if all(_is_a_list_of_messages(i.get("messages")) for i in begun) else []


def read_archive(source: Source) -> Iterator[Found]:
    """Read an export from the zip file in which it is downloaded."""
    try:
        with zipfile.ZipFile(source.path) as archive:
            names = sorted(name for name in archive.namelist() if EXPORTED.fullmatch(name.rpartition("/")[2]))
            found = [chat for name in names for chat in chats_in(json.loads(archive.read(name)))]
    except (zipfile.BadZipFile, zlib.error, ValueError, RuntimeError) as error:
        raise UnreadableError(f"The archive cannot be read: {error}. Download it again, or unpack it.") from error
    if not found:
        raise UnreadableError("It holds no conversations of ChatGPT or Claude.ai. Unpack it, and import the folder.")
    return read(source, found)


def read(source: Source, chats: Sequence[Chat]) -> Iterator[Found]:
    """Turn conversations into entries.

    Each turn goes the way of a captured one, which leaves out what is private and what a host added.
    """
    dates = DateReader(source.options, (message.at for chat in chats for message in chat.messages))
    for number, chat in enumerate(chats, 1):
        yield from _turns(source, f"conversation {number}", chat, dates)
        if unsaid := sum(not message.role for message in chat.messages if message.text):
            yield Found(f"conversation {number}, {unsaid} message(s)", left_out=_UNSAID)


def _turns(source: Source, place: str, chat: Chat, dates: DateReader) -> Iterator[Found]:
    options, written = source.options, chat.began
    session = Session(
        chat.id, options.agent or chat.agent, options.machine, options.scope or chat.scope, chat.automated
    )
    for n, message in enumerate(chat.messages):
        # A message without a time takes that of the one before it.
        written, at, fault = message.at or written, source.changed, None
        try:
            at = dates.read(written) if written else at
        except ValueError as error:
            fault = f"{error}."
        # Also a message with a fault is read, since it may take the next ones off the record.
        entry = {"role": message.role, "content": message.text, "timestamp": at.isoformat()}
        for turn in session.take(entry, n) if message.role else ():
            tags = [*turn["tags"], "imported", *[UNDATED] * (not written)]
            yield Found(f"{place}, message {n + 1}", {**turn, "tags": tags}, fault=fault)


def text_of(content: object) -> str:
    """Return the words of a message whose content is a text, or a list of parts among which are pictures and tool
    calls.
    """
    if isinstance(content, dict):
        return text_of(content.get("text")) if content.get("type", content.get("content_type")) in _TEXT_PARTS else ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    return content if isinstance(content, str) else ""


def speaker(role: object) -> str | None:
    return _SPEAKERS.get(str(role).strip().lower())


def _is_a_list_of_messages(items: object) -> bool:
    """Return whether a list holds messages.

    A table of people may have a column `role` too, so the roles must be those of a conversation.
    """
    roles = {speaker(role) or str(role).lower() for role in (_field(item, "role") for item in blocks(items))}
    is_dialogue = roles >= {USER, ASSISTANT} or roles <= {USER, ASSISTANT, *_OTHER_ROLES}
    return is_dialogue and any(_field(item, *_CONTENT) for item in blocks(items))


def _field(message: Json, *names: str) -> Any:
    """Return the first of these fields that a message has.

    A spreadsheet's header may write them with capitals and spaces.
    """
    fields = {key.strip().lower().replace(" ", "_"): value for key, value in message.items()}
    return next((fields[name] for name in names if fields.get(name)), None)


def _plain(item: Json) -> Chat:
    messages = [
        Message(speaker(_field(one, "role")), text_of(_field(one, *_CONTENT)), _field(one, *_TIME))
        for one in blocks(item["messages"])
    ]
    return Chat(
        "import", str(item.get("id") or item.get("session_id") or _name(messages)), messages, item.get("created_at")
    )


def _claude(item: Json) -> Chat:
    messages = [
        Message(
            speaker(one.get("sender")), text_of(one.get("content")) or text_of(one.get("text")), one.get("created_at")
        )
        for one in blocks(item["chat_messages"])
    ]
    return Chat("claude.ai", str(item.get("uuid") or _name(messages)), messages, item.get("created_at"))


def _chatgpt(item: Json) -> Chat:
    """Read one conversation of ChatGPT's export.

    The export keeps every branch, and only the one that was last on the screen is taken.
    """
    nodes = {name: node for name, node in mapping(item["mapping"]).items() if isinstance(node, dict)}
    branch: dict[str, Json] = {}
    name = str(item.get("current_node") or next(reversed(nodes), ""))
    while name in nodes and name not in branch:
        branch[name], name = nodes[name], str(nodes[name].get("parent"))
    said = (node["message"] for node in reversed(branch.values()) if isinstance(node.get("message"), dict))
    messages = [_chatgpt_message(message) for message in said]
    chat_id = item.get("conversation_id") or item.get("id") or _name(messages)
    return Chat("chatgpt", str(chat_id), messages, item.get("create_time"))


def _chatgpt_message(message: Json) -> Message:
    author, content, metadata = (mapping(message.get(name)) for name in ("author", "content", "metadata"))
    is_aloud = (
        content.get("content_type", "text") in ("text", "multimodal_text")
        and message.get("recipient") in (None, "all")
        and not metadata.get("is_visually_hidden_from_conversation")
    )
    role = speaker(author.get("role")) if is_aloud else None
    return Message(role, text_of(content.get("parts") or content.get("text")), message.get("create_time"))


def _name(messages: Sequence[Message]) -> str:
    """Name a conversation by its first exchange, so that it keeps the name when it grows."""
    opening = [message.text for message in messages if message.role][:2]
    return f"chat-{hashlib.sha256(json.dumps(opening).encode()).hexdigest()[:16]}"
