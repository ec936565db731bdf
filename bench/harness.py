"""What the search benchmarks share: a real daemon on a scratch home, fed through its inbox, and the scoring."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from custodian import Client
from custodian.config.home import Home
from custodian.runtime.process import Runtime
from custodian.store.entities import names
from custodian.store.statements import queue_length

COMMAND = str(Path(sys.executable).with_name("custodian"))
POLL_SECONDS = 0.02
FILE_ITEMS = 5000  # Keeps a file well under the inbox's limit.
K = 10
RETRIEVED = 20  # The shortlist of a search: evidence below it was never read whole.

Json = dict[str, Any]


def submission(text: str, at: datetime, session: str = "bench", automated: bool = False, **fields: Any) -> Json:
    stamp = {"agent": "bench", "machine": "bench", "session": session, "at": at.isoformat(), "automated": automated}
    return {"text": text, "provenance": stamp, **fields}


class Daemon:
    def __init__(self, home: Path, process: subprocess.Popen[bytes]) -> None:
        self.home = home
        self.process = process
        self.client = Client(home)

    def drop(self, items: Sequence[Json]) -> Path:
        """Put one file in the inbox, and return where its receipt will be."""
        name = f"bench-{time.time_ns()}.jsonl"
        draft = self.home / "inbox" / f".{name}"
        draft.write_text("".join(json.dumps(item) + "\n" for item in items), "utf-8")
        draft.rename(draft.with_name(name))
        return self.home / "receipts" / name

    def feed(self, items: Sequence[Json]) -> list[Json]:
        """Submit, wait, and return each item's result."""
        results = []
        for start in range(0, len(items), FILE_ITEMS):
            receipt = self.drop(items[start : start + FILE_ITEMS])
            while not receipt.exists():
                self._pause()
            results += json.loads(receipt.read_text("utf-8"))["results"]
        return results

    def await_statements(self) -> None:
        """Return once the statements of every stored record have been judged, and its names weighed.

        Both happen after its receipt.
        """
        with closing(Runtime(Home(self.home))) as runtime:
            while True:
                with runtime.reading() as reader:
                    if not queue_length(reader) and not names.has_work(reader):
                        return
                self._pause()

    def _pause(self) -> None:
        if self.process.poll() is not None:
            sys.exit(f"The daemon ended:\n{(self.home / 'bench.log').read_text()[-2000:]}")
        time.sleep(POLL_SECONDS)

    def warm(self) -> None:
        """Load every model, so that no timing includes a start."""
        now = datetime.now().astimezone()
        self.feed([submission(f"The warm-up kettle holds {litres} litres.", now, scope="warm") for litres in (2, 3)])
        self.client.search("How much does the kettle hold?", scope="warm")

    def cpu_seconds(self) -> float:
        """Linux only."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        """Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return next(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM")) / 1024


@contextmanager
def scratch_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        subprocess.run([COMMAND, "--home", str(home), "init"], check=True, capture_output=True)
        yield home


@contextmanager
def daemon(home: Path, **settings: str) -> Iterator[Daemon]:
    overrides = {f"CUSTODIAN_{key.upper()}": value for key, value in {"timezone": "UTC", **settings}.items()}
    with (home / "bench.log").open("w") as log:
        process = subprocess.Popen([COMMAND, "--home", str(home), "run"], env=os.environ | overrides, stderr=log)
        try:
            running = Daemon(home, process)
            running.warm()
            yield running
        finally:
            process.terminate()
            process.wait()


def milliseconds(ask: Callable[[str], object], questions: Iterable[str]) -> tuple[float, float]:
    """The median and the 95th percentile."""
    times = []
    for question in questions:
        began = time.perf_counter()
        ask(question)
        times.append(1000 * (time.perf_counter() - began))
    median, high = np.percentile(times, [50, 95])
    return float(median), float(high)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)


@dataclass(frozen=True)
class Case:
    question: str
    evidence: frozenset[str]  # Submission ids.
    groups: tuple[str, ...]
    options: Json = field(default_factory=dict)
    answer: str = ""


def score(running: Daemon, cases: Sequence[Case], stored: set[str], fast: bool, diagnose: bool) -> None:
    """Print recall by group and, if asked, why each piece of evidence was missed."""
    rows: dict[str, list[tuple[float, ...]]] = {"all": []}
    misses: Counter[str] = Counter()
    for case in cases:
        hits = running.client.search(case.question, k=K, fast=fast, **case.options)
        found = [hit.submission_id for hit in hits]
        shares = [len(case.evidence & set(found[:k])) / len(case.evidence) for k in (5, K)]
        strong = any(hit.tier == "strong" and hit.submission_id in case.evidence for hit in hits)
        for group in ("all", *case.groups):
            rows.setdefault(group, []).append((*shares, float(bool(case.evidence & set(found[:1]))), float(strong)))
        if diagnose and (missed := case.evidence - set(found)):
            wider = running.client.search(case.question, k=RETRIEVED, fast=True, **case.options)
            for name in sorted(missed):
                retrieved = any(hit.submission_id == name for hit in wider)
                cause = "outranked" if retrieved else "not retrieved" if name in stored else "never stored"
                misses[cause] += 1
                print(f"{cause}: {name}: {case.question}", file=sys.stderr)
    lines = [(group, len(got), *map(mean, zip(*got, strict=True))) for group, got in sorted(rows.items())]
    table(("fast" if fast else "full", "questions", "recall@5", "recall@10", "hit@1", "evidence is strong"), lines)
    if diagnose:
        table(("miss", "turns"), [(cause, misses[cause]) for cause in ("never stored", "not retrieved", "outranked")])


def stored_ids(results: Iterable[Json]) -> set[str]:
    return {result["submission_id"] for result in results if result["outcome"] == "stored"}
