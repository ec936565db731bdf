"""How long each web page takes, in a small memory and a large one.

python -m bench.pages [--sizes 1000 100000]

A thousand generated records are stored with scripted decisions, many of which replace, conflict or wait, and their rows
are then copied. All were made this week and name the same few entities, which is the worst case for the review, the
charts and an entity's page. Pages are rendered in this process, and timed in processor time. The copies have no
vectors: search is measured by bench.scale.
"""

import argparse
import random
import re
import time
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from starlette.testclient import TestClient

from bench import corpus
from bench.harness import Json, table
from custodian import clock
from custodian.config.home import Home
from custodian.domain.decision import ComparedRecord, Decision
from custodian.domain.record import Kind, Record
from custodian.intake import outcomes
from custodian.operations import dispatch
from custodian.runtime import logs
from custodian.runtime.process import Runtime
from custodian.servers.web.app import application
from custodian.servers.web.visit import Site
from custodian.store.index.search_index import Passage

ORIGINALS, LOADS, FOLDERS, RETRIEVED_ONE_IN = 1000, 5, 40, 20
PAGES = (
    "/review", "/records", "/records?kind=task", "/folders", "/journal", "/entities",
    "/log", "/log?outcome=conflict", "/log?agent=nobody", "/clear?kind=fact", "/health",
)  # fmt: skip
COPIED = (
    "records", "record_states", "decisions", "notes", "touches", "links", "proposals", "usage",
    "entity_mentions", "entity_relations",
)  # fmt: skip
NAMING_RECORDS = (
    "id", "record_id", "source", "target", "parent", "root", "superseded_by", "candidates", "changes", "body",
)  # fmt: skip


def fill(runtime: Runtime, size: int) -> None:
    chance = random.Random(0)
    records = [record_of(item, chance) for item, _ in corpus.items(ORIGINALS, seed=0)]
    passages = {record.text: [Passage(0, len(record.text), np.ones(1, np.float32))] for record in records}
    with runtime.writing() as writer:
        for old, new in zip(records[::2], records[1::2], strict=True):
            for decision in (outcomes.stored(old, "New.", "bench"), second_of(old, new, chance)):
                writer.apply(decision.model_copy(update={"agent": "bench"}), passages)
        runtime.tally.used(record.id for record in records[::RETRIEVED_ONE_IN])
        runtime.tally.flush(writer)
        for name in COPIED:
            writer.db.execute(f"CREATE TEMP TABLE original AS SELECT * FROM {name}")
            values = ", ".join(in_a_copy(name, column.name) for column in writer.db[name].columns)
            copies = [{"k": k} for k in range(1, size // ORIGINALS)]
            writer.db.conn.executemany(f"INSERT INTO {name} SELECT {values} FROM original", copies)
            writer.db.execute("DROP TABLE original")


def in_a_copy(table_name: str, column: str) -> str:
    """Return the SQL for a column's value in copy number :k."""
    if column in ("n", "record_n", "decision_n"):
        return f"{column} + :k * {2 * ORIGINALS}"
    if column == "decision_id" or (column == "id" and table_name != "records"):
        return f"{column} || :k"
    return f"replace({column}, 'r_0-', 'r_' || :k || '-')" if column in NAMING_RECORDS else column


def record_of(item: Json, chance: random.Random) -> Record:
    times = {"occurred_at": item["provenance"]["at"], "recorded_at": clock.now()}
    own = {"id": f"r_{item['id']}", "submission_id": item["id"], "folder": f"shelf/{chance.randrange(FOLDERS)}"}
    return Record.model_validate({**item, **times, **own})


def second_of(old: Record, new: Record, chance: random.Random) -> Decision:
    if old.scope != new.scope or Kind.TURN in (old.kind, new.kind):
        return outcomes.stored(new, "New.", "bench")
    made = [
        outcomes.replaced(new, [old], "scripted", "bench"),
        outcomes.conflict(new, [old], "scripted", "bench"),
        outcomes.pending(new, old, "scripted", "bench"),
        outcomes.extended(new, old, "scripted", "bench"),
    ]
    (decision,) = chance.choices(made, weights=(5, 2, 1, 2))
    compared = ComparedRecord(record_id=old.id, similarity=0.8, relation="updates")
    return decision.model_copy(update={"certainty": chance.uniform(0.9, 1), "candidates": [compared]})


def measure(runtime: Runtime) -> dict[str, float]:
    site = Site(runtime, read=partial(dispatch.read, runtime), act=partial(dispatch.act, runtime))
    with TestClient(application(site), base_url="http://localhost") as browser:
        browser.post("/login", data={"key": site.login.key})

        def milliseconds(address: str) -> float:
            began = time.process_time()
            browser.get(address, follow_redirects=False).raise_for_status()
            return 1000 * (time.process_time() - began)

        def first_of(listing: str) -> str:
            return re.findall(f'href="({listing}/[^"]+)"', browser.get(listing).text)[0]

        addresses = {page: page for page in PAGES} | {f"{one}/ID": first_of(one) for one in ("/records", "/entities")}
        return {name: median(milliseconds(address) for _ in range(LOADS)) for name, address in addresses.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000], help="whole thousands of records")
    args = parser.parse_args()
    logs.configure()
    columns = []
    for size in args.sizes:
        with TemporaryDirectory() as folder:
            runtime = Runtime(Home(folder))
            with runtime.as_writer("a benchmark"):
                fill(runtime, size)
                columns.append(measure(runtime))
    rows = [(f"`{page}`", *(f"{column[page]:.0f}" for column in columns)) for page in columns[0]]
    table(("median ms", *(f"{size:,} records" for size in args.sizes)), rows)


if __name__ == "__main__":
    main()
