"""During an outage, a device falls back on the last always-loaded notes that it was given."""

import json
import re
from datetime import datetime
from pathlib import Path

from custodian.domain.errors import UnreachableError
from custodian.text.echo import unwrap, wrap

_MOST_LINES = 5
# Shorter words are mostly grammar.
_WORD = re.compile(r"\w{4,}")


def recall_kept(path: Path, otherwise: Path, query: str | None, outage: UnreachableError) -> str:
    """Return all the kept notes or, for a query, those that share words with it."""
    if not (found := next((kept for kept in (path, otherwise) if kept.exists()), None)):
        raise outage
    lines = unwrap(json.loads(found.read_bytes())).splitlines()
    if query is not None:
        asked = set(_WORD.findall(query.casefold()))
        shared = {line: len(asked & set(_WORD.findall(line.casefold()))) for line in lines if line.startswith("- ")}
        enough = min(2, len(asked)) or 1
        lines = sorted((line for line in shared if shared[line] >= enough), key=lambda line: -shared[line])
        del lines[_MOST_LINES:]
    when = datetime.fromtimestamp(found.stat().st_mtime).astimezone()
    warning = f"Memory cannot be reached. These notes were kept on {when:%Y-%m-%d at %H:%M}, and may be outdated."
    return wrap("\n".join([warning, *lines])) if lines else ""
