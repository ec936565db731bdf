"""What can happen in a conversation, whichever host wrote it down, and how a plain chat message tells it."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from custodian.text.decode import decode
from custodian.text.scaffolding import strip_scaffolding

Entry = Mapping[str, Any]

USER, ASSISTANT, TOOL, RESULT, ERROR = "user", "assistant", "tool", "result", "error"
# The user typed this while the assistant was at work.
INTERJECTION = "interjection"
# From here on a person types the prompts, or a script sends them, or another agent does.
ATTENDED, UNATTENDED, SUBAGENT = "attended", "unattended", "subagent"
# No host is known to write such an entry. The step's text is the entry's type.
UNKNOWN = "unknown"

_EXIT_CODE = r'(?i)(?:exit[ _]code|exited with code)"?:? *-?[1-9]'


class Step(NamedTuple):
    kind: str
    text: str = ""
    # This is set where a host writes an entry again as it learns more about it.
    entry_id: str = ""


def entry_of(line: str | bytes) -> Entry:
    """Parse one line of a transcript. A corrupt line gives an empty entry."""
    try:
        return mapping(json.loads(decode(line, "replace") if isinstance(line, bytes) else line))
    except (ValueError, RecursionError):
        return {}


def chat_steps(message: Entry) -> list[Step] | None:
    """Return the steps of a message with a role and content, in OpenAI's form or Anthropic's, or None for anything
    else.
    """
    role, content = message.get("role"), message.get("content")
    if message.get("type") not in (None, "message") or not isinstance(role, str):
        return None
    if role == "tool":
        return [result(text_of(content))]
    steps = said(role, text_of(content)) if role in (USER, ASSISTANT) else []
    for block in blocks(content):
        if block.get("type") == "tool_use":
            steps.append(Step(TOOL))
        elif block.get("type") == "tool_result":
            steps.append(Step(ERROR if block.get("is_error") else RESULT, text_of(block.get("content"))))
    return steps + [Step(TOOL)] * len(blocks(message.get("tool_calls")))


def said(kind: str, text: str) -> list[Step]:
    words = strip_scaffolding(text)
    return [Step(kind, words)] if words else []


def result(output: str, failed: object = False) -> Step:
    return Step(ERROR if failed or re.search(_EXIT_CODE, output) else RESULT, output.replace("\\n", "\n"))


def text_of(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (block if isinstance(block, str) else mapping(block).get("text") for block in content)
    return "\n\n".join(text for text in texts if isinstance(text, str))


def blocks(content: object) -> list[Entry]:
    return [mapping(block) for block in content] if isinstance(content, list) else []


def mapping(value: object) -> Entry:
    return value if isinstance(value, dict) else {}
