"""Search, intake and memory as the store grows.

python -m bench.scale [--sizes 10000 100000]
python -m bench.scale --sizes 1000000 --search-only

The stored vectors are synthetic: each is the sum of the real embeddings of its sentence's parts. Everything that is
timed goes through the running daemon with the real models.
"""

import argparse
import time
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from bench import corpus
from bench.harness import Daemon, Json, daemon, milliseconds, scratch_home, table
from bench.preload import preload
from custodian.inference.embedder import SentenceEmbedder
from custodian.inference.protocols import Vectors

QUESTIONS = 100
VERBATIM_ITEMS, JUDGED_ITEMS = 500, 100


def fill(home: Path, size: int) -> None:
    phrases = list(chain(*corpus.SLOTS))
    embedded = dict(zip(phrases, SentenceEmbedder().embed(phrases), strict=True))
    usual = np.mean([embedded[phrase] for phrase in chain(*corpus.SLOTS[1:])], axis=0)

    def vector_of(item: Json) -> Vectors:
        # What all short phrases have in common is counted once, or every sum would be alike.
        total = sum((embedded[phrase] - usual for phrase in item["parts"]), usual)
        return total / np.linalg.norm(total)

    items = corpus.items(size, seed=0)
    preload(home, (varied(n, item) | {"parts": parts} for n, (item, parts) in enumerate(items)), vector_of)


def varied(n: int, item: Json) -> Json:
    """Gives the filters and the ranking's signals something to tell apart. A session has one agent and one scope."""
    session = n // corpus.SESSION_TURNS
    stamp = item["provenance"] | {"agent": f"agent-{session % 7}", "automated": session % 19 == 0}
    kind = "event" if item["kind"] == "fact" and n % 4 == 0 else item["kind"]
    filed = {"tags": [f"tag-{n % 50}"], "folder": f"shelf-{n % 30}"} if n % 11 == 0 else {}
    return item | {"provenance": stamp, "kind": kind, "scope": "work" if session % 5 == 0 else "default"} | filed


def per_item(running: Daemon, count: int, seed: int, turn_share: float) -> str:
    batch = [item for item, _ in corpus.items(count, seed, turn_share)]
    began = time.perf_counter()
    running.feed(batch)
    return f"{1000 * (time.perf_counter() - began) / count:.1f}"


def measure(home: Path, size: int, search_only: bool) -> dict[str, str]:
    questions = [corpus.question(parts) for _, parts in islice(corpus.items(size, seed=0), QUESTIONS)]
    began = time.perf_counter()
    with daemon(home) as running:
        found = {"start to first answer, s": f"{time.perf_counter() - began:.0f}"}
        for mode, fast in (("fast", True), ("full", False)):
            median, high = milliseconds(partial(running.client.search, fast=fast), questions)
            found[f"{mode} search, median / p95 ms"] = f"{median:.1f} / {high:.1f}"
        if not search_only:
            seed = time.time_ns()  # A kept home must not take these for replays.
            found["verbatim intake, ms an item"] = per_item(running, VERBATIM_ITEMS, seed, turn_share=1)
            found["judged intake, ms an item"] = per_item(running, JUDGED_ITEMS, seed + 1, turn_share=0)
        found["daemon's peak memory, MB"] = f"{running.peak_megabytes():.0f}"
    return found | {"database, MB": f"{(home / 'custodian.db').stat().st_size / 2**20:.0f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--search-only", action="store_true", help="leave out intake")
    parser.add_argument("--keep", type=Path, help="keep the filled homes in this folder, and use them again")
    args = parser.parse_args()
    columns = []
    for size in args.sizes:
        with nullcontext(args.keep / str(size)) if args.keep else scratch_home() as home:
            if not (home / "filled").exists():
                fill(home, size)
                (home / "filled").touch()
            columns.append(measure(home, size, args.search_only))
    table(
        ("records", *(f"{size:,}" for size in args.sizes)), [(name, *(c[name] for c in columns)) for name in columns[0]]
    )


if __name__ == "__main__":
    main()
