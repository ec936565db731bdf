"""From a file's bytes to its items, as agents and people really write them."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from custodian.domain.submission import MAX_TEXT_BYTES, MalformedError
from custodian.text.decode import decode

MAX_FILE_BYTES = 32 << 20
MAX_NESTING = 32
# More items than this cannot all be valid within the size limit, and each would cost a decision.
MAX_ITEMS = 400_000
# These limits are far above any valid submission, and any file of them. Beyond them, even parsing and masking are slow.
_MOST_VALUES_IN_ITEM = 2000
_MOST_VALUES_IN_FILE = 4_000_000

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_FENCE_OPENS = re.compile(r"^[ \t]*(`{3,}|~{3,})[\w \t-]*$", re.MULTILINE)
_FENCED_TIGHTLY = re.compile(
    r"\A\s*+`{3,}+(?:jsonl?|ndjson)?(\s*[{\[].*[}\]])\s*+`{3,}+\s*+\Z", re.DOTALL | re.IGNORECASE
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_BLANK = re.compile(r"[\s\ufeff]*")
_TOO_DEEP = f"it is nested more than {MAX_NESTING} deep. Send a plain submission."


class IncompleteError(MalformedError):
    """The file may be the beginning of a good one."""


@dataclass(frozen=True)
class Item:
    """One submission as written: its fields, or else its raw text and why that is not JSON."""

    fields: object = None
    raw: str | None = None
    fault: str | None = None


def parse(data: bytes, *, lines: bool, finished: bool = False) -> list[Item]:
    """Return the items of a file.

    With `lines`, a broken line is one bad item, and otherwise it spoils the file. A file that seems cut off raises
    `IncompleteError`, unless the caller knows it to be `finished`.
    """
    # In a file of lines, a stray byte stays in the text as a lone surrogate, and spoils only its own line.
    text = text_of(data, "surrogateescape" if lines and len(data) >= len(codecs.BOM_UTF32) else "strict")
    text = _unfenced(text.replace("\r\n", "\n").replace("\r", "\n"), finished)
    if not text.strip():
        raise IncompleteError("the file is empty. Write a submission in it.")
    if text.endswith("\0"):
        raise IncompleteError("the file ends in zero bytes, as an unfinished transfer does. Send it again.")
    if _marks(text) > _MOST_VALUES_IN_FILE and _marks(_STRING.sub("", text)) > _MOST_VALUES_IN_FILE:
        raise MalformedError(f"the file has too many items, or is nested more than {MAX_NESTING} deep. Split it.")
    items: list[Item] = []
    for item in _items(text, lines, finished):
        items.append(item)
        if len(items) > MAX_ITEMS:
            raise MalformedError(f"the file has more than {MAX_ITEMS:,} items. Split it.")
    return items


def text_of(data: bytes, errors: str = "strict") -> str:
    """Return a file's text, or raise an error that names the line which cannot be read."""
    try:
        return decode(data, errors)
    except UnicodeDecodeError as error:
        fault = _not_valid(data.count(b"\n", 0, error.start) + 1, error.encoding.upper())
        cut_off = error.end == len(error.object) or len(data) < len(codecs.BOM_UTF32)
        raise (IncompleteError if cut_off else MalformedError)(fault) from error


def _not_valid(line: int, encoding: str) -> str:
    return (
        f"line {line} is not valid {encoding}, and guessing its encoding could change the text. Save the file as UTF-8."
    )


def _marks(text: str) -> int:
    """Return about how many JSON values the text has."""
    return sum(map(text.count, "{[,"))


def _unfenced(text: str, finished: bool) -> str:
    """Return what stands inside Markdown fences, on the same line numbers. A model's words around them are dropped."""
    if (tight := _FENCED_TIGHTLY.match(text)) and "```" not in _STRING.sub("", tight[1]):
        return tight[1]
    if not _FENCE_OPENS.search(text):
        if not finished and text.strip() in ("`", "``"):
            raise IncompleteError("the file is cut off. Send it again.")
        return text
    if text.lstrip().startswith(("{", "[")) and not _FENCE_OPENS.search(_STRING.sub('""', text)):
        return text  # The fences are part of a submission's text.
    kept, inside = [], False
    for line in text.split("\n"):
        fence = bool(_FENCE_OPENS.match(line))
        inside ^= fence
        # JSON outside a fence is kept too: dropping it would lose a submission without a word.
        kept.append(line if not fence and (inside or line.lstrip().startswith(("{", "[", "}", "]", '"'))) else "")
    if inside and not finished:
        raise IncompleteError("a Markdown fence is never closed. Send the file again.")
    return "\n".join(kept).rstrip()


