"""Fills a home's records and indexes directly, for benchmarks that need a large store before they start to measure.

Nothing is judged, logged or tied to entities, so such a home does not pass `custodian verify`. It is marked as read, or
a daemon would spend the whole benchmark on the statements of these records.
"""

import json
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import islice
from pathlib import Path

from bench.harness import Json, submission
from custodian import clock
from custodian.config.home import Home
from custodian.domain.record import DEFAULT_SCOPE, Record
from custodian.inference.protocols import Vectors
from custodian.intake.statements.reading import models_in_use
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.store.database import insert, set_meta
from custodian.store.entities import names
from custodian.store.index import search_index
from custodian.store.rows import to_row
from custodian.text.dates.times import utc_text

BATCH = 5000


def preload(home: Path, items: Iterable[Json], vector_of: Callable[[Json], Vectors] | None = None) -> None:
    """`vector_of` stands in for the embedder."""
    runtime, items, now = Runtime(Home(home)), iter(items), clock.now()
    usual = to_row(Record(**submission("", now), submission_id="", occurred_at=now, recorded_at=now))
    with runtime.as_writer("a benchmark"):
        while batch := list(islice(items, BATCH)):
            if vector_of:
                passages = {
                    item["text"]: [search_index.Passage(0, len(item["text"]), vector_of(item))] for item in batch
                }
            else:
                passages = runtime.passages(item["text"] for item in batch)
            with runtime.writing() as writer:
                writer.adopt_embedder(runtime.models.embedder.name, runtime.models.embedder.size)
                numbers = [insert(writer.db, "records", usual | _own_columns(item)) for item in batch]
                for n in numbers:
                    insert(writer.db, "record_states", {"record_n": n, "status": "active", "at": usual["recorded_at"]})
                for n, item in zip(numbers, batch, strict=True):
                    search_index.add(writer, n, item["text"], passages[item["text"]])
        with runtime.writing() as writer:
            set_meta(writer.db, statements.MODELS_KEY, models_in_use(runtime))
            names.adopt_earlier(writer)
    runtime.close()


def _own_columns(item: Json) -> Json:
    stamp = item["provenance"]
    return {
        "id": f"r_{item['id']}",
        "submission_id": item["id"],
        "text": item["text"],
        "kind": item.get("kind", "fact"),
        "scope": item.get("scope", DEFAULT_SCOPE),
        "folder": item.get("folder"),
        "tags": json.dumps(item.get("tags", [])),
        "agent": stamp["agent"],
        "session": stamp["session"],
        "automated": stamp["automated"],
        "stated_at": stamp["at"],
        "occurred_at": stamp["at"],
        "ordered_at": utc_text(datetime.fromisoformat(stamp["at"])),
    }
