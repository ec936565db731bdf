"""Where the models run. A GPU that fails gives way to the CPU, and is tried again later."""

import importlib.metadata
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import structlog

MOST_WORKERS = 8  # A model is given a few dozen pieces of work at a time; more threads only wait.
# The wait before a failed GPU is tried again. It doubles with each failure in a row.
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 300, 6 * 3600
# CUDA cards have arithmetic for half precision from this generation on.
HALF_PRECISION_FROM = (7, 0)

log = structlog.get_logger()


class Device:
    """The device that the owner chose, as all models of a process share it.

    `auto` never means Apple's MPS, which can kill a process that uses it from several threads, and leaks memory for
    each shape of input.
    """

    def __init__(self, wanted: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._wanted = wanted
        self._clock = clock
        self._failures = 0
        self._retry_at = 0.0
        self.problem = ""  # Why the models are on the CPU although a GPU was chosen, or empty.
        self.turn: AbstractContextManager[Any] = threading.RLock() if wanted.startswith("mps") else nullcontext()

    @cached_property
    def chosen(self) -> str:
        if self._wanted != "auto":
            return self._wanted
        if not _may_have_cuda():
            return "cpu"
        import torch

        return "cuda" if torch.cuda.is_available() else "cpu"

    @property
    def in_use(self) -> str:
        return "cpu" if self.problem else self.chosen

    def should_try_gpu(self) -> bool:
        return self.chosen != "cpu" and self._clock() >= self._retry_at

    def dtype(self) -> Any:
        import torch

        has_half = (
            self.chosen.startswith("cuda") and torch.cuda.get_device_capability(self.chosen) >= HALF_PRECISION_FROM
        )
        return torch.float16 if has_half else torch.float32

    def failed(self, role: str, error: Exception) -> None:
        self.problem = f"The {role} failed on {self.chosen} ({type(error).__name__}: {str(error).strip()[:200]})."
        if self.should_try_gpu():  # Otherwise another thread has just counted the same failure.
            wait = min(FIRST_WAIT_SECONDS * 2**self._failures, LONGEST_WAIT_SECONDS)
            self._failures, self._retry_at = self._failures + 1, self._clock() + wait
            log.warning("the models go on with the CPU", why=self.problem, retry_in_seconds=wait)

    def worked(self) -> None:
        """Note that the GPU worked.

        A smaller model may fit where a larger one does not, so one success does not shorten the next wait.
        """
        if not self.should_try_gpu():
            return
        if self.problem:
            log.info("the models are back on the GPU", device=self.chosen)
            self.problem = ""
        if self._clock() >= self._retry_at + LONGEST_WAIT_SECONDS:
            self._failures = 0


@cache
def device_named(wanted: str) -> Device:
    return Device(wanted)


def worker_count() -> int:
    """Return as many threads as torch would use: the cores that this process may run on, unless OMP_NUM_THREADS says
    fewer.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(wanted) if wanted.isdecimal() else cores, MOST_WORKERS))


def _may_have_cuda() -> bool:
    """Return false only where it is plain that there is no CUDA without importing torch, which takes seconds."""
    if sys.platform == "darwin" or importlib.metadata.version("torch").endswith("+cpu"):
        return False
    return sys.platform != "linux" or any(Path("/dev", node).exists() for node in ("nvidiactl", "dxg", "kfd", "nvmap"))
