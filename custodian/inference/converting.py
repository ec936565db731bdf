"""Makes a model's 8-bit copy, in a process of its own.

That takes torch and over a gigabyte, and a process that has once imported torch never gives its memory back.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from custodian.domain.errors import ModelError
from custodian.inference.compact import CompactModel
from custodian.inference.original import Feed, Opener, Original

OPSET = 17  # The first with a layer-normalisation operator.
LEAST_AGREEMENT = 0.98  # Cosine between the original's and the copy's outputs, below which the copy is not kept.
_CANNOT_OPEN = "cannot-open.txt"  # Names a fault of the model itself, which running it without a copy would not mend.
_ONE_AT_A_TIME = threading.Lock()


def make_copy(opener: Opener, folder: Path) -> None:
    """Raises `ModelError` if the model cannot be opened, and any other error if only the copy cannot be made."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        # It imports from where this process does, and not from the current folder.
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((opener, Path(scratch))),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
        )
        if (fault := Path(scratch) / _CANNOT_OPEN).exists():
            raise ModelError(fault.read_text("utf-8"))
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines() or [f"exit status {done.returncode}"]
            raise RuntimeError(said[-1])
        try:
            (Path(scratch) / "copy").rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process made the same copy meanwhile.
                raise


def _convert(original: Original, scratch: Path) -> None:
    from custodian.inference.quantising import quantise

    draft = scratch / "copy"
    draft.mkdir()
    (draft / "facts.json").write_text(json.dumps(dict(original.facts)), "utf-8")
    (draft / "tokenizer.json").write_text(original.tokenizer_json, "utf-8")
    _export(original, scratch / "full.onnx")
    quantise(scratch / "full.onnx", draft / "model.onnx", precise=original.precise)
    _check(original, CompactModel(draft))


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


def _main() -> None:
    opener, scratch = pickle.load(sys.stdin.buffer)
    try:
        original = opener()
    except ModelError as error:
        (scratch / _CANNOT_OPEN).write_text(str(error), "utf-8")
    else:
        _convert(original, scratch)


if __name__ == "__main__":
    _main()
