"""Proof that the store is whole: the chain, records against the log, lineage, and the indexes."""

import json
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from custodian.domain.changes import STATE_FIELDS
from custodian.store import digests
from custodian.store.database import rows
from custodian.store.index import search_index
from custodian.store.reader import Reader

# One fault often shows in thousands of rows.
_MOST_PROBLEMS = 50

_LINEAGE = {
    "is superseded but has no successor": """
        SELECT r.id FROM records r LEFT JOIN records s ON s.id = r.superseded_by
        WHERE r.status = 'superseded' AND s.id IS NULL""",
    "has a successor but is not superseded": """
        SELECT id FROM records WHERE superseded_by IS NOT NULL AND status != 'superseded'""",
    "does not follow from its parent": """
        SELECT r.id FROM records r LEFT JOIN records p ON p.id = r.parent WHERE r.parent IS NOT NULL
        AND (p.version IS NOT r.version - 1 OR r.root IS NOT coalesce(p.root, p.id) OR p.scope != r.scope)""",
    "has more than one active version": """
        SELECT coalesce(root, id) FROM records WHERE status = 'active' GROUP BY 1 HAVING count(*) > 1""",
    "is in a cycle of successors": """
        WITH RECURSIVE reached (id) AS (
            SELECT id FROM records WHERE superseded_by IS NULL
            UNION SELECT r.id FROM records r JOIN reached ON r.superseded_by = reached.id
        ) SELECT id FROM records WHERE id NOT IN reached""",
    "is pending, but nothing asks the owner about it": """
        SELECT id FROM records WHERE status = 'pending'
        AND id NOT IN (SELECT record_id FROM proposals WHERE state = 'open' AND record_id IS NOT NULL)""",
    "has a status that its intervals do not end in": """
        SELECT id FROM records r
        WHERE status IS NOT (SELECT status FROM record_states WHERE record_n = r.n ORDER BY n DESC LIMIT 1)""",
}

_OVERTAKINGS = "SELECT record_id, format('%d-%d %s %s', start, end, how, by) FROM overtakings WHERE undone_at IS NULL"


@dataclass
class _Replay:
    """What memory must hold if the log is true."""

    digests: dict[str, str] = field(default_factory=dict)
    states: dict[str, list[Any]] = field(default_factory=dict)
    links: set[tuple[str, str, str]] = field(default_factory=set)
    mentions: set[tuple[str, str, str]] = field(default_factory=set)
    proposals: dict[str, str] = field(default_factory=dict)
    overtakings: set[tuple[str, str]] = field(default_factory=set)
    erased: set[str] = field(default_factory=set)
    empty_notes: set[str] = field(default_factory=set)

    def follow(self, decision_id: str, change: dict[str, Any]) -> None:
        match change["change"]:
            case "created":
                self.digests[change["record_id"]] = change["digest"]
                self.states[change["record_id"]] = [change["state"].get(name) for name in STATE_FIELDS]
            case "set" if change["record_id"] in self.states:
                self.states[change["record_id"]][STATE_FIELDS.index(change["field"])] = change["after"]
            case "link":
                link = (change["source"], change["type"], change["target"])
                (self.links.add if change["on"] else self.links.discard)(link)
            case "mention":
                mention = (change["record_id"], change["type"], change["decision_id"] or decision_id)
                (self.mentions.add if change["on"] else self.mentions.discard)(mention)
            case "propose":
                self.proposals[decision_id] = "open"
            case "settle":
                self.proposals[change["proposal_id"]] = change["after"]
            case "overtake":
                mark = change["overtaking"]
                place = (mark["record_id"], f"{mark['start']}-{mark['end']} {mark['how']} {mark['by'] or ''}")
                (self.overtakings.add if change["on"] else self.overtakings.discard)(place)
            case "erase":
                self.erased.update(change["record_ids"], change["decision_ids"])


def verify(reader: Reader, *, indexes: bool = True) -> list[str]:
    """Return a sentence for each thing that is wrong, or none if the store is whole.

    Call this inside one read transaction.
    """
    reader.require_all_scopes()
    replay = _Replay()
    checks = chain(
        _file(reader),
        _chain(reader, replay),
        _records(reader, replay),
        _ties(reader, replay),
        _lineage(reader),
        _index(reader) if indexes else (),
    )
    return list(islice(checks, _MOST_PROBLEMS))


def _file(reader: Reader) -> Iterator[str]:
    # FTS5 checks against the structure that this connection last saw, and only a query brings that up to date.
    reader.db.execute("SELECT rowid FROM passage_words WHERE passage_words MATCH 'any' LIMIT 1").fetchall()
    yield from (
        f"The database file is damaged: {line}" for (line,) in reader.db.execute("PRAGMA quick_check") if line != "ok"
    )


def _chain(reader: Reader, replay: _Replay) -> Iterator[str]:
    previous = ""
    for row in rows(
        reader.db, "SELECT decisions.*, salt, body FROM decisions LEFT JOIN notes ON decision_n = n ORDER BY n"
    ):
        if row["hash"] != digests.of_decision(previous, row):
            yield f"The log's chain breaks at decision {row['id']}: it was altered, or the one before it was removed."
        else:
            for change in json.loads(row["changes"]):
                replay.follow(row["id"], change)
        if row["body"] is None:
            replay.empty_notes.add(row["id"])
        elif row["note_digest"] != digests.salted(row["salt"], row["body"]):
            yield f"The note of decision {row['id']} does not match the log's chain: it was altered."
        previous = row["hash"]
    for decision_id in sorted(replay.empty_notes - replay.erased):
        yield f"The note of decision {decision_id} is gone, and no purge in the log's chain erased it."


def _records(reader: Reader, replay: _Replay) -> Iterator[str]:
    for row in rows(reader.db, "SELECT * FROM records"):
        name = row["id"]
        if (state := replay.states.pop(name, None)) is None:
            yield f"Record {name} was created by no decision in the log."
            continue
        if differing := [column for column, value in zip(STATE_FIELDS, state, strict=True) if row[column] != value]:
            yield f"Record {name} disagrees with the log about {', '.join(differing)}."
        if name in replay.erased or not replay.digests[name]:
            if row["text"]:
                yield f"Record {name} was purged, but holds text."
        elif digests.of_record(row) != replay.digests[name]:
            yield f"Record {name} disagrees with the log: its text or provenance was altered."
    yield from (f"Record {name} is in the log, but missing from the database." for name in replay.states)


def _ties(reader: Reader, replay: _Replay) -> Iterator[str]:
    checks: list[tuple[str, str, Set[tuple[str, ...]]]] = [
        ("links", "SELECT source, type, target FROM links WHERE active", replay.links),
        ("mentions", "SELECT record_id, type, decision_id FROM mentions WHERE active", replay.mentions),
        ("proposals", "SELECT id, state FROM proposals", set(replay.proposals.items())),
    ]
    # A backup of format 1 is verified too, and has no such table.
    if reader.db.table("overtakings").exists():
        checks.append(("overtakings", _OVERTAKINGS, replay.overtakings))
    for table, sql, expected in checks:
        if differing := set(reader.db.execute(sql)) ^ expected:
            yield f"The {table} disagree with the log in {len(differing)} places, such as {' '.join(min(differing))}."


def _lineage(reader: Reader) -> Iterator[str]:
    for fault, sql in _LINEAGE.items():
        yield from (f"Record {name} {fault}." for (name,) in reader.db.execute(sql))


def _index(reader: Reader) -> Iterator[str]:
    yield from search_index.problems(reader)
