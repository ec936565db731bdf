"""The records that pages are made of, within the reader's scopes. Each query reads only what a page could hold."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from custodian.domain.decision import Logged
from custodian.domain.record import Kind, Record
from custodian.store.conditions import DERIVED, HIDDEN, JUDGED, UNEXPIRED
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text

MOST_IMPORTANT = "pinned DESC, importance DESC, ordered_at DESC"
# What has a place in a history: not erased, not written by reflection, and not a copy that it merged away.
_TOLD = f"""{JUDGED} AND NOT {DERIVED} AND NOT purged AND n NOT IN ({HIDDEN})
    AND NOT EXISTS (SELECT 1 FROM links WHERE source = records.id AND type = 'duplicates' AND active)"""
OF_ENTITY = """n IN (SELECT record_n FROM entities e JOIN entity_mentions ON entity_n = e.n
    WHERE e.root = (SELECT root FROM entities WHERE id = ?))"""
# A sender's day can begin this long before or after the same day in UTC.
_WIDEST_OFFSET = timedelta(hours=14)


class PageQueries:
    """Current records in one scope and the default one, or in all. No answer is longer than `limit`."""

    def __init__(self, reader: Reader, scope: str | None, now: datetime, limit: int) -> None:
        self._reader, self._now, self._limit = reader, now, limit
        # The plus keeps SQLite on the index that gives the order, so that it stops at the limit.
        self._in_scope, self._scopes = reader.scope_filter(scope, "+scope")

    def of_kind(self, kind: Kind) -> list[Record]:
        return self._current(f"kind = ? AND NOT {DERIVED}", [kind.value], index="records_by_importance")

    def due(self) -> list[Record]:
        return self._current("due_at IS NOT NULL", order="due_at", index="records_by_due_date")

    def events_from(self, day: date) -> list[Record]:
        where = "kind = 'event' AND occurred_at >= ?"
        return self._current(where, [day.isoformat()], order="occurred_at", index="records_ahead")

    def derived(self, tag: str) -> list[Record]:
        return self._current(f"{DERIVED} AND instr(tags, ?)", [f'"{tag}"'], index="records_by_submission")

    def often_changed(self) -> list[Record]:
        return self._current(f"version > 2 AND NOT {DERIVED}", order="version DESC", index="records_often_changed")

    def repeated(self) -> list[Record]:
        """Those that an agent other than their sender has repeated or confirmed."""
        others = """SELECT r.n FROM mentions m CROSS JOIN records r ON r.id = record_id
            WHERE active AND type IN ('duplicate', 'confirm') AND provenance ->> 'agent' != r.agent"""
        return self._current(f"n IN ({others})")

    def about_people(self) -> list[tuple[Record, str]]:
        """Records and the notes on people, each with the id of every person that it names."""
        named = """entities e JOIN entity_mentions ON entity_n = e.n
            WHERE e.root IN (SELECT root FROM entities WHERE type = 'person')"""
        in_their_notes = """name_sightings s INDEXED BY name_sightings_of_titles CROSS JOIN names ON names.n = s.name_n
            WHERE s.source = 'title' AND names.believed AND names.type = 'person'"""
        found = self._current(f"+kind IN ('fact', 'profile', 'event') AND n IN (SELECT record_n FROM {named})")
        found += self._current(f"n IN (SELECT record_n FROM {in_their_notes})")
        sql = """SELECT DISTINCT head.id FROM entity_mentions JOIN entities e ON e.n = entity_n
            JOIN entities head ON head.n = e.root
            WHERE record_n = ? AND EXISTS (SELECT 1 FROM entities WHERE root = e.root AND type = 'person')"""
        return [(record, person) for record in found for (person,) in self._reader.db.conn.execute(sql, [record.n])]

    def of_entity(self, entity_id: str) -> list[Record]:
        """Events and agents' summaries come last, so that no number of them can crowd out a fact."""
        order = f"kind IN ('event', 'summary') AND NOT {DERIVED}, {MOST_IMPORTANT}"
        return self._current(f"{JUDGED} AND {OF_ENTITY}", [entity_id], order=order)

    def around(self, day: date, start: datetime, end: datetime) -> list[Record]:
        """Current, replaced and done records of the day from `start` to `end`, or of that date for the sender."""
        span = _span(day)
        where = f"""{_TOLD} AND {self._in_scope} AND (
            ordered_at BETWEEN ? AND ? AND +status IN ('active', 'superseded')
                AND (+ordered_at BETWEEN ? AND ? OR substr(occurred_at, 1, 10) = ?)
            OR completed_at BETWEEN ? AND ?
        ) ORDER BY automated, {MOST_IMPORTANT} LIMIT ?"""
        own = [utc_text(start), utc_text(end), day.isoformat()]
        # Some will turn out to belong to the day before or after.
        return self._reader.select(where, [*self._scopes, *span, *own, *span, 2 * self._limit])

    def turns_between(self, start: datetime, end: datetime) -> list[tuple[str, int, int]]:
        """Each agent with its number of sessions and of turns."""
        sql = f"""SELECT agent, count(DISTINCT session), count(*) FROM records
            WHERE ordered_at >= ? AND ordered_at < ? AND +kind = 'turn' AND +status = 'active' AND {self._in_scope}
            GROUP BY agent ORDER BY 3 DESC"""
        return list(self._reader.db.conn.execute(sql, [utc_text(start), utc_text(end), *self._scopes]))

    def timeline(self, entity_id: str) -> list[Record]:
        """What happened, was done, or was true of an entity, the latest first. What was forgotten is left out."""
        where = f"""{_TOLD} AND {OF_ENTITY} AND {self._in_scope} AND (
            +status = 'superseded' OR completed_at IS NOT NULL
            OR +status = 'active' AND (+kind = 'event' OR version > 1)
        ) ORDER BY coalesce(completed_at, ordered_at) DESC LIMIT ?"""
        return self._reader.select(where, [entity_id, *self._scopes, self._limit])

    def activity(self, entity_id: str, limit: int) -> list[Logged]:
        """The latest decisions about an entity's records, but for mere housekeeping."""
        where = f"""n IN (SELECT decision_n FROM touches WHERE record_id IN (
            SELECT id FROM records WHERE {JUDGED} AND NOT {DERIVED} AND {OF_ENTITY}
        )) AND +outcome NOT IN ('filed', 'linked', 'derived') AND {self._in_scope} ORDER BY n DESC LIMIT ?"""
        return self._reader.select_decisions(where, [entity_id, *self._scopes, limit])

    def _current(
        self, where: str, parameters: Sequence[Any] = (), *, order: str = MOST_IMPORTANT, index: str | None = None
    ) -> list[Record]:
        numbers = f"""SELECT n FROM records {f"INDEXED BY {index}" if index else "NOT INDEXED"}
            WHERE status = 'active' AND {where} AND {self._in_scope} AND {UNEXPIRED} AND +n NOT IN ({HIDDEN})
            ORDER BY {order} LIMIT ?"""
        values = [*parameters, *self._scopes, utc_text(self._now), self._limit]
        return self._reader.select(f"n IN ({numbers}) ORDER BY {order}", values)


def folders(reader: Reader) -> dict[str, int]:
    """Each folder with its number of active records."""
    in_scope, scopes = reader.scope_filter(column="+scope")
    sql = f"""SELECT folder, count(*) FROM records
        WHERE folder IS NOT NULL AND +status = 'active' AND {in_scope} GROUP BY folder"""
    return dict(reader.db.conn.execute(sql, scopes))


def _span(day: date) -> tuple[str, str]:
    start = datetime.combine(day, time(), UTC)
    return utc_text(start - _WIDEST_OFFSET), utc_text(start + timedelta(days=1) + _WIDEST_OFFSET)
