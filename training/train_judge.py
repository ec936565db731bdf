"""Train, calibrate and measure the judge's adapters: `python -m training.train_judge`."""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from custodian.config.settings import Settings
from custodian.domain.judging.findings import Relation, Thresholds, relate
from custodian.inference.judge.deberta import Deberta, Vocabulary, model_files
from custodian.inference.judge.nli import CAREFUL, CAREFUL_MODEL, QUICK, NliJudge
from custodian.inference.loading import pick_device, pick_dtype
from training import augment, lora
from training.corpus import LABELS, Pair, read_pairs

QUICK_MODEL = Settings.model_fields["judge"].default
RECIPES = {
    QUICK: lora.Recipe(QUICK_MODEL, rank=8, first_layer=0, epochs=3, rate=1.2e-3),
    # Leaving the lowest layers alone saves a quarter of the backward pass.
    CAREFUL: lora.Recipe(CAREFUL_MODEL, rank=8, first_layer=3, epochs=6, rate=6e-4),
}
TEMPERATURES = [step / 20 for step in range(12, 41)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[path.stem for path in RECIPES], help="train this adapter alone")
    parser.add_argument("--epochs", type=int, help="instead of the recipe's number")
    parser.add_argument("--resume", action="store_true", help="start from the shipped adapter")
    parser.add_argument("--measure", action="store_true", help="train nothing")
    options = parser.parse_args()
    pairs = read_pairs()
    written, held_out = [p for p in pairs if not p.held_out], [p for p in pairs if p.held_out]
    for path, recipe in RECIPES.items():
        if not options.measure and options.only in (None, path.stem):
            epochs = recipe.epochs if options.epochs is None else options.epochs
            train(replace(recipe, epochs=epochs), path, written, held_out, options.resume)
    measure(held_out)


def train(recipe: lora.Recipe, path: Path, written: Sequence[Pair], held_out: Sequence[Pair], resume: bool) -> None:
    torch.manual_seed(0)
    files, device = model_files(recipe.model, local_only=False), pick_device()
    trainee = lora.Trainee(Deberta(files, device, pick_dtype(device)), Vocabulary(files))
    if resume:
        trainee.adapter = {name: tensor.float().to(device) for name, tensor in load_file(path).items()}
    else:
        trainee.start(recipe)
    if recipe.epochs:
        trainee.fit(written, recipe, random.Random(len(written)))
    temperature = _temperature(trainee.predict(held_out), held_out)
    print(f"{path.stem}: temperature {temperature}")
    # Calibration is a division of the logits, so it can live in the head's weights.
    tensors = {
        name: (tensor.detach() / (temperature if name.startswith("relation.") else 1)).half().cpu().contiguous()
        for name, tensor in trainee.adapter.items()
    }
    save_file(tensors, path, {"model": recipe.model, "temperature": str(temperature)})


def _temperature(logits: torch.Tensor, pairs: Sequence[Pair]) -> float:
    labels = torch.tensor([LABELS.index(pair.labels) for pair in pairs])
    return min(TEMPERATURES, key=lambda t: torch.nn.functional.cross_entropy(logits / t, labels).item())


def measure(held_out: Sequence[Pair]) -> None:
    """Print what the judge, with its thresholds and guards, does with each label of the held-out pairs."""
    bystanders = list(augment.bystanders(held_out))
    judge = NliJudge(QUICK_MODEL)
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
