"""How soon a dropped file is searchable, how a backlog of files drains, and how fast input past a limit is refused.

python -m bench.intake [latency] [backlog] [limits]
"""

import argparse
import json
import resource
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench import corpus
from bench.harness import COMMAND, daemon, scratch_home, table
from custodian.domain.submission import MAX_TEXT_BYTES
from custodian.intake.inbox.parse import MAX_FILE_BYTES, MAX_ITEMS

MEMORY_CAP = 1 << 30


def latency(_: int) -> None:
    """Time from the rename to the first full search that returns the record, on an idle daemon with 500 facts."""
    items = [item for item, _ in corpus.items(540, seed=1, turn_share=0)]
    times = []
    with scratch_home() as home, daemon(home) as running:
        running.feed(items[:500])
        for item in items[500:]:
            time.sleep(0.3)
            began = time.perf_counter()
            receipt = running.drop([item])
            while not receipt.exists():
                time.sleep(0.002)
            wanted = json.loads(receipt.read_text())["results"][0]["record_id"]
            if wanted in {hit.id for hit in running.client.search(item["text"], scope=item.get("scope"))}:
                times.append(1000 * (time.perf_counter() - began))
    table(["found of 40", "median ms", "p95 ms"], [[len(times), *map(round, np.percentile(times, [50, 95]))]])


def backlog(files: int) -> None:
    """Time files of one turn each, all waiting at start-up.

    Linear means the same time per file at ten times the size.
    """
    rows = []
    for count in (files // 10, files):
        with scratch_home() as home:
            for n, (item, _) in enumerate(corpus.items(count, seed=2, turn_share=1)):
                (home / "inbox" / f"agent-{n}.json").write_text(json.dumps(item))
            seconds, outcomes = _drain(home)
            assert outcomes == {"stored": count}, outcomes
            rows.append([count, round(seconds), 1000 * seconds / count])
    table(["files", "seconds", "ms a file", "ratio"], [[*row, row[2] / rows[0][2]] for row in rows])


def limits(_: int) -> None:
    """Run each input in a process of its own, whose data may not pass 1 GiB.

    The empty inbox shows the cost of starting.
    """
    good, _parts = next(corpus.items(1, seed=3))
    half = MAX_FILE_BYTES // 2 - 1
    inputs: dict[str, Callable[[Path], object]] = {
        "nothing": lambda path: None,
        "a file of 32 GiB": _sparse,
        "a text of 31 MiB": lambda path: path.write_text(json.dumps({**good, "text": "a b " * (31 << 18)})),
        "a text just over 1 MiB": lambda path: path.write_text(
            json.dumps({**good, "text": "a" * MAX_TEXT_BYTES + "a"})
        ),
        "nesting of 16 million": lambda path: path.write_text("[" * half + "]" * half),
        "too many items": lambda path: path.write_text(f"[{'{},' * (MAX_ITEMS * 10)}{{}}]"),
        "a million tags": lambda path: path.write_text(json.dumps({**good, "tags": ["tag"] * 1_000_000})),
    }
    rows = []
    for name, write in inputs.items():
        with scratch_home() as home:
            write(home / "inbox" / "input.json")
            seconds, outcomes = _drain(home, lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)))
            rows.append([name, ", ".join(outcomes) or "-", f"{seconds:.1f}"])
    table(["input", "outcome", "seconds"], rows)


def _sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(32 << 30)


def _drain(home: Path, before: Callable[[], None] | None = None) -> tuple[float, dict[str, int]]:
    began = time.perf_counter()
    words = [COMMAND, "--home", str(home), "run", "--once", "--json"]
    done = subprocess.run(words, check=True, stdout=subprocess.PIPE, preexec_fn=before)
    return time.perf_counter() - began, json.loads(done.stdout)["outcomes"]


if __name__ == "__main__":
    parts = {"latency": latency, "backlog": backlog, "limits": limits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--files", type=int, default=50_000)
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args.files)
