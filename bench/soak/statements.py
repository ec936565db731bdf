"""The soak run's logs, whose later entries overtake statements of earlier ones, and what became of them."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

from bench import corpus
from bench.harness import Json
from custodian.store.database import scalar
from custodian.store.reader import Reader

# One submission in this many is a log entry.
EVERY = 10
# A service is described, and changed this many entries later.
_ENTRIES_APART = 3
_BEGAN = datetime(2025, 1, 1, tzinfo=UTC)

_UNREAD = """
    SELECT count(*) FROM records WHERE kind != 'turn' AND status = 'active' AND agent LIKE 'writer-%'
    AND n NOT IN (SELECT record_n FROM statement_readings)
"""


def entry(writer: int, number: int) -> Json:
    """A writer's log entry of this number. Each describes one service, and upgrades one that was described before."""
    name, version, port = _service(writer, number)
    text = f"The {name} service runs version {version}.1. The {name} service listens on port {port}."
    if number >= _ENTRIES_APART:
        name, version, _ = _service(writer, number - _ENTRIES_APART)
        text += f" Upgraded the {name} service from version {version}.1 to {version}.4."
    return {"text": text, "kind": "event", "occurred_at": (_BEGAN + timedelta(hours=8 * number)).isoformat()}


def _service(writer: int, number: int) -> tuple[str, int, int]:
    chance = random.Random(f"{writer} {number}")
    return corpus.NAMES[(8 * number + writer) * 7 % len(corpus.NAMES)], chance.randint(2, 9), chance.randint(2000, 9000)


def outcome(reader: Reader) -> tuple[int, dict[str, int]]:
    """How many overtakings were made or proposed, and the faults. `verify` has checked them against the log."""
    marks = [tuple(row) for row in reader.db.execute("SELECT record_id, start, end, by FROM overtakings")]
    asked = [tuple(row) for row in reader.db.execute("SELECT overtaking FROM proposals WHERE overtaking NOT NULL")]
    return len(marks) + len(asked), {
        "records never read": scalar(reader.db, _UNREAD),
        "overtakings doubled": sum(count > 1 for count in Counter([*marks, *asked]).values()),
    }
