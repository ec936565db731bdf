"""A frozen network's weights, to which one of Custodian's low-rank adapters is added."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional


class Adapted:
    """A network's weights together with an adapter.

    The adapter has the factors `.lora_a` and `.lora_b` for each layer that it changes, and its own heads.
    """

    def __init__(self, weights: Mapping[str, Tensor], epsilon: float) -> None:
        self.weights = dict(weights)
        self.epsilon = epsilon
        # Training puts its own function here, because factors that are being fitted cannot be merged yet.
        self.linear: Callable[[Tensor, str], Tensor] = self.merged_linear

    def merge(self, adapter: Mapping[str, Tensor]) -> None:
        """Add the adapter's low-rank terms to the weights, and take its other tensors as they are."""
        for name, tensor in adapter.items():
            if name.endswith(".lora_a"):
                layer = name.removesuffix(".lora_a")
                change = adapter[f"{layer}.lora_b"].float() @ tensor.float()
                self.weights[f"{layer}.weight"] = self.weights[f"{layer}.weight"] + change
            elif not name.endswith(".lora_b"):
                self.weights[name] = tensor.float()

    def to(self, device: str, dtype: torch.dtype) -> None:
        self.weights = {
            name: tensor.to(device, dtype if tensor.is_floating_point() else tensor.dtype)
            for name, tensor in self.weights.items()
        }

    def merged_linear(self, values: Tensor, name: str) -> Tensor:
        return functional.linear(values, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def norm(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(values, weight.shape, weight, bias, self.epsilon)

    def add(self, residual: Tensor, values: Tensor, name: str) -> Tensor:
        """Add the residual and normalise, which ends each half of a transformer layer."""
        return self.norm(residual + self.linear(values, f"{name}.dense"), f"{name}.LayerNorm")
