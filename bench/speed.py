"""Intake and search beside mem0, in one run, on the same texts with the same embedder.

python -m venv mem0-env && mem0-env/bin/pip install mem0ai sentence-transformers
python -m bench.speed locomo10.json --mem0 mem0-env/bin/python [--workspaces FOLDER...]

A workspace is a folder as bench/workspaces.py describes. Its import ends when the last statement has been judged.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Any

from bench import corpus, locomo
from bench.harness import COMMAND, Daemon, Json, daemon, milliseconds, scratch_home, table
from custodian.inference.embedder import DEFAULT_EMBEDDER, SentenceEmbedder

FACTS, QUESTIONS, SHELL_RUNS = 300, 150, 9
BACKLOG = 3000


def per_second(running: Daemon, items: list[Json]) -> float:
    began = time.perf_counter()
    running.feed(items)
    running.await_statements()
    return len(items) / (time.perf_counter() - began)


def imported(folder: Path) -> tuple[list[Json], float]:
    """Return the entries of a workspace, and the seconds in which a running daemon takes them in and judges them."""
    with scratch_home() as home, daemon(home, approval="none") as running:

        def run(*words: object) -> Any:
            command = [COMMAND, "--home", str(home), *map(str, words), "--json"]
            return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

        began = time.perf_counter()
        entries = run("import", folder / "memory")["entries"]
        if (folder / "wiki").is_dir():
            run("import", folder / "wiki", "--notes", "truth")
        running.await_statements()
        seconds = time.perf_counter() - began
        entries += [record for record in run("list") if record["kind"] == "document"]
    return [{"text": entry["text"], "scope": folder.name} for entry in entries], seconds


def under_backlog(running: Daemon, scopes: dict[str, str]) -> tuple[float, float]:
    """Time fast searches for as long as a large file is being drained."""
    receipt = running.drop([item | {"scope": "backlog"} for item, _ in corpus.items(BACKLOG, seed=2, turn_share=1)])

    def questions():
        while True:
            for question in scopes:
                yield question
                if receipt.exists():
                    return
                time.sleep(0.02)

    return milliseconds(lambda text: running.client.search(text, scope=scopes[text], fast=True), questions())


def from_a_shell(home: Path, question: str, scope: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [COMMAND, "--home", str(home), "search", question, "--scope", scope], check=True, capture_output=True
    )
    return 1000 * (time.perf_counter() - began)


def run_mem0(python: Path, added: dict[str, list[Json]], scopes: dict[str, str]) -> Json:
    """Return its rate for each of the named sets, and its median time for a question."""
    job: Json = {"embedder": DEFAULT_EMBEDDER, "size": SentenceEmbedder().size, "questions": list(scopes.items())}
    job["add"] = {name: [(item["text"], item["scope"]) for item in items] for name, items in added.items()}
    script = Path(__file__).with_name("peer_mem0.py")
    done = subprocess.run([python, "-I", script], input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def imports(folders: list[Path], mem0: Path) -> tuple[int, float, float]:
    """Return the number of entries, and both sides' seconds. They take turns, since a machine's speed may drift."""
    count, ours, theirs = 0, 0.0, 0.0
    for entries, seconds in map(imported, folders):
        count, ours = count + len(entries), ours + seconds
        theirs += len(entries) / run_mem0(mem0, {"entries": entries}, {})["entries"]
    return count, ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo, for its turns and questions")
    parser.add_argument("--mem0", type=Path, required=True, help="the Python of an environment that has mem0ai")
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--workspaces", type=Path, nargs="+", default=[], help="agents' memory files to import")
    args = parser.parse_args()
    turns, cases = locomo.read(args.file)
    turns = turns[: args.turns]
    cases = [case for case in cases if case.evidence <= {turn["id"] for turn in turns}]
    scopes = {case.question: case.options["scope"] for case in cases[:: max(len(cases) // QUESTIONS, 1)]}
    facts = [item | {"scope": "facts"} for item, _ in corpus.items(FACTS, seed=1, turn_share=0)]

    with scratch_home() as home, daemon(home) as running:
        verbatim, judged = per_second(running, turns), per_second(running, facts)
        fast, _ = milliseconds(lambda text: running.client.search(text, scope=scopes[text], fast=True), scopes)
        full, _ = milliseconds(lambda text: running.client.search(text, scope=scopes[text]), scopes)
        shell = median(from_a_shell(home, *asked) for asked in list(scopes.items())[:SHELL_RUNS])
        busy = under_backlog(running, scopes)
    peer = run_mem0(args.mem0, {"turns": turns, "facts": facts}, scopes)

    pairs = [
        (f"verbatim intake of {len(turns)} turns, a second", verbatim, peer["turns"]),
        (f"judged intake of {FACTS} facts, a second", judged, peer["facts"]),
        ("fast search, median ms", fast, peer["search"]),
        ("full search, median ms", full, peer["search"]),
    ]
    if args.workspaces:
        count, ours, theirs = imports(args.workspaces, args.mem0)
        pairs.append((f"import of {count} entries of workspaces, fully judged, a second", count / ours, count / theirs))
    rows = [(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}") for name, ours, theirs in pairs]
    rows.append(("`custodian search`, whole process, median ms", f"{shell:.0f}", "", ""))
    rows.append(("fast search during a backlog, median / p95 ms", "{:.1f} / {:.1f}".format(*busy), "", ""))
    table(("", "Custodian", f"mem0 {peer['version']}", "ratio"), rows)


if __name__ == "__main__":
    main()
