"""CSV and its relatives, as spreadsheets save them."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from custodian.domain.submission import MAX_TEXT_BYTES
from custodian.importing.formats import rows
from custodian.importing.source import Found, Source, UnreadableError

_SEPARATORS = ",;\t|"
# Titles and blank rows may stand above the header.
_HEADER_WITHIN = 20
# This is a Unicode noncharacter, which no text holds.
_LAST_ROW = "\uffff"


def is_tab_separated(text: str) -> bool:
    """Return whether a text is a table as a spreadsheet saves it under .txt, with the same number of
    tabs in most rows.
    """
    try:
        first_rows = [cells for _, cells in islice(_lines(text, "\t", strict=False), _HEADER_WITHIN)]
    except csv.Error:
        return False
    # A tab before the first word only indents a note.
    widths = Counter(len(cells) for cells in first_rows if sum(map(bool, cells)) > 1)
    return any(count > 1 and count * 2 > len(first_rows) for count in widths.values())


def read(source: Source) -> Iterator[Found]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    try:
        separator, header_line, names = _header(source)
        lines = [(line, cells) for line, cells in _lines(source.text, separator) if line > header_line]
    except csv.Error as error:
        raise UnreadableError(f"It is not valid CSV: {error}. Look for a quote that is never closed.") from error
    table: list[tuple[str, rows.Row]] = []
    for line, cells in lines:
        if any(cells[len(names) :]):
            fault = f"It has more cells than the header. Put quotes around text that holds {separator!r}."
            yield Found(f"line {line}", fault=fault)
        elif cells[0].startswith("#") and len(names) > 1 and not any(cells[1:]):
            yield Found(f"line {line}", left_out="It is a comment.")
        elif cells[: len(names)] != names:
            table.append((f"line {line}", dict(zip(names, cells, strict=False))))
    yield from rows.read(source, names, table)


def _header(source: Source) -> tuple[str, int, list[str]]:
    """Return the separator and the line under which most columns are understood."""
    candidates, refusals = [], []
    for separator in _SEPARATORS:
        for line, names in islice(_lines(source.text, separator, strict=False), _HEADER_WITHIN):
            try:
                candidates.append((len(rows.columns_for(names, source.options)), -line, len(names), separator, names))
            except UnreadableError as error:
                refusals.append((len(names), error))
    if not candidates:
        raise max(refusals, key=lambda refusal: refusal[0])[1] if refusals else UnreadableError("It is empty.")
    _, line, _, separator, names = max(candidates, key=lambda candidate: candidate[:3])
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise UnreadableError(f"Line {-line} names the column {twice} twice. Rename one.")
    return separator, -line, names


def _lines(text: str, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    # After the text comes a row of our own. A quote that is never closed swallows it, with all the rows between.
    reader = csv.reader(io.StringIO(f"{text}\n{_LAST_ROW}"), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if cells == [_LAST_ROW]:
            return
        if strict and cells and cells[-1].endswith(_LAST_ROW):
            raise csv.Error(f"the row on line {line} runs to the end of the file")
        if any(cell.strip() for cell in cells):
            yield line, [cell.strip() for cell in cells]
        line = reader.line_num + 1
