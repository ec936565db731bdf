"""Small 8-bit ONNX copies of the models, for machines without a GPU.

A copy is made once from the downloaded model and kept in the Hugging Face assets cache. It takes a third of the memory,
and loading it needs no torch, which saves seconds at every start.
"""

import hashlib
import json
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from custodian.inference.devices import worker_count
from custodian.inference.original import Feed, Original, Output

RECIPE = 1  # Part of the folder's name: raise it when the conversion changes.
OPSET = 17  # The first with a layer-normalisation operator.
LEAST_AGREEMENT = 0.98  # Cosine between the original's and the copy's outputs, below which the copy is not kept.


class CompactModel:
    """Runs each text by itself: no work goes on padding, and no result depends on its company in a batch."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        self.facts: dict[str, Any] = json.loads((folder / "facts.json").read_text("utf-8"))
        self.tokenizer_json = (folder / "tokenizer.json").read_text("utf-8")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(folder / "model.onnx"), options, ["CPUExecutionProvider"])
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


def convert(original: Original, folder: Path) -> None:
    """Write the copy, check it against the original, and only then put it in place."""
    from custodian.inference.quantising import quantise

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "copy"
        draft.mkdir()
        (draft / "facts.json").write_text(json.dumps(dict(original.facts)), "utf-8")
        (draft / "tokenizer.json").write_text(original.tokenizer_json, "utf-8")
        _export(original, Path(scratch) / "full.onnx")
        quantise(Path(scratch) / "full.onnx", draft / "model.onnx", precise=original.precise)
        _check(original, CompactModel(draft))
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process made the same copy meanwhile.
                raise


def discard(folder: Path) -> None:
    """Remove a damaged copy, so that it is made again."""
    shutil.rmtree(folder, ignore_errors=True)


def _export(original: Original, path: Path) -> None:
    import torch

    sample = _as_batch(original.probes[0])
    names = list(sample)

    class Positional(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.inner = original.module

        def forward(self, *inputs: Any) -> Any:
            return original.forward(dict(zip(names, inputs, strict=True)))

    axes = {name: {1: "tokens"} for name in names}
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # The tracer warns of every branch; `_check` finds those that matter.
        inputs = tuple(sample.values())
        torch.onnx.export(
            Positional().eval(), inputs, path, input_names=names, dynamic_axes=axes, opset_version=OPSET, dynamo=False
        )


def _check(original: Original, copy: CompactModel) -> None:
    import torch

    with torch.no_grad():
        wanted = np.concatenate([original.forward(_as_batch(probe)).numpy().ravel() for probe in original.probes])
    got = np.concatenate([output.ravel() for output in copy.run(original.probes)])
    agreement = float(wanted @ got / (np.linalg.norm(wanted) * np.linalg.norm(got)))
    if not agreement >= LEAST_AGREEMENT:
        raise ValueError(f"the 8-bit copy agrees with the original only to {agreement:.2f}")


def _as_batch(feed: Feed) -> dict[str, Any]:
    import torch

    return {name: torch.from_numpy(array[None]) for name, array in feed.items()}
