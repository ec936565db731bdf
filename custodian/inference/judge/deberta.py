"""DeBERTa-v3's forward pass, cut down for short pairs and shared by the judge and its training.

The general implementation projects and scores all 512 relative positions in every layer of every call, which for a
30-token pair is most of the work. Here they are projected once, only those in reach are scored, and the last layer
computes only the token that the classifier reads.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from custodian.inference.adapted import Adapted
from custodian.inference.downloads import WEIGHTS

# Up to this length each distance between two tokens has an embedding of its own; beyond it DeBERTa shares them.
EXACT_DISTANCES = 128
MAX_TOKENS = 512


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
                projected = self._split(self.linear(positions, f"{layer}.{part}_proj"))
                self.weights[f"{layer}.position_{part}"] = projected[0].transpose(0, 1).contiguous()
        self.weights["buckets"] = _buckets(positions.shape[1] // 2)

    def pooled(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Return the vector that a classifier reads.

        `words` holds each token's row of the word table. `attention_mask` is needed only if there is padding.
        """
        words, real = inputs["words"], inputs.get("attention_mask")
        if "parts" in inputs:
            words = words + functional.embedding(inputs["parts"], self.weights["parts"])
        length = words.shape[1]
        steps = torch.arange(length, device=words.device)
        mask = None if real is None else (1 - real[:, None, None]).to(words.dtype) * -1e4
        in_reach = self.weights["buckets"][MAX_TOKENS - length + 1 : MAX_TOKENS + length]
        distances = steps[:, None] - steps + length - 1
        hidden = self.norm(words, "embeddings.LayerNorm")
        for number in range(self.depth):
            layer, is_last = f"layer.{number}", number == self.depth - 1
            wanted, its_distances = (hidden[:, :1], distances[:1]) if is_last else (hidden, distances)
            context = self._attend(f"{layer}.attention.self", wanted, hidden, mask, its_distances, in_reach)
            hidden = self.add(wanted, context, f"{layer}.attention.output")
            hidden = self.add(
                hidden, functional.gelu(self.linear(hidden, f"{layer}.intermediate.dense")), f"{layer}.output"
            )
        return functional.gelu(self.linear(hidden[:, 0], "pooler.dense"))

    def _attend(
        self, layer: str, wanted: Tensor, hidden: Tensor, mask: Tensor | None, distances: Tensor, in_reach: Tensor
    ) -> Tensor:
        """Attend from content to content, content to position and position to content."""
        query = self._split(self.linear(wanted, f"{layer}.query_proj"))
        key = self._split(self.linear(hidden, f"{layer}.key_proj"))
        value = self._split(self.linear(hidden, f"{layer}.value_proj"))
        keys, queries = (
            self.weights[f"{layer}.position_{part}"].index_select(0, in_reach).permute(1, 2, 0)
            for part in ("key", "query")
        )
        index = distances.expand(query.shape[0], self.heads, -1, -1)
        to_position = (query @ keys).gather(3, index)
        from_position = (key @ queries).gather(3, index.transpose(2, 3)).transpose(2, 3)
        scores = (query @ key.transpose(2, 3) + to_position + from_position) * (3 * self._head_width) ** -0.5
        return ((scores if mask is None else scores + mask).softmax(-1) @ value).transpose(1, 2).flatten(2)

    def _split(self, values: Tensor) -> Tensor:
        return values.reshape(values.shape[0], -1, self.heads, self._head_width).transpose(1, 2).contiguous()


def _buckets(span: int) -> Tensor:
    """Return the row of the position table for each distance from -MAX_TOKENS on: exact when near, logarithmic when
    far.
    """
    distance = torch.arange(-MAX_TOKENS, MAX_TOKENS + 1)
    size = distance.abs().clamp(min=EXACT_DISTANCES) / EXACT_DISTANCES
    far = (size.log() / torch.tensor((MAX_TOKENS - 1) / EXACT_DISTANCES).log() * (EXACT_DISTANCES - 1)).ceil()
    bucket = torch.where(distance.abs() <= EXACT_DISTANCES, distance, (far + EXACT_DISTANCES) * distance.sign())
    return (bucket.long() + span).clamp(0, 2 * span - 1)
