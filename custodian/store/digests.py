"""The digests that tie records to the log, and each decision to the one before."""

import hashlib
import hmac
import json
from collections.abc import Mapping
from typing import Any

# These lists are fixed, so that a column added by a later format cannot change an old hash.
_RECORD_COLUMNS = (
    "id", "submission_id", "text", "kind", "scope", "agent", "machine", "session",
    "stated_at", "automated", "occurred_at", "recorded_at", "ordered_at",
)  # fmt: skip
_DECISION_COLUMNS = (
    "n", "id", "at", "outcome", "actor", "method", "scope", "record_id", "certainty", "candidates", "changes",
    "undoes", "batch", "agent", "machine", "submission_id", "delivery", "note_digest",
)  # fmt: skip


def salted(salt: str, content: str) -> str:
    return hashlib.sha256(f"{salt}\n{content}".encode()).hexdigest()


def keyed(key: str, content: str) -> str:
    return hmac.digest(key.encode(), content.encode(), "sha256").hex()[:32]


def of_record(row: Mapping[str, Any]) -> str:
    return salted(row["salt"], json.dumps([row[column] for column in _RECORD_COLUMNS]))


def of_decision(previous_hash: str, row: Mapping[str, Any]) -> str:
    return salted(previous_hash, json.dumps([row[column] for column in _DECISION_COLUMNS]))
