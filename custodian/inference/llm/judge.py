"""An LLM in the judge's seat, and the record of which ones have passed the exam."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from custodian import clock
from custodian.config.home import Home
from custodian.domain.judging.findings import PairScores
from custodian.files import write_atomically
from custodian.inference.llm.base import NonsenseError, read_prompt
from custodian.inference.protocols import Llm

PROMPT = "second_opinion"
_SCORES = {
    "duplicate": PairScores(1, 0, 0, 0),
    "updates": PairScores(0, 1, 0, 0),
    "extends": PairScores(0, 0, 1, 0),
    "separate": PairScores(0, 0, 0, 1),
    "unsure": PairScores(0, 0, 0, 0, partial=1),
}
# Two questions of fact come first. They give the model room to think, and its verdict is checked against them.
_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "older_still_true": {"enum": ["yes", "partly", "no", "unsure"]},
        "newer_adds_something": {"enum": ["yes", "no"]},
        "relation": {"enum": list(_SCORES)},
    },
    "required": ["older_still_true", "newer_adds_something", "relation"],
    "additionalProperties": False,
}
_CONSISTENT = {
    ("yes", "no", "duplicate"),
    ("no", "yes", "updates"),
    ("yes", "yes", "extends"),
    ("yes", "yes", "separate"),
}


class LlmJudge:
    def __init__(self, llm: Llm) -> None:
        self._llm = llm

    @property
    def version(self) -> str:
        """The name of the model and of the prompt, since an exam vouches only for the two together."""
        return f"llm {self._llm.name}, prompt {hashlib.sha256(read_prompt(PROMPT).encode()).hexdigest()[:8]}"

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[PairScores]:
        """Return how each (older, newer) pair relates. A reply that contradicts itself counts as doubt."""
        return [self._compare(older, newer) for older, newer in pairs]

    def _compare(self, older: str, newer: str) -> PairScores:
        reply = self._llm.ask(PROMPT, {"older": older, "newer": newer}, _SCHEMA)
        answers = tuple(str(reply.get(name)) for name in _SCHEMA["required"])
        if answers[-1] not in _SCORES:
            raise NonsenseError(f"A reply of the LLM {self._llm.name} names no relation. Use a larger model.")
        return _SCORES[answers[-1] if answers in _CONSISTENT else "unsure"]


def record_exam(home: Home, version: str, passed: bool) -> None:
    """Keep the result of an exam. The latest result for a model is the one that counts."""
    result = {"version": version, "passed": passed, "at": clock.now().isoformat()}
    write_atomically(_result_file(home, version), json.dumps(result) + "\n")


def has_passed(home: Home, version: str) -> bool:
    try:
        return json.loads(_result_file(home, version).read_bytes())["passed"] is True
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _result_file(home: Home, version: str) -> Path:
    return home.path / "exams" / f"{hashlib.sha256(version.encode()).hexdigest()[:16]}.json"
