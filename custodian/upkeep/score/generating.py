"""A question from a statement, without a model: its beginning, with the value at its end left out."""

import re

from custodian.text.words import FUNCTION_WORDS

LONGEST_STATEMENT = 300
# With fewer telling words, a question could be about anything.
_LEAST_KEPT = 2
_KEPT_SHARE = 0.7
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{6}")
_ARTICLES = frozenset({"a", "an", "the"})


def opening(text: str) -> str | None:
    """Return the part of a statement that a question repeats, or None if it is too short to split."""
    parts = text.split()
    telling = [place for place, part in enumerate(parts) if part.casefold().strip(".,;:!?") not in FUNCTION_WORDS]
    kept = min(round(_KEPT_SHARE * len(telling)), len(telling) - 1)
    if kept < _LEAST_KEPT:
        return text[: int(_KEPT_SHARE * len(text))] if _UNSPACED.search(text) else None
    end = telling[kept]
    return " ".join(parts[: end - (parts[end - 1].casefold() in _ARTICLES)])


def question_from(text: str) -> str | None:
    start = opening(text)
    return start and f"{start} …?"
