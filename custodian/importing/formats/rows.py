"""Rows of any table, through a mapping from a record's fields to the table's columns."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from custodian.domain.errors import CustodianError
from custodian.domain.record import Kind
from custodian.importing.formats import chats
from custodian.importing.formats.dates import DateReader
from custodian.importing.source import Found, Options, Source, UnreadableError
from custodian.text.decode import decode

# Each field, and the column names that mean it without --map, the likeliest first.
FIELDS = {
    "text": "text content fact memory statement note body",
    "id": "id key uuid factid",
    "at": "at createdat created timestamp date time datetime recordedat",
    "occurred_at": "occurredat validfrom",
    "agent": "agent author sourceagent createdby",
    "machine": "machine host",
    "session": "session sessionid",
    "kind": "kind type category",
    "scope": "scope",
    "status": "status state active isactive",
    "replaces": "replaces supersedes",
    "replaced_by": "replacedby supersededby",
    "about": "about entity subject",
    "tags": "tags",
    "expires_at": "expiresat",
    "due_at": "dueat due",
}
_CURRENT = frozenset("active current valid live open approved confirmed verified true yes y 1".split())
_OUTDATED = frozenset(
    """superseded replaced outdated stale obsolete deprecated archived deleted retracted inactive expired
    invalid rejected merged duplicate done completed false no n 0""".split()
)
_NOTHING = frozenset({"", "null", "none", "nan", "n/a", "#n/a", "-", "\\n"})
_FRACTION = re.compile(r"\d+[.,]0+|\d+(?:[.,]\d+)?[eE]\+\d\d?")

Row = Mapping[str, Any]


def read_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """Parse the columns that the owner named, each as FIELD=COLUMN, or several with commas between them."""
    mapping = {}
    for pair in (pair for given in pairs for pair in given.split(",")):
        field, equals, column = (part.strip() for part in pair.partition("="))
        if not equals or field not in FIELDS:
            raise CustodianError(f"--map {pair} is not FIELD=COLUMN. The fields are {', '.join(FIELDS)}.")
        mapping[field] = column
    return mapping


def columns_for(names: Iterable[str], options: Options) -> dict[str, str]:
    """Return the column of each field. Names are compared without case, spaces or underscores."""
    names = list(names)
    known = {_bare(name): name for name in reversed(names)}
    if unknown := [column for column in options.columns.values() if column and _bare(column) not in known]:
        raise UnreadableError(f"It has no column {unknown[0]}. Its columns are {', '.join(names)[:300]}.")
    chosen = {field: known[_bare(column)] for field, column in options.columns.items() if column}
    for field, usual in FIELDS.items():
        guesses = (known[name] for name in usual.split() if name in known and known[name] not in chosen.values())
        if field not in options.columns and (guess := next(guesses, None)):
            chosen[field] = guess
    if "text" not in chosen:
        raise UnreadableError(f"Name the column that holds the text with --map text=COLUMN: {', '.join(names)[:300]}.")
    return chosen


def read(source: Source, names: list[str], rows: list[tuple[str, Row]]) -> Iterator[Found]:
    """Turn a table's rows, each given with its place, into entries.

    A conversation gives turns, since what an assistant guessed is no fact.
    """
    if not source.options.columns and (conversations := chats.chats_in([dict(row) for _, row in rows])):
        yield from chats.read(source, conversations)
        return
    columns = columns_for(names, source.options)
    if unused := [name for name in names if name and name not in columns.values()]:
        yield Found(
            f"columns {', '.join(unused)}", left_out="No field is mapped to them. --map FIELD=COLUMN does that."
        )
    cells = []
    for place, row in rows:
        try:
            cells.append((place, {field: _cell(row.get(column)) for field, column in columns.items()}))
        except UnicodeDecodeError:
            yield Found(place, fault="A cell holds bytes that are not text. Leave its column out with --map FIELD=.")
    written = (value for _, row in cells for field, value in row.items() if field.endswith("at"))
    dates = DateReader(source.options, written)
    for place, row in cells:
        try:
            yield _found(source, place, row, dates)
        except ValueError as error:
            yield Found(place, fault=f"{error}.")


def _found(source: Source, place: str, row: dict[str, Any], dates: DateReader) -> Found:
    key, replaces, successor = (_pointer(row.pop(field, None)) for field in ("id", "replaces", "replaced_by"))
    status = _pointer(row.pop("status", None)) or "active"
    if status.lower() not in _CURRENT | _OUTDATED:
        raise ValueError(f"the status {status!r} is not known. Write active or archived, or pass --map status=")
    if (text := row.pop("text")) is None:
        return Found(place, left_out="It has no text.")
    for field in [field for field in row if field.endswith("at") and row[field] is not None]:
        row[field] = dates.read(row[field])
    row["tags"], row["about"] = _listed(row.get("tags")), _listed(row.get("about"), separators=";|") or None
    if (kind := str(row.pop("kind", None) or "").lower()) in [kind.value for kind in Kind]:
        row["kind"] = kind
    elif kind:
        row["tags"].append(kind)
    return Found(place, source.submission(str(text), **row), key, replaces, successor, status.lower() in _OUTDATED)


def _cell(value: Any) -> Any:
    if isinstance(value, bytes):
        value = decode(value)
    if isinstance(value, str):
        return None if value.strip().lower() in _NOTHING else value.strip()
    return value


def _pointer(value: object) -> str | None:
    """Normalise an id that points at another row.

    A spreadsheet writes 12 as 12.0 in a column that has gaps, or as 1.2E+01.
    """
    if value is None:
        return None
    text = unicodedata.normalize("NFKC", str(value))
    return f"{Decimal(text.replace(',', '.')).normalize():f}" if _FRACTION.fullmatch(text) else text


def _listed(value: object, separators: str = ",;|") -> list[str]:
    if isinstance(value, str) and value.startswith('["'):
        value = json.loads(value)
    parts = value if isinstance(value, list) else re.split(f"[{separators}]", str(value or ""))
    return [str(part).strip() for part in parts if str(part).strip()]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
