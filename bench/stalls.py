"""What one sender's costly input does to the others, with the real daemon and models.

python -m bench.stalls [--only NAME]

Each input is sent at a tenth of its size and then whole, while another agent sends one fact after another.
The cost is linear if the larger takes about ten times the daemon's CPU time, or less. Linux only.
"""

import argparse
import base64
import os
import random
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from statistics import median

from bench import corpus
from bench.harness import Daemon, Json, daemon, scratch_home, submission, table
from custodian import Client
from custodian.domain.submission import MAX_TEXT_BYTES
from custodian.store.database import open_for_reading, scalar

_REST_SECONDS = 1.0
_facts = count()


def _target(running: Daemon, tenths: int) -> str:
    (result,) = running.feed([submission(f"The depot {tenths} opens at seven.", datetime.now(UTC), scope=f"s{tenths}")])
    return result["record_id"]


def _confirms(running: Daemon, tenths: int, number: int, field: str, word: str) -> list[Json]:
    fields = {"op": "confirm", "target": _target(running, tenths), "scope": f"s{tenths}"}
    lists = ([f"{word}{tenths}x{n}x{i}" for i in range(200)] for n in range(number))
    return [submission("", datetime.now(UTC), **fields, **{field: names}) for names in lists]


def _documents(_: Daemon, tenths: int) -> list[Json]:
    lists = ([f"Ticket {tenths}{n:03}{i:02}" for i in range(50)] for n in range(10 * tenths))
    return [submission(f"Notes on {about[0]}.", datetime.now(UTC), kind="document", about=about) for about in lists]


def _base64(_: Daemon, tenths: int) -> list[Json]:
    data = random.Random(tenths).randbytes(MAX_TEXT_BYTES * tenths // 10 * 72 // 100)
    return [submission(base64.encodebytes(data).decode(), datetime.now(UTC), kind="turn")]


INPUTS: dict[str, Callable[[Daemon, int], list[Json]]] = {
    "60 confirms, 200 new names each": lambda running, tenths: _confirms(running, tenths, 6 * tenths, "about", "Name"),
    "100 documents, 50 names each": _documents,
    "200 confirms, 200 tags each": lambda running, tenths: _confirms(running, tenths, 20 * tenths, "tags", "tag"),
    "a turn of 1 MiB of base64": _base64,
    "an import of 300 facts": lambda _, tenths: [item for item, _ in corpus.items(30 * tenths, tenths, 0)],
}


def measure(running: Daemon, items: list[Json]) -> tuple[float, float, list[float]]:
    """Return the CPU seconds until its receipt, the megabytes added to the database, and the other agent's waits."""
    other, size, began, waits = Client(running.home, agent="other"), _megabytes(running), _cpu_seconds(running), []
    receipt = running.drop(items)
    while not receipt.exists():
        asked = time.monotonic()
        other.submit(corpus.statement(corpus.parts(random.Random(f"other {next(_facts)}"))), wait=600)
        waits.append(time.monotonic() - asked)
        rest_until = time.monotonic() + _REST_SECONDS
        while not receipt.exists() and time.monotonic() < rest_until:
            time.sleep(0.02)
    return _cpu_seconds(running) - began, _megabytes(running) - size, waits


def _cpu_seconds(running: Daemon) -> float:
    fields = Path(f"/proc/{running.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _megabytes(running: Daemon) -> float:
    with open_for_reading(running.home / "custodian.db") as db:
        return scalar(db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a word of one input's name")
    only, rows = parser.parse_args().only, []
    for name, make in INPUTS.items():
        if only in name:
            with scratch_home() as home, daemon(home) as running:
                (small, *_), (large, megabytes, waits) = (measure(running, make(running, n)) for n in (1, 10))
            rows.append((name, small, large, large / small, megabytes, median(waits), max(waits)))
            print(*rows[-1], file=sys.stderr)
    table(("input", "a tenth, CPU s", "whole", "ratio", "MB added", "another's receipt, s", "longest"), rows)


if __name__ == "__main__":
    main()
