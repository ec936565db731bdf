"""Whether a new text only mends the spelling of an old one."""

import re
from difflib import SequenceMatcher

from custodian.text.dates.calendar import MONTHS, WEEKDAYS
from custodian.text.names.lexicon import is_common

_WORD = re.compile(r"\w+")
# What may be found at a span's start (0) or end (1): the edge of a word, and the end of a clause.
_EDGES = (
    (0, re.compile(r"(?<![\w-])")),
    (1, re.compile(r"(?![.,:-]?\w)")),
    (1, re.compile(r"(?m)(?<=[.;!?])\s|[^\w\n]*$|[.,;!?]\s")),
)
_LEAST_LIKENESS = 0.75
_LONGEST_WORD = 40


def is_respelling(old: str, new: str) -> bool:
    """The same words in the same order, but for case, punctuation and typos. In doubt it is not."""
    before, after = _WORD.findall(old.casefold()), _WORD.findall(new.casefold())
    return len(before) == len(after) and all(a == b or _is_typo(a, b) for a, b in zip(before, after, strict=True))


def same_words_in(new: str, old: str, start: int, end: int) -> tuple[int, int] | None:
    """Where a span of `old` is in `new`, if its words are unchanged or only respelled."""
    words = old[start:end]
    place = old.count(words, 0, end) or 1
    if len(parts := new.split(words, place)) > place:
        span = len(new) - len(parts[-1]) - len(words), len(new) - len(parts[-1])
        if not _has_grown(new, span, old, (start, end)):
            return span
    before, after = ([word.span() for word in _WORD.finditer(text)] for text in (old, new))
    inside = [(a, b) for a, b in zip(before, after, strict=False) if start <= a[0] and a[1] <= end]
    if not inside or not is_respelling(old, new):
        return None
    (first, first_now), (last, last_now) = inside[0], inside[-1]
    return max(start + first_now[0] - first[0], 0), min(end + last_now[1] - last[1], len(new))


def _has_grown(new: str, now: tuple[int, int], old: str, then: tuple[int, int]) -> bool:
    """Whether the words became a part of something longer, as "4.5" does in "4.5.1", and "beta" in "beta 2"."""
    return any(edge.match(old, then[side]) and not edge.match(new, now[side]) for side, edge in _EDGES)


def _is_typo(wrong: str, right: str) -> bool:
    if not (wrong + right).isalpha() or max(len(wrong), len(right)) > _LONGEST_WORD:
        return False
    # One real word for another, or a prefix such as "un", changes the meaning.
    is_a_word = wrong in (*WEEKDAYS, *MONTHS) or (is_common(wrong) and is_common(right) and wrong[0] != right[0])
    if is_a_word or wrong[2:].endswith(right) or right[2:].endswith(wrong):
        return False
    return sorted(wrong) == sorted(right) or SequenceMatcher(None, wrong, right).ratio() >= _LEAST_LIKENESS
