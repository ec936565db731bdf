"""A record as a dated note: the one wording that every interface shows."""

import re
from datetime import datetime, tzinfo

from custodian.domain.record import Kind, Record, Status, excerpt
from custodian.text.names.mentions import unspoken

QUOTED_LENGTH = 160
# Control characters, and the marks that reorder text on a screen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def render_note(record: Record, zone: tzinfo, passage: str | None = None) -> str:
    """One line: when it occurred, the text, who said it and when, and whatever should temper it.

    `passage` stands in for the text of a long record.
    """
    occurred, said = _day(record.occurred_at, zone), _day(record.provenance.at, zone)
    remarks = [f"from {record.provenance.agent}" + (f" on {said}" if said != occurred else "")]
    if subjects := unspoken(record.text, record.about):
        remarks.insert(0, f"about {excerpt(', '.join(subjects))}")
    if record.affirmed_at and (affirmed := _day(record.affirmed_at, zone)) != said:
        remarks.append(f"confirmed {affirmed}")
    if record.previously:
        remarks.append(f'previously "{excerpt(record.previously, QUOTED_LENGTH)}"')
    remarks += _terms(record, zone) + _doubts(record, zone)
    text = "(purged)" if record.purged else _shown(record.text, passage)
    return " ".join(_UNSAFE.sub(" ", f"[{occurred}] {text} ({'; '.join(remarks)})").split())


def _day(moment: datetime, zone: tzinfo) -> str:
    """A sender's own offset says what day it was for them. UTC says nothing, so the owner's zone decides."""
    is_bare_date = not (moment.hour or moment.minute or moment.second or moment.microsecond)
    return (moment if moment.utcoffset() or is_bare_date else moment.astimezone(zone)).date().isoformat()


def _shown(text: str, passage: str | None) -> str:
    if not passage:
        return text
    return ("" if text.startswith(passage) else "… ") + passage + ("" if text.endswith(passage) else " …")


def _terms(record: Record, zone: tzinfo) -> list[str]:
    found = []
    if record.completed_at:
        found.append(f"done {_day(record.completed_at, zone)}")
    elif record.due_at:
        found.append(f"due {_day(record.due_at, zone)}")
    if record.expires_at:
        found.append(f"valid until {_day(record.expires_at, zone)}")
    if record.kind is Kind.RULE and not record.approved:
        found.append("not approved by the owner")
    return found


def _doubts(record: Record, zone: tzinfo) -> list[str]:
    found = []
    if record.status is not Status.ACTIVE:
        found.append(f"superseded by {record.superseded_by}" if record.superseded_by else record.status.value)
    if record.conflicts_with:
        found.append(f"in conflict with {', '.join(record.conflicts_with)}")
    for proposal in record.proposed[:1]:
        change = f'"{excerpt(proposal.text, QUOTED_LENGTH)}"' if proposal.text else "a retraction"
        found.append(f"unconfirmed: {proposal.agent} proposed {change} on {_day(proposal.at, zone)}")
    return found
