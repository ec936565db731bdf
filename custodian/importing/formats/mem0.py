"""mem0's JSON, from its Python and TypeScript libraries or its hosted service."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from custodian.importing.source import Found, Source, with_subject

# Ids that stand for whoever owns the memory.
_NOBODY = re.compile(r"(?i)default|(?:default|main)?[_ -]?user|me|owner")
_OWN_FIELDS = {"hash", "user_id", "agent_id", "run_id", "categories", "metadata"}


def recognises(entry: Mapping[str, Any]) -> bool:
    return "memory" in entry and not _OWN_FIELDS.isdisjoint(_in_snake_case(entry))


def read(source: Source, place: str, entry: Mapping[str, Any]) -> Iterator[Found]:
    entry = _in_snake_case(entry)
    text, categories = entry.get("memory") or "", entry.get("categories")
    user = str(entry.get("user_id") or "").strip()
    if isinstance(text, str) and text.strip() and user and not _NOBODY.fullmatch(user):
        text = with_subject(text, user)
    submission = source.submission(
        text,
        # mem0 rewrites a memory in place, so its words are as old as its last update.
        at=entry.get("updated_at") or entry.get("created_at"),
        agent=entry.get("agent_id") or source.options.agent or "mem0",
        session=entry.get("run_id"),
        about=[user] if user else None,
        tags=[*(categories if isinstance(categories, list) else []), *source.kept_together],
        expires_at=entry.get("expiration_date"),
    )
    yield Found(place, submission)


def _in_snake_case(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the fields' names to snake case.

    The TypeScript library writes userId where the Python one writes user_id.
    """
    return {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower(): value for name, value in entry.items()}
