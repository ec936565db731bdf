"""What everyone else sees during a long import, with the real daemon and models.

python -m bench.long_import [--facts 3000]

While `custodian import` runs, another agent sends a fact and searches for the last one that was imported, over and
over. Its waits are set beside those of the idle daemon, and each time left that the import named beside the true one.
"""

import argparse
import csv
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench import corpus
from bench.harness import COMMAND, Daemon, daemon, scratch_home, table
from custodian import Client
from custodian.store.database import open_for_reading

IDLE_FACTS = 10
REST_SECONDS = 1.0
BAR_SECONDS = 2.0
IMPORTED = "archive"  # The agent that the imported facts are from.


def write_facts(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        rows = ((item["text"], item["provenance"]["at"]) for item, _ in corpus.items(count, seed=4, turn_share=0))
        csv.writer(file).writerows([("fact", "created"), *rows])


def receipt_seconds(other: Client, chance: random.Random) -> float:
    began = time.monotonic()
    other.submit(corpus.statement(corpus.parts(chance)), wait=600)
    return time.monotonic() - began


def finds_the_latest(running: Daemon) -> bool | None:
    """None while nothing has arrived."""
    sql = "SELECT id, text FROM records WHERE agent = ? AND status = 'active' ORDER BY n DESC LIMIT 1"
    with open_for_reading(running.home / "custodian.db") as db:
        latest = db.execute(sql, [IMPORTED]).fetchone()
    return latest and latest[0] in [hit.id for hit in running.client.search(latest[1], fast=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=3000)
    facts, chance, busy, found = parser.parse_args().facts, random.Random("other"), [], []
    with scratch_home() as home, daemon(home) as running, ThreadPoolExecutor(1) as listener:
        write_facts(source := home.parent / "facts.csv", facts)
        other = Client(home, agent="other")
        idle = [receipt_seconds(other, chance) for _ in range(IDLE_FACTS)]
        words, began = [COMMAND, "--home", home, "import", source, "--agent", IMPORTED], time.monotonic()
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            lines = listener.submit(lambda: [(time.monotonic(), line.strip()) for line in process.stderr])
            while process.poll() is None:
                busy.append(receipt_seconds(other, chance))
                found.append(finds_the_latest(running))
                time.sleep(REST_SECONDS)
            said, ended = lines.result(), time.monotonic()
    if process.returncode:
        raise SystemExit(f"The import failed: {said[-1][1]}")
    print(f"{facts:,} facts in {ended - began:.0f} s.")
    searches = len(found) - found.count(None)
    print(f"The fact that had just arrived was found in {found.count(True)} of {searches} searches.\n")
    rows = [
        (name, len(waits), *np.percentile(waits, [50, 95, 100]), sum(wait > BAR_SECONDS for wait in waits))
        for name, waits in (("idle", idle), ("during the import", busy))
    ]
    table(("another agent's receipt", "facts", "median, s", "p95", "longest", f"over {BAR_SECONDS:.0f} s"), rows)
    table(("the import said", "it ended after, s"), [(line, round(ended - at)) for at, line in said])


if __name__ == "__main__":
    main()
