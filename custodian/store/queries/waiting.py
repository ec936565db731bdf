"""What waits for the owner's approval."""

from datetime import datetime
from typing import NamedTuple

from custodian.domain.record import CURATED, Proposal, Record
from custodian.store.conditions import UNEXPIRED
from custodian.store.database import rows, scalar
from custodian.store.reader import Reader
from custodian.store.rows import OPEN_PROPOSALS, to_proposal
from custodian.text.dates.times import utc_text


class NewRule(NamedTuple):
    """A rule that waits for approval. `source` is the same for the rules that were imported from one file."""

    id: str
    source: str


def proposal(reader: Reader, proposal_id: str) -> Proposal | None:
    scopes, parameters = reader.scope_filter(column="old.scope")
    found = rows(reader.db, f"{OPEN_PROPOSALS} AND p.id = ? AND {scopes}", [proposal_id, *parameters])
    return next((to_proposal(row) for row in found), None)


def retired_targets(reader: Reader) -> list[Record]:
    """Return the records that are no longer active, though a replacement of them still waits."""
    scopes, parameters = reader.scope_filter(column="+scope")
    waiting = "SELECT target FROM proposals WHERE state = 'open'"
    return reader.select(f"id IN ({waiting}) AND +status != 'active' AND {scopes}", parameters)


def approved_in_place_of(reader: Reader, record: Record) -> list[Record]:
    """Return the records that the owner approved in place of this one or of an earlier version, the latest first."""
    approved = """
        WITH RECURSIVE versions (id) AS (
            VALUES (?) UNION SELECT r.id FROM records r JOIN versions ON r.superseded_by = versions.id
        ) SELECT record_id FROM proposals
        WHERE target IN versions AND state = 'approved' AND overtaking IS NULL AND record_id NOT IN versions
    """
    return reader.select(f"id IN ({approved}) ORDER BY n DESC", [record.id])


def came_by_approval(reader: Reader, record: Record) -> bool:
    sql = "SELECT 1 FROM proposals WHERE record_id = ? AND state = 'approved' AND overtaking IS NULL"
    return bool(scalar(reader.db, sql, [record.id]))


def new_rules(reader: Reader, now: datetime) -> list[NewRule]:
    """Return the rules that wait for approval, in the order in which they were stored."""
    scopes, parameters = reader.scope_filter()
    sql = f"""
        SELECT id, iif(? IN (SELECT value FROM json_each(tags)), json_array(scope, agent, machine, session), id)
        FROM records WHERE kind = 'rule' AND status = 'active' AND NOT approved AND {UNEXPIRED}
            AND +{scopes} ORDER BY n
    """
    return [NewRule(*row) for row in reader.db.conn.execute(sql, [CURATED, utc_text(now), *parameters])]
