"""Writers and readers against the real daemon while it is killed, its disk fills, its LLM dies and its clock jumps.

python -m bench.soak [--kills 1000] [--llm MODEL.gguf]

Linux only. Filling the disk needs root, to mount a small one. Exits 1 if anything is lost, doubled or broken.
"""

import argparse
import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from multiprocessing.synchronize import Event
from pathlib import Path

from bench import corpus, soak_statements
from bench.harness import COMMAND, table
from custodian import Client, CustodianError
from custodian.client.local import Local
from custodian.config.home import Home
from custodian.files import write_atomically
from custodian.intake.inbox.attempts import MOST_ATTEMPTS
from custodian.intake.inbox.folder import Inbox
from custodian.runtime.status import last_status

WRITERS, READERS = 8, 4
FILE_ITEMS = 10
# The rest are judged, which on two cores is what sets the length of the run.
TURN_SHARE = 0.85
# The faults come in the first part. The rest runs undisturbed, to show whether memory grows.
FAULTY_SHARE = 0.6
PATIENCE_SECONDS = 600
# One kill in this many comes while the daemon is starting.
EARLY_KILLS = 10


def write(home: Path, number: int, count: int, allowed: "multiprocessing.sharedctypes.Synchronized[float]") -> None:
    client = Client(home, agent=f"writer-{'abcdefgh'[number]}")
    items = [item for item, _ in corpus.items(count, seed=number, turn_share=TURN_SHARE)]
    items = [{"text": item["text"], "kind": item.get("kind"), "id": str(n)} for n, item in enumerate(items)]
    for n in range(0, count, soak_statements.EVERY):
        items[n] |= soak_statements.entry(number, n // soak_statements.EVERY)
    for start in range(0, count, FILE_ITEMS):
        while True:
            # The writers are out of step, so that every run of the daemon finds new work.
            if start + FILE_ITEMS * (number / WRITERS - 1) < allowed.value * count:
                with suppress(CustodianError):  # The disk is full: nothing was submitted, so try again.
                    client.submit_many(items[start : start + FILE_ITEMS])
                    break
            time.sleep(0.2)


def read(home: Path, number: int, done: Event, tally: "multiprocessing.Queue[Counter[str]]") -> None:
    """Through the daemon while it lives, and straight from the database while it does not."""
    local, chance, seen = Local(Home(home), f"reader-{number}"), random.Random(number), Counter[str]()
    while not done.wait(0.5):
        try:
            local.read("search.search", {"query": {"text": corpus.question(corpus.parts(chance)), "fast": True}})
            local.read("records.listing", {"limit": 5})
            seen["reads"] += 2
        except Exception as error:
            seen[f"{type(error).__name__}: {error}"] += 1
    tally.put(seen)


class Soak:
    def __init__(self, home: Home, llm: str | None) -> None:
        self.home, self.local = home, Local(home)
        self.env = {**os.environ, "CUSTODIAN_HOME": str(home.path), "CUSTODIAN_LLM_MODEL": llm or ""}
        self.log = Path(tempfile.mkstemp(suffix=".log")[1])
        self.set_clock(0)

    def launch(self) -> None:
        with self.log.open("a") as log:
            self.daemon = subprocess.Popen([sys.executable, "-m", "bench.soak_daemon", "run"], env=self.env, stderr=log)

    def start(self) -> None:
        self.launch()
        self.until(lambda: (status := last_status(self.home)) and status.pid == self.daemon.pid)

    def until(self, condition: Callable[[], object]) -> None:
        """The daemon has hung if it has logged and compared nothing for a long time."""
        deadline, progress = time.monotonic() + PATIENCE_SECONDS, self.progress()
        while not condition():
            if time.monotonic() > deadline and progress != (progress := self.progress()):
                deadline = time.monotonic() + PATIENCE_SECONDS
            if self.daemon.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The daemon ended or hung. Its log is {self.log}")
            time.sleep(0.05)

    def progress(self) -> tuple[int, int]:
        return self.log.stat().st_size, soak_statements.waiting(self.home)

    def kill(self) -> str:
        """Returns what the daemon had in hand. It is never killed so often at one item that it would reject that."""
        self.until(lambda: self._most_attempts() < MOST_ATTEMPTS - 1)
        self.daemon.kill()
        self.daemon.wait()
        if any(self.home.inbox.glob(".claimed/*")):
            return "in intake"
        return "with statements waiting" if soak_statements.waiting(self.home) else "idle"

    def _most_attempts(self) -> int:
        with suppress(OSError):
            return max((claim.attempts()[1] for claim in Inbox.all_of(self.home)[0].claims()), default=0)
        return MOST_ATTEMPTS

    def settled(self) -> bool:
        time.sleep(0.5)
        return self.drained() and not soak_statements.waiting(self.home)

    def drained(self) -> bool:
        return not any(self.home.inbox.glob("*.json")) and not any(self.home.inbox.glob(".claimed/*"))

    def set_clock(self, hours: float) -> None:
        write_atomically(self.home.path / "clock-shift", str(hours * 3600))

    def fill_disk(self, release: Callable[[], None]) -> None:
        ballast = self.home.path.parent / "ballast"
        errors = self.log.read_text().count("intake failed")
        release()
        self.until(lambda: not self.drained())
        with suppress(OSError), ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        self.until(lambda: self.log.read_text().count("intake failed") > errors)
        ballast.unlink()

    def kill_llm(self) -> int:
        """Two facts that cannot simply replace each other make a conflict, which wakes the LLM."""
        texts = ["The depot opens at 7 and closes at 18.", "The depot now closes at 20."]
        Client(self.home.path, agent="soak").submit_many([{"text": text, "scope": "llm"} for text in texts])

        def children() -> list[int]:
            lists = Path(f"/proc/{self.daemon.pid}/task").glob("*/children")
            with suppress(OSError):
                return [int(pid) for path in lists for pid in path.read_text().split()]
            return []

        self.until(children)
        for pid in (found := children()):
            os.kill(pid, signal.SIGKILL)
        return len(found)

    def sizes(self) -> list[int]:
        status = Path(f"/proc/{self.daemon.pid}/status").read_text()
        resident = next(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmRSS"))
        return [resident >> 10, Path(f"{self.home.database}-wal").stat().st_size >> 20]


@contextmanager
def small_disk() -> Iterator[tuple[Path, bool]]:
    with tempfile.TemporaryDirectory() as folder:
        mounted = not subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "soak", folder], check=False).returncode
        try:
            yield Path(folder), mounted
        finally:
            if mounted:
                subprocess.run(["umount", "--lazy", folder], check=True)


