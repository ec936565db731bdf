"""Runs a text model in the way that suits the machine: an 8-bit copy on a processor, torch on a GPU."""

import importlib.metadata
import platform
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray

from custodian.domain.errors import ModelError
from custodian.inference import compact
from custodian.inference.compact import CompactModel, Original, Text
from custodian.inference.loading import LOADING, load_model, pick_device

BATCH = 32  # Fills a GPU well enough, and lets a search in between two batches of a backlog.

log = structlog.get_logger()


class TorchModel:
    """The original model, in length-sorted batches."""

    def __init__(self, original: Original, device: str) -> None:
        self.facts = dict(original.facts)
        self._original = original
        self._device = device
        self._turn = threading.Lock()  # A transformers tokenizer changes its own settings on each call.
        original.module.to(device)

    def tokenizer_json(self) -> str:
        with self._turn:
            return str(self._original.tokenizer.backend_tokenizer.to_str())

    def run(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        lengths = [len(text if isinstance(text, str) else text[1]) for text in texts]
        order = np.argsort(lengths)
        batches = [[texts[i] for i in order[start : start + BATCH]] for start in range(0, len(texts), BATCH)]
        rows: NDArray[np.float32] = np.concatenate([self._run_batch(batch) for batch in batches])
        return rows[np.argsort(order)]

    def _run_batch(self, texts: list[Text]) -> Any:
        import torch

        with self._turn, torch.inference_mode():
            encoded = self._original.tokenizer(
                texts, padding=True, truncation=True, max_length=self.facts["max_tokens"], return_tensors="pt"
            )
            return self._original.forward(dict(encoded.to(self._device))).float().cpu().numpy()


class LazyModel:
    """Loads on first use, once, whichever thread asks. `open_original(local_files_only)` gives the torch model."""

    def __init__(self, name: str, role: str, device: str, open_original: Callable[[bool], Original]) -> None:
        self._name = name
        self._role = role
        self._device = device
        self._open_original = open_original
        self._loaded: CompactModel | TorchModel | None = None
        self._lock = threading.Lock()

    @property
    def loaded(self) -> CompactModel | TorchModel:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()
            return self._loaded

    def run(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        try:
            rows = self.loaded.run(texts)
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(
                f"The {self._role} {self._name} failed ({type(error).__name__}: {str(error)[:200]}). "
                "Check free memory, or set another device in config.toml."
            ) from error
        if not np.isfinite(rows).all():
            raise ModelError(f"The {self._role} {self._name} gave values that are not numbers. Try another device.")
        return rows

    def _load(self) -> CompactModel | TorchModel:
        device = "cpu" if self._device == "auto" and not _may_have_gpu() else pick_device(self._device)
        if device != "cpu":
            return TorchModel(load_model(self._name, self._open_original), device)
        folder = compact.copy_folder(self._name, self._role)
        if folder.is_dir():
            try:
                return CompactModel(folder)
            except Exception as error:
                log.warning("model copy is damaged, making it again", folder=str(folder), error=str(error)[:200])
                compact.discard(folder)
        original = load_model(self._name, self._open_original)
        try:
            with LOADING:
                compact.convert(original, folder)
            return CompactModel(folder)
        except Exception as error:
            log.warning("no 8-bit copy could be made, so it runs slower", model=self._name, error=str(error)[:200])
            return TorchModel(original, device)


def readable(text: str) -> str:
    """The same length of text with lone surrogates replaced, which tokenizers refuse."""
    return text.encode("utf-8", "replace").decode("utf-8")


def _may_have_gpu() -> bool:
    """False only where that is plain without importing torch, which takes seconds."""
    if importlib.metadata.version("torch").endswith("+cpu"):
        return False
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return sys.platform != "linux" or any(Path("/dev", node).exists() for node in ("nvidiactl", "dxg", "kfd", "nvmap"))
