"""Search, intake and memory as the store grows.

python -m bench.scale [--sizes 10000 100000 1000000] [--keep FOLDER]

The stored vectors are synthetic: each is the sum of the real embeddings of its sentence's parts. Everything that is
timed goes through the running daemon with the real models. There is a daemon for each size, and they take each
question in turn, so that other load on the machine does not bend the ratio. Recall is the share of the exact scan's
ten hits that the daemon gave. Linux only.
"""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import mean, median

import numpy as np

from bench import corpus
from bench.harness import Daemon, Json, daemon, scratch_home, table
from bench.preload import preload
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.query import Query
from custodian.inference.embedder import SentenceEmbedder
from custodian.inference.protocols import Vectors
from custodian.recall.search.operations import search_with
from custodian.recall.search.searcher import Searcher
from custodian.runtime.process import Runtime
from custodian.store.index.cache import VectorCache
from custodian.store.index.vectors import EXACT_UP_TO
from custodian.upkeep import views

QUESTIONS = 100
VERBATIM_ITEMS, JUDGED_ITEMS = 500, 100
FAST, FILTERED, OTHER_FORMS, FULL = "fast search", "with a filter", "other forms of question", "full search"

Cases = dict[str, list[Json]]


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
    # A store that has grown to this size has its views. Otherwise each daemon would write them during the measurement.
    with closing(Runtime(Home(home), Settings(timezone="UTC"))) as runtime, runtime.as_writer("a benchmark"):
        views.rebuild(runtime)


def varied(n: int, item: Json) -> Json:
    """Gives the filters and the ranking's signals something to tell apart. A session has one agent and one scope."""
    session = n // corpus.SESSION_TURNS
    stamp = item["provenance"] | {"agent": f"agent-{session % 7}", "automated": session % 19 == 0}
    kind = "event" if item["kind"] == "fact" and n % 4 == 0 else item["kind"]
    filed = {"tags": [f"tag-{n % 50}"], "folder": f"shelf-{n % 30}"} if n % 11 == 0 else {}
    return item | {"provenance": stamp, "kind": kind, "scope": "work" if session % 5 == 0 else "default"} | filed


def cases(count: int) -> Cases:
    """Each search's text and options, by group. No two groups share a question."""
    now, all_parts = datetime.now(UTC), (parts for _, parts in corpus.items(4 * count, seed=0))

    def asked() -> Iterator[str]:
        return map(corpus.question, islice(all_parts, count))

    def filters(parts: list[str]) -> list[Json]:
        return [
            *({"scope": "default"}, {"agent": "agent-3"}, {"kinds": ["turn"]}, {"kinds": ["event"]}),
            *({"tag": "tag-7"}, {"folder": "shelf-4"}, {"entity": parts[3]}, {"all": True}),
            {"since": (now - timedelta(days=60)).isoformat()},
            {"until": (now - timedelta(days=365)).isoformat(), "agent": "agent-5"},
        ]

    def other_forms(parts: list[str]) -> list[str]:
        name, verb, quality, thing, place, _ = parts
        return [
            f"Who {verb} the {quality} {thing} in {now - timedelta(days=100):%B %Y}?",
            f"What did I say about the {quality} {thing} {place}?",
            f"Who has the {quality} {thing} now?",
            f"{name} {thing}",
            f"Did anyone get rid of a thing like a {thing}, {place}?",
        ]

    def each(choices):
        return (
            (parts, next(islice(cycle(choices(parts)), n, None))) for n, parts in enumerate(islice(all_parts, count))
        )

    return {
        FAST: [{"text": text, "fast": True} for text in asked()],
        FILTERED: [{"text": corpus.question(parts), "fast": True, **one} for parts, one in each(filters)],
        OTHER_FORMS: [{"text": text, "fast": True} for _, text in each(other_forms)],
        FULL: [{"text": text} for text in asked()],
    }


def by_exact_scan(home: Path, searches: Cases) -> dict[str, list[set[str]]]:
    """The hits when every passage is weighed by its unrounded vector. Empty if the daemon does just that."""
    with closing(Runtime(Home(home), Settings(timezone="UTC"))) as runtime, runtime.reading() as reader:
        models, cache = runtime.models, VectorCache(exact_up_to=math.inf)
        if len(cache.current(reader)) <= EXACT_UP_TO:
            return {}
        searcher = Searcher(models.embedder, models.reranker, runtime.settings, cache)
        return {
            group: [{hit.id for hit in search_with(searcher, reader, Query(**one)).hits} for one in asked]
            for group, asked in searches.items()
        }


