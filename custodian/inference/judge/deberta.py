"""DeBERTa-v3's forward pass, cut down for short pairs and shared by the judge and its training.

The general implementation projects and scores all 512 relative positions in every layer of every call, which for a
30-token pair is most of the work. Here they are projected once, only those in reach are scored, and the last layer
computes only the token that the classifier reads.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from custodian.inference.adapted import Adapted
from custodian.inference.downloads import WEIGHTS

# Up to this length each distance between two tokens has an embedding of its own; beyond it DeBERTa shares them.
EXACT_DISTANCES = 128
MAX_TOKENS = 512


class _Reach(NamedTuple):
    """What every layer needs to know about the input.

    It is worked out once, since an exported graph would otherwise ask each tensor for its shape.
    """

    length: int
    positions: Mapping[str, Tensor]  # The rows of the position table that keys and queries need.
    mask: Tensor | None


class Deberta(Adapted):
    """A sequence classifier's weights but for its word table, and the arithmetic on them."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text("utf-8"))
        with safe_open(folder / WEIGHTS, "pt") as file:
            names = [name for name in file.keys() if not name.endswith(("word_embeddings.weight", "position_ids"))]  # noqa: SIM118
            weights = {name.removeprefix("deberta.").removeprefix("encoder."): file.get_tensor(name) for name in names}
        super().__init__({name: tensor.float() for name, tensor in weights.items()}, config["layer_norm_eps"])
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self._head_width: int = config["hidden_size"] // self.heads
        self.labels = {label.lower(): int(index) for index, label in config["id2label"].items()}
        # The positions are projected before any adapter is merged, as they were in training.
        positions = self.norm(self.weights["rel_embeddings.weight"], "LayerNorm")[None]
        for layer in (f"layer.{number}.attention.self" for number in range(self.depth)):
            for part in ("key", "query"):
                projected = self.linear(positions, f"{layer}.{part}_proj")
                self.weights[f"{layer}.position_{part}"] = self._split(projected, positions.shape[1])[0]
        self.weights["buckets"] = _buckets(positions.shape[1] // 2)

    def pooled(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Return the vector that a classifier reads.

        `words` holds each token's row of the word table. `attention_mask` is needed only if there is padding.
        """
        words, real = inputs["words"], inputs.get("attention_mask")
        if "parts" in inputs:
            words = words + functional.embedding(inputs["parts"], self.weights["parts"])
        length = words.shape[1]
        mask = None if real is None else (1 - real[:, None, None]).to(words.dtype) * -1e4
        steps, buckets = torch.arange(1 - length, length + 1, device=words.device), self.weights["buckets"]
        reach = _Reach(length, {"key": buckets[MAX_TOKENS - steps], "query": buckets[MAX_TOKENS + steps]}, mask)
        hidden = self.norm(words, "embeddings.LayerNorm")
        for number in range(self.depth):
            layer, is_last = f"layer.{number}", number == self.depth - 1
            wanted, count = (hidden[:, :1], 1) if is_last else (hidden, length)
            context = self._attend(f"{layer}.attention.self", wanted, count, hidden, reach)
            hidden = self.add(wanted, context, f"{layer}.attention.output")
            hidden = self.add(
                hidden, functional.gelu(self.linear(hidden, f"{layer}.intermediate.dense")), f"{layer}.output"
            )
        return functional.gelu(self.linear(hidden[:, 0], "pooler.dense"))

    def _attend(self, layer: str, wanted: Tensor, count: int, hidden: Tensor, reach: _Reach) -> Tensor:
        """Attend from content to content, content to position and position to content. `wanted` has `count` tokens."""
        query = self._split(self.linear(wanted, f"{layer}.query_proj"), count)
        key = self._split(self.linear(hidden, f"{layer}.key_proj"), reach.length)
        value = self._split(self.linear(hidden, f"{layer}.value_proj"), reach.length)
        keys, queries = (
            self.weights[f"{layer}.position_{part}"].index_select(1, reach.positions[part]).transpose(1, 2)
            for part in ("key", "query")
        )
        to_position = self._by_token(query @ keys, count, reach.length, reach.length)
        from_position = self._by_token(key @ queries, reach.length, count, reach.length).transpose(2, 3)
        scores = (query @ key.transpose(2, 3) + to_position + from_position) * (3 * self._head_width) ** -0.5
        weights = (scores if reach.mask is None else scores + reach.mask).softmax(-1)
        return (weights @ value).transpose(1, 2).reshape(-1, count, self.heads * self._head_width)

    def _split(self, values: Tensor, count: int) -> Tensor:
        return values.reshape(-1, count, self.heads, self._head_width).transpose(1, 2).contiguous()

    def _by_token(self, scores: Tensor, rows: int, columns: int, length: int) -> Tensor:
        """Turn each token's scores for the distances from 1 - length to length into its scores for the other tokens.

        Read in rows that are one shorter, each row starts one distance earlier. That is quicker than picking by index.
        """
        width = length if scores.shape[2] == 1 else 2 * length - 1
        shifted = scores.reshape(-1, rows * 2 * length)[:, length - 1 : length - 1 + rows * width]
        return shifted.reshape(-1, self.heads, rows, width)[..., :columns]


def _buckets(span: int) -> Tensor:
    """Return the row of the position table for each distance from -MAX_TOKENS on: exact when near, logarithmic when
    far.
    """
    distance = torch.arange(-MAX_TOKENS, MAX_TOKENS + 1)
    size = distance.abs().clamp(min=EXACT_DISTANCES) / EXACT_DISTANCES
    far = (size.log() / torch.tensor((MAX_TOKENS - 1) / EXACT_DISTANCES).log() * (EXACT_DISTANCES - 1)).ceil()
    bucket = torch.where(distance.abs() <= EXACT_DISTANCES, distance, (far + EXACT_DISTANCES) * distance.sign())
    return (bucket.long() + span).clamp(0, 2 * span - 1)
