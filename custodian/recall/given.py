"""Tells whether a conversation has been given a note already."""

import hashlib

from custodian import clock
from custodian.domain.record import Record

# A note shows these besides its text. A repeat or a use changes none of them.
_STANDING = {"id", "status", "approved", "conflicts_with", "proposed", "due_at", "completed_at", "expires_at"}


def fingerprint(record: Record, shown: str) -> str:
    """Return a fingerprint, which is the same for a line of the briefing and a note if both show the whole record as it
    stands.
    """
    is_whole = " ".join(record.text.split()) in shown
    state = record.model_dump_json(include=_STANDING), record.marks_at(clock.now()), "" if is_whole else shown
    return hashlib.sha256(ascii(state).encode()).hexdigest()[:12]
