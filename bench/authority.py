"""The authority check on model-labelled rules and actions: python -m bench.authority [--misses]"""

import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from custodian.authority.rules import decide
from custodian.config.settings import Settings
from custodian.domain.permission import permits
from custodian.domain.record import Kind, Provenance, Record
from custodian.inference.models import Models

A_WEDNESDAY = datetime(2026, 3, 4, 12, tzinfo=UTC)


def cases() -> Iterator[tuple[str, str, str, str]]:
    """Yield the set, the rule, the expected answer and the action of each case."""
    group, rule = "tuned on", ""
    for line in Path(__file__).with_name("authority_cases.txt").read_text("utf-8").splitlines():
        if line.startswith("== "):
            group = line[3:]
        elif line.startswith("  "):
            expected, _, action = line.strip().partition(" | ")
            yield group, rule, expected, action
        elif line and not line.startswith("#"):
            rule = line


def main() -> None:
    embedder = Models.configured(Settings()).embedder
    vector = cache(lambda text: embedder.embed([text])[0])
    stamp = Provenance(agent="bench", machine="bench", session="bench", at=A_WEDNESDAY)
    times = {"occurred_at": A_WEDNESDAY, "recorded_at": A_WEDNESDAY}
    counts: dict[str, Counter[str]] = {}
    for group, text, expected, action in cases():
        rule = Record(submission_id="rule", text=text, kind=Kind.RULE, approved=True, provenance=stamp, **times)
        answer = decide(action, [rule], None, A_WEDNESDAY, lambda a, b: float(vector(a) @ vector(b))).answer
        if answer == expected or (expected == "stop" and not permits(answer)):
            result = "right"
        elif permits(answer) == permits(expected):
            result = "other answer, same exit code"
        else:
            result = "wrongly permitted" if permits(answer) else "needlessly stopped"
        counts.setdefault(group, Counter())[result] += 1
        if result != "right" and "--misses" in sys.argv:
            print(f"{answer}, not {expected}: {action}  <-  {text}")
    for group, results in counts.items():
        print(f"{group}: {results.total()} actions; " + ", ".join(f"{n} {name}" for name, n in results.most_common()))


if __name__ == "__main__":
    main()
