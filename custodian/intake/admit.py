"""The first look at an item: mask its secrets, then validate it. Nothing unmasked goes further."""

import json
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache
from typing import Any

from custodian.domain.decision import Seen
from custodian.domain.submission import MAX_NAME_LENGTH, MalformedError, Submission, read_submission
from custodian.intake.inbox.parse import Item
from custodian.text.secrets.masking import mask

TOKEN_SCOPES = "token_scopes"
_LABEL_CHARACTERS = 80


@dataclass(frozen=True)
class Entry:
    """An item on its way to a decision: a valid submission, or the fault that will reject it."""

    seen: Seen
    place: str = "The submission"
    delivery: str | None = None
    submission: Submission | None = None
    fault: str | None = None
    claimed_id: str | None = None
    claimed_agent: str | None = None
    claimed_scope: str | None = None
    # If this is set, the entry's target may be in a file that is still queued, so an unknown target defers it and does
    # not reject it.
    may_defer: bool = False


def admit(item: Item, zone: tzinfo, seen: Seen, **origin: Any) -> Entry:
    if item.fault:
        return Entry(seen, fault=mask(item.fault), **origin)
    fields = _masked(item.fields)
    # Only the daemon writes to the spool, so there this field was set by the daemon and not by a sender.
    if seen.channel == "http" and isinstance(fields, dict) and TOKEN_SCOPES in fields:
        seen = seen.model_copy(update={"scopes": fields.pop(TOKEN_SCOPES)})
    try:
        return Entry(seen, submission=read_submission(fields, zone), **origin)
    except MalformedError as error:
        return Entry(
            seen,
            fault=mask(str(error)),
            claimed_id=_name(fields, "id"),
            claimed_agent=_name(fields, "provenance", "agent"),
            claimed_scope=_name(fields, "scope"),
            **origin,
        )


def as_kept(item: Item) -> str:
    """Return a rejected item as one masked line, which can be corrected and dropped again."""
    # The line is masked once more as a whole, since a field's name can show that its value is a secret.
    return mask(item.raw if item.raw is not None else json.dumps(_masked(item.fields), ensure_ascii=False))


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return _masked_label(value) if len(value) <= _LABEL_CHARACTERS else _masked_text(value)
    if isinstance(value, dict):
        return {_masked(key): _masked(part) for key, part in value.items()}
    return [_masked(part) for part in value] if isinstance(value, list) else value


def _masked_text(text: str) -> str:
    # Half a surrogate pair is what is left of an emoji that was cut in two. It cannot be stored.
    return mask(text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


# The names of fields, and most of their short values, are the same from one item to the next.
_masked_label = lru_cache(64)(_masked_text)


def _name(fields: Any, *path: str) -> str | None:
    for key in path:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields[:MAX_NAME_LENGTH] if isinstance(fields, str) else None
