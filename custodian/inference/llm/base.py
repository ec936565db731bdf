"""The optional LLM: which one the settings name, and what every kind of it has in common."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from custodian.config.llm import LlmSettings
from custodian.domain.errors import ModelError
from custodian.files import shipped
from custodian.inference.protocols import Llm

# This leaves room for a list of extracted facts. It also ends a reply that has fallen into a loop.
MAX_REPLY_TOKENS = 1536
# The grammar compiler crashes on some of these and ignores others. The reply is checked against them afterwards.
_NOT_FOR_GRAMMARS = frozenset({"pattern", "maxLength", "minLength", "format"})
_HOLDS_NAMES = frozenset({"properties", "$defs", "definitions"})
# Chat templates mark turns with <|im_end|>, </s>, [INST] and the like, and the tokenizer obeys them even in data.
_TURN_MARK = re.compile(r"<(?=\S)|\[(?=/?[A-Z_]{3,}\])")
_THOUGHTS = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)", re.DOTALL)


def open_llm(settings: LlmSettings) -> Llm | None:
    """Return the configured LLM, or None. Nothing is loaded or contacted before the first question."""
    if not settings.llm_model:
        return None
    if settings.llm_url:
        from custodian.inference.llm.server import ServerLlm

        return ServerLlm(settings.llm_url, settings.llm_model, settings.llm_api_key, settings.llm_timeout_seconds)
    from custodian.inference.llm.local import LocalLlm

    return LocalLlm(Path(settings.llm_model).expanduser(), settings.llm_context, settings.llm_timeout_seconds)


def read_prompt(prompt: str) -> str:
    return (shipped("prompts") / f"{prompt}.md").read_text("utf-8")


class ChatLlm(ABC):
    """Turns a question into a chat request, and lets no reply through that does not fit the schema."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _complete(self, request: dict[str, Any], schema: dict[str, Any]) -> Any:
        """Send the request, constrained to the schema, and return the chat completion."""

    def ask(self, prompt: str, data: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
        messages = [{"role": "system", "content": read_prompt(prompt)}, {"role": "user", "content": _as_data(data)}]
        request = {"messages": messages, "temperature": 0, "max_tokens": MAX_REPLY_TOKENS}
        return self._checked(self._complete(request, _for_grammar(schema)), schema)

    def _checked(self, completion: Any, schema: Mapping[str, Any]) -> dict[str, Any]:
        from jsonschema import Draft202012Validator

        # No message repeats the reply, since it may hold stored text and the message goes to the log.
        try:
            choice = completion["choices"][0]
            answer, thoughts = _answer_and_thoughts(choice["message"])
            if choice.get("finish_reason") == "length":
                if thoughts and not answer:
                    raise ModelError(
                        f"The LLM {self.name} spent its whole reply on thinking. Turn thinking off in its server, "
                        "or use an instruct model."
                    )
                raise self._nonsense("was cut off at the length limit")
            reply = json.loads(answer or thoughts)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            raise self._nonsense("is not JSON") from None
        if not isinstance(reply, dict) or not Draft202012Validator(dict(schema)).is_valid(reply):
            raise self._nonsense("does not have the shape that was asked for")
        return reply

    def _nonsense(self, fault: str) -> "NonsenseError":
        return NonsenseError(f"A reply of the LLM {self.name} {fault}. If this keeps happening, use a larger model.")


class NonsenseError(ModelError):
    """The model works, but gave no usable answer to this one question. Asking it again would give the same."""


def _answer_and_thoughts(message: Mapping[str, Any]) -> tuple[str, str]:
    """Return a reply's answer and its thoughts.

    Some servers leave a model's thoughts in its answer, and some file the whole answer under its thoughts.
    """
    content = message.get("content") or ""
    if inline := _THOUGHTS.match(content):
        return content[inline.end() :].strip(), inline[1]
    return content.strip(), message.get("reasoning_content") or message.get("reasoning") or ""


def _as_data(data: Mapping[str, Any]) -> str:
    text = json.dumps(data, ensure_ascii=False, default=str).encode("utf-8", "replace").decode()
    return _TURN_MARK.sub(lambda mark: f"\\u{ord(mark[0]):04x}", text)


def _for_grammar(schema: Any, *, names: bool = False) -> Any:
    """Return the schema without its limits on strings.

    `names` says that the keys here are the names of fields, not keywords.
    """
    if isinstance(schema, list):
        return [_for_grammar(part) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    return {
        key: _for_grammar(part, names=not names and key in _HOLDS_NAMES)
        for key, part in schema.items()
        if names or key not in _NOT_FOR_GRAMMARS
    }
