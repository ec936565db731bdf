"""Does the judge come to agree with an owner whose preference differs from its default?

python -m bench.learning [--weeks 4] [--runs 3]

Each week, pairs of statements go through the real intake and models, a simulated owner answers the review as it is
offered, and the judge is refitted. Agreement is measured on other pairs, whose older statement the owner never saw.
All pairs are model-labelled, and come from the part of the corpus that the judge's adapter was not trained on.
"""

import argparse
import random
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from bench.harness import table
from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.decision import Seen
from custodian.domain.judging.findings import PairScores, Relation
from custodian.domain.judging.tuning import origin
from custodian.inference.models import Models
from custodian.inference.protocols import Judge
from custodian.intake.admit import admit
from custodian.intake.batch import take
from custodian.intake.inbox.parse import Item
from custodian.review import operations
from custodian.review.items import Answer, Topic
from custodian.review.learning import refitting
from custodian.review.learning.fitting import Example, agreement
from custodian.runtime import logs
from custodian.runtime.process import Runtime
from training.corpus import Pair, read_pairs

PAIRS_A_WEEK = 100
AGENTS = ("planner", "coder", "logger")
DEFAULT = {"D": Relation.DUPLICATE, "U": Relation.UPDATES, "E": Relation.NEW, "N": Relation.NEW, "P": Relation.NEW}

Owner = Callable[[Pair], Relation]

OWNERS: dict[str, Owner] = {
    "one agent's notes never replace": lambda pair: (
        Relation.NEW if agent_of(pair) == "logger" and pair.labels == "U" else DEFAULT[pair.labels]
    ),
    "a fuller statement replaces (against the exam)": lambda pair: (
        Relation.UPDATES if pair.labels in "EP" else DEFAULT[pair.labels]
    ),
    "as the judge was trained": lambda pair: DEFAULT[pair.labels],
}
# For each topic, these are the answers that say duplicate, updates and new.
ANSWERS = {
    Topic.APPROVAL: (Answer.OVERTURN, Answer.AGREE, Answer.BOTH),
    Topic.CONFLICT: (Answer.SAME, Answer.AGREE, Answer.OVERTURN),
    Topic.REPLACEMENT: (Answer.OLDER, Answer.AGREE, Answer.OVERTURN),
    Topic.MERGE: (Answer.AGREE, Answer.EDIT, Answer.OVERTURN),
    Topic.APART: (Answer.SAME, Answer.OVERTURN, Answer.AGREE),
}


class Remembering:
    """The real judge, reading each pair only once."""

    def __init__(self, judge: Judge) -> None:
        self.version, self.entails, self._judge = judge.version, judge.entails, judge
        self._scores: dict[tuple[str, str], PairScores] = {}

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[PairScores]:
        fresh = [pair for pair in pairs if pair not in self._scores]
        self._scores.update(zip(fresh, self._judge.compare(fresh), strict=True))
        return [self._scores[pair] for pair in pairs]


def agent_of(pair: Pair) -> str:
    return AGENTS[zlib.crc32(pair.new.encode()) % len(AGENTS)]


def live_a_week(runtime: Runtime, pairs: Sequence[Pair], owner: Owner) -> None:
    """The last of `pairs` are this week's. Each has a scope to itself, so that its statements meet no others."""
    now, entries = clock.now(), []
    by_scope = {f"pair-{n}": pair for n, pair in enumerate(pairs)}
    for scope, pair in list(by_scope.items())[-PAIRS_A_WEEK:]:
        for text, at in ((pair.old, now - timedelta(days=1)), (pair.new, now)):
            stamp = {"agent": agent_of(pair), "machine": "bench", "session": "bench", "at": at}
            seen = Seen(channel="inbox", sender="bench", at=now)
            entries.append(
                admit(Item({"text": text, "scope": scope, "provenance": stamp}), runtime.settings.zone, seen)
            )
    take(runtime, entries)
    for item in operations.queue(runtime).items:
        pair = by_scope[item.subject.scope]
        place = (Relation.DUPLICATE, Relation.UPDATES, Relation.NEW).index(owner(pair))
        answer = ANSWERS[item.topic][place] if item.topic in ANSWERS else Answer.OVERTURN
        operations.answer(runtime, [item.id], answer, pair.new if answer is Answer.EDIT else None, random=item.random)
    refitting.refit(runtime)


def simulate(models: Models, owner: Owner, lived: list[Pair], unseen: list[Pair], weeks: int) -> list[list[float]]:
    """Return the share agreed with, the share wrongly hidden and the adoptions, at first and after each week."""
    scores = models.judge.compare([(pair.old, pair.new) for pair in unseen])
    examples = [
        Example(0, pair.old, pair.new, score, origin("fact", "default", agent_of(pair)), owner(pair))
        for pair, score in zip(unseen, scores, strict=True)
    ]
    results, real_now = [], clock.now
    with TemporaryDirectory() as folder:
        runtime = Runtime(Home(Path(folder) / "home"), Settings(timezone="UTC"), models)
        with runtime.as_writer("a benchmark"):
            for week in range(weeks + 1):
                clock.now = lambda week=week: real_now() + timedelta(weeks=week)
                if week:
                    live_a_week(runtime, lived[: week * PAIRS_A_WEEK], owner)
                tuning = refitting.in_force(runtime)
                agreed, hidden = agreement((tuning, example) for example in examples)
                results.append([agreed / len(examples), hidden / len(examples), tuning.number])
    clock.now = real_now
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=int, default=4)
    parser.add_argument("--runs", type=int, default=3, help="each with the pairs in another order")
    args = parser.parse_args()
    logs.configure()
    models = Models.configured(Settings())
    models = replace(models, judge=Remembering(models.judge))
    pairs = [pair for pair in read_pairs() if pair.held_out and not pair.topic.startswith(("language-", "long-"))]
    olds = sorted({pair.old for pair in pairs})
    aside = set(random.Random(0).sample(olds, len(olds) * 2 // 5))
    lived, unseen = ([pair for pair in pairs if (pair.old in aside) == wanted] for wanted in (False, True))
    if args.weeks * PAIRS_A_WEEK > len(lived):
        parser.error(f"The corpus lasts {len(lived) // PAIRS_A_WEEK} weeks.")
    rows = []
    for name, owner in OWNERS.items():
        orders = (random.Random(run).sample(lived, len(lived)) for run in range(args.runs))
        runs = [simulate(models, owner, order, unseen, args.weeks) for order in orders]
        weekly = [f"{mean(run[week][0] for run in runs):.1%}" for week in range(args.weeks + 1)]
        hidden = " to ".join(f"{mean(run[week][1] for run in runs):.1%}" for week in (0, -1))
        rows.append((name, *weekly, hidden, f"{sum(run[-1][2] > 0 for run in runs)} of {len(runs)}"))
    print(f"Agreement on {len(unseen)} unseen pairs, the mean of {args.runs} runs. Judge: {models.judge.version}\n")
    weeks = (f"week {week}" for week in range(1, args.weeks + 1))
    table(("owner", "at first", *weeks, "wrongly hidden", "runs that adopted"), rows)


if __name__ == "__main__":
    main()
