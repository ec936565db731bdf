"""Puts the cosines of different embedders on one scale."""

import numpy as np

from custodian.inference.protocols import Embedder

HIGHEST = 0.9  # This keeps the rescaling finite for a model that finds everything alike.
_UNRELATED = (
    ("When does the ferry leave?", "Compilers warn about unused imports."),
    ("Who tuned that piano?", "Lentils need no soaking."),
    ("Which disk is failing?", "Her niece plays handball in winter."),
)
_measured: dict[str, float] = {}


def unrelated_cosine(embedder: Embedder) -> float:
    """Return what this embedder gives texts with nothing in common: near 0 for some models, above 0.7 for others."""
    if embedder.name not in _measured:
        cosines = [embedder.embed_query(question) @ embedder.embed([text])[0] for question, text in _UNRELATED]
        _measured[embedder.name] = float(np.clip(np.mean(cosines), 0, HIGHEST))
    return _measured[embedder.name]
