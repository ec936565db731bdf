"""A BERT encoder's arithmetic, with the heads of the reading model and of the door. Their training shares it."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from custodian.inference.adapted import Adapted
from custodian.inference.downloads import WEIGHTS


class Bert(Adapted):
    """A BERT encoder.

    Its input `words` holds each token's row of the word table. `attention_mask` is needed only with padding.
    """

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text("utf-8"))
        with safe_open(folder / WEIGHTS, "pt") as file:
            names = [name for name in file.keys() if not name.endswith("word_embeddings.weight")]  # noqa: SIM118
            super().__init__({name: file.get_tensor(name).float() for name in names}, config["layer_norm_eps"])
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self._head_width: int = config["hidden_size"] // self.heads

    def read(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Return the reading model's output, whose columns are named in reading/layout.py."""
        marks = sum(functional.embedding(inputs[table], self.weights[table]) for table in ("shapes", "parts"))
        hidden = self._encode(inputs["words"] + marks, inputs.get("attention_mask"))
        pooled = torch.cat([hidden[:, 0], _mean(hidden, inputs["parts"] % 2)], -1)
        whole = self.linear(pooled, "statement_head")[:, None].expand(-1, hidden.shape[1], -1)
        return torch.cat([whole, self.linear(hidden, "token_head")], -1)

    def junk_logit(self, inputs: Mapping[str, Tensor]) -> Tensor:
        real = inputs.get("attention_mask")
        hidden = self._encode(inputs["words"], real)
        return self.linear(hidden.mean(1) if real is None else _mean(hidden, real), "head")

    def _encode(self, words: Tensor, real: Tensor | None) -> Tensor:
        places, sorts = (self.weights[f"embeddings.{table}_embeddings.weight"] for table in ("position", "token_type"))
        hidden = self.norm(words + places[: words.shape[1]] + sorts[0], "embeddings.LayerNorm")
        mask = None if real is None else real[:, None, None].bool()
        for layer in (f"encoder.layer.{number}" for number in range(self.depth)):
            hidden = self.add(hidden, self._attend(hidden, mask, layer), f"{layer}.attention.output")
            inner = functional.gelu(self.linear(hidden, f"{layer}.intermediate.dense"))
            hidden = self.add(hidden, inner, f"{layer}.output")
        return hidden

    def _attend(self, hidden: Tensor, mask: Tensor | None, layer: str) -> Tensor:
        query, key, value = (
            self.linear(hidden, f"{layer}.attention.self.{part}")
            .reshape(hidden.shape[0], -1, self.heads, self._head_width)
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        return functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


def _mean(hidden: Tensor, counted: Tensor) -> Tensor:
    weights = counted[..., None].to(hidden.dtype)
    return (hidden * weights).sum(1) / weights.sum(1)
