"""Summaries and insights that reflection wrote hold only as long as everything that they cite."""

from collections.abc import Sequence
from datetime import datetime

from custodian.domain.record import OWN_AGENT, Kind, Record
from custodian.store.reader import Reader


def is_derived(record: Record) -> bool:
    return record.kind is Kind.SUMMARY and record.provenance.agent == OWN_AGENT


def is_settled(record: Record, now: datetime) -> bool:
    """Return whether a record is current, and disputed by no other record and no waiting change."""
    return record.is_current(now) and not (record.conflicts_with or record.proposed)


def outdated(reader: Reader, records: Sequence[Record], now: datetime) -> set[str]:
    """Return the ids of the records that cite one which is no longer settled. Nothing is read if none cites any."""
    cited = {name for record in records for name in record.cites}
    sound = {name for name, source in reader.by_ids(cited).items() if is_settled(source, now)} if cited else set()
    return {record.id for record in records if not sound.issuperset(record.cites)}