def run(soak: Soak, args: argparse.Namespace, mounted: bool) -> bool:
    home, each, chance = soak.home.path, args.submissions // WRITERS, random.Random(1)
    allowed, done, tally = multiprocessing.Value("d", 0.0), multiprocessing.Event(), multiprocessing.Queue()
    writers = [
        multiprocessing.Process(target=write, args=(home, n, each, allowed), daemon=True) for n in range(WRITERS)
    ]
    readers = [multiprocessing.Process(target=read, args=(home, n, done, tally), daemon=True) for n in range(READERS)]
    for process in (*writers, *readers):
        process.start()

    def allow(share: float) -> None:
        allowed.value = share

    kills, began = Counter[str](), time.monotonic()
    for kill in range(1, args.kills + 1):
        soak.launch() if (early := kill % EARLY_KILLS == 0) else soak.start()
        allow(FAULTY_SHARE * kill / args.kills)
        soak.set_clock({args.kills // 3: 49, args.kills // 2: -5}.get(kill, 0))
        time.sleep(chance.uniform(0.1, 1.5))
        in_hand = soak.kill()
        kills["while starting" if early else in_hand] += 1
    seconds_a_kill = (time.monotonic() - began) / max(args.kills, 1)
    soak.start()
    if mounted:
        soak.fill_disk(lambda: allow(FAULTY_SHARE + 0.05))
    llm_kills = soak.kill_llm() if args.llm else 0
    sizes = []
    for share in (0.7, 0.8, 0.9, 1.0):
        soak.set_clock(49 if share == 0.8 else 0)
        allow(share)
        time.sleep(2)
        soak.until(soak.drained)
        sizes.append([round(share * args.submissions), *soak.sizes()])
    soak.until(lambda: not any(writer.is_alive() for writer in writers) and soak.settled())
    done.set()
    reads = sum((tally.get() for _ in readers), Counter[str]())

    decided = Counter((d["agent"], d["submission_id"]) for d in soak.local.read("records.log", {}) if d["seen"])
    sent = {(f"writer-{letter}", str(n)) for letter in "abcdefgh" for n in range(each)}
    answered = [r for path in soak.home.receipts.glob("writer-*") for r in json.loads(path.read_text())["results"]]
    overtakings, statement_faults = soak_statements.outcome(soak.home)
    faults = {
        **statement_faults,
        "lost": len(sent - decided.keys()),
        "doubled": sum(count > 1 for count in decided.values()),
        "without a receipt": len(sent) - len(answered),
        "rejected": sum(result["outcome"] == "rejected" for result in answered),
        "reader errors": reads.total() - reads["reads"],
        "verify problems": len(soak.local.read("records.verify", {})),
    }
    done_to_it = {"submissions": len(sent), "SIGKILLs": args.kills, "disk full": int(mounted), "LLM kills": llm_kills}
    done_to_it["overtakings"] = overtakings
    table([*done_to_it, "reads", *faults], [[*done_to_it.values(), reads.pop("reads"), *faults.values()]])
    table(["submissions so far", "daemon MB", "WAL MB"], sizes)
    table([*(f"kills {when}" for when in kills), "seconds a kill"], [[*kills.values(), seconds_a_kill]])
    print(*reads.items(), sep="\n")
    return overtakings > 0 and not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--llm", help="a GGUF file, whose process is killed once")
    args = parser.parse_args()
    began = datetime.now(UTC)
    with small_disk() as (folder, mounted):
        subprocess.run([COMMAND, "--home", str(folder / "home"), "init", "--json"], check=True, capture_output=True)
        soak = Soak(Home(folder / "home"), args.llm)
        try:
            whole = run(soak, args, mounted)
        finally:
            soak.daemon.terminate()
            soak.daemon.wait()
    print(f"{(datetime.now(UTC) - began).total_seconds():.0f} s; the daemon's log is {soak.log}")
    sys.exit(not whole)


if __name__ == "__main__":
    main()
