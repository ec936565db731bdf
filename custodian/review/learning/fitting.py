"""Fits a tuning to labelled pairs, and measures one on them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from custodian.domain.judging.findings import PairScores, Relation, Thresholds
from custodian.domain.judging.tuning import DUPLICATE, EXTENDS, NEW, PARTIAL, UPDATES, Tuning, features, floored

FOLDS = 5
# Hiding a true statement counts as this many other disagreements.
HIDING_COST = 4
# An origin is set apart only on more than one answer's worth of evidence.
_ORIGIN_PENALTY = 1.2
_LARGEST_WEIGHT = 15
_TINY = 1e-7
_HIDING_STEPS = (0.6, 0.7, 0.82, 0.86, 0.9, 0.95, 0.98)
_CONFLICT_STEPS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_SCORES_OF = {Relation.DUPLICATE: [DUPLICATE], Relation.UPDATES: [UPDATES], Relation.NEW: [EXTENDS, NEW]}
_HIDING = (Relation.DUPLICATE, Relation.UPDATES)
_CLASSES = 5

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    """`label` is the owner's word: a duplicate, an update, or new, which means that both statements stand."""

    n: int
    old: str
    new: str
    scores: PairScores
    origin: tuple[str, ...]
    label: Relation


class Recipe(NamedTuple):
    """`stiffness` is how hard the head is pulled back to the judge as it ships. With None, no head is fitted."""

    stiffness: float | None
    thresholds: bool


# These are ordered from the least change to the most.
RECIPES = (Recipe(None, False), Recipe(None, True), Recipe(2, False), Recipe(2, True), Recipe(0.2, True))


class Agreement(NamedTuple):
    agreed: int
    hidden: int


def agreement(judged: Iterable[tuple[Tuning, Example]]) -> Agreement:
    """Return how often the judge does what the owner said, and how often it hides a record against the owner's word.

    A conflict is neither: the owner is asked.
    """
    agreed = hidden = 0
    for tuning, example in judged:
        found = tuning.relate(example.old, example.new, example.scores, example.origin).relation
        right = example.label is (Relation.NEW if found is Relation.EXTENDS else found)
        agreed += right
        hidden += not right and found in _HIDING
    return Agreement(agreed, hidden)


def kept_aside(recipe: Recipe, examples: Sequence[Example], tested: Sequence[Example]) -> Agreement:
    """Return the agreement on `tested`, each of which is judged by a fit that has not seen it."""
    judged = []
    for fold in range(FOLDS):
        aside = tested[fold::FOLDS]
        pairs = {(example.old, example.new) for example in aside}
        tuning = fit(recipe, [example for example in examples if (example.old, example.new) not in pairs])
        judged += [(tuning, example) for example in aside]
    return agreement(judged)


def fit(recipe: Recipe, examples: Sequence[Example]) -> Tuning:
    if not examples:
        return Tuning()
    tuning = _fit_weights(examples, recipe.stiffness)
    return replace(tuning, thresholds=_fit_thresholds(tuning, examples)) if recipe.thresholds else tuning


def _fit_weights(examples: Sequence[Example], stiffness: float | None) -> Tuning:
    """Fit a logistic regression that starts from the judge's own scores, so that few answers make a small change."""
    counts = Counter(name for example in examples for name in example.origin)
    names = sorted(name for name, count in counts.items() if count > 1)
    shapes = [features(e.old, e.new, e.scores) if stiffness else [] for e in examples]
    head = len(shapes[0])
    if not head and not names:
        return Tuning()
    inputs = np.array([[*shape, *(n in e.origin for n in names)] for shape, e in zip(shapes, examples, strict=True)])
    prior = np.log(np.array([floored(example.scores) for example in examples]) + _TINY)
    ruled_out = np.array([[0 if at in _SCORES_OF[e.label] else -np.inf for at in range(_CLASSES)] for e in examples])

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, _CLASSES)
        logits = prior + inputs @ weights
        value = (logsumexp(logits, axis=1) - logsumexp(logits + ruled_out, axis=1)).sum()
        slope = inputs.T @ (softmax(logits, axis=1) - softmax(logits + ruled_out, axis=1))
        value += (stiffness or 0) / 2 * (weights[:head] ** 2).sum() - _ORIGIN_PENALTY * weights[head:].sum()
        slope[:head] += (stiffness or 0) * weights[:head]
        slope[head:] -= _ORIGIN_PENALTY
        return float(value), slope.ravel()

    careful = [(-_LARGEST_WEIGHT if at in (DUPLICATE, UPDATES, PARTIAL) else 0, 0) for at in range(_CLASSES)]
    bounds = [(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)] * _CLASSES * head + careful * len(names)
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x
    rows = best.reshape(-1, _CLASSES).round(3).tolist()
    return Tuning(head=rows[:head], origins={n: row for n, row in zip(names, rows[head:], strict=True) if any(row)})


def _fit_thresholds(tuning: Tuning, examples: Sequence[Example]) -> Thresholds:
    default = Thresholds()
    scored = [(tuning.adjust(e.old, e.new, e.scores, e.origin), e.label) for e in examples]
    repeats = [(scores.duplicate, label is Relation.DUPLICATE) for scores, label in scored]
    updates = [(scores.updates, label is Relation.UPDATES) for scores, label in scored]
    clashes = [(scores.updates + scores.partial, label is Relation.UPDATES) for scores, label in scored]
    return replace(
        default,
        duplicate=_best_cut(repeats, _HIDING_STEPS, default.duplicate, HIDING_COST),
        updates=_best_cut(updates, _HIDING_STEPS, default.updates, HIDING_COST),
        conflict=_best_cut(clashes, _CONFLICT_STEPS, default.conflict, 1),
    )


def _best_cut(cases: Sequence[tuple[float, bool]], steps: Sequence[float], default: float, rash: int) -> float:
    """Return the threshold with the fewest errors, where acting wrongly counts `rash` times. The default wins a tie."""

    def cost(cut: float) -> tuple[int, float]:
        errors = sum((1 if wanted else rash) for score, wanted in cases if (score >= cut) != wanted)
        return errors, abs(cut - default)

    return min((default, *steps), key=cost)
