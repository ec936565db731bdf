"""Do facts survive among automation summaries and notes on the same subjects? With routing on and off.

python -m bench.routing

The facts and questions in questions.jsonl are model-written. The summaries and notes are generated from each fact's
question, so they share its subject and wording, and never hold its answer.
"""

import argparse
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from bench.harness import Daemon, Json, daemon, scratch_home, submission, table
from bench.preload import preload
from custodian.text.words import FUNCTION_WORDS

AUTOMATED_SHARE = 0.45
JOBS = ("Nightly digest", "Hourly monitor", "Inbox triage", "Weekly audit", "Morning briefing")
REPORTS = (
    "{job} {n}: looked into {topic}; {count} items reviewed and {few} flagged for follow-up.",
    "{job} {n} covered {topic} and {other}, processing {count} entries with {few} warnings.",
    "{job} {n} listed {few} open reminders about {topic}, out of {count} in the queue.",
)
NOTES = (
    "Reading notes {n} on {topic}. Opinions differ, and most guides suggest writing down what you decide.",
    "Meeting {n}: someone raised {topic}, then the talk moved on to {other}. Nothing was settled.",
    "Idea {n}: a checklist for {topic}, perhaps combined with one for {other}. It would take {few} evenings.",
    "Clipping {n}: {count} readers wrote in about {topic}. The column promises more next issue.",
)


def clutter(rows: list[Json], templates: tuple[str, ...], count: int, rng: random.Random) -> list[str]:
    def topic() -> str:
        asked = rng.choice(rows)["question"].rstrip("?").split()
        return " ".join(word for word in asked if word.lower() not in FUNCTION_WORDS)

    return [
        rng.choice(templates).format(
            job=rng.choice(JOBS), n=n, topic=topic(), other=topic(), count=rng.randint(10, 400), few=rng.randint(2, 9)
        )
        for n in range(count)
    ]


def fill(home: Path, rows: list[Json], notes: int) -> None:
    """Summaries are loaded as they are, past the door and the judge, so that only search is measured."""
    rng, now = random.Random(0), datetime.now(UTC)
    summaries = round((notes + len(rows)) * AUTOMATED_SHARE / (1 - AUTOMATED_SHARE))
    items = [submission(row["fact"], now - timedelta(days=60), id=f"fact-{n}") for n, row in enumerate(rows)]
    for kind, templates, count in (("document", NOTES, notes), ("summary", REPORTS, summaries)):
        for n, text in enumerate(clutter(rows, templates, count, rng)):
            at = now - timedelta(hours=rng.randint(1, 1400))
            items.append(submission(text, at, automated=kind == "summary", id=f"{kind}-{n}", kind=kind))
    preload(home, items)
    print(f"{len(rows)} facts, {notes} note passages, {summaries} automation summaries\n")


def places(running: Daemon, rows: list[Json], fast: bool) -> list[float]:
    found = [[hit.submission_id for hit in running.client.search(row["question"], fast=fast)] for row in rows]
    shares = [mean(float(f"fact-{n}" in ids[:k]) for n, ids in enumerate(found)) for k in (1, 5, 10)]
    return [*shares, mean(float(name.startswith("summary")) for ids in found for name in ids)]


def tiers(running: Daemon, rows: list[Json], fast: bool) -> list[str]:
    counts = []
    for field in ("question", "prompt", "unanswerable"):
        found = [running.client.search(row[field], fast=fast, kinds=["fact"]) for row in rows]
        strong = [{hit.submission_id for hit in hits if hit.tier == "strong"} for hits in found]
        count = sum(bool(ids) if field == "unanswerable" else f"fact-{n}" in ids for n, ids in enumerate(strong))
        counts.append(f"{count} of {len(rows)}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=3000)
    args = parser.parse_args()
    rows = [json.loads(line) for line in Path(__file__).with_name("questions.jsonl").read_text("utf-8").splitlines()]
    modes = {"fast": True, "full": False}
    lines = []
    with scratch_home() as home:
        fill(home, rows, args.notes)
        for routing in ("off", "on"):
            with daemon(home, routing=routing) as running:
                lines += [(routing, mode, *places(running, rows, fast)) for mode, fast in modes.items()]
                if routing == "on":
                    strong = [(mode, *tiers(running, rows, fast)) for mode, fast in modes.items()]
    table(("routing", "search", "fact first", "in top 5", "in top 10", "summaries' share of hits"), lines)
    table(("facts only", "question: fact is strong", "instruction: fact is strong", "unanswerable: any strong"), strong)


if __name__ == "__main__":
    main()
