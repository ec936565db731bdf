"""Writers and readers against the real daemon while it is killed, its disk fills, its LLM dies and its clock jumps.

python -m bench.soak [--kills 1000] [--submissions 20000] [--llm MODEL.gguf]

Linux only. Filling the disk needs root, to mount a small one. Exits 1 if anything is lost, doubled or broken.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness import COMMAND, table
from bench.soak import statements
from bench.soak.agents import Agents
from bench.soak.kills import Killer
from bench.soak.rig import Rig
from custodian import operations as ops
from custodian.client.local import Local
from custodian.config.home import Home
from custodian.store.jobs import RunOutcome
from custodian.upkeep.backup import backups
from custodian.upkeep.jobs.registry import JOBS

# The kills come in the first part. The rest runs in one process, to show whether its memory grows.
KILLED_SHARE = 0.6


@contextmanager
def small_disk() -> Iterator[tuple[Path, bool]]:
    with tempfile.TemporaryDirectory() as folder:
        mounted = not subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "soak", folder], check=False).returncode
        try:
            yield Path(folder), mounted
        finally:
            if mounted:
                subprocess.run(["umount", "--lazy", folder], check=True)


def kill_often(rig: Rig, agents: Agents, kills: int) -> Counter[str]:
    killer, jumps = Killer(rig), {kills // 3: 49, kills // 2: -54, 2 * kills // 3: 6}
    for kill in range(1, kills + 1):
        agents.allow(KILLED_SHARE * kill / kills)
        rig.move_clock(hours=jumps.get(kill, 0))
        killer.start_and_kill()
        if kill % 50 == 0:
            print(f"{kill} kills", file=sys.stderr, flush=True)
    return killer.struck


def take_the_rest(rig: Rig, agents: Agents) -> list[list[int]]:
    """Returns the sizes after each tenth of the submissions."""
    sizes = []
    for share in (0.7, 0.8, 0.9, 1.0):
        agents.allow(share)
        time.sleep(2)
        rig.until(rig.is_drained, every=0.5)
        sizes.append([round(share * len(agents.submissions)), *rig.megabytes()])
    rig.until(lambda: agents.have_sent_all() and rig.is_drained() and not rig.uncompared(), every=0.5)
    return sizes


def run_every_job(rig: Rig) -> int:
    """A week passes. Returns how many jobs, each of which was killed before, do not end well now."""
    now = rig.move_clock(days=8)

    def ended(job: str) -> list[RunOutcome]:
        return [run.outcome for run in rig.runs(job)[:1] if run.concluded and run.started_at >= now]

    rig.until(lambda: all(map(ended, JOBS)) and rig.is_drained() and not rig.uncompared(), every=0.5)
    return sum(ended(job) != [RunOutcome.OK] for job in JOBS)


def losses(home: Home, sent: set[tuple[str, str]]) -> dict[str, int]:
    local = Local(home)
    log = ops.log().via(local.read).json
    decided = Counter((decision["agent"], decision["submission_id"]) for decision in log if decision["seen"])
    answered = [r for path in home.receipts.glob("writer-*") for r in json.loads(path.read_text())["results"]]
    receipted = {result["decision_id"] for result in answered}
    return {
        "lost": len(sent - decided.keys()),
        "doubled": sum(count > 1 for count in decided.values()) + len(answered) - len(receipted),
        "without a receipt": len(sent) - len(receipted),
        "receipts without a decision": len(receipted - {decision["id"] for decision in log}),
        "rejected": sum(result["outcome"] == "rejected" for result in answered),
        "damaged backups": sum(not backup.is_intact() for backup in backups(home)),
        "verify problems": len(ops.verify().via(local.read).json),
    }


def run(rig: Rig, args: argparse.Namespace, mounted: bool) -> bool:
    agents, began = Agents(rig.home, args.submissions), time.monotonic()
    struck = kill_often(rig, agents, args.kills)
    seconds_a_kill = (time.monotonic() - began) / max(args.kills, 1)
    rig.start(args.llm)
    if mounted:
        rig.fill_disk(lambda: agents.allow(KILLED_SHARE + 0.05))
    llm_kills = rig.kill_llm() if args.llm else 0
    sizes = take_the_rest(rig, agents)
    failed_jobs = run_every_job(rig)
    errors = agents.stop_reading()
    reads = errors.pop("reads", 0)

    overtakings, faults = rig.read(statements.outcome)
    faults = {**losses(rig.home, agents.submissions), **faults, "failed jobs": failed_jobs}
    faults["reader errors"] = errors.total()
    done = {"submissions": len(agents.submissions), "SIGKILLs": args.kills, "seconds a kill": seconds_a_kill}
    done |= {"disk full": int(mounted), "LLM kills": llm_kills, "overtakings": overtakings, "reads": reads}
    table(["done", ""], done.items())
    table(["kills", ""], sorted(struck.items()))
    table(["faults", ""], [*faults.items(), *errors.items()])
    table(["submissions so far", "daemon MB", "WAL MB"], sizes)
    return overtakings > 0 and not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--llm", help="a GGUF file, whose process is killed once")
    args, began = parser.parse_args(), time.monotonic()
    with small_disk() as (folder, mounted):
        subprocess.run([COMMAND, "--home", str(folder / "home"), "init", "--json"], check=True, capture_output=True)
        rig = Rig(Home(folder / "home"))
        try:
            whole = run(rig, args, mounted)
        finally:
            rig.kill()
    print(f"{time.monotonic() - began:.0f} s; the daemon's log is {rig.log}")
    sys.exit(not whole)


if __name__ == "__main__":
    main()
