"""Train, calibrate and measure the judge's adapters: `python -m training.train_judge`."""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from custodian.domain.judging.findings import Relation, Thresholds, relate
from custodian.inference.downloads import LARGE_NLI, SMALL_NLI
from custodian.inference.judge.nli import CAREFUL, QUICK, NliJudge
from custodian.inference.judge.statements import NliStatementJudge
from custodian.text.numbers.spelling import respell_pair
from training import augment
from training.corpus import LABELS, PAIRS, Pair, read_pairs
from training.pair_trainee import Recipe, Row, Trainee

RECIPES = {
    QUICK: Recipe(SMALL_NLI, rank=8, first_layer=0, epochs=3, rate=1.2e-3),
    # Leaving the lowest layers alone saves a quarter of the backward pass.
    CAREFUL: Recipe(LARGE_NLI, rank=8, first_layer=3, epochs=6, rate=6e-4),
}
# A resumed run learns more slowly, so that it keeps what the earlier ones learned.
RESUMED_RATE = 0.5
# In pairs/logs/, N may add a detail, and D has the same value but may say more.
LOG_LABELS = {"N": "NE", "D": "DEN"}
TEMPERATURES = [step / 20 for step in range(12, 41)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[path.stem for path in RECIPES], help="train this adapter alone")
    parser.add_argument("--epochs", type=int, help="instead of the recipe's number")
    parser.add_argument("--minutes", type=float, help="end each adapter's run within this time")
    parser.add_argument("--resume", action="store_true", help="start from the shipped adapter")
    parser.add_argument("--measure", action="store_true", help="train nothing")
    options = parser.parse_args()
    torch.manual_seed(0)
    pairs = read_pairs()
    written, held_out = [p for p in pairs if not p.held_out], [p for p in pairs if p.held_out]
    for path, recipe in RECIPES.items():
        if not options.measure and options.only in (None, path.stem):
            epochs = recipe.epochs if options.epochs is None else options.epochs
            rate = recipe.rate * (RESUMED_RATE if options.resume else 1)
            trainee = Trainee(replace(recipe, epochs=epochs, rate=rate), path if options.resume else None)
            train(trainee, path, written, held_out, options.minutes)
    measure(held_out)


def train(
    trainee: Trainee, path: Path, written: Sequence[Pair], held_out: Sequence[Pair], minutes: float | None
) -> None:
    rng = random.Random(len(written))
    epochs = [[*augment.epoch(written, rng), *log_pairs(rng)] for _ in range(trainee.recipe.epochs)]
    trainee.fit([_rows(epoch, trainee) for epoch in epochs], rng, minutes)
    temperature = _temperature(trainee.predict(_rows(held_out, trainee)), held_out)
    print(f"{path.stem}: temperature {temperature}")
    trainee.calibrate(1 / temperature)
    trainee.save(path)


def log_pairs(rng: random.Random) -> Iterator[Pair]:
    """Return each pair of log lines as an agent might send it: once with its headings, and once without."""
    for pair in read_pairs(PAIRS / "logs"):
        if pair.held_out:
            continue
        pair = replace(pair, labels=LOG_LABELS.get(pair.labels, pair.labels))
        joint = rng.choice((": ", ": ", " - "))
        yield replace(pair, old=pair.old.replace(" :: ", joint), new=pair.new.replace(" :: ", joint))
        old, new = (line.rpartition(" :: ")[2] for line in (pair.old, pair.new))
        if old != new:
            yield replace(pair, old=old, new=new)


def _rows(pairs: Sequence[Pair], trainee: Trainee) -> list[Row]:
    words = trainee.vocabulary
    return [Row(words.join(*map(words.tokens, respell_pair(pair.old, pair.new))), pair.labels) for pair in pairs]


def _temperature(logits: torch.Tensor, pairs: Sequence[Pair]) -> float:
    labels = torch.tensor([LABELS.index(pair.labels) for pair in pairs])
    return min(TEMPERATURES, key=lambda t: torch.nn.functional.cross_entropy(logits / t, labels).item())


def measure(held_out: Sequence[Pair]) -> None:
    """Print what the judge, with its thresholds and guards, does with each label of the held-out pairs."""
    bystanders = list(augment.bystanders(held_out))
    judge = NliJudge(SMALL_NLI.name, second=NliStatementJudge())
    counts: dict[tuple[str, str], Counter[Relation]] = defaultdict(Counter)
    for pairs in (held_out, bystanders):
        for pair, scores in zip(pairs, judge.compare([(pair.old, pair.new) for pair in pairs]), strict=True):
            part = pair.topic if pair.topic.startswith("language-") else "general"
            relation = relate(pair.old, pair.new, scores, Thresholds()).relation
            counts["bystanders" if pairs is bystanders else part, pair.labels][relation] += 1
    print(f"{'':12} label  pairs", *(f"{relation:>9}" for relation in Relation))
    for (part, label), found in sorted(counts.items()):
        print(f"{part:12} {label:5} {found.total():6}", *(f"{found[relation]:9}" for relation in Relation))


if __name__ == "__main__":
    main()