def _items(text: str, lines: bool, finished: bool) -> Iterator[Item]:
    """Yield the JSON values that stand one after another, whatever the file's extension. A list gives its elements."""
    position, line, counted = 0, 1, 0
    while (position := _skip_blank(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        line_end = found if (found := text.find("\n", position)) >= 0 else len(text)
        start = position
        try:
            value, position = _value(text, position, line_end, lines)
        except (ValueError, RecursionError) as error:
            if (not lines or line_end == len(text) or not counted) and _cut_off(text[position:]):
                if not finished or not lines:
                    raise IncompleteError(f"the JSON from line {line} on is cut off. Send the file again.") from error
                line_end = len(text)
            fault = _explain(error, line)
            if not lines:
                raise MalformedError(fault) from error
            yield Item(raw=text[position:line_end], fault=fault)
            position = line_end
        else:
            if lines and (stray := _STRAY_BYTE.search(text, start, position)):
                fault = _not_valid(line + text.count("\n", start, stray.start()), "UTF-8")
                yield Item(
                    raw=decode(text[start:position].encode(errors="surrogateescape"), "backslashreplace"), fault=fault
                )
            else:
                yield from map(_checked, value if isinstance(value, list) else [value])


def _value(text: str, start: int, line_end: int, lines: bool) -> tuple[Any, int]:
    # A line is tried alone, so that a broken one neither swallows the next nor costs a pass over the whole file.
    spread_out = not lines or text[start : min(line_end, start + 80)].strip() in ("{", "[", "[{")
    if spread_out:
        return _DECODER.raw_decode(text, start)
    value, length = _DECODER.raw_decode(text[start:line_end])
    return value, start + length


def _skip_blank(text: str, position: int) -> int:
    blank = _BLANK.match(text, position)
    return blank.end() if blank else position


def _cut_off(text: str) -> bool:
    try:
        from_json(text.rstrip().encode(errors="replace"))
    except ValueError as error:
        return str(error).startswith("EOF")
    return False


def _explain(error: Exception, line: int) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        place = f"line {max(line, error.lineno)}, column {error.colno}"
        return f"{place} is not valid JSON: {_cause(error)}. Correct it and send it again."
    return f"line {line} is not valid JSON: {str(error)[:100]}."


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[max(error.pos - 200, 0) : error.pos].rstrip(), error.doc[error.pos : error.pos + 2]
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "a comma stands before a closing bracket"
    return "strings need straight double quotes" if after.startswith(("'", "“")) else error.msg.removesuffix(" at")


class _Twice(dict[str, Any]):
    """An object that names a field twice. Its repeats are kept under numbered names."""

    name: str


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) == len(pairs):
        return fields
    twice = _Twice()
    for n, (name, value) in enumerate(pairs):
        if name in twice:
            twice.name, name = name, f"{name}#{n}"
        twice[name] = value
    return twice


# The decoder is not strict, since a real line break or tab inside a string can mean only itself.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def _checked(value: object) -> Item:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        if len(level) > _MOST_VALUES_IN_ITEM:
            return Item(raw=json.dumps(value), fault="it has thousands of fields or list entries. Send fewer.")
        if any(isinstance(part, str) and len(part) > MAX_TEXT_BYTES for part in level):
            return Item(raw=json.dumps(value), fault="a text in it is over the limit of 1 MiB. Send it in parts.")
        nested = [part for part in level if isinstance(part, dict | list)]
        if not nested:
            return Item(fields=value)
        if twice := next((part for part in nested if isinstance(part, _Twice)), None):
            return Item(raw=json.dumps(value), fault=f"the field {twice.name[:60]} is given twice. Keep one.")
        level = [child for part in nested for child in (part.values() if isinstance(part, dict) else part)]
    return Item(raw=json.dumps(value), fault=_TOO_DEEP)
