"""The judges and the door on cases that nothing was trained or tuned on, through the real daemon.

python -m bench.judgement

The cases are model-written and model-labelled, by a writer who saw neither the code nor the training corpus. They stay
a fair measure only while nobody studies their misses, so none is printed.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.harness import Daemon, Json, daemon, scratch_home, submission, table
from custodian import operations as ops
from custodian.client.local import Local
from custodian.config.home import Home
from custodian.domain.record import Record

CASES = Path(__file__).with_name("cases")
STYLES = ("sentence", "log", "paragraph")

Active = dict[str, Record]  # These are the records of one story that stay active, by their text.


def read(name: str) -> list[Json]:
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text("utf-8").splitlines()]


def left_active(running: Daemon, name: str, stories: list[list[str]]) -> list[Active]:
    """Each story is told in a scope of its own, an hour from one text to the next."""
    began = datetime.now(UTC) - timedelta(days=1)
    left: dict[str, Active] = {f"{name}-{n}": {} for n in range(len(stories))}
    running.feed(
        [
            submission(text, began + timedelta(hours=place), f"{scope}-{place}", scope=scope)
            for scope, story in zip(left, stories, strict=True)
            for place, text in enumerate(story)
        ]
    )
    running.await_statements()
    for record in ops.list_records().via(Local(Home(running.home)).read).value:
        if record.scope in left:
            left[record.scope][record.text] = record
    return list(left.values())


def figures(case: Json, left: Active) -> Iterator[tuple[str, bool]]:
    """Return each figure that the case counts for, and whether it is so in this case."""
    label, target = case["label"], None if case["target"] is None else case["existing"][case["target"]]
    may_go = {"updates": target, "duplicate": case["new"]}.get(label)
    whole = {*case["existing"], case["new"]} - {may_go}
    true_words = {text: case["keeps"] if label == "partial" and text == target else [text] for text in whole}
    yield "a true statement hidden", not whole <= left.keys()
    yield (
        "a true statement marked as out of date",
        any(is_marked(left.get(text), words) for text, parts in true_words.items() for words in parts),
    )
    if label == "updates":
        yield "corrections caught: retired or marked", target not in left or is_marked(left[target], target)
        yield "corrections caught: retired", target not in left
    elif label == "partial":
        yield "changes to one part of a text marked", is_marked(left.get(target), case["stale"])
    elif label == "duplicate":
        yield "duplicates caught", may_go not in left
    else:
        yield "needless conflicts", any(record.conflicts_with for record in left.values())


def is_marked(record: Record | None, words: str) -> bool:
    """Return whether a mark touches these words of the record."""
    start = record.text.index(words) if record else 0
    return bool(record) and any(mark.touches(start, start + len(words)) for mark in record.marks)


def reconcile(running: Daemon, cases: list[Json]) -> None:
    found: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    stories = [[*case["existing"], case["new"]] for case in cases]
    for case, left in zip(cases, left_active(running, "reconcile", stories), strict=True):
        for figure, is_so in figures(case, left):
            found[figure]["all"].append(is_so)
            found[figure][case["style"]].append(is_so)
    columns = ("all", *STYLES)
    table(("", *columns), [(name, *(share(found[name][column]) for column in columns)) for name in sorted(found)])


def door(running: Daemon, cases: list[Json]) -> None:
    skipped = defaultdict(list)
    for case, left in zip(cases, left_active(running, "door", [[case["text"]] for case in cases]), strict=True):
        skipped[case["label"]].append(not left)
    table(("", "cases"), [("junk skipped", share(skipped["junk"])), ("keepers skipped", share(skipped["keep"]))])


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):.1%} ({sum(outcomes)} of {len(outcomes)})"


if __name__ == "__main__":
    with scratch_home() as home, daemon(home, approval="none") as running:
        reconcile(running, read("reconcile"))
        door(running, read("door"))
