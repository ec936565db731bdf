"""What became of each entry of an import. `custodian import --json` prints this as it is."""

from collections import Counter
from typing import TypedDict

from custodian.domain.record import DEFAULT_SCOPE, Kind
from custodian.importing.plan import Plan, Planned
from custodian.text.secrets.masking import mask


class Entry(TypedDict):
    place: str
    text: str
    kind: str
    outdated: bool
    scope: str
    agent: str
    at: str
    outcome: str
    record_id: str | None
    reason: str


class Omission(TypedDict):
    place: str
    reason: str


class Summary(TypedDict):
    """What an import did. `batch` is None if nothing was changed, or if the change cannot be undone as a batch."""

    batch: str | None
    dry_run: bool
    outcomes: dict[str, int]


class Report(Summary):
    entries: list[Entry]
    left_out: list[Omission]
    faults: list[Omission]


def report_on(plan: Plan, batch: str | None, dry_run: bool) -> Report:
    return Report(
        batch=batch,
        dry_run=dry_run,
        outcomes=Counter(entry.outcome for entry in plan.entries),
        entries=[_entry(entry) for entry in plan.entries],
        left_out=[Omission(place=found.place, reason=found.left_out or "") for found in plan.left_out],
        faults=[Omission(place=found.place, reason=mask(found.fault or "")) for found in plan.faults],
    )


def has_failures(report: Report) -> bool:
    return bool(report["faults"]) or "rejected" in report["outcomes"]


def _entry(entry: Planned) -> Entry:
    fields = entry.fields
    return Entry(
        place=entry.place,
        text=mask(fields.get("text", "")),
        kind=fields.get("kind", Kind.FACT.value),
        outdated=entry.outdated,
        scope=fields.get("scope", DEFAULT_SCOPE),
        agent=fields["provenance"]["agent"],
        at=fields["provenance"]["at"],
        outcome=entry.outcome,
        record_id=entry.record_id,
        reason=entry.reason,
    )
