"""Train, calibrate and measure the statement judge: `python -m training.train_statement_judge`."""

import argparse
import random
from collections.abc import Sequence

import torch
from torch import Tensor

from custodian.inference.downloads import LARGE_NLI, SMALL_NLI
from custodian.inference.embedder import SentenceEmbedder
from custodian.inference.judge import nli
from custodian.inference.judge.statements import CAREFUL, PARTS, QUICK, NliStatementJudge, pair_tokens
from training import fitting, statement_pairs
from training.corpus import LABELS
from training.pair_trainee import Recipe, Row, Trainee, allowed
from training.reading_corpus import read_documents
from training.statement_pairs import StatementPair, plain

# This gives each adapter's recipe, and the pair judge's adapter that it starts from.
RECIPES = {
    QUICK: (Recipe(SMALL_NLI, rank=8, first_layer=0, epochs=3, rate=1e-3, step_tokens=768, eight_bit=True), nli.QUICK),
    CAREFUL: (Recipe(LARGE_NLI, rank=8, first_layer=3, epochs=3, rate=6e-4, step_tokens=768), nli.CAREFUL),
}
# The stories are dense with changes. Of the pairs met in real logs, about this share overtakes anything.
UPDATES_IN_USE = 0.08
THRESHOLDS = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[path.stem for path in RECIPES], help="train this adapter alone")
    parser.add_argument("--epochs", type=int, help="instead of the recipe's number")
    parser.add_argument("--minutes", type=float, help="end each adapter's run within this time")
    parser.add_argument("--resume", action="store_true", help="start from the shipped adapter")
    parser.add_argument("--measure", action="store_true", help="train nothing")
    options = parser.parse_args()
    stories, embedder = [story for story in read_documents() if not story.spoken], SentenceEmbedder()
    held_out = statement_pairs.as_met(statement_pairs.mine([story for story in stories if story.held_out], embedder))
    held_out += statement_pairs.from_logs(held_out=True)
    written = [story for story in stories if not story.held_out]
    pairs = [] if options.measure else statement_pairs.mine(written, embedder)
    for path, (recipe, start) in RECIPES.items():
        if not options.measure and options.only in (None, path.stem):
            torch.manual_seed(0)
            rng, trainee = random.Random(len(pairs)), Trainee(recipe, path if options.resume else start)
            trainee.add_parts(PARTS)
            epochs = [statement_pairs.epoch(pairs, written, rng) for _ in range(options.epochs or recipe.epochs)]
            trainee.fit([rows_of(epoch, trainee) for epoch in epochs], rng, options.minutes)
            calibrate(trainee, held_out)
            trainee.save(path)
    if QUICK.exists() and CAREFUL.exists():
        measure(NliStatementJudge(), held_out)


def rows_of(pairs: Sequence[StatementPair], trainee: Trainee) -> list[Row]:
    encoded = [pair_tokens(plain(pair.older), plain(pair.newer), trainee.vocabulary) for pair in pairs]
    return [Row(tokens.ids, pair.labels, tokens.parts) for tokens, pair in zip(encoded, pairs, strict=True)]


def weights_in_use(pairs: Sequence[StatementPair]) -> Tensor:
    """Return the weight of each pair at which updates are as rare as in use."""
    is_separate = torch.tensor([pair.labels == statement_pairs.BOTH_STAY for pair in pairs])
    wanted = sum(pair.labels == "U" for pair in pairs) / UPDATES_IN_USE - (~is_separate).sum()
    return torch.where(is_separate, (wanted / is_separate.sum()).clamp(min=1), 1)


def calibrate(trainee: Trainee, pairs: Sequence[StatementPair]) -> None:
    """Fit one scale, and a shift for each class. `extends` is not told from `new` here, so those two share one."""
    rows, weights = rows_of(pairs, trainee), weights_in_use(pairs)
    logits, right = trainee.predict(rows), allowed(rows)
    scale, shifts = torch.ones((), requires_grad=True), torch.zeros(len(LABELS), requires_grad=True)
    is_free = torch.tensor([label not in statement_pairs.BOTH_STAY for label in LABELS])
    optimiser = torch.optim.Adam([scale, shifts], lr=0.03)
    for _ in range(300):
        optimiser.zero_grad()
        (fitting.choice_loss(logits * scale + shifts * is_free, right, 0) @ weights).backward()
        optimiser.step()
    print(
        f"scale {scale.item():.2f}, shifts",
        *(f"{name} {shift:.2f}" for name, shift in zip(LABELS, shifts.tolist(), strict=True)),
    )
    trainee.calibrate(scale.item(), shifts.detach())


def measure(judge: NliStatementJudge, pairs: Sequence[StatementPair]) -> None:
    """Print how often `updates` is right on held-out stories, as they are and with updates as rare as in use."""
    scores = judge.compare([(plain(pair.older), plain(pair.newer)) for pair in pairs])
    updates, weights = torch.tensor([score.updates for score in scores]), weights_in_use(pairs)
    right = torch.tensor([pair.labels == "U" for pair in pairs])
    is_task = torch.tensor([pair.older_role == "T" for pair in pairs])
    print(f"{len(pairs)} pairs, {right.sum()} of them updates")
    print("updates at  precision  as in use  recall of states  of tasks")
    for threshold in THRESHOLDS:
        found = updates >= threshold
        shares = (
            right[found].float().mean(),
            weights[found & right].sum() / weights[found].sum(),
            found[right & ~is_task].float().mean(),
            found[right & is_task].float().mean(),
        )
        print(f"{threshold:10}", *(f"{share:{width}.1%}" for share, width in zip(shares, (10, 10, 17, 9), strict=True)))


if __name__ == "__main__":
    main()