def per_item(running: Daemon, count: int, seed: int, turn_share: float) -> str:
    batch = [item for item, _ in corpus.items(count, seed, turn_share)]
    began = time.perf_counter()
    running.feed(batch)
    return f"{1000 * (time.perf_counter() - began) / count:.1f}"


def search_in_turn(daemons: list[Daemon], asked: list[Json]) -> list[dict[str, list]]:
    """For each daemon and search: the milliseconds by the clock and of the daemon's threads, and the hits."""
    found: list[dict[str, list]] = [defaultdict(list) for _ in daemons]
    for one in asked:
        options = {name: value for name, value in one.items() if name != "text"}
        for running, noted in zip(daemons, found, strict=True):
            began, used = time.perf_counter(), running.cpu_seconds()
            noted["hits"].append({hit.id for hit in running.client.search(one["text"], **options)})
            noted["wall"].append(1000 * (time.perf_counter() - began))
            noted["cpu"].append(1000 * (running.cpu_seconds() - used))
    return found


def measure(homes: list[Path], questions: int, search_only: bool) -> Iterator[tuple[str, ...]]:
    searches = cases(questions)
    exact = [by_exact_scan(home, searches) for home in homes]
    with ExitStack() as stack:
        daemons, starts = [], []
        for home in homes:
            began = time.perf_counter()
            daemons.append(stack.enter_context(daemon(home)))
            starts.append(f"{time.perf_counter() - began:.0f} ({daemons[-1].cpu_seconds():.0f})")
        yield "start to first answer, s (CPU)", *starts
        for group, asked in searches.items():
            found = search_in_turn(daemons, asked)
            walls, cpus = [median(one["wall"]) for one in found], [mean(one["cpu"]) for one in found]
            highs = [np.percentile(one["wall"], 95) for one in found]
            yield f"{group}, median / p95 ms", *map("{:.0f} / {:.0f}".format, walls, highs)
            yield "... mean CPU ms", *map("{:.0f}".format, cpus)
            ratios = (f"{walls[n] / walls[n - 1]:.2f} ({cpus[n] / cpus[n - 1]:.2f})" for n in range(1, len(homes)))
            yield "... times the size before (CPU)", "", *ratios
            yield (
                "... recall@10",
                *(recall(one["hits"], best.get(group)) for one, best in zip(found, exact, strict=True)),
            )
        if not search_only:
            seed = time.time_ns()  # A kept home must not take these for replays.
            yield "verbatim intake, ms an item", *(per_item(one, VERBATIM_ITEMS, seed, 1) for one in daemons)
            yield "judged intake, ms an item", *(per_item(one, JUDGED_ITEMS, seed + 1, 0) for one in daemons)
        yield "daemon's peak memory, MiB", *(f"{one.peak_megabytes():,.0f}" for one in daemons)
    yield "database, MiB", *(f"{(home / 'custodian.db').stat().st_size / 2**20:,.0f}" for home in homes)


def recall(given: list[set[str]], best: list[set[str]] | None) -> str:
    if best is None:
        return "exact"
    return f"{mean(len(got & wanted) / len(wanted) for got, wanted in zip(given, best, strict=True) if wanted):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--questions", type=int, default=QUESTIONS, help="in each of the four groups")
    parser.add_argument("--search-only", action="store_true", help="leave out intake")
    parser.add_argument("--keep", type=Path, help="keep the filled homes in this folder, and use them again")
    args = parser.parse_args()
    with ExitStack() as stack:
        homes = [args.keep / str(size) if args.keep else stack.enter_context(scratch_home()) for size in args.sizes]
        for home, size in zip(homes, args.sizes, strict=True):
            if not (home / "filled").exists():
                fill(home, size)
                (home / "filled").touch()
        table(
            ("records", *(f"{size:,}" for size in args.sizes)), list(measure(homes, args.questions, args.search_only))
        )


if __name__ == "__main__":
    main()
