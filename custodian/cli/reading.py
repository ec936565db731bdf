"""list, show, history and log."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import typer

from custodian import operations as ops
from custodian.cli.calls import read
from custodian.cli.output import AsJson, print_json, say, table, warn
from custodian.domain.decision import Logged, Outcome
from custodian.domain.record import Mark, Proposal, Provenance, Record, excerpt
from custodian.operations.declaring import as_typed
from custodian.recall.records import Explained

app = typer.Typer()

# A table stops after this many rows unless it is asked for more. JSON output is never cut.
_ROWS = 50
_TEXT_LENGTH = 240
_MARKS_LISTED = 2
_SHOWN = (
    "status", "kind", "scope", "basis", "version", "superseded_by", "previously", "conflicts_with", "extends", "cites",
    "about", "tags", "folder", "approved", "pinned", "purged", "governs", "effect", "requires",
    "occurred_at", "recorded_at", "expires_at", "review_at", "due_at", "completed_at",
)  # fmt: skip

Limit = Annotated[int | None, typer.Option("--limit", "-n", min=0, help="Only the latest N.")]
Agent = Annotated[str | None, typer.Option(help="Only from this agent.")]


@app.command("list")
def list_records(
    all: Annotated[bool, typer.Option("--all", help="Also records that are not active.")] = False,
    status: Annotated[str | None, typer.Option(help="active, superseded, archived or pending")] = None,
    scope: Annotated[str | None, typer.Option(help="This scope and the default one.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind. Repeatable.")] = None,
    agent: Agent = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List records, the newest first."""
    listing = ops.list_records(
        all=all,
        status=as_typed(status),
        scope=scope,
        kinds=as_typed(kind or []),
        agent=agent,
        limit=_limit(limit, as_json),
    )
    records = read(listing)
    if as_json:
        print_json(records.json)
        return
    _records(records.value)
    _say_if_cut(records.value, limit)


@app.command()
def show(id: Annotated[str, typer.Argument(help="A record's or a decision's id.")], as_json: AsJson = False) -> None:
    """Show one record and the decisions behind it, or one decision."""
    found = read(ops.show(id=id))
    if as_json:
        print_json(found.json)
    elif isinstance(found.value, Explained):
        _record(found.value)
    else:
        _decision(found.value)


@app.command()
def history(id: Annotated[str, typer.Argument(help="Any version's id.")], as_json: AsJson = False) -> None:
    """Show every version of a record, the oldest first."""
    versions = read(ops.history(id=id))
    print_json(versions.json) if as_json else _records(versions.value)


