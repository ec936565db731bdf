"""How two versions of a record differ."""

from datetime import datetime, time, tzinfo

from custodian.domain.record import DATED, FILE_TAG, UNDATED, Kind, Record, Value

# These are the fields that a sender chooses, with the names that the owner sees. Those that can turn a ban into a
# permission come first.
LABELS = {
    "kind": "kind", "effect": "effect", "governs": "governs", "requires": "requires",
    "expires_at": "expires", "due_at": "due", "review_at": "review on", "occurred_at": "date",
    "basis": "basis", "about": "about", "tags": "tags", "folder": "folder", "importance": "importance",
}  # fmt: skip


class FieldChange(Value):
    field: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.field}: {self.before} → {self.after}"


def field_changes(old: Record, new: Record, now: datetime, zone: tzinfo) -> list[FieldChange]:
    changes = []
    for name, label in LABELS.items():
        before, after = (_chosen_tags(one) if name == "tags" else getattr(one, name) for one in (old, new))
        # Every version has a date of its own, which is shown beside it. Only an event's is part of what it says.
        if before != after and (name != "occurred_at" or Kind.EVENT in (old.kind, new.kind)):
            past = " (already past)" if name == "expires_at" and new.expired(now) else ""
            changes.append(FieldChange(field=label, before=_shown(before, zone), after=_shown(after, zone) + past))
    return changes


def from_first_difference(old: str, new: str, length: int) -> tuple[str, str]:
    """Both texts, without so much of a shared beginning as would fill a screen that shows `length` characters."""
    shared = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    if old == new or max(len(old), len(new)) <= length or shared <= length // 2:
        return old, new
    start = shared - length // 4
    return f"…{old[start:]}", f"…{new[start:]}"


def _chosen_tags(record: Record) -> list[str]:
    """Leave out those by which an import notes a file and its date."""
    return [tag for tag in record.tags if tag not in (DATED, UNDATED) and not tag.startswith(FILE_TAG)]


def _shown(value: object, zone: tzinfo) -> str:
    if isinstance(value, datetime):
        local = value.astimezone(zone)
        return f"{local.day} {local:%b %Y}" + ("" if local.time() == time() else f" {local:%H:%M}")
    if isinstance(value, list):
        return "; ".join(value) or "none"
    return "none" if value is None else str(value)
