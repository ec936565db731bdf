"""Reads records and reasons, and puts them as the review shows them."""

from collections.abc import Iterable
from datetime import datetime

from custodian.config.settings import Settings
from custodian.domain.record import Kind, Record, excerpt
from custodian.domain.submission import Submission
from custodian.intake.outcomes import BOTH_ARE_KEPT, UNDO_TO_STORE
from custodian.review.items import Shown
from custodian.store.queries import review
from custodian.store.reader import Reader

# A clause often has no subject of its own, so this much of its record is shown on either side of it.
_AROUND = 120


class Showing:
    """It keeps what it has read, so make a new one after a change to memory."""

    def __init__(self, reader: Reader, settings: Settings) -> None:
        self.reader, self.settings = reader, settings
        self._fetched: dict[str, Record] = {}

    def fetch(self, record_ids: Iterable[str | None]) -> None:
        """Read at once the records that many items will show."""
        self._fetched |= self.reader.by_ids(filter(None, record_ids))

    def get(self, name: str) -> Record:
        """Return a record or, by the id of the decision that holds it, a text that was not stored."""
        if not name.startswith("d_"):
            return self._fetched.get(name) or self.reader.get(name)
        decision = self.reader.decision(name)
        return Submission.model_validate(decision.submission).to_record(decision.at).model_copy(update={"id": name})

    def text_of(self, name: str) -> str:
        return (self.reader.decision(name) if name.startswith("d_") else self.get(name)).text or "[purged]"

    def record(self, record: Record) -> Shown:
        last = record.corroborated_by[-1] if record.corroborated_by else None
        repeated = record.kind is not Kind.EVENT and record.current_as_of > record.occurred_at
        return Shown(
            id=record.id,
            text=record.text,
            kind=record.kind,
            scope=record.scope,
            agent=(last if repeated and last else record.provenance).agent,
            at=record.current_as_of if repeated else record.occurred_at,
            first_at=record.occurred_at if repeated else None,
            uses=review.uses(self.reader, [record.id]).get(record.id, 0),
        )

    def statement(self, record: Record, start: int, end: int) -> Shown:
        text, low, high = record.text, max(start - _AROUND, 0), end + _AROUND
        around = ("…" if low else "") + excerpt(text[low:high], 4 * _AROUND) + ("…" if high < len(text) else "")
        is_part = any(character.isalnum() for character in text[:start] + text[end:])
        return self.record(record).model_copy(update={"text": text[start:end], "within": around if is_part else None})

    def reason(self, decision_id: str, names: dict[str, str]) -> str:
        reason = review.reason(self.reader, decision_id, names).removesuffix(BOTH_ARE_KEPT).removesuffix(UNDO_TO_STORE)
        return reason[:1].upper() + reason[1:]

    def day(self, moment: datetime) -> str:
        local = moment.astimezone(self.settings.zone)
        return f"{local.day} {local:%b %Y}"
