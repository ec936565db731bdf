"""Reads and rewrites settings in JSON, also with the comments, bare keys and trailing commas that some hosts allow.

The one-file client has only the standard library, and the libraries for JSON5 drop comments when they write.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

_TOKEN = re.compile(
    r"""(?P<blank>[\s\ufeff]+|//[^\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w$+.-]+|.""", re.DOTALL
)
_CLOSING = {"{": "}", "[": "]"}

# This holds a start, an end, and the text that goes between them.
Splice = tuple[int, int, str]


@dataclass
class _Node:
    value: Any
    start: int
    end: int
    members: "list[_Member]" = field(default_factory=list)


@dataclass
class _Member:
    """A member of an object or, with no key, of a list."""

    key: str | None
    start: int
    node: _Node
    comma: int | None = None


def parse(text: str) -> dict[str, Any]:
    settings = _as_strict_json(text)
    settings = _Parser(text).document().value if settings is None else settings
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def rewritten(text: str, settings: dict[str, Any]) -> str:
    """Return the text with these settings in place of its own, laid out as it was."""
    if _as_strict_json(text) is not None:
        indent = re.search(r"^[ \t]+(?=\")", text, re.M)
        result = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        return result.replace("\n", "\r\n") if "\r\n" in text else result
    for start, end, new in sorted(_splices(text, _Parser(text).document(), settings), key=lambda s: s[:2])[::-1]:
        text = text[:start] + new + text[end:]
    if parse(text) != settings:
        raise ValueError("it names a setting twice")
    return text


def _as_strict_json(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text.removeprefix("\ufeff").strip() or "{}")
    return None


def _splices(text: str, node: _Node, value: Any) -> Iterator[Splice]:
    if node.value == value:
        return
    if not node.members or type(node.value) is not type(value):
        yield node.start, node.end, _written(value, _indent(text, node.start))
        return
    wanted: list[tuple[str | None, Any]] = [*value.items()] if isinstance(value, dict) else [(None, v) for v in value]
    kept = []
    for member in node.members:
        if isinstance(value, dict) and member.key in value:
            wanted = [pair for pair in wanted if pair[0] != member.key]
            yield from _splices(text, member.node, value[member.key])
        elif wanted[:1] == [(None, member.node.value)]:
            del wanted[0]
        else:
            start = len(text[: member.start].rstrip(" \t").removesuffix("\n").removesuffix("\r"))
            on_own_line = re.match(r"[ \t]*\r?\n", text[member.comma + 1 if member.comma else member.node.end :])
            yield start if on_own_line else member.start, member.comma + 1 if member.comma else member.node.end, ""
            continue
        kept.append(member)
    yield from _ending(text, node, kept, wanted)


def _ending(text: str, node: _Node, kept: list[_Member], added: list[tuple[str | None, Any]]) -> Iterator[Splice]:
    """Add members after the last one and its comment, and end with a comma only if the file did."""
    last, indent = node.members[-1], _indent(text, node.members[-1].start)
    if kept and added and not kept[-1].comma:
        yield kept[-1].node.end, kept[-1].node.end, ","
    elif kept and not added and (comma := kept[-1].comma) and not last.comma:
        yield comma, comma + 1, ""
    if added:
        lines = [f"\n{indent}{'' if key is None else f'{json.dumps(key)}: '}{_written(v, indent)}" for key, v in added]
        end = len(text[: node.end - 1].rstrip())
        yield end, end, ",".join(lines) + ("," if last.comma else "")


def _indent(text: str, position: int) -> str:
    line = text[:position].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]


def _written(value: Any, indent: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", f"\n{indent}")


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [token for token in _TOKEN.finditer(text) if not token["blank"]][::-1]

    def document(self) -> _Node:
        node = self._value()
        if self._tokens:
            raise self._unexpected(self._take())
        return node

    def _value(self) -> _Node:
        token = self._take()
        if token[0] not in _CLOSING:
            return _Node(self._scalar(token), *token.span())
        members: list[_Member] = []
        while not (closing := self._accept(_CLOSING[token[0]])):
            if members and not members[-1].comma:
                raise self._unexpected(self._take())
            members.append(self._member(has_key=token[0] == "{"))
        value = {m.key: m.node.value for m in members} if token[0] == "{" else [m.node.value for m in members]
        return _Node(value, token.start(), closing.end(), members)

    def _member(self, has_key: bool) -> _Member:
        name = self._take() if has_key else None
        if name and not self._accept(":"):
            raise self._unexpected(self._take())
        key = name and (self._scalar(name) if name[0][0] in "\"'" else name[0])
        node, comma = self._value(), self._accept(",")
        return _Member(key, name.start() if name else node.start, node, comma.start() if comma else None)

    def _scalar(self, token: re.Match[str]) -> Any:
        word = token[0]
        if word[0] == "'" and len(word) > 1:
            word = '"' + re.sub(r'\\.|"', lambda m: {"\\'": "'", '"': '\\"'}.get(m[0], m[0]), word[1:-1]) + '"'
        try:
            return json.loads(word, strict=False)
        except ValueError:
            raise self._unexpected(token) from None

    def _accept(self, word: str) -> re.Match[str] | None:
        return self._take() if self._tokens and self._tokens[-1][0] == word else None

    def _take(self) -> re.Match[str]:
        if not self._tokens:
            raise ValueError("it ends too early")
        return self._tokens.pop()

    def _unexpected(self, token: re.Match[str]) -> ValueError:
        return ValueError(f"line {self._text.count(chr(10), 0, token.start()) + 1} is not valid JSON")
