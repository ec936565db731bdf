"""What a night's reflection costs as the store grows, and as more has changed.

    python -m bench.reflection [--records 100000] [--real-judge]

Vectors are synthetic: the sum of a random vector for each part of a statement. The judge is a stand-in that counts
the pairs and finds each new, unless --real-judge is given. The store is loaded without a log or entities and marked
as reflected on; the changed records go through the writer, with both. Views are on, and are timed apart.
"""

import argparse
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from bench import corpus
from bench.harness import Json, table
from bench.preload import preload
from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.judging.findings import PairScores
from custodian.domain.record import Record
from custodian.inference.protocols import Judge, Vectors
from custodian.intake import outcomes
from custodian.runtime.process import Runtime
from custodian.store.index.search_index import Passage
from custodian.store.queries import reflection as store
from custodian.upkeep.reflection import reflect
from custodian.upkeep.views.building import build

SIZE = 384
CHANGES = (0, 10, 100, 1000)
FOLDERS = 200


class CountingJudge:
    version = "counting"
    pairs = 0

    def __init__(self, real: Judge | None) -> None:
        self._real = real

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[PairScores]:
        self.pairs += len(pairs)
        return self._real.compare(pairs) if self._real else [PairScores(0, 0, 0, 1)] * len(pairs)

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return [0.0] * len(pairs)


@cache
def _part(part: str) -> Vectors:
    return np.random.default_rng(zlib.crc32(part.encode())).standard_normal(SIZE, np.float32)


def _vector(item: Json) -> Vectors:
    vector: Vectors = np.sum([_part(part) for part in item["parts"]], axis=0)
    return vector / np.linalg.norm(vector)


def store_logged(runtime: Runtime, items: Iterable[Json]) -> None:
    with runtime.writing() as writer:
        for item in items:
            times = {"occurred_at": item["provenance"]["at"], "recorded_at": clock.now()}
            record = Record.model_validate({**item, **times, "id": f"r_{item['id']}", "submission_id": item["id"]})
            passages = {record.text: [Passage(0, len(record.text), _vector(item))]}
            writer.apply(outcomes.stored(record, "Loaded by a benchmark.", "bench"), passages)


def measure(home: Path, records: int, real_judge: bool) -> Iterator[tuple[object, ...]]:
    runtime = Runtime(Home(home), Settings(timezone="UTC"))
    judge = CountingJudge(runtime.models.judge if real_judge else None)
    judge.compare([("It is warm.", "It is warm.")])
    runtime.models = replace(runtime.models, judge=judge, llm=None)
    items = ({**item, "parts": parts} for item, parts in corpus.items(records + sum(CHANGES), seed=1, turn_share=0))
    old = ({**item, "folder": f"old/{n % FOLDERS}"} for n, item in enumerate(islice(items, records)))
    preload(home, old, _vector)
    with runtime.as_writer("a benchmark"):
        with runtime.writing() as writer:
            for step in ("pairs", "filing"):
                store.advance(writer, step, store.last_change(writer))
        with runtime.reading() as reader:
            # The vectors are loaded, as they are in a daemon that has answered one search.
            runtime.cache.current(reader)
        began = time.perf_counter()
        written = build(runtime, lambda: False)
        yield records, "first build", "", "", written, time.perf_counter() - began
    for count in CHANGES:
        with runtime.as_writer("a benchmark"):
            store_logged(runtime, islice(items, count))
            judge.pairs, runtime.settings.views = 0, False
            began = time.perf_counter()
            reflect(runtime)
            reflected, runtime.settings.views = time.perf_counter(), True
            written = build(runtime, lambda: False)
            yield records, count, judge.pairs, reflected - began, written, time.perf_counter() - reflected
    runtime.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--real-judge", action="store_true")
    options = parser.parse_args()
    rows: list[tuple[object, ...]] = []
    for records in (options.records // 20, options.records):
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(Path(folder) / "home", records, options.real_judge)
    table(("records", "changed", "pairs judged", "reflection, s", "views written", "views, s"), rows)


if __name__ == "__main__":
    main()
