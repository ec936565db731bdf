"""The door's closer reading: all-MiniLM-L6-v2 with a small adapter that was trained to tell junk.

It runs in NumPy. It reads only the few short texts that look doubtful, which would not repay loading torch for it.
"""

from collections.abc import Mapping

import numpy as np

from custodian.domain.errors import ModelError
from custodian.inference.backends import readable
from custodian.inference.protocols import Vectors

BASE = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 96
_WORDS = "embeddings.word_embeddings.weight"
_LAYERS = 6
_HEADS = 12
_NORM_EPSILON = 1e-12


class DoorModel:
    def __init__(self, adapter: Mapping[str, Vectors]) -> None:
        """`adapter` holds `head.weight`, `head.bias`, and for each adapted layer the factors `.up` and `.down`."""
        from huggingface_hub import hf_hub_download
        from safetensors import safe_open
        from tokenizers import Tokenizer

        try:
            # The embedder is the same model, and has already fetched it.
            path = hf_hub_download(BASE, "model.safetensors", local_files_only=True)
            with safe_open(path, "numpy") as file:
                names = set(file.keys()) - {_WORDS}
                self._weights: dict[str, Vectors] = {name: file.get_tensor(name) for name in names}
            # Half of the model, and little of it is ever used: mapped from the file, only those rows take memory.
            self._words = safe_open(path, "numpy").get_slice(_WORDS)
            self._tokenizer = Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json", local_files_only=True))
        except Exception as error:
            raise ModelError(
                f"The files of {BASE} cannot be read ({type(error).__name__}). Fetch them with `hf download {BASE}`."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        for name, array in adapter.items():
            layer, _, part = name.rpartition(".")
            if part == "up":
                self._weights[f"{layer}.weight"] = self._weights[f"{layer}.weight"] + array @ adapter[f"{layer}.down"]
            elif layer == "head":
                self._weights[name] = array

    def logit(self, text: str) -> float:
        """The log-odds that the text is junk."""
        ids = self._tokenizer.encode(readable(text)).ids
        words = np.concatenate([self._words[token : token + 1] for token in ids])
        places, sorts = (self._weights[f"embeddings.{table}_embeddings.weight"] for table in ("position", "token_type"))
        states = self._norm("embeddings", words + places[: len(ids)] + sorts[0])
        for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
            attended = self._dense(f"{layer}.attention.output.dense", self._attend(f"{layer}.attention.self", states))
            states = self._norm(f"{layer}.attention.output", states + attended)
            widened = _gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._norm(f"{layer}.output", states + self._dense(f"{layer}.output.dense", widened))
        return float(self._dense("head", states.mean(axis=0))[0])

    def _attend(self, layer: str, states: Vectors) -> Vectors:
        query, key, value = (
            self._dense(f"{layer}.{part}", states).reshape(len(states), _HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Vectors = (shares / shares.sum(axis=-1, keepdims=True)) @ value
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _dense(self, layer: str, states: Vectors) -> Vectors:
        return states @ self._weights[f"{layer}.weight"].T + self._weights[f"{layer}.bias"]

    def _norm(self, layer: str, states: Vectors) -> Vectors:
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + _NORM_EPSILON)
        standard: Vectors = (states - states.mean(axis=-1, keepdims=True)) / spread
        return standard * self._weights[f"{layer}.LayerNorm.weight"] + self._weights[f"{layer}.LayerNorm.bias"]


def _gelu(values: Vectors) -> Vectors:
    """The usual approximation by tanh, since NumPy has no error function."""
    result: Vectors = 0.5 * values * (1 + np.tanh(0.7978846 * values * (1 + 0.044715 * values * values)))
    return result
