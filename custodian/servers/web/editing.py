"""The fields of the forms that add and correct a record, besides its text."""

from collections.abc import Mapping
from datetime import datetime, tzinfo

from custodian.domain.record import Record
from custodian.owner.correcting import DATES, TERMS, Edits

_LISTS = ("governs", "requires")


def form_values(record: Record, zone: tzinfo) -> dict[str, str]:
    def typed(value: object) -> str:
        if isinstance(value, datetime):
            return f"{value.astimezone(zone):%Y-%m-%dT%H:%M}"
        return "\n".join(value) if isinstance(value, list) else str(value or "")

    return {name: typed(getattr(record, name)) for name in (*TERMS, *DATES)}


def edits(form: Mapping[str, object]) -> Edits:
    """Return the text, and each field that differs from what the form began with. A form rounds times to the minute."""
    found: Edits = {"text": str(form.get("text", ""))}
    for name in (*TERMS, *DATES):
        now, before = (str(form.get(field, "")).splitlines() for field in (name, f"was_{name}"))
        if name in form and now != before:
            found[name] = now if name in _LISTS else str(form[name])
    return found
