"""Records to rows and back."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlite_utils import Database

from custodian.domain.changes import FILING_FIELDS, STATE_FIELDS, LinkType, to_json_value
from custodian.domain.record import Overtaking, Proposal, Record
from custodian.store import overtakings
from custodian.store.database import AMONG_IDS, rows
from custodian.text.dates.times import utc_text

_LISTS = ("about", "tags", "governs", "requires")
_LINK_FIELDS = {LinkType.CONFLICTS: "conflicts_with", LinkType.EXTENDS: "extends", LinkType.CITES: "cites"}

_PROPOSAL = """
    p.id, p.target, p.record_id, p.agent, p.overtaking, coalesce(new.ordered_at, p.at) AS at,
    new.text, old.text AS target_text
"""
# A retraction or a mark does not wait while a record that it concerns is out of service. An undo brings it back.
_STANDING = """(
    new.status = 'pending' AND p.overtaking IS NULL
    OR old.status = 'active' AND coalesce(new.status, 'active') IN ('active', 'superseded')
)"""
OPEN_PROPOSALS = f"""
    SELECT {_PROPOSAL}
    FROM proposals p JOIN records old ON old.id = p.target LEFT JOIN records new ON new.id = p.record_id
    WHERE p.state = 'open' AND {_STANDING}
"""


def to_column(value: Any) -> Any:
    """Return a value from the log as its column holds it."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def to_row(record: Record) -> dict[str, Any]:
    stamp = record.provenance
    return {
        "id": record.id,
        "submission_id": record.submission_id,
        "text": record.text,
        "kind": record.kind.value,
        "scope": record.scope,
        "agent": stamp.agent,
        "machine": stamp.machine,
        "session": stamp.session,
        "stated_at": stamp.at.isoformat(),
        "automated": int(stamp.automated),
        "occurred_at": record.occurred_at.isoformat(),
        "recorded_at": utc_text(record.recorded_at),
        "ordered_at": utc_text(min(record.occurred_at, record.recorded_at)),
        "purged": int(record.purged),
        **{name: to_column(to_json_value(getattr(record, name))) for name in (*STATE_FIELDS, *FILING_FIELDS)},
    }


def to_records(db: Database, found: Sequence[dict[str, Any]]) -> list[Record]:
    """Build whole records from rows of `records`, in the same order, with a fixed number of queries."""
    if not found:
        return []
    extras = _extras(db, [row["id"] for row in found])
    return [Record.model_validate({**row, **_nested(row), **extras.get(row["id"], {})}) for row in found]


def to_proposal(row: dict[str, Any]) -> Proposal:
    if not row["overtaking"]:
        return Proposal(**row, action="replace" if row["record_id"] else "retract")
    mark = Overtaking.model_validate_json(row["overtaking"])
    texts = {"target_text": row["target_text"][mark.start : mark.end], "text": row["text"][mark.by_start : mark.by_end]}
    return Proposal(**{**row, **texts, "overtaking": mark}, action="overtake")


def _nested(row: dict[str, Any]) -> dict[str, Any]:
    stamp = {name: row[name] for name in ("agent", "machine", "session", "automated")}
    lists: dict[str, list[str]] = {name: [] if row[name] == "[]" else json.loads(row[name]) for name in _LISTS}
    return {"provenance": {**stamp, "at": row["stated_at"]}, **lists}


def _extras(db: Database, record_ids: list[str]) -> dict[str, dict[str, Any]]:
    extras: dict[str, dict[str, Any]] = defaultdict(dict)
    ids = {"ids": json.dumps(record_ids)}
    execute = db.conn.execute

    # A conflict lasts while both sides are active. The plus signs keep the planner from scanning all links by type.
    links = f"""
        SELECT l.source, l.type, l.target FROM links l
        JOIN records a ON a.id = l.source JOIN records b ON b.id = l.target
        WHERE (l.source {AMONG_IDS} OR l.target {AMONG_IDS}) AND l.active
            AND (+l.type IN ('extends', 'cites')
                OR +l.type = 'conflicts' AND a.status = 'active' AND b.status = 'active')
    """
    for source, kind, target in execute(links, ids):
        extras[source].setdefault(_LINK_FIELDS[kind], []).append(target)
        if kind == LinkType.CONFLICTS:
            extras[target].setdefault("conflicts_with", []).append(source)

    # A proposal made against an earlier version still counts if it is newer than this one.
    proposals = f"""
        SELECT r.id AS shown_on, {_PROPOSAL}
        FROM records r CROSS JOIN records old ON old.id IN (r.id, r.root) OR old.root = r.root
        CROSS JOIN proposals p INDEXED BY proposals_by_target ON p.target = old.id AND p.state = 'open'
        LEFT JOIN records new ON new.id = p.record_id
        WHERE r.id {AMONG_IDS} AND {_STANDING}
            AND (old.id = r.id
            OR p.overtaking IS NULL AND r.status = 'active' AND coalesce(new.ordered_at, p.at) > r.ordered_at)
        ORDER BY at DESC, p.rowid DESC
    """
    for proposal in rows(db, proposals, ids):
        extras[proposal["shown_on"]].setdefault("proposed", []).append(to_proposal(proposal))
    for record_id, marks in overtakings.marks(db, record_ids).items():
        extras[record_id]["marks"] = marks

    repeats = f"""
        SELECT record_id, provenance, max(at) FROM mentions
        WHERE record_id {AMONG_IDS} AND active AND type IN ('duplicate', 'confirm')
        GROUP BY record_id, provenance ->> 'agent', provenance ->> 'machine' ORDER BY 3
    """
    for record_id, provenance, at in execute(repeats, ids):
        extras[record_id].setdefault("corroborated_by", []).append(json.loads(provenance))
        extras[record_id]["affirmed_at"] = at

    parents = f"SELECT r.id, old.text FROM records r JOIN records old ON old.id = r.parent WHERE r.id {AMONG_IDS}"
    for record_id, text in execute(parents, ids):
        extras[record_id]["previously"] = text or None
    for record_id, at in execute(f"SELECT record_id, at FROM usage WHERE record_id {AMONG_IDS}", ids):
        extras[record_id]["used_at"] = at
    return extras
