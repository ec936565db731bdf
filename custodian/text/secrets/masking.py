"""Masking of secrets, before any text is stored, logged or copied.

A secret is known by its shape (a vendor's prefix, a key block) or by its place (after a label, in a URL or a command).
Looking random is never enough, since hashes and ids are worth remembering. Each rule starts from a literal cue and
reads a bounded stretch around it, which keeps the time linear. The text may be raw JSON, so quotes and line breaks
may be escaped.
"""

import re
from collections.abc import Iterator

from custodian.text.secrets import columns, labels, logins, shapes
from custodian.text.secrets.shapes import MASK, Span

# Only ASCII is lowered. str.lower() changes the length of some other letters, and offsets must agree between the two
# copies.
_UPPER = bytes(range(ord("A"), ord("Z") + 1))
_LOWER = bytes.maketrans(_UPPER, _UPPER.lower())
# Text pasted from a web page or a word processor has these between its words.
_OTHER_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
# A mask can bring a further value within reach of a label. Real text settles in the first round.
_MAX_ROUNDS = 8
# JSON may spell any character as \uXXXX, and encoders do so for other scripts and for & < > ' = +.
_ESCAPE = re.compile(r"\\(?:\\|u([0-9a-fA-F]{4})|(/))")


def mask(text: str) -> str:
    """Return the text with every secret replaced by `[secret]`. Masking it again changes nothing."""
    for _ in range(_MAX_ROUNDS):
        masked = _replace(text, sorted(_find_escaped(text) if "\\u" in text or "\\/" in text else _find(text)))
        if masked == text:
            break
        text = masked
    return text


def _find(text: str) -> Iterator[Span]:
    lower = text.encode("utf-8", "surrogatepass").translate(_LOWER).decode("utf-8", "surrogatepass")
    if not text.isascii():
        lower = _OTHER_SPACE.sub(" ", lower)
    for rules in (shapes, labels, columns, logins):
        yield from rules.find(text, lower)


def _find_escaped(text: str) -> Iterator[Span]:
    """Search the text as JSON would read it, and give the places in the text as it is written."""
    spans = list(_find(_ESCAPE.sub(_unescape, text)))
    edges = iter(sorted({edge for span in spans for edge in span}))
    written: dict[int, int] = {}
    edge, shift = next(edges, None), 0
    for escape in _ESCAPE.finditer(text):
        if edge is None:
            break
        while edge is not None and edge + shift <= escape.start():
            written[edge], edge = edge + shift, next(edges, None)
        shift += len(escape[0]) - len(_unescape(escape))
    for start, end in spans:
        yield written.get(start, start + shift), written.get(end, end + shift)


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2] or escape[0]


def _replace(text: str, spans: list[Span]) -> str:
    parts: list[str] = []
    position = 0
    for start, end in spans:
        if start > position or not parts:
            parts += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*parts, text[position:]])
