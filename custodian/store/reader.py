"""Reading records and decisions, within the scopes that the caller may see."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from sqlite_utils import Database

from custodian.domain.decision import Logged
from custodian.domain.errors import NotFoundError, RefusedError, StoreError
from custodian.domain.judging.findings import Relation
from custodian.domain.record import CANARY_SCOPE, DEFAULT_SCOPE, Kind, Proposal, Record, Status, same_text_key
from custodian.store import digests, log, overtakings
from custodian.store.conditions import HIDDEN, UNEXPIRED
from custodian.store.database import AMONG, get_meta, rows, scalar
from custodian.store.rows import OPEN_PROPOSALS, to_proposal, to_records
from custodian.text.dates.times import utc_text

_NO_LIMIT = -1
# The same words may have been stored and retired many times; only the latest few bear on a new submission.
_TWINS = 20


class Earlier(NamedTuple):
    """What is known of a submission id that has been used."""

    fingerprint: str | None
    decision: Logged


class Reader:
    def __init__(self, db: Database, scopes: Collection[str] | None = None) -> None:
        """`scopes` confines every read; None allows all. Only the store's own modules may use `db`."""
        self.db = db
        self.scopes = None if scopes is None else frozenset(scopes)

    @contextmanager
    def one_commit(self) -> Iterator[None]:
        """Make every read inside see the same commit."""
        if self.db.conn.in_transaction:
            yield
            return
        self.db.conn.execute("BEGIN")
        try:
            yield
        finally:
            self.db.conn.rollback()

    def require_all_scopes(self) -> None:
        """For a query about the whole store, which cannot be narrowed to some scopes."""
        if self.scopes is not None:
            raise RefusedError("This concerns every scope, and the caller may see only some. Ask the owner.")

    def visible(self, scope: str | None = None) -> list[str] | None:
        """The scopes that a read in `scope` covers: it and the default one. None means all but the canary's."""
        if scope is None:
            return None if self.scopes is None else sorted(self.scopes)
        wanted = {scope} if scope == CANARY_SCOPE else {scope, DEFAULT_SCOPE}
        return sorted(wanted if self.scopes is None else wanted & self.scopes)

    def has_scope(self, scope: str) -> bool:
        """Whether any record is in it, as far as the caller may see."""
        found = self.db.execute("SELECT 1 FROM records WHERE scope = ? LIMIT 1", [scope]).fetchone()
        return bool(found) and (self.scopes is None or scope in self.scopes)

    def scope_filter(self, scope: str | None = None, column: str = "scope") -> tuple[str, list[str]]:
        """`visible` as an SQL condition and its parameters."""
        scopes = self.visible(scope)
        if scopes is None:
            return f"{column} != ?", [CANARY_SCOPE]
        # No scope has an empty name. An empty list would leave a query that names its index without a plan.
        scopes = scopes or [""]
        return f"{column} IN ({', '.join('?' * len(scopes))})", scopes

    def select(self, where: str, parameters: Sequence[Any] = ()) -> list[Record]:
        """For the store's own modules: whole records by an SQL condition, which may end in ORDER BY and LIMIT."""
        found = rows(self.db, f"SELECT * FROM records WHERE {where}", parameters)
        return to_records(self.db, [row for row in found if self._may_see(row["scope"])])

    def find(self, record_id: str) -> Record | None:
        return next(iter(self.select("id = ?", [record_id])), None)

    def get(self, record_id: str) -> Record:
        if record := self.find(record_id):
            return record
        if record_id.startswith("d_"):
            raise NotFoundError(
                f"{record_id} names a decision, not a record. `custodian show {record_id}` names its record."
            )
        raise NotFoundError(f"There is no record {record_id}. `custodian list --all` shows the ids.")

    def by_ids(self, record_ids: Iterable[str]) -> dict[str, Record]:
        found = self.select(f"id {AMONG}", [json.dumps(list(record_ids))])
        return {record.id: record for record in found}

    def by_numbers(self, numbers: Iterable[int]) -> dict[int, Record]:
        found = self.select(f"n {AMONG}", [json.dumps([int(n) for n in numbers])])
        return {record.n: record for record in found}

    def records(
        self,
        *,
        scope: str | None = None,
        statuses: Collection[Status] = (Status.ACTIVE,),
        kinds: Collection[Kind] = (),
        agent: str | None = None,
        unexpired_at: datetime | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Record]:
        """The newest first. An empty `statuses` or `kinds` means any. `unexpired_at` keeps what is served then."""
        where, parameters = self.scope_filter(scope)
        for column, values in (("status", statuses), ("kind", kinds), ("agent", [agent] if agent else [])):
            if values:
                where += f" AND {column} IN ({', '.join('?' * len(values))})"
                parameters += [str(value) for value in values]
        if unexpired_at:
            where += f" AND {UNEXPIRED} AND n NOT IN ({HIDDEN})"
            parameters.append(utc_text(unexpired_at))
        page = [_NO_LIMIT if limit is None else limit, offset]
        return self.select(f"{where} ORDER BY n DESC LIMIT ? OFFSET ?", [*parameters, *page])

    def head(self, record: Record) -> Record:
        """The record at the end of the chain of successors."""
        sql = """
            WITH RECURSIVE chain (id) AS (VALUES (?) UNION SELECT superseded_by FROM records JOIN chain USING (id))
            SELECT id FROM chain CROSS JOIN records USING (id) WHERE superseded_by IS NULL
        """
        return self.get(scalar(self.db, sql, [record.superseded_by])) if record.superseded_by else record

    def predecessors(self, record_id: str) -> list[Record]:
        return self.select("superseded_by = ?", [record_id])

    def active_versions(self, record: Record) -> list[Record]:
        """The other active records of its lineage."""
        root = record.root or record.id
        return self.select("(root = ? OR id = ?) AND id != ? AND status = 'active'", [root, root, record.id])

    def history(self, record_id: str) -> list[Record]:
        """Every version of a fact, oldest first: with late arrivals, proposed versions and overtaken statements."""
        family = """id IN (
            WITH RECURSIVE family (id) AS (
                VALUES (?)
                UNION SELECT r.id FROM records r JOIN family ON r.superseded_by = family.id
                UNION SELECT p.record_id FROM proposals p JOIN family ON p.target = family.id AND p.state = 'open'
            ) SELECT id FROM family
        ) ORDER BY ordered_at, n"""
        record = self.get(record_id)
        if waiting := self.proposals(record_id=record_id):
            record = self.get(waiting[0].target)
        versions = self.select(family, [self.head(record).id])
        chain = overtakings.chain(self.db, [version.id for version in versions])
        return self.select(f"id {AMONG} ORDER BY ordered_at, n", [json.dumps(chain)])

    def marks_as_of(self, records: Sequence[Record], moment: datetime) -> list[Record]:
        """The same records, with the marks that memory had set by that moment."""
        marks = overtakings.marks(self.db, [record.id for record in records], moment)
        return [record.model_copy(update={"marks": marks[record.id]}) for record in records]

    def proposals(self, *, record_id: str | None = None) -> list[Proposal]:
        """Changes that wait for the owner, oldest first: all, or those that would activate one pending record."""
        where, parameters = self.scope_filter(column="old.scope")
        if record_id:
            where, parameters = f"{where} AND p.record_id = ? AND p.overtaking IS NULL", [*parameters, record_id]
        return [to_proposal(row) for row in rows(self.db, f"{OPEN_PROPOSALS} AND {where} ORDER BY p.rowid", parameters)]

    def challenged_by(self, record: Record) -> Record | None:
        """The record that this one was proposed in place of, unless the owner approved that."""
        if record.status not in (Status.PENDING, Status.ARCHIVED):
            return None
        sql = "SELECT target, state FROM proposals WHERE record_id = ? AND overtaking IS NULL ORDER BY rowid DESC"
        row = self.db.conn.execute(sql, [record.id]).fetchone()
        return self.get(row[0]) if row and row[1] != "approved" else None

    def same_text(self, text: str, scope: str) -> list[Record]:
        """Records of any status in exactly this scope that have the same words, the newest first."""
        return self.select("text_key = ? AND scope = ? ORDER BY n DESC LIMIT ?", [self.text_key(text), scope, _TWINS])

    def resolve(self, name: str, agent: str) -> Record | None:
        """The record that an agent means by a record id, or by the id of one of its submissions."""
        if name.startswith("r_"):
            return self.find(name)
        if own := self.select("agent = ? AND submission_id = ? ORDER BY n DESC LIMIT 1", [agent, name]):
            return own[0]
        earlier = self.earlier(agent, name)
        return self.find(earlier.decision.record_id) if earlier and earlier.decision.record_id else None

    def ruling(self, one: str, other: str) -> Relation | None:
        """What the owner last ruled about these two texts, in either order."""
        sql = """
            SELECT relation FROM rulings JOIN records a ON a.id = old JOIN records b ON b.id = new
            WHERE active AND (a.text_key = :one AND b.text_key = :other OR a.text_key = :other AND b.text_key = :one)
            ORDER BY rulings.n DESC LIMIT 1
        """
        relation = scalar(self.db, sql, {"one": self.text_key(one), "other": self.text_key(other)})
        return Relation(relation) if relation else None

    def retracted_at(self, record: Record) -> datetime | None:
        """When an archived record stopped being true, if someone said so."""
        sql = "SELECT max(at) FROM mentions WHERE record_id = ? AND type = 'retract' AND active"
        at = scalar(self.db, sql, [record.id]) if record.status is Status.ARCHIVED else None
        return datetime.fromisoformat(at) if at else None

    def forgotten_at(self, record: Record) -> datetime | None:
        """When the owner archived this one record."""
        sql = """
            SELECT max(d.at) FROM touches t CROSS JOIN decisions d ON d.n = t.decision_n
            WHERE t.record_id = :id AND d.record_id = :id AND d.outcome = 'forgotten'
        """
        at = scalar(self.db, sql, {"id": record.id}) if record.status is Status.ARCHIVED else None
        return datetime.fromisoformat(at) if at else None

    def select_decisions(self, where: str, parameters: Sequence[Any] = ()) -> list[Logged]:
        """For the store's own modules: decisions by an SQL condition, which may end in ORDER BY and LIMIT."""
        return [decision for decision in log.read(self.db, where, parameters) if self._may_see(decision.scope)]

    def find_decision(self, decision_id: str) -> Logged | None:
        return next(iter(self.select_decisions("id = ?", [decision_id])), None)

    def spell_out(self, reason: str) -> str:
        """A reason with the words, date and agent of each record that it quotes."""
        self.require_all_scopes()
        return log.spell_out(self.db, reason)

    def decision(self, decision_id: str) -> Logged:
        if found := self.find_decision(decision_id):
            return found
        if decision_id.startswith("r_"):
            raise NotFoundError(
                f"{decision_id} names a record, not a decision. `custodian show {decision_id}` lists its decisions."
            )
        raise NotFoundError(f"There is no decision {decision_id}. `custodian log` shows the ids.")

    def decisions(
        self,
        *,
        record_id: str | None = None,
        outcome: str | None = None,
        agent: str | None = None,
        batch: str | None = None,
        scope: str | None = None,
        since: datetime | None = None,
        after: int = 0,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[Logged]:
        """The log in order. `after` and `before` are decision numbers; `limit` keeps the latest."""
        where, parameters = self.scope_filter(scope)
        conditions = {
            "n IN (SELECT decision_n FROM touches WHERE record_id = ?)": record_id,
            "outcome = ?": outcome,
            "agent = ?": agent,
            "batch = ?": batch,
            "at >= ?": since and utc_text(since),
            "n > ?": after,
            "n < ?": before,
        }
        given = {condition: value for condition, value in conditions.items() if value}
        sql = f"{' AND '.join([where, *given])} ORDER BY n DESC LIMIT ?"
        return self.select_decisions(sql, [*parameters, *given.values(), _NO_LIMIT if limit is None else limit])[::-1]

    def last_record(self) -> int:
        """The number of the record that was stored last."""
        return int(scalar(self.db, "SELECT coalesce(max(n), 0) FROM records"))

    def last_decision(self) -> int:
        """The number of the latest decision. It moves whenever memory does."""
        return int(scalar(self.db, "SELECT coalesce(max(n), 0) FROM decisions"))

    def delivered(self, delivery: str) -> Logged | None:
        return next(iter(self.select_decisions("delivery = ?", [delivery])), None)

    def earlier(self, agent: str, submission_id: str) -> Earlier | None:
        sql = "SELECT fingerprint, decision_n FROM submissions WHERE agent = ? AND id = ?"
        row = self.db.conn.execute(sql, [agent, submission_id]).fetchone()
        found = self.select_decisions("n = ?", [row[1]]) if row else []
        return Earlier(row[0], found[0]) if found else None

    def digest(self, content: str) -> str:
        """A digest keyed by this home, so that it confirms no guess to someone who has only the digest."""
        return digests.keyed(self._key, content)

    def text_key(self, text: str) -> str:
        return self.digest(same_text_key(text))

    def check_embedder(self, name: str, size: int | None = None) -> None:
        """Vectors from two models cannot be compared, and comparing them would fail without a sign."""
        stored, stored_size = get_meta(self.db, "embedder"), get_meta(self.db, "embedder_size")
        if get_meta(self.db, "reindexing"):
            raise StoreError("The indexes are only partly rebuilt. Run `custodian reindex` to finish.")
        if stored and (stored != name or (size and str(size) != stored_size)):
            raise StoreError(
                f"This memory was indexed with the embedder {stored} ({stored_size} dimensions), but {name}"
                f"{f' ({size} dimensions)' if size else ''} is configured. Run `custodian reindex`, or set it back."
            )

    def forget_key(self) -> None:
        """Read the digests' key anew, after an export has brought its own."""
        vars(self).pop("_key", None)

    @cached_property
    def _key(self) -> str:
        return get_meta(self.db, "digest_key") or ""

    def _may_see(self, scope: str) -> bool:
        return self.scopes is None or scope in self.scopes
