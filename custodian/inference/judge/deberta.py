"""DeBERTa-v3's forward pass, cut down for short pairs and shared by the judge and its training.

The general implementation projects and scores all 512 relative positions in every layer of every call, which for a
30-token pair is most of the work. Here they are projected once, only those in reach are scored, and the last layer
computes only the token that the classifier reads.
"""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from custodian.inference.backends import readable

# Up to this length each distance between two tokens has an embedding of its own; beyond it DeBERTa shares them.
EXACT_DISTANCES = 128
MAX_TOKENS = 512
WORDS = "deberta.embeddings.word_embeddings.weight"
FILES = ("config.json", "tokenizer.json", "model.safetensors")

# On a processor, torch and oneDNN each keep a compiled kernel for up to 1,024 shapes. Every batch here has a new shape,
# so that held a gigabyte and saved no time. Both read these at their first use.
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")


def model_files(name: str, local_only: bool) -> list[Path]:
    """The paths of FILES, for a folder or a name on the hub."""
    if Path(name).is_dir():
        return [Path(name) / file for file in FILES]
    return [Path(hf_hub_download(name, file, local_files_only=local_only)) for file in FILES]


class Vocabulary:
    """Turns text into tokens. Every size of the model has the same."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._tokenizer = Tokenizer.from_file(str(files[1]))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._start, self._end, self.unknown = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]", "[UNK]"))

    def tokens(self, text: str) -> list[int]:
        """Stored text is data: a "[SEP]" in it does not end the statement."""
        ids = self._tokenizer.encode(readable(text), add_special_tokens=False).ids
        return [self.unknown if token in (self._start, self._end) else token for token in ids]

    def join(self, first: Sequence[int], second: Sequence[int]) -> list[int]:
        """Two texts' tokens as one input."""
        return [self._start, *first, self._end, *second, self._end]


class Deberta:
    """A sequence classifier's weights, and the arithmetic on them."""

    def __init__(self, files: Sequence[Path], device: str, dtype: torch.dtype) -> None:
        config = json.loads(files[0].read_text("utf-8"))
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.epsilon: float = config["layer_norm_eps"]
        self.labels = {label.lower(): int(index) for index, label in config["id2label"].items()}
        self.device, self.dtype = device, dtype
        self.weights: dict[str, Tensor] = {
            name.removeprefix("deberta.").removeprefix("encoder."): tensor.to(device, dtype)
            for name, tensor in load_file(files[2]).items()
            if tensor.is_floating_point() and name != WORDS
        }
        # Most of the model, and little of it is ever used: mapped from the file, only those rows take memory.
        self._words = load_file(files[2])[WORDS]
        # Low-rank terms that are being trained, and so cannot be merged into the weights yet.
        self.unmerged: Mapping[str, Tensor] = {}
        positions = self._norm(self.weights["rel_embeddings.weight"], "LayerNorm")[None]
        self._position_keys, self._position_queries = (
            [self._split(self.linear(positions, f"layer.{n}.attention.self.{part}")) for n in range(self.depth)]
            for part in ("key_proj", "query_proj")
        )
        self._buckets = _buckets(positions.shape[1] // 2).to(device)

    def merge(self, adapter: Mapping[str, Tensor]) -> None:
        """Add an adapter's low-rank terms to the weights, and take its other tensors as they are."""
        weights = dict(self.weights)
        for name, tensor in adapter.items():
            if name.endswith(".lora_a"):
                module = name.removesuffix(".lora_a")
                change = (adapter[f"{module}.lora_b"].float() @ tensor.float()).to(self.device)
                weights[f"{module}.weight"] = (weights[f"{module}.weight"].float() + change).to(self.dtype)
            elif not name.endswith(".lora_b"):
                weights[name] = tensor.to(self.device, self.dtype)
        self.weights = weights

    def pooled(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """The vector that a classifier reads, for each row of token ids."""
        length = max(map(len, rows))
        ids = torch.tensor([[*row, *[0] * (length - len(row))] for row in rows])
        steps = torch.arange(length, device=self.device)
        padding = steps >= torch.tensor([len(row) for row in rows], device=self.device)[:, None]
        mask = padding[:, None, None].to(self.dtype) * -1e4
        distances = self._buckets[steps[:, None] - steps + MAX_TOKENS]
        reach = slice(int(distances.min()), int(distances.max()) + 1)
        hidden = self._norm(self._words[ids].to(self.device, self.dtype), "embeddings.LayerNorm")
        for n in range(self.depth):
            wanted = hidden[:, :1] if n == self.depth - 1 else hidden
            context = self._attend(n, wanted, hidden, mask, distances[: wanted.shape[1]] - reach.start, reach)
            hidden = self._add(wanted, context, f"layer.{n}.attention.output")
            inner = functional.gelu(self.linear(hidden, f"layer.{n}.intermediate.dense"))
            hidden = self._add(hidden, inner, f"layer.{n}.output")
        return functional.gelu(self.linear(hidden[:, 0], "pooler.dense"))

    def linear(self, values: Tensor, name: str) -> Tensor:
        result = functional.linear(values, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        if f"{name}.lora_a" not in self.unmerged:
            return result
        down, up = (self.unmerged[f"{name}.lora_{part}"].to(self.dtype) for part in "ab")
        return result + functional.linear(functional.linear(values, down), up)

    def _attend(self, n: int, wanted: Tensor, hidden: Tensor, mask: Tensor, distances: Tensor, reach: slice) -> Tensor:
        """Attention from content to content, content to position and position to content."""
        query = self._split(self.linear(wanted, f"layer.{n}.attention.self.query_proj"))
        key = self._split(self.linear(hidden, f"layer.{n}.attention.self.key_proj"))
        value = self._split(self.linear(hidden, f"layer.{n}.attention.self.value_proj"))
        scale = (3 * query.shape[-1]) ** -0.5
        index = distances.expand(*query.shape[:2], -1, -1)
        to_position = (query @ self._position_keys[n][:, :, reach].mT).gather(-1, index)
        from_position = (key @ self._position_queries[n][:, :, reach].mT).gather(-1, index.mT).mT
        scores = (query @ key.mT + to_position + from_position) * scale + mask
        return (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)

    def _split(self, values: Tensor) -> Tensor:
        return values.unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()

    def _add(self, residual: Tensor, values: Tensor, name: str) -> Tensor:
        return self._norm(residual + self.linear(values, f"{name}.dense"), f"{name}.LayerNorm")

    def _norm(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(values, weight.shape, weight, bias, self.epsilon)


def _buckets(span: int) -> Tensor:
    """The row of the position table for each distance from -MAX_TOKENS on: exact when near, logarithmic when far."""
    distance = torch.arange(-MAX_TOKENS, MAX_TOKENS + 1)
    size = distance.abs().clamp(min=EXACT_DISTANCES) / EXACT_DISTANCES
    far = (size.log() / torch.tensor((MAX_TOKENS - 1) / EXACT_DISTANCES).log() * (EXACT_DISTANCES - 1)).ceil()
    bucket = torch.where(distance.abs() <= EXACT_DISTANCES, distance, (far + EXACT_DISTANCES) * distance.sign())
    return (bucket.long() + span).clamp(0, 2 * span - 1)
