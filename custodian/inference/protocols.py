"""What the rest of Custodian needs from a model. Failures are raised as `ModelError`."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from custodian.domain.judging.findings import PairScores
from custodian.domain.reading import InContext, Reading

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """The model's name, known without loading it."""

    @property
    def size(self) -> int:
        """The length of a vector."""

    def split(self, text: str) -> list[tuple[int, int]]:
        """Start and end offsets of passages that cover the text, each short enough to be embedded whole."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one unit vector per text."""

    def embed_query(self, query: str) -> Vectors:
        """Return one unit vector for a question."""


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """Return how well each text answers the query, as a logit."""


class Judge(Protocol):
    @property
    def version(self) -> str:
        """The name of the model and its adapter, for the decision log."""

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[PairScores]:
        """Return how each (older, newer) pair of statements relates."""

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return, for each evidence and claim, the probability that the evidence supports the claim."""


class ReadingModel(Protocol):
    @property
    def version(self) -> str:
        """The name of the model and its adapter. Statements that another version read are read again."""

    def read(self, statements: Sequence[InContext]) -> list[Reading]:
        """Return what each statement is."""


class StatementJudge(Protocol):
    @property
    def version(self) -> str:
        """The name of the model and its adapter, for the decision log."""

    def compare(self, pairs: Sequence[tuple[InContext, InContext]]) -> list[PairScores]:
        """Return how each (older, newer) pair relates. `updates` means that a state is overtaken, or a task is over."""


class Llm(Protocol):
    @property
    def name(self) -> str:
        """A name that identifies the model, so that a passed exam counts for this model only."""

    def ask(self, prompt: str, data: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
        """Send prompts/PROMPT.md as the instructions and `data` as JSON; return a reply that fits the JSON Schema."""

    def close(self) -> None:
        """Stop the model's process, if it has one."""
