"""The one function that changes memory: `Writer.apply`."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime

from custodian import clock
from custodian.domain.changes import (
    FILING_FIELDS,
    STATE_FIELDS,
    Change,
    Create,
    Created,
    Erase,
    Link,
    Mention,
    Overtake,
    Propose,
    Regroup,
    Ruling,
    Set,
    Settle,
)
from custodian.domain.decision import Decision
from custodian.domain.errors import RefusedError
from custodian.domain.record import How, Kind, Record, Status
from custodian.store import digests, echoes, log, overtakings, statements
from custodian.store.database import get_meta, insert, scalar, set_meta
from custodian.store.entities import entity_index, grouping
from custodian.store.index import search_index
from custodian.store.index.search_index import Passage
from custodian.store.reader import Reader
from custodian.store.rows import to_column, to_row
from custodian.store.statements import Readings
from custodian.text.dates.times import utc_text

Passages = Mapping[str, Sequence[Passage]]


class StaleError(RefusedError):
    """Memory moved between the reading that a decision was made on and its application."""


class Writer(Reader):
    """Also a reader, of its own uncommitted work."""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside another transaction it is a savepoint."""
        with self.db.atomic():
            yield

    def close(self) -> None:
        self.db.close()

    def apply(
        self,
        decision: Decision,
        passages: Passages | None = None,
        fingerprint: str | None = None,
        readings: Readings | None = None,
    ) -> None:
        """Make a decision's changes and log it, together or not at all.

        `passages` holds, by text, the embedded passages of every record that the decision creates. With a
        `fingerprint`, the decision uses up its submission's id. `readings` are kept for those records that it creates.
        """
        now = clock.now()
        with self.transaction():
            made = [self._make(change, decision, passages or {}, readings, now) for change in decision.changes]
            n = log.append(self.db, decision, made, now)
            if fingerprint:
                row = {"agent": decision.agent, "id": decision.submission_id, "fingerprint": fingerprint}
                insert(self.db, "submissions", {**row, "decision_n": n})

    def keep_statements(self, record: Record, read: Sequence[statements.Embedded], models: str) -> None:
        """Store what is derived from the reading of a stored record. It is no decision, and is not logged."""
        statements.keep(self, record, read, models)
        entity_index.add_reading(self, record, [one.statement for one in read])

    def adopt_embedder(self, name: str, size: int) -> None:
        """Record which embedder a new store uses, or check that it is the one on record."""
        self.check_embedder(name, size)
        if not get_meta(self.db, "embedder"):
            set_meta(self.db, "embedder", name)
            set_meta(self.db, "embedder_size", str(size))

    def _make(
        self, change: Change, decision: Decision, passages: Passages, readings: Readings | None, now: datetime
    ) -> Change:
        """Make one change, and return it as the log keeps it."""
        match change:
            case Create():
                return self._create(change.record, passages, readings, now)
            case Set():
                self._set(change, now)
                if _withdraws(change, decision):
                    echoes.note(self, self.get(change.record_id))
            case Link():
                self.db.conn.execute(
                    "INSERT INTO links VALUES (?, ?, ?, ?, ?) "
                    "ON CONFLICT DO UPDATE SET active = excluded.active, decision_id = excluded.decision_id",
                    [change.source, change.type.value, change.target, change.on, decision.id],
                )
            case Mention():
                self._mention(change, change.decision_id or decision.id)
            case Propose():
                row = {"id": decision.id, "target": change.target, "record_id": change.record_id}
                row["overtaking"] = change.overtaking.model_dump_json() if change.overtaking else None
                insert(self.db, "proposals", {**row, "agent": change.agent, "at": utc_text(now), "state": "open"})
            case Overtake():
                if not overtakings.apply(self.db, change, change.decision_id or decision.id, now):
                    raise StaleError(
                        f"The marks on {change.overtaking.record_id} have changed meanwhile. Look at it again."
                    )
                # The successor can now be overtaken in its turn, perhaps by a statement that is already stored.
                if change.on and change.overtaking.how is How.OVERTAKEN and change.overtaking.by:
                    statements.enqueue(self, self.get(change.overtaking.by).n)
            case Settle():
                sql = "UPDATE proposals SET state = ? WHERE id = ? AND state = ?"
                if not self.db.conn.execute(sql, [change.after, change.proposal_id, change.before]).rowcount:
                    raise StaleError(f"The proposal {change.proposal_id} is no longer {change.before}.")
            case Ruling():
                self._rule(change, decision.id)
            case Regroup():
                grouping.regroup(self, change.do)
            case Erase():
                self._erase(change)
            case Created():
                raise ValueError("a record that the log says was created cannot be created again")
        return change

    def _create(self, record: Record, passages: Passages, readings: Readings | None, now: datetime) -> Created:
        row = to_row(record)
        if not record.purged:
            row |= {"salt": secrets.token_hex(16), "text_key": self.text_key(record.text)}
        n = insert(self.db, "records", row)
        insert(self.db, "record_states", {"record_n": n, "status": row["status"], "at": utc_text(now)})
        if not record.purged:
            search_index.add(self, n, record.text, passages[record.text])
            record = record.model_copy(update={"n": n})
            if readings and record.id in readings.by_record:
                self.keep_statements(record, readings.by_record[record.id], readings.models)
            else:
                entity_index.add(self, record)
            if record.kind in (Kind.TURN, Kind.EXPERIENCE):
                echoes.note_arrival(self, record, [record.text[p.start : p.end] for p in passages[record.text]])
            statements.enqueue(self, n)
        state = {name: row[name] for name in STATE_FIELDS if row[name] is not None}
        return Created(record_id=record.id, digest="" if record.purged else digests.of_record(row), state=state)

    def _set(self, change: Set, now: datetime) -> None:
        if change.field not in (*STATE_FIELDS, *FILING_FIELDS):
            raise ValueError(f"{change.field} is not a field that a decision can change")
        sql = f"UPDATE records SET {change.field} = ? WHERE id = ? AND {change.field} IS ? RETURNING n"
        changed = self.db.conn.execute(sql, [to_column(change.after), change.record_id, to_column(change.before)])
        if not (found := changed.fetchall()):
            raise StaleError(f"The {change.field} of {change.record_id} has changed meanwhile. Look at it again.")
        n = found[0][0]
        if change.field == "status":
            insert(self.db, "record_states", {"record_n": n, "status": change.after, "at": utc_text(now)})
            if change.after == Status.ACTIVE:
                statements.enqueue(self, n)
        elif change.field == "about":
            record = self.get(change.record_id)
            entity_index.add(self, record)
            search_index.write_words(self, n, record.text)

    def _mention(self, change: Mention, decision_id: str) -> None:
        self.db.conn.execute(
            "INSERT INTO mentions (record_id, decision_id, type, provenance, at, active) VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET active = excluded.active",
            [
                change.record_id,
                decision_id,
                change.type,
                change.provenance.model_dump_json(),
                utc_text(change.at),
                change.on,
            ],
        )

    def _rule(self, change: Ruling, decision_id: str) -> None:
        row = {"old": change.old, "new": change.new, "relation": change.relation.value}
        if change.on:
            insert(self.db, "rulings", {**row, "decision_id": decision_id, "active": True})
        else:
            self.db.conn.execute(
                "UPDATE rulings SET active = 0 WHERE old = :old AND new = :new AND relation = :relation", row
            )

    def _erase(self, change: Erase) -> None:
        for record_id in change.record_ids:
            n = scalar(self.db, "SELECT n FROM records WHERE id = ?", [record_id])
            echoes.note(self, self.get(record_id))
            statements.remove(self, n)
            search_index.remove(self, n)
            entity_index.remove(self, self.get(record_id))
            self.db.conn.execute(
                "UPDATE records SET purged = 1, text = '', salt = NULL, text_key = NULL, folder = NULL, "
                "about = '[]', tags = '[]', governs = '[]', requires = '[]' WHERE n = ?",
                [n],
            )
        for decision_id in change.decision_ids:
            n = scalar(self.db, "SELECT n FROM decisions WHERE id = ?", [decision_id])
            self.db.conn.execute("UPDATE notes SET salt = NULL, body = NULL WHERE decision_n = ?", [n])
            self.db.conn.execute("UPDATE submissions SET fingerprint = NULL WHERE decision_n = ?", [n])


def _withdraws(change: Set, decision: Decision) -> bool:
    """Whether someone takes a record out of memory. A job only tidies, and an undo only takes a step back."""
    if (change.field, change.after) != ("status", Status.ARCHIVED) or decision.undoes:
        return False
    if change.before != Status.ACTIVE:
        return decision.outcome in ("forgotten", "retracted")
    completes = any(isinstance(other, Set) and other.field == "completed_at" for other in decision.changes)
    return not completes and not decision.actor.startswith("job:")
