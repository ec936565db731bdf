"""Small 8-bit ONNX copies of the models, for machines without a GPU.

A copy is made once from the downloaded model and kept in the Hugging Face assets cache. It takes a third of the memory,
and loading it needs no torch, which saves seconds at every start.
"""

import glob
import hashlib
import json
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from custodian.inference.devices import worker_count
from custodian.inference.original import Feed, Output

RECIPE = 3  # Part of the folder's name: raise it when the conversion changes.
_UNUSED_SECONDS = 30 * 86400
# onnxruntime's joint operator for adding and normalising takes three times as long as the two that it replaces.
_SLOWER = {"SkipLayerNormFusion"}


class CompactModel:
    """Runs each text by itself: no work goes on padding, and no result depends on its company in a batch."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        self.facts: dict[str, Any] = json.loads((folder / "facts.json").read_text("utf-8"))
        self.tokenizer_json = (folder / "tokenizer.json").read_text("utf-8")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._pool = ThreadPoolExecutor(worker_count(), thread_name_prefix="model")

    def run(self, feeds: Sequence[Feed]) -> list[Output]:
        """A single text runs in the caller's thread, so a query never queues behind a backlog."""
        return [self._run_one(feeds[0])] if len(feeds) == 1 else list(self._pool.map(self._run_one, feeds))

    def _run_one(self, feed: Feed) -> Output:
        output: Output = self._session.run(None, {name: feed[name][None] for name in self._inputs})[0][0]
        return output


def copy_folder(name: str, role: str, adapter: Path | None = None) -> Path:
    """Where the copy of a model is kept. It gets a new one when its adapter, or a file in its folder, changes."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    source = Path(name).expanduser()
    files = sorted(source.iterdir()) if source.is_dir() else []
    identity = [RECIPE, name, [(str(file.resolve()), file.stat().st_mtime_ns) for file in files]]
    digest = hashlib.sha256(json.dumps([*identity, short_digest(adapter)] if adapter else identity).encode())
    return Path(HF_ASSETS_CACHE) / "custodian" / f"{role.replace(' ', '-')}-{source.name}-{digest.hexdigest()[:12]}"


@cache
def short_digest(*adapters: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in adapters)).hexdigest()[:8]


def note_use(folder: Path) -> None:
    """Mark a copy as in use, and remove those that nothing has loaded for long, such as an earlier release's."""
    with suppress(OSError):  # The cache may be read-only.
        folder.touch()
        for other in folder.parent.glob(f"{glob.escape(folder.name.rpartition('-')[0])}-*"):
            if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                discard(other)


def discard(folder: Path) -> None:
    """Remove a damaged copy, so that it is made again."""
    shutil.rmtree(folder, ignore_errors=True)
