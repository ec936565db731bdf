"""Recall on LoCoMo (Maharana et al. 2024): a record for each turn, a scope for each conversation.

python -m bench.locomo locomo10.json [--diagnose]
"""

import argparse
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.harness import Case, Daemon, Json, daemon, score, scratch_home, stored_ids, submission, table

# Category 5 asks about things that were never said, and so has no evidence to recall.
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
EVERY = 5  # Of the questions, one in this many is also put to the wrong conversation.


def read(path: Path) -> tuple[list[Json], list[Case]]:
    items, cases = [], []
    for number, sample in enumerate(json.loads(path.read_text("utf-8"))):
        scope = f"conversation-{number}"
        turns = _turns(sample["conversation"], scope)
        items += turns
        known = {turn["id"] for turn in turns}
        for qa in sample["qa"]:
            evidence = frozenset(f"{scope}-{name.replace(':', '-')}" for name in qa.get("evidence", [])) & known
            if evidence and qa["category"] in CATEGORIES:
                cases.append(Case(qa["question"], evidence, (CATEGORIES[qa["category"]], scope), {"scope": scope}))
    return items, cases


def _turns(conversation: Json, scope: str) -> list[Json]:
    items = []
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        began = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for place, turn in enumerate(conversation[session]):
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            fields = {"id": f"{scope}-{turn['dia_id'].replace(':', '-')}", "kind": "turn", "scope": scope}
            at = began + timedelta(seconds=place)
            items.append(submission(f"{turn['speaker']}: {turn['text']}{caption}", at, f"{scope}-{session}", **fields))
    return items


def misplaced(running: Daemon, items: list[Json], cases: list[Case], fast: bool) -> float:
    """Return the share of questions that get a strong hit in another conversation, with its speakers' names."""
    speakers: dict[str, dict[str, None]] = {}
    for item in items:
        speakers.setdefault(item["scope"], {})[item["text"].partition(":")[0]] = None
    scopes, strong = list(speakers), []
    for case in cases[::EVERY]:
        own = case.options["scope"]
        other = scopes[scopes.index(own) - 1]
        names = dict(zip(speakers[own], speakers[other], strict=False))
        question = "".join(names.get(part, part) for part in re.split(r"(\W+)", case.question))
        strong.append(any(hit.tier == "strong" for hit in running.client.search(question, scope=other, fast=fast)))
    return sum(strong) / len(strong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--diagnose", action="store_true", help="sort each miss by its cause")
    parser.add_argument("--fast", action="store_true", help="only the search without the reranker")
    args = parser.parse_args()
    items, cases = read(args.file)
    with scratch_home() as home, daemon(home) as running:
        stored = stored_ids(running.feed(items))
        print(f"{len(stored)} of {len(items)} turns stored\n")
        for fast in (True,) if args.fast else (True, False):
            score(running, cases, stored, fast, args.diagnose)
            table(["strong hit in the wrong conversation"], [[misplaced(running, items, cases, fast)]])


if __name__ == "__main__":
    main()
