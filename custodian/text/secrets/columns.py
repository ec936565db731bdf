"""Secrets known by the heading of their column, in a Markdown table, a database's output, CSV or aligned text."""

import re
from collections.abc import Iterator, Sequence

from custodian.text.secrets.shapes import Span
from custodian.text.secrets.values import Label, can_be_secret
from custodian.text.secrets.words import TOKENS_OF_TEXT

_CUE = re.compile("pass|pw|kennwort|contraseña|token|secret|key|pin")
_HEADINGS = {
    Label.PASSWORD: re.compile(
        r"(?:[\w-]+[ _]){0,2}(?:pass(?:word|wd|phrase|code|wort)|pwd?|kennwort|contraseña|mot de passe)(?: \(\w+\))?"
    ),
    Label.TOKEN: re.compile(r"(?:(?P<sort>\w+)[ _-])?(?:token|secret|(?:api|access|secret|licen[cs]e)[ _-]?key)"),
    Label.CODE: re.compile(r"(?:\w+[ _])?pin(?:[ _]code)?"),
}
_BREAK = re.compile(r"\r?\n")
_JSON_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)"?')
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n")
_SEPARATORS = [re.compile(pattern) for pattern in (r"(?<!\\)\|", r"\t|\\t", r",(?! )", r";(?! )", r" {2,}")]
_TITLE = re.compile(r"(?:[^\W\d][\w ()/#.-]{0,30}|#)?")
_DECORATION = " \t*`\"'"
_LONGEST_ROW = 2000


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the places of the secrets in tables. `lower` is the text with its ASCII letters in lower case."""
    if "\n" in lower:
        yield from _in_tables(text, lower, _split(lower, (0, len(lower)), _BREAK))
    for string in _JSON_STRING.finditer(lower) if "\\n" in lower else ():
        yield from _in_tables(text, lower, _split(lower, string.span(1), _ESCAPED_BREAK))


def _in_tables(text: str, lower: str, lines: Sequence[Span]) -> Iterator[Span]:
    place = 0
    while place < len(lines) - 1:
        header, place = lines[place], place + 1
        if not (table := _table_under(lower, header, lines[place])):
            continue
        separator, width, columns = table
        while place < len(lines):
            if not _is_ruler(lower, lines[place]):
                if len(cells := _cells(lower, lines[place], separator)) != width:
                    break
                yield from (cells[n] for n, kind in columns.items() if _holds_a_secret(kind, text[slice(*cells[n])]))
            place += 1


def _split(lower: str, span: Span, separator: re.Pattern[str]) -> list[Span]:
    edges = [span[0], *(edge for found in separator.finditer(lower, *span) for edge in found.span()), span[1]]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _table_under(lower: str, header: Span, below: Span) -> tuple[re.Pattern[str], int, dict[int, Label]] | None:
    """If the line is a header with a secret's column, return its separator, its number of cells, and those columns."""
    if header[1] - header[0] > _LONGEST_ROW or not _CUE.search(lower, *header):
        return None
    # Without a ruler below it, a row between bars is as likely a name with its value.
    for separator in _SEPARATORS if _is_ruler(lower, below) else _SEPARATORS[1:]:
        titles = [lower[start:end] for start, end in _cells(lower, header, separator)]
        is_header = separator is _SEPARATORS[0] or all(map(_TITLE.fullmatch, titles))
        if len(titles) > 1 and is_header and (columns := _secret_columns(titles)):
            return separator, len(titles), columns
    return None


def _secret_columns(titles: Sequence[str]) -> dict[int, Label]:
    return {
        place: kind
        for place, title in enumerate(titles)
        for kind, heading in _HEADINGS.items()
        if (found := heading.fullmatch(title)) and found.groupdict().get("sort") not in TOKENS_OF_TEXT
    }


def _is_ruler(lower: str, line: Span) -> bool:
    return (
        line[1] - line[0] <= _LONGEST_ROW and not lower[slice(*line)].strip(" \t|:+=-") and "-" in lower[slice(*line)]
    )


def _cells(lower: str, line: Span, separator: re.Pattern[str]) -> list[Span]:
    """Return a row's cells, without the spaces, quotes and emphasis around each."""
    cells = []
    for start, end in _split(lower, line, separator):
        cell = lower[start:end].replace('\\"', '""')
        first = start + len(cell) - len(cell.lstrip(_DECORATION))
        cells.append((first, first + len(cell.strip(_DECORATION))))
    return cells


def _holds_a_secret(kind: Label, cell: str) -> bool:
    """Return whether a cell holds a secret. One of several words, such as "ask Mira", is a remark."""
    is_one_word = " " not in cell and any(map(str.isalnum, cell))
    return is_one_word and can_be_secret(kind, cell[:_LONGEST_ROW], literal=kind is Label.PASSWORD)
