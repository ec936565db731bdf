"""What the reading model should answer for an example, token by token, and how wrong its answer is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import torch
from torch import Tensor
from torch.nn import functional

from custodian.inference.reading import layout
from custodian.inference.reading.layout import Tokens, Vocabulary
from training.fitting import choice_loss, padded
from training.reading_corpus import FLAG_LETTERS, NAME, ROLE_LETTERS, TYPE_LETTERS, Example, unmarked

UNKNOWN = -100  # Torch leaves this target out of a loss.
# The labels are a model's, and a few are wrong: do not push any probability all the way to one.
SMOOTHING = 0.02
# This is each part's weight in the loss, beside 1 for the role.
IMPORTANCE, FLAGS, BOUNDARIES, NAME_TYPES, RELATIONS = 2.0, 0.7, 0.3, 0.2, 0.6


@dataclass(frozen=True)
class Target:
    """`pairs` has, for each ordered pair of names, the first token of each and the number of their relation."""

    example: Example
    tokens: Tokens
    boundaries: list[int]
    name_types: list[int]
    pairs: list[tuple[int, int, int]]


def target_of(example: Example, vocabulary: Vocabulary) -> Target:
    marked = example.statement
    tokens = vocabulary.tokens(replace(marked, text=unmarked(marked.text), context=unmarked(marked.context)))
    # Names are not marked in a borrowed line, nor in what was said before a spoken one.
    boundaries = [layout.OUTSIDE if example.line and part != 2 else UNKNOWN for part in tokens.parts]
    name_types = [UNKNOWN] * len(boundaries)
    places: dict[str, int] = {}
    for side, text in enumerate((marked.context, marked.text)):
        for found in NAME.finditer(text):
            start = len(unmarked(text[: found.start()]))
            inside = [
                index
                for index, (first, last) in enumerate(tokens.spans)
                if tokens.parts[index] % 2 == side and start <= first < min(last, start + len(found[1]))
            ]
            for index in inside:
                boundaries[index] = layout.BEGINS if index == inside[0] else layout.CONTINUES
                name_types[index] = TYPE_LETTERS.index(found[2])
                places[found[1].lower()] = inside[0]
    stated = {(a.lower(), b.lower()): kind for a, kind, b in example.line.relations} if example.line else {}
    stated |= {(b, a): kind for (a, b), kind in stated.items() if kind == "related_to"}
    pairs = [
        (places[a], places[b], layout.RELATIONS.index(stated.get((a, b), "")))
        for a, b in permutations(places, 2)
        if tokens.parts[places[a]] % 2 or tokens.parts[places[b]] % 2
    ]
    return Target(example, tokens, boundaries, name_types, pairs)


def loss(output: Tensor, batch: Sequence[Target]) -> Tensor:
    """Return the loss, summed over the batch."""
    whole, tokens = output[:, 0], output.flatten(0, 1)
    allowed = torch.tensor([[role in target.example.roles for role in ROLE_LETTERS] for target in batch])
    total = choice_loss(whole[:, layout.ROLE], allowed, SMOOTHING).sum()
    if lines := {row: line for row, target in enumerate(batch) if (line := target.example.line)}:
        known = whole[list(lines)]
        importance = torch.tensor([line.importance / 3 for line in lines.values()])
        flags = torch.tensor([[float(flag in line.flags) for flag in FLAG_LETTERS] for line in lines.values()])
        total += IMPORTANCE * _binary_loss(known[:, layout.IMPORTANCE], importance)
        total += FLAGS * _binary_loss(known[:, layout.FLAG], flags)
    boundaries = padded([target.boundaries for target in batch], UNKNOWN).flatten()
    name_types = padded([target.name_types for target in batch], UNKNOWN).flatten()
    total += BOUNDARIES * functional.cross_entropy(tokens[:, layout.BOUNDARY], boundaries, reduction="sum")
    total += NAME_TYPES * functional.cross_entropy(tokens[:, layout.NAME_TYPE], name_types, reduction="sum")
    return total + RELATIONS * _relation_loss(output, batch)


def _binary_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")


def _relation_loss(output: Tensor, batch: Sequence[Target]) -> Tensor:
    pairs = [(row, *pair) for row, target in enumerate(batch) for pair in target.pairs]
    if not pairs:
        return torch.zeros(())
    rows, subjects, objects, kinds = torch.tensor(pairs).T
    products = output[rows, subjects, layout.SUBJECT] * output[rows, objects, layout.OBJECT]
    logits = products.unflatten(-1, (-1, layout.RELATION_WIDTH)).sum(-1)
    return functional.cross_entropy(logits, kinds, reduction="sum")
