"""Trains the adapter of the door's closer reading."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from custodian.inference.door_model import MAX_TOKENS
from custodian.inference.downloads import MINILM, folder_of
from training import fitting

RANK = 8
SCALE = 2.0
EPOCHS = 4
BATCH = 32
RATE = 2e-3
WARM_UP = 0.07
# Targets short of 0 and 1 keep the logits in a range where one threshold suits every run.
SMOOTHING = 0.02


class Adapted(torch.nn.Module):
    """A frozen linear layer plus a trained update of low rank."""

    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = torch.nn.Linear(frozen.in_features, RANK, bias=False)
        self.up = torch.nn.Linear(RANK, frozen.out_features, bias=False)
        torch.nn.init.zeros_(self.up.weight)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.frozen(states) + self.up(self.down(states)) * SCALE


def train_adapter(texts: Sequence[str], is_junk: Sequence[bool], shares: Sequence[float], path: Path) -> None:
    """Train the door's adapter. `shares` has the chance that each text is seen in an epoch."""
    rng = random.Random(0)
    torch.manual_seed(0)
    folder = folder_of(MINILM.name, MINILM)
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).requires_grad_(False)
    layers = {
        name: Adapted(layer)
        for name, layer in model.named_modules()
        if name.startswith("encoder") and name.endswith(("query", "value", "dense"))
    }
    for name, layer in layers.items():
        model.set_submodule(name, layer)
    head = torch.nn.Linear(model.config.hidden_size, 1)
    optimiser = torch.optim.AdamW([p for p in (*model.parameters(), *head.parameters()) if p.requires_grad])
    model.train()
    for epoch in range(EPOCHS):
        batches = make_batches(texts, shares, rng)
        for step, rows in enumerate(batches):
            progress = (epoch + (step + 1) / len(batches)) / EPOCHS
            optimiser.param_groups[0]["lr"] = RATE * min(progress / WARM_UP, 1 - progress)
            batch = [texts[row] for row in rows]
            tokens = tokenizer(batch, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            states = model(**tokens).last_hidden_state
            real = tokens.attention_mask[..., None]
            logits = head((states * real).sum(1) / real.sum(1))[:, 0]
            targets = torch.tensor([1 - SMOOTHING if is_junk[row] else SMOOTHING for row in rows])
            torch.nn.functional.binary_cross_entropy_with_logits(logits, targets).backward()
            optimiser.step()
            optimiser.zero_grad()
    trained = {"head.weight": head.weight, "head.bias": head.bias}
    for name, layer in layers.items():
        trained |= {f"{name}.lora_b": layer.up.weight * SCALE, f"{name}.lora_a": layer.down.weight}
    fitting.save(trained, path, MINILM.name)


def make_batches(texts: Sequence[str], shares: Sequence[float], rng: random.Random) -> list[list[int]]:
    """Texts of about the same length go together, which saves padding."""
    rows = [row for row, share in enumerate(shares) if rng.random() < share]
    rows.sort(key=lambda row: len(texts[row]) + rng.uniform(0, 15))
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    rng.shuffle(batches)
    return batches
