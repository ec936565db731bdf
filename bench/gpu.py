"""Every model on the CPU and on a GPU, in one run: texts a second, and how far their answers lie apart.

python -m bench.gpu                     the real models, on CUDA
python -m bench.gpu --random            copies with random weights, where nothing can be downloaded
python -m bench.gpu --device cpu:0      the GPU's way of batching, on the processor; add --half for its precision
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

import numpy as np

from custodian.domain.reading import InContext
from custodian.inference.devices import Device
from custodian.inference.downloads import LARGE_NLI, MINILM, RERANKER, SMALL_NLI
from custodian.inference.embedder import SentenceEmbedder
from custodian.inference.judge.nli import NliJudge
from custodian.inference.judge.statements import NliStatementJudge
from custodian.inference.reading.model import EncoderReadingModel
from custodian.inference.reranker import CrossReranker

SUBJECTS = ["The build cache", "Our staging database", "The choir's booking page", "Her greenhouse sensor"]
FACTS = ["listens on port {}", "was restarted {} times", "costs {} euros a month", "needs {} more days of work"]
TAILS = ["", " since the move", ", which nobody had expected when the plan was first written down last spring"]
# The run fails if the largest difference in a text's answer, as a mean over all texts, is above this.
MOST_DIFFERENCE = 0.05

Pairs = list[tuple[str, str]]
Run = Callable[[Pairs], object]


class InHalfPrecision(Device):
    def dtype(self) -> object:
        import torch

        return torch.float16


def sample_pairs(count: int) -> Pairs:
    rng = random.Random(0)

    def sentence(subject: str) -> str:
        return f"{subject} {rng.choice(FACTS).format(rng.randint(2, 99))}{rng.choice(TAILS)}."

    return [(sentence(subject), sentence(subject)) for subject in rng.choices(SUBJECTS, k=count)]


def models(names: dict[str, str], device: Device, checked: bool) -> dict[str, Run]:
    """Return each model as a function from pairs of texts to probabilities, or to unit vectors."""
    embedder, reranker = SentenceEmbedder(names["encoder"], device), CrossReranker(names["reranker"], device)
    reading = EncoderReadingModel(names["encoder"], device, checked=checked)
    judge = NliJudge(names["small"], device, names["large"], checked=checked)
    statements = NliStatementJudge(names["small"], device, names["large"], checked=checked)
    return {
        "embedder": lambda pairs: embedder.embed([old for old, _ in pairs]),
        "reranker": lambda pairs: 1 / (1 + np.exp(-np.array(reranker.score(pairs[0][0], [new for _, new in pairs])))),
        "reading model": lambda pairs: [[*r.roles.values()] for r in reading.read([InContext(a) for a, _ in pairs])],
        "pair judge": lambda pairs: [astuple(scores) for scores in judge.compare(pairs)],
        "entailment": judge.entails,
        "statement judge": lambda pairs: [
            astuple(scores) for scores in statements.compare([(InContext(a), InContext(b)) for a, b in pairs])
        ],
    }


def timed(run: Run, pairs: Pairs) -> tuple[float, np.ndarray]:
    """The first call loads the model, and is not timed."""
    run(pairs[:16])
    began = time.perf_counter()
    answers = np.array(run(pairs)).reshape(len(pairs), -1)
    return len(pairs) / (time.perf_counter() - began), answers


def compare(names: dict[str, str], gpu: Device, pairs: Pairs, checked: bool) -> bool:
    on_cpu, on_gpu, agree = models(names, Device("cpu"), checked), models(names, gpu, checked), True
    print(f"{'':16} {'CPU a second':>12} {'GPU a second':>12} {'ratio':>6} {'difference':>10} {'largest':>8}")
    for name in on_cpu:
        fast, answers = timed(on_gpu[name], pairs)
        if gpu.problem:
            sys.exit(f"{gpu.problem} Nothing was measured on it. Name another with --device.")
        slow, wanted = timed(on_cpu[name], pairs)
        apart = np.abs(answers - wanted).max(axis=1)
        print(f"{name:16} {slow:12.0f} {fast:12.0f} {fast / slow:6.1f} {apart.mean():10.4f} {apart.max():8.4f}")
        agree &= bool(apart.mean() <= MOST_DIFFERENCE)
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--half", action="store_true", help="half precision, whatever the device")
    parser.add_argument("--random", action="store_true", help="download nothing")
    parser.add_argument("--texts", type=int, default=512)
    options = parser.parse_args()
    gpu, pairs = (InHalfPrecision if options.half else Device)(options.device), sample_pairs(options.texts)
    names = {"encoder": MINILM.name, "reranker": RERANKER.name, "small": SMALL_NLI.name, "large": LARGE_NLI.name}
    with tempfile.TemporaryDirectory() as scratch:
        if options.random:
            os.environ["HF_ASSETS_CACHE"] = scratch  # The 8-bit copies of random models are not worth keeping.
            from bench.random_models import write_random_models

            names = write_random_models(Path(scratch), [text for pair in pairs for text in pair])
        if not compare(names, gpu, pairs, checked=not options.random):
            sys.exit(f"The answers on {options.device} differ from the CPU's by more than {MOST_DIFFERENCE}.")


if __name__ == "__main__":
    main()
