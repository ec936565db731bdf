"""Our entries in a host's TOML. The standard library writes no TOML, so the text is edited and then read back."""

import json
import re
from collections.abc import Sequence
from typing import Any

from custodian.hosts.connect import settings

_OURS = "  # set by custodian connect"


def parse(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text.removeprefix("\ufeff"))


def with_table(text: str, keys: Sequence[str], table: dict[str, Any] | None) -> str:
    """Return the text with that table as given, or without it."""
    expected = parse(text)
    if settings.get(expected, keys) == table:
        return text
    settings.put(expected, keys, table)
    heading = r"\.".join(f"[\"']?{re.escape(key)}[\"']?" for key in keys)
    # This matches the table with its sub-tables, up to the next line that starts a table or a comment.
    edited = re.sub(rf"(?m)^(?:\r?\n)?\[{heading}(?:\.[^\]\n]+)?\].*\n?(?:[^\[#\s].*\n?|[ \t\]].*\n?)*", "", text)
    if table:
        lines = "".join(f"{key} = {_written(value)}\n" for key, value in table.items())
        edited += ("\n" if edited.endswith("\n") else "\n\n" if edited else "") + f"[{'.'.join(keys)}]\n{lines}"
    try:
        as_meant = _filled(parse(edited)) == _filled(expected)
    except ValueError:
        as_meant = False
    if not as_meant:
        raise ValueError(f"write its {keys[0]} as one [{'.'.join(keys[:-1])}.NAME] table each")
    return edited


def with_default(text: str, name: str, value: int) -> str:
    """Add a setting at the top, unless the owner has chosen one. It goes below the comments that open the file."""
    opening = re.match(r"\ufeff?(?:#.*\n)*", text)
    place = opening.end() if opening else 0
    return text if name in parse(text) else f"{text[:place]}{name} = {value}{_OURS}\n{text[place:]}"


def without_default(text: str, name: str) -> str:
    return re.sub(rf"(?m)(?:^|(?<=\ufeff)){name} = \d+{_OURS}\r?\n", "", text)


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    """Leave out empty tables, whose headings may come and go."""
    inner = {key: _filled(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in inner.items() if value != {}}


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_written(part)}" for key, part in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
