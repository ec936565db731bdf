"""A GGUF model in a process of its own, so that a crash or a hang in native code cannot take the daemon with it."""

import hashlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import structlog

from custodian.domain.errors import ModelError
from custodian.inference.llm.base import ChatLlm, NonsenseError

# -P keeps the working directory off the module path.
WORKER = (sys.executable, "-P", "-m", "custodian.inference.llm.worker")
# Hashing gigabytes would hold up every start. Samples from all over the file tell one set of weights from another.
_SAMPLES = 16
_SAMPLE_BYTES = 1 << 16

log = structlog.get_logger()


class LocalLlm(ChatLlm):
    """An LLM in a child process.

    The process starts with the first question, and again with the first question after it was lost.
    """

    def __init__(self, path: Path, context: int, timeout: float, worker: Sequence[str] = WORKER) -> None:
        self._path = path
        self._command = [*worker, str(path), str(context)]
        self._timeout = timeout
        self._process: _Process | None = None
        self._name: str | None = None
        self._closed = False
        self._turn = threading.Lock()

    @property
    def name(self) -> str:
        try:
            self._name = self._name or f"{self._path.name} {_fingerprint(self._path)}"
        except OSError:
            return self._path.name
        return self._name

    def close(self) -> None:
        """Stop the process, which also ends a question that another thread is waiting on."""
        self._closed = True
        if process := self._process:
            process.stop()

    def _complete(self, request: dict[str, Any], schema: dict[str, Any]) -> Any:
        # llama-cpp-python silently ignores OpenAI's way of giving a schema.
        request = {**request, "response_format": {"type": "json_object", "schema": schema}}
        with self._turn:
            try:
                process = self._process if self._process and self._process.is_alive else self._start()
                process.send(request)
                answer = self._receive(process, "reply")
            except BaseException:
                # A late reply must never be taken for the answer to the next question.
                if self._process:
                    self._process.stop()
                raise
        if "too_long" in answer:
            raise NonsenseError(f"A question is too long for the LLM {self.name}. Raise llm_context.")
        return answer.get("completion")

    def _start(self) -> "_Process":
        if not os.access(self._path, os.R_OK) or not self._path.is_file():
            raise ModelError(f"The LLM {self._path} is not a readable file. Set llm_model to a GGUF file's full path.")
        # The file may have been replaced since it was last named.
        self._name = None
        self._process = process = _Process(self._command)
        if self._closed:
            raise ModelError(f"The LLM {self.name} was closed.")
        log.info("LLM loaded", model=self.name, gpu=self._receive(process, "load").get("gpu"))
        return process

    def _receive(self, process: "_Process", doing: str) -> dict[str, Any]:
        try:
            answer = process.answers.get(timeout=self._timeout)
        except queue.Empty:
            raise ModelError(
                f"The LLM {self.name} did not {doing} within {self._timeout:g} s, and was stopped. "
                "Raise llm_timeout_seconds, or use a smaller model."
            ) from None
        if answer is None:
            raise ModelError(
                f"The process of the LLM {self.name} ended with status {process.stop()} before it could {doing}. "
                "It starts again with the next question. Check free memory."
            )
        if "error" in answer:
            raise ModelError(f"The LLM {self.name} could not {doing}: {answer['error']}")
        return answer


class _Process:
    """The child process, which speaks one JSON object a line. `answers` ends with None once it has gone."""

    def __init__(self, command: Sequence[str]) -> None:
        # In its own session, Ctrl-C reaches only the parent. It still ends with the parent, when its input closes.
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self.answers: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=[self._child.stdout], name="llm-reader", daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def send(self, request: dict[str, Any]) -> None:
        """Send a request. A process that has gone shows in `answers`, so a failed write needs no error of its own."""
        with suppress(OSError, ValueError):
            if pipe := self._child.stdin:
                pipe.write(json.dumps(request).encode() + b"\n")
                pipe.flush()

    def stop(self) -> int:
        self._child.kill()
        with suppress(OSError):
            if self._child.stdin:
                self._child.stdin.close()
        return self._child.wait()

    def _read(self, output: IO[bytes]) -> None:
        with output, suppress(ValueError):
            for line in output:
                self.answers.put(json.loads(line))
        self.answers.put(None)


def _fingerprint(path: Path) -> str:
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for sample in range(_SAMPLES):
            file.seek(size * sample // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:12]
