"""A frozen NLI model with the adapter and five-way head that are being fitted to it. All judges train this way."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from custodian.inference.downloads import WEIGHTS, Pinned, folder_of
from custodian.inference.judge.classifier import WORDS, Vocabulary
from custodian.inference.judge.deberta import Deberta
from custodian.inference.original import CPU_BATCH_TOKENS, batches
from training import fitting
from training.corpus import LABELS
from training.fitting import padded

# Each relation starts as the nearest of the NLI model's own classes.
NLI_START = {"D": "entailment", "U": "contradiction", "E": "neutral", "N": "neutral", "P": "contradiction"}
# The head has the furthest to go: its five rows start as three.
HEAD_HASTE = 3
# The labels are a model's, and a few are wrong: do not push any probability all the way to one.
SMOOTHING = 0.01


@dataclass(frozen=True)
class Recipe:
    model: Pinned
    rank: int
    first_layer: int
    epochs: int
    rate: float
    step_tokens: int = 640
    eight_bit: bool = False


@dataclass(frozen=True)
class Row:
    """One pair as tokens, with the labels that are right for it. Only the statement judge's rows have `parts`."""

    ids: Sequence[int]
    labels: str
    parts: Sequence[int] = ()


class Trainee:
    def __init__(self, recipe: Recipe, start: Path | None) -> None:
        """Without an adapter to `start` from, it has one that changes nothing yet."""
        folder = folder_of(recipe.model.name, recipe.model)
        self.recipe, self.vocabulary = recipe, Vocabulary(folder)
        self._network = Deberta(folder)
        self._words = load_file(folder / WEIGHTS)[WORDS]
        self.adapter = {name: tensor.float() for name, tensor in load_file(start).items()} if start else self._new()
        fitting.attach(self._network, self.adapter, recipe.eight_bit)

    def add_parts(self, count: int) -> None:
        table = self.adapter.setdefault("parts", torch.zeros(count, self._words.shape[1]))
        self._network.weights["parts"] = table

    def fit(self, epochs: Sequence[Sequence[Row]], rng: random.Random, minutes: float | None = None) -> None:
        tokens = self.recipe.step_tokens
        steps = [step for rows in epochs for step in fitting.in_batches(rows, lambda row: len(row.ids), tokens, rng)]
        fitting.fit(self.adapter, self._rate, steps, self._loss, minutes)

    def predict(self, rows: Sequence[Row]) -> Tensor:
        """Return the logits of each row."""
        logits = torch.empty(len(rows), len(LABELS))
        with torch.no_grad():
            for batch in batches([len(row.ids) for row in rows], CPU_BATCH_TOKENS):
                logits[batch] = self._logits([rows[index] for index in batch])
        return logits

    def calibrate(self, scale: float, shifts: Tensor | float = 0.0) -> None:
        """Calibration scales and shifts the logits, so it can live in the head's weights."""
        self.adapter["relation.weight"].mul_(scale)
        self.adapter["relation.bias"].mul_(scale).add_(shifts)

    def save(self, path: Path) -> None:
        fitting.save(self.adapter, path, self.recipe.model.name)

    def _new(self) -> dict[str, Tensor]:
        weights = self._network.weights
        layers = [
            name.removesuffix(".weight")
            for name, weight in weights.items()
            if name.startswith("layer.") and int(name.split(".")[1]) >= self.recipe.first_layer and weight.ndim == 2
        ]
        rows = [self._network.labels[NLI_START[label]] for label in LABELS]
        # The weights are halved, because the NLI model is sure of answers that are wrong for this task.
        head = {f"relation.{part}": weights[f"classifier.{part}"][rows] / 2 for part in ("weight", "bias")}
        return fitting.new_factors(self._network, [*layers, "pooler.dense"], self.recipe.rank) | head

    def _rate(self, name: str) -> float:
        return self.recipe.rate * (HEAD_HASTE if name.startswith(("relation.", "pooler.")) else 1)

    def _loss(self, rows: Sequence[Row]) -> Tensor:
        return fitting.choice_loss(self._logits(rows), allowed(rows), SMOOTHING).mean()

    def _logits(self, rows: Sequence[Row]) -> Tensor:
        inputs = {
            "words": self._words[padded([row.ids for row in rows])],
            "attention_mask": padded([[1] * len(row.ids) for row in rows]),
        }
        if rows[0].parts:
            inputs["parts"] = padded([row.parts for row in rows])
        return self._network.linear(self._network.pooled(inputs), "relation")


def allowed(rows: Sequence[Row]) -> Tensor:
    return torch.tensor([[label in row.labels for label in LABELS] for row in rows])
