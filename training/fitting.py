"""Fit a low-rank adapter to a frozen network. The reading model and the judges share this loop."""

import random
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from custodian.inference.adapted import Adapted

T = TypeVar("T")

WARM_UP = 0.05
# The rate stays at its height until this share of the run, and then falls to nothing.
DECAY_FROM = 0.4
REPORT_STEPS = 200


def new_factors(network: Adapted, layers: Iterable[str], rank: int) -> dict[str, Tensor]:
    """Return factors that change nothing yet."""
    factors = {}
    for layer in layers:
        outputs, inputs = network.weights[f"{layer}.weight"].shape
        factors[f"{layer}.lora_a"] = torch.randn(rank, inputs) * inputs**-0.5
        factors[f"{layer}.lora_b"] = torch.zeros(outputs, rank)
    return factors


def attach(network: Adapted, adapter: Mapping[str, Tensor], eight_bit: bool = False) -> None:
    """Make the network compute with the adapter as it is at each moment, unmerged.

    With `eight_bit` the frozen layers multiply in 8 bits, which on a processor trains about half as fast again.
    """
    network.weights |= {name: tensor for name, tensor in adapter.items() if ".lora_" not in name}
    layers = [name.removesuffix(".lora_a") for name in adapter if name.endswith(".lora_a")]
    packed = {layer: _pack(network, layer) for layer in layers if eight_bit}

    def linear(values: Tensor, name: str) -> Tensor:
        if f"{name}.lora_a" not in adapter:
            return network.merged_linear(values, name)
        down, up = adapter[f"{name}.lora_a"], adapter[f"{name}.lora_b"]
        if eight_bit:
            rows = _EightBitLinear.apply(values.reshape(-1, values.shape[-1]), down, up, *packed[name])
            return rows.view(*values.shape[:-1], -1)
        return network.merged_linear(values, name) + functional.linear(functional.linear(values, down), up)

    network.linear = linear


def fit(
    adapter: Mapping[str, Tensor],
    rate_of: Callable[[str], float],
    steps: Sequence[T],
    loss_of: Callable[[T], Tensor],
    minutes: float | None = None,
) -> None:
    """With `minutes`, the schedule is hurried if the steps would take longer than that."""
    tensors = [tensor.requires_grad_() for tensor in adapter.values()]
    rates = sorted({rate_of(name) for name in adapter})
    groups = [{"params": [adapter[name] for name in adapter if rate_of(name) == rate]} for rate in rates]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    started, losses = time.monotonic(), []
    for number, step in enumerate(steps, 1):
        spent = (time.monotonic() - started) / 60
        progress = max(number / (len(steps) + 1), spent / minutes if minutes else 0)
        if progress >= 1:
            break
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(progress / WARM_UP, 1, (1 - progress) / (1 - DECAY_FROM))
        loss = loss_of(step)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tensors, 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if number % REPORT_STEPS == 0:
            mean = sum(losses[-REPORT_STEPS:]) / REPORT_STEPS
            print(f"step {number} of {len(steps)}: loss {mean:.3f}, {spent:.1f} min", flush=True)
    for tensor in tensors:
        tensor.requires_grad_(False)


def in_batches(items: Sequence[T], length_of: Callable[[T], int], tokens: int, rng: random.Random) -> list[list[T]]:
    """Return batches of similar length in random order, each of at most `tokens` once padded."""
    batches: list[list[T]] = [[]]
    for item in sorted(items, key=lambda item: (length_of(item), rng.random())):
        if batches[-1] and (len(batches[-1]) + 1) * length_of(item) > tokens:
            batches.append([])
        batches[-1].append(item)
    rng.shuffle(batches)
    return batches


def padded(rows: Sequence[Sequence[int]], filler: int = 0) -> Tensor:
    length = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (length - len(row))] for row in rows])


def choice_loss(logits: Tensor, allowed: Tensor, smoothing: float) -> Tensor:
    """Return each row's cross-entropy, where any allowed class counts as right."""
    logs = logits.log_softmax(-1)
    right = logs.masked_fill(~allowed, -torch.inf).logsumexp(-1)
    return -((1 - smoothing) * right + smoothing * logs.mean(-1))


def save(adapter: Mapping[str, Tensor], path: Path, model: str) -> None:
    tensors = {name: tensor.detach().half().cpu().contiguous() for name, tensor in adapter.items()}
    save_file(tensors, path, {"model": model})


def _pack(network: Adapted, layer: str) -> tuple[Any, Any]:
    """Return the layer's weights in 8 bits, for the forward and the backward pass."""

    def pack(weight: Tensor, bias: Tensor | None) -> Any:
        scales, zeros = weight.abs().amax(1).clamp(min=1e-8) / 127, torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):
            rounded = torch.quantize_per_channel(weight.contiguous(), scales, zeros, 0, torch.qint8)
        return torch.ops.quantized.linear_prepack(rounded, bias)

    weight = network.weights[f"{layer}.weight"]
    return pack(weight, network.weights[f"{layer}.bias"]), pack(weight.T, None)


class _EightBitLinear(torch.autograd.Function):  # type: ignore[misc]
    """A frozen layer in 8 bits, plus its low-rank term in full precision."""

    @staticmethod
    def forward(context: Any, values: Tensor, down: Tensor, up: Tensor, forwards: Any, backwards: Any) -> Tensor:
        narrow = values @ down.T
        context.save_for_backward(values, narrow, down, up)
        context.backwards = backwards
        return torch.ops.quantized.linear_dynamic(values, forwards, False).addmm_(narrow, up.T)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, narrow, down, up = context.saved_tensors
        to_narrow = gradient @ up
        # Tokens' gradients differ a thousandfold, so each is brought to one size before it is rounded.
        sizes = torch.linalg.vector_norm(gradient, dim=1, keepdim=True).clamp_(min=1e-20)
        to_values = torch.ops.quantized.linear_dynamic(gradient / sizes, context.backwards, False).mul_(sizes)
        return to_values.addmm_(to_narrow, down), to_narrow.T @ values, (narrow.T @ gradient).T, None, None
