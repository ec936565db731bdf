"""Train, calibrate and measure the reading model: `python -m training.train_reading`."""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from custodian.inference.bert import Bert
from custodian.inference.downloads import MINILM, WEIGHTS, folder_of
from custodian.inference.original import BERT_WORDS
from custodian.inference.reading import layout
from custodian.inference.reading.model import ADAPTER, EncoderReadingModel
from training import fitting, reading_examples, reading_targets
from training.fitting import padded
from training.measure_reading import measure
from training.reading_corpus import FLAG_LETTERS, ROLE_LETTERS, Document, Example, read_documents
from training.reading_targets import Target

RANK = 16
EPOCHS = 6
RATE = 2e-3
STEP_TOKENS = 1024
# The loss is summed and then divided by this, so that a statement counts the same in a batch of long ones.
USUAL_BATCH = 32
SCALES = [step / 20 for step in range(10, 31)]


class Trainee:
    def __init__(self, start: Path | None) -> None:
        folder = folder_of(MINILM.name, MINILM)
        self.network, self.vocabulary = Bert(folder), layout.Vocabulary(folder)
        self.words = load_file(folder / WEIGHTS)[BERT_WORDS]
        self.adapter = {name: tensor.float() for name, tensor in load_file(start).items()} if start else self._new()
        fitting.attach(self.network, self.adapter, eight_bit=True)

    def fit(self, documents: Sequence[Document], epochs: int, minutes: float | None) -> None:
        rng = random.Random(len(documents))
        steps = [step for _ in range(epochs) for step in self._batches(reading_examples.epoch(documents, rng), rng)]
        fitting.fit(self.adapter, _rate, steps, lambda b: reading_targets.loss(self._run(b), b) / USUAL_BATCH, minutes)

    def calibrate(self, documents: Sequence[Document]) -> None:
        """Scale the logits of the roles and of the flags to fit held-out lines. The scales go into the head."""
        batches = self._batches(reading_examples.as_written(documents), random.Random(0))
        with torch.no_grad():
            logits = torch.cat([self._run(batch)[:, 0, : layout.FLAG.stop] for batch in batches])
        lines = [target.example.line for batch in batches for target in batch if target.example.line]
        roles = torch.tensor([ROLE_LETTERS.index(line.role) for line in lines])
        flags = torch.tensor([[float(flag in line.flags) for flag in FLAG_LETTERS] for line in lines])
        for columns, loss, wanted in (
            (layout.ROLE, functional.cross_entropy, roles),
            (layout.FLAG, functional.binary_cross_entropy_with_logits, flags),
        ):
            _, scale = min((loss(logits[:, columns] * scale, wanted).item(), scale) for scale in SCALES)
            for part in ("weight", "bias"):
                self.adapter[f"statement_head.{part}"][columns] *= scale

    def _new(self) -> dict[str, Tensor]:
        weights, width = self.network.weights, self.words.shape[1]
        layers = [
            name.removesuffix(".weight") for name in sorted(weights) if "layer." in name and weights[name].ndim == 2
        ]
        token_head = torch.randn(layout.OBJECT.stop - layout.FLAG.stop, width) * 0.02
        statement_bias, token_bias = torch.zeros(layout.FLAG.stop), torch.zeros(len(token_head))
        statement_bias[layout.FLAG], token_bias[layout.OUTSIDE] = -3.0, 3.0
        return fitting.new_factors(self.network, layers, RANK) | {
            "shapes": torch.zeros(layout.SHAPES, width),
            "parts": torch.zeros(layout.PARTS, width),
            "statement_head.weight": torch.zeros(layout.FLAG.stop, 2 * width),
            "statement_head.bias": statement_bias,
            "token_head.weight": token_head,
            "token_head.bias": token_bias,
        }

    def _batches(self, examples: Sequence[Example], rng: random.Random) -> list[list[Target]]:
        targets = [reading_targets.target_of(example, self.vocabulary) for example in examples]
        return fitting.in_batches(targets, lambda target: len(target.tokens.ids), STEP_TOKENS, rng)

    def _run(self, batch: Sequence[Target]) -> Tensor:
        tokens = [target.tokens for target in batch]
        return self.network.read(
            {
                "words": self.words[padded([each.ids for each in tokens])],
                "shapes": padded([each.shapes for each in tokens]),
                "parts": padded([each.parts for each in tokens]),
                "attention_mask": padded([[1] * len(each.ids) for each in tokens]),
            }
        )


def _rate(name: str) -> float:
    """The word table's values are small, so what is added to them must move slowly."""
    return RATE / 4 if name in ("shapes", "parts") else RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--minutes", type=float, help="end the run within this time")
    parser.add_argument("--resume", action="store_true", help="start from the shipped adapter")
    parser.add_argument("--measure", action="store_true", help="train nothing")
    options = parser.parse_args()
    torch.manual_seed(0)
    documents = read_documents()
    held_out = [document for document in documents if document.held_out]
    if not options.measure:
        trainee = Trainee(ADAPTER if options.resume else None)
        trainee.fit([document for document in documents if not document.held_out], options.epochs, options.minutes)
        trainee.calibrate(held_out)
        fitting.save(trainee.adapter, ADAPTER, MINILM.name)
    measure(EncoderReadingModel(), held_out)


if __name__ == "__main__":
    main()