@app.command()
def log(
    outcome: Annotated[str | None, typer.Option(help="Only this outcome, such as skipped.")] = None,
    agent: Agent = None,
    batch: Annotated[str | None, typer.Option(help="Only this batch, such as an import.")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """Show the decisions, the oldest first."""
    returned = read(ops.log(outcome=outcome, agent=agent, batch=batch, limit=_limit(limit, as_json)))
    if as_json:
        print_json(returned.json)
        return
    decisions = returned.value
    _decisions(decisions)
    if outcome and not decisions and outcome not in tuple(Outcome):
        warn(f"If '{outcome}' is misspelt: a submission's outcome is one of {', '.join(Outcome)}.")
    _say_if_cut(decisions, limit)


def _limit(limit: int | None, as_json: bool) -> int | None:
    if limit is None:
        return None if as_json else _ROWS
    return min(limit, sys.maxsize)


def _say_if_cut(rows: Sequence[object], limit: int | None) -> None:
    if limit is None and len(rows) == _ROWS:
        warn(f"These are the latest {_ROWS}. For more, use --limit or --json.")


def _records(records: Sequence[Record]) -> None:
    rows = [(r.id, r.occurred_at.date(), r.kind, r.status, summary(r)) for r in records]
    table(["Record", "Date", "Kind", "Status", "Text"], rows, empty="No records.")


def summary(record: Record) -> str:
    """Return a record in one table cell, with whatever puts it in doubt."""
    scope = "" if record.scope == "default" else f"[{record.scope}] "
    marks = [f"(unconfirmed: {_proposed(proposal)})" for proposal in record.proposed[:1]]
    marks += [f"({_marked(mark)})" for mark in record.marks[:_MARKS_LISTED]]
    marks += [f"(and {more} more marks)"] if (more := len(record.marks) - _MARKS_LISTED) > 0 else []
    marks += ["(in conflict)"] if record.conflicts_with else []
    return " ".join([scope + (excerpt(record.text, _TEXT_LENGTH) or "[purged]"), *marks])


def _marked(mark: Mark) -> str:
    since = f"{mark.since.astimezone():%Y-%m-%d}"
    period = f"from {since}" + (f" to {mark.until.astimezone():%Y-%m-%d}" if mark.until else "")
    successor = f"'{excerpt(mark.by_text or '')}'" if mark.by else "the owner"
    return f"'{excerpt(mark.text)}' {mark.how} {period} by {successor}"


def _proposed(proposal: Proposal) -> str:
    if proposal.overtaking:
        return f"'{excerpt(proposal.target_text)}' {proposal.overtaking.how} by '{excerpt(proposal.text or '')}'"
    return excerpt(proposal.text, _TEXT_LENGTH) if proposal.text else "to be retracted"


def _decisions(decisions: Sequence[Logged]) -> None:
    rows = [(d.id, _minute(d.at), d.outcome, _why(d)) for d in decisions]
    table(["Decision", "When", "Outcome", "Why"], rows, empty="No decisions.")


def _why(decision: Logged) -> str:
    said = f"'{excerpt(decision.text)}' " if decision.text else ""
    undone = f" Undone by {decision.undone_by}." if decision.undone_by else ""
    sender = f"{decision.agent}: " if decision.agent else ""
    return f"{sender}{said}{decision.reason}{undone}"


def _record(record: Explained) -> None:
    say(f"{record.text or '[purged]'}\n")
    rows = [("from", _stamp(record.provenance)), *(("also from", _stamp(s)) for s in record.corroborated_by)]
    rows += [("marked", f"{_marked(m)} ({', '.join(filter(None, [m.by, m.decision_id]))})") for m in record.marks]
    rows += [("unconfirmed", f"{_proposed(p)} ({p.agent}, {p.id})") for p in record.proposed]
    rows.append(("confidence", f"{record.confidence:g}, now {record.current_confidence:g}"))
    table([record.id, ""], [*rows, *_fields(record, _SHOWN)])
    say()
    _decisions(record.decisions)


def _decision(decision: Logged) -> None:
    say(f"{decision.outcome}: {decision.reason}\n")
    names = ("text", "record_id", "at", "actor", "agent", "machine", "scope", "method", "certainty", "batch")
    rows = _fields(decision, (*names, "undoes", "undone_by"))
    if seen := decision.seen:
        rows.append(("came by", ", ".join(filter(None, [seen.channel, seen.sender, seen.file]))))
    for candidate in decision.candidates:
        scores = ", ".join(f"{name} {score:.2f}" for name, score in candidate.scores.items())
        rows.append(("compared", f"{candidate.record_id}: similarity {candidate.similarity:.2f}; {scores}"))
    table([decision.id, ""], rows)


def _fields(source: Record | Logged, names: Sequence[str]) -> list[tuple[str, str]]:
    def shown(name: str, value: Any) -> str:
        if name.endswith("at"):
            return _minute(value)
        return ", ".join(value) if isinstance(value, list) else "yes" if value is True else str(value)

    return [(name.replace("_", " "), shown(name, getattr(source, name))) for name in names if getattr(source, name)]


def _stamp(provenance: Provenance) -> str:
    return f"{provenance.agent} on {provenance.machine}, {_minute(provenance.at)} ({provenance.session})"


def _minute(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
