"""mem0's JSON, as `get_all` returns it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from custodian.importing.source import Found, Source

# Ids that stand for whoever owns the memory.
_NOBODY = re.compile(r"(?i)default|(?:default|main)?[_ -]?user|me|owner")


def recognises(entry: Mapping[str, Any]) -> bool:
    return "memory" in entry and any(
        name in entry for name in ("hash", "user_id", "agent_id", "categories", "metadata")
    )


def read(source: Source, place: str, entry: Mapping[str, Any]) -> Iterator[Found]:
    categories, user = entry.get("categories"), entry.get("user_id")
    submission = source.submission(
        _with_subject(entry.get("memory") or "", str(user or "")),
        # mem0 rewrites a memory in place, so its words are as old as its last update.
        at=entry.get("updated_at") or entry.get("created_at"),
        agent=entry.get("agent_id") or source.options.agent or "mem0",
        session=entry.get("run_id"),
        about=[user] if user else None,
        tags=categories if isinstance(categories, list) else [],
        expires_at=entry.get("expiration_date"),
    )
    yield Found(place, submission)


def _with_subject(text: Any, user: str) -> Any:
    """A memory leaves out its subject, so "Is vegetarian" of two users would be one record."""
    if not isinstance(text, str) or not text.strip() or not user or _NOBODY.fullmatch(user):
        return text
    return text if re.search(rf"(?i)(?<!\w){re.escape(user)}(?!\w)", text) else f"{user}: {text}"
