"""The properties at the top of a Markdown file.

They are read line by line and not as strict YAML. People and agents write `summary: a: b` and `host: [[Alder]]`,
which YAML refuses or misreads, and a value is wanted as it was typed.
"""

import re

# The heading under which a note's properties are stored.
PROPERTIES = "Properties"
FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\n(?P<fields>(?:[ \t]*(?:#.*)?\n)*[\"']?\w[^:\n]{0,60}:(?s:.*?))\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_PROPERTY = re.compile(r"\s*[\"']?(\w[^:\"']{0,60})[\"']?:(?:\s+(.*)|$)")
_INLINE_LIST = re.compile(r"\[(?!\[)(.*)\]")
_LIST_VALUE = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]+)""")
_EMPTY = ("", "|", ">", "|-", ">-", "null", "~")


def properties(text: str) -> dict[str, list[str]]:
    """Return each property's values by its name in lower case. Nested properties are listed with the others."""
    found: dict[str, list[str]] = {}
    values: list[str] = []
    header = FRONT_MATTER.match(text)
    for line in header["fields"].split("\n") if header else ():
        if named := _PROPERTY.match(line):
            values = found.setdefault(named[1].strip().lower(), [])
            values += _values(named[2] or "")
        elif line.lstrip().startswith("- ") or not values:
            values += _values(line.strip().removeprefix("- "))
        elif line.strip() and not line.startswith("#"):
            values[-1] += f" {line.strip()}"
    return {name: values for name, values in found.items() if values}


def _values(written: str) -> list[str]:
    listed = _INLINE_LIST.fullmatch(written.strip())
    parts = (part.strip() for part in (_LIST_VALUE.findall(listed[1]) if listed else [written]))
    unquoted = (part[1:-1] if len(part) > 1 and part[0] == part[-1] in "\"'" else part for part in parts)
    return [part for part in unquoted if part not in _EMPTY]
