"""Fit a low-rank adapter and a five-way head on top of a frozen NLI model."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from custodian.inference.judge.deberta import Deberta, Vocabulary
from custodian.inference.judge.nli import BATCH_TOKENS, batches
from custodian.text.numbers.spelling import respell_pair
from training import augment
from training.corpus import LABELS, Pair

# Each relation starts as the nearest of the NLI model's own classes.
NLI_START = {"D": "entailment", "U": "contradiction", "E": "neutral", "N": "neutral", "P": "contradiction"}
STEP_TOKENS = 640
WARM_UP = 0.06
# The head has the furthest to go: its five rows start as three.
HEAD_HASTE = 3
# The labels are a model's, and a few are wrong: do not push any probability all the way to one.
SMOOTHING = 0.01


@dataclass(frozen=True)
class Recipe:
    model: str
    rank: int
    first_layer: int
    epochs: int
    rate: float


@dataclass
class Trainee:
    """A frozen model, and the adapter that is being fitted to it."""

    model: Deberta
    words: Vocabulary
    adapter: dict[str, Tensor] = field(default_factory=dict)

    def start(self, recipe: Recipe) -> None:
        """An adapter that changes nothing yet."""
        adapter = {}
        for name, weight in self.model.weights.items():
            in_layers = name.startswith("layer.") and int(name.split(".")[1]) >= recipe.first_layer
            if weight.ndim == 2 and (in_layers or name.startswith("pooler.")):
                module = name.removesuffix(".weight")
                adapter[f"{module}.lora_a"] = torch.randn(recipe.rank, weight.shape[1]) * weight.shape[1] ** -0.5
                adapter[f"{module}.lora_b"] = torch.zeros(weight.shape[0], recipe.rank)
        rows = [self.model.labels[NLI_START[label]] for label in LABELS]
        for part in ("weight", "bias"):
            # Halved, because the NLI model is sure of answers that are wrong for this task.
            adapter[f"relation.{part}"] = self.model.weights[f"classifier.{part}"][rows].float() / 2
        self.adapter = {name: tensor.to(self.model.device) for name, tensor in adapter.items()}

    def fit(self, written: Sequence[Pair], recipe: Recipe, rng: random.Random) -> None:
        steps = [step for _ in range(recipe.epochs) for step in self._steps(augment.epoch(written, rng), rng)]
        tensors = [tensor.requires_grad_() for tensor in self.adapter.values()]
        groups = [
            {"params": [tensor], "lr": recipe.rate * (HEAD_HASTE if name.startswith(("relation.", "pooler.")) else 1)}
            for name, tensor in self.adapter.items()
        ]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda n: min((n + 1) / (WARM_UP * len(steps)), (1 - n / len(steps)) / (1 - WARM_UP))
        )
        started, losses = time.monotonic(), []
        for number, (rows, allowed) in enumerate(steps, 1):
            loss = _loss(self._logits(rows), allowed)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(tensors, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(loss.item())
            if number % 100 == 0:
                mean, minutes = sum(losses[-100:]) / 100, (time.monotonic() - started) / 60
                print(f"step {number} of {len(steps)}: loss {mean:.3f}, {minutes:.1f} min", flush=True)

    def predict(self, pairs: Sequence[Pair]) -> Tensor:
        """The logits of each pair."""
        rows = self._rows(pairs)
        logits = torch.empty(len(rows), len(LABELS))
        with torch.no_grad():
            for batch in batches([len(row) for row in rows], BATCH_TOKENS):
                logits[batch] = self._logits([rows[index] for index in batch]).cpu()
        return logits

    def _rows(self, pairs: Sequence[Pair]) -> list[list[int]]:
        return [self.words.join(*map(self.words.tokens, respell_pair(pair.old, pair.new))) for pair in pairs]

    def _steps(self, pairs: list[Pair], rng: random.Random) -> list[tuple[list[list[int]], Tensor]]:
        """Batches of similar length in random order, each with the labels that its pairs allow."""
        rng.shuffle(pairs)
        rows = self._rows(pairs)
        allowed = torch.tensor([[label in pair.labels for label in LABELS] for pair in pairs], device=self.model.device)
        steps = [([rows[i] for i in batch], allowed[batch]) for batch in batches(list(map(len, rows)), STEP_TOKENS)]
        rng.shuffle(steps)
        return steps

    def _logits(self, rows: Sequence[Sequence[int]]) -> Tensor:
        self.model.unmerged = self.adapter
        return self.model.pooled(rows).float() @ self.adapter["relation.weight"].T + self.adapter["relation.bias"]


def _loss(logits: Tensor, allowed: Tensor) -> Tensor:
    logs = logits.log_softmax(-1)
    right = logs.masked_fill(~allowed, -torch.inf).logsumexp(-1)
    return -((1 - SMOOTHING) * right + SMOOTHING * logs.mean(-1)).mean()
