"""The records that the briefing and the core pages choose from. Their number does not grow with the store."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from custodian.domain.reading import Role
from custodian.domain.record import Kind, Record
from custodian.store.conditions import DERIVED, HIDDEN, UNEXPIRED
from custodian.store.database import AMONG
from custodian.store.pages.queries import MOST_IMPORTANT
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text

_OF_KIND = {Kind.PROFILE: 100, Kind.RULE: 100, Kind.FACT: 200, Kind.EXPERIENCE: 50, Kind.EVENT: 30}
_IN_ROLE = {Role.RULE: 60, Role.STATE: 100, Role.KNOWLEDGE: 30}
_OF_THE_OWNER, _IN_MEMORY_FILES, _LATEST, _CHOSEN = 50, 250, 400, 200


def candidates(reader: Reader, scope: str | None, now: datetime) -> list[Record]:
    """Current records: the pinned, the most important of each kind and role, memory files' entries, and the latest."""
    find = _Finder(reader, scope, now)
    in_memory_files = "(session LIKE 'memory.md' OR session LIKE 'user.md')"
    numbers = find.records("records_pinned", "pinned", "n DESC", _CHOSEN)
    numbers += find.records("records_of_memory_files", in_memory_files, "n", _IN_MEMORY_FILES)
    numbers += find.records("records_told_lately", "kind != 'turn' AND NOT automated", "ordered_at DESC", _LATEST)
    for kind, limit in _OF_KIND.items():
        numbers += find.records("records_by_importance", f"kind = '{kind}'", MOST_IMPORTANT, limit)
    for role, limit in _IN_ROLE.items():
        numbers += find.statements("statements_by_role", f"role = '{role}'", limit)
    numbers += find.statements("statements_of_the_owner", "about_owner >= 0.5", _OF_THE_OWNER)
    return reader.select(f"n {AMONG} AND n NOT IN ({HIDDEN})", [json.dumps(numbers)])


def kept_out(reader: Reader, scope: str | None, now: datetime) -> list[Record]:
    """The records of which the owner keeps a line out of the briefing."""
    numbers = _Finder(reader, scope, now).records("records_kept_out", """tags LIKE '%"kept-out%'""", "n DESC", _CHOSEN)
    return reader.select(f"n {AMONG}", [json.dumps(numbers)])


class _Finder:
    def __init__(self, reader: Reader, scope: str | None, now: datetime) -> None:
        # The plus keeps SQLite on the index that gives the order, so that it stops at the limit.
        in_scope, scopes = reader.scope_filter(scope, "+scope")
        self._reader, self._values = reader, [*scopes, utc_text(now)]
        self._current = f"status = 'active' AND NOT {DERIVED} AND {in_scope} AND {UNEXPIRED}"

    def records(self, index: str, where: str, order: str, limit: int) -> list[int]:
        sql = f"SELECT n FROM records INDEXED BY {index} WHERE {where} AND {self._current} ORDER BY {order} LIMIT ?"
        return self._numbers(sql, [*self._values, limit])

    def statements(self, index: str, where: str, limit: int) -> list[int]:
        sql = f"""SELECT n FROM statements s INDEXED BY {index} CROSS JOIN records ON n = record_n
            WHERE {where} AND kind != 'turn' AND {self._current} ORDER BY s.importance DESC LIMIT ?"""
        return self._numbers(sql, [*self._values, limit])

    def _numbers(self, sql: str, values: Sequence[Any]) -> list[int]:
        return [n for (n,) in self._reader.db.conn.execute(sql, values)]
