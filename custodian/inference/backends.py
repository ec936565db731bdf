"""Runs a model in the way that suits the machine: an 8-bit copy on a processor, torch on a GPU."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import structlog

from custodian.domain.errors import ModelError
from custodian.inference import compact, converting
from custodian.inference.compact import CompactModel
from custodian.inference.devices import Device, device_named
from custodian.inference.original import LOADING, Feed, Opener, Original, Output, TorchModel

Backend = CompactModel | TorchModel

log = structlog.get_logger()


class LazyModel:
    """Loads on first use, once, whichever thread asks.

    `find` fetches the model's files if need be, and says how to open them. `adapter` is the file that is merged then.
    """

    def __init__(
        self,
        name: str,
        role: str,
        device: str | Device,
        find: Callable[[], Opener],
        adapter: Path | None = None,
    ) -> None:
        self._name, self._role, self._adapter = name, role, adapter
        self._device = device_named(device) if isinstance(device, str) else device
        self._find = find
        self._on_gpu: TorchModel | None = None
        self._on_cpu: Backend | None = None
        self._lock = threading.Lock()

    @property
    def loaded(self) -> Backend:
        return self._gpu_model() or self._cpu_model()

    def run(self, feeds: Sequence[Feed]) -> list[Output]:
        """One output for each feed."""
        if not feeds:
            return []
        if model := self._gpu_model():
            try:
                with self._device.turn:
                    outputs = _numbers(model.run(feeds))
            except Exception as error:
                self._device.failed(self._role, error)
            else:
                self._device.worked()
                return outputs
            del model
            self._leave_gpu()
        try:
            return _numbers(self._cpu_model().run(feeds))
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(
                f"The {self._role} {self._name} failed ({type(error).__name__}: {str(error)[:200]}). Check free memory."
            ) from error

    def _gpu_model(self) -> TorchModel | None:
        with self._lock:
            if self._device.should_try_gpu() and self._on_gpu is None:
                original = self._original()
                try:
                    with self._device.turn:
                        self._on_gpu = TorchModel(original, self._device.chosen, self._device.dtype())
                except Exception as error:
                    self._device.failed(self._role, error)
            if self._on_gpu and not self._device.should_try_gpu():
                self._leave_gpu()
            return self._on_gpu

    def _leave_gpu(self) -> None:
        """Give the card's memory back, since another program may be short of it."""
        self._on_gpu = None
        with suppress(Exception):
            sys.modules["torch"].cuda.empty_cache()

    def _cpu_model(self) -> Backend:
        with self._lock:
            self._on_cpu = self._on_cpu or self._load_copy()
            return self._on_cpu

    def _load_copy(self) -> Backend:
        folder = compact.copy_folder(self._name, self._role, self._adapter)
        if folder.is_dir():
            compact.note_use(folder)
            try:
                return CompactModel(folder)
            except Exception as error:
                log.warning("model copy is damaged, making it again", folder=str(folder), error=str(error)[:200])
                compact.discard(folder)
        opener = self._find()
        try:
            converting.make_copy(opener, folder)
            return CompactModel(folder)
        except ModelError:
            raise
        except Exception as error:
            import torch

            log.warning("no 8-bit copy could be made, so it runs slower", model=self._name, error=str(error)[:200])
            return TorchModel(self._original(), "cpu", torch.float32)

    def _original(self) -> Original:
        opener = self._find()
        with LOADING:
            return opener()


def _numbers(outputs: list[Output]) -> list[Output]:
    if not all(np.isfinite(output).all() for output in outputs):
        raise ArithmeticError("it gave values that are not numbers")
    return outputs
