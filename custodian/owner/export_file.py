"""Recognises and reads the file of an export. Every import asks this, so it loads nothing heavy."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from custodian.domain.errors import CustodianError, RefusedError
from custodian.text.decode import decode

# The types of the first and the last line.
BEGINS, ENDS = "custodian-export", "end"


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return f'"{BEGINS}"' in decode(file.read(400), "ignore")


def read_export(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each line with its number, from the heading on. Raise at the end if the file is not whole."""
    from custodian.store.migrations import FORMAT

    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding) as file:
        seen = -1
        for number, line in _objects(path, _lines(path, file)):
            if line["type"] == BEGINS and line.get("format") not in range(1, FORMAT + 1):
                raise RefusedError(f"{path} has format {line.get('format')}, newer than {FORMAT}. Upgrade Custodian.")
            if line["type"] == ENDS and line.get("lines") == seen:
                return
            seen += 1
            yield number, line
    raise CustodianError(f"{path} is cut off, or lines were added or removed. Export it again.")


def _lines(path: Path, file: Iterator[str]) -> Iterator[str]:
    try:
        yield from file
    except UnicodeDecodeError as error:
        raise CustodianError(
            f"{path} is damaged or cut off: it is not valid {error.encoding}. Export it again."
        ) from error


def _objects(path: Path, file: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, text in enumerate(file, 1):
        try:
            value = json.loads(text) if text.strip() else []
            # `export --json` writes the same objects as one list.
            yield from (
                (number, {**line, "type": line["type"]}) for line in (value if isinstance(value, list) else [value])
            )
        except (ValueError, KeyError, TypeError) as error:
            raise CustodianError(f"{path}, line {number} is damaged or cut off. Export it again.") from error
