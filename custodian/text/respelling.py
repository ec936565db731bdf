"""Whether a new text only mends the spelling of an old one."""

import re
from difflib import SequenceMatcher

from custodian.text.dates.calendar import MONTHS, WEEKDAYS
from custodian.text.names.lexicon import is_common

_WORD = re.compile(r"\w+")
_LEAST_LIKENESS = 0.75
_LONGEST_WORD = 40


def is_respelling(old: str, new: str) -> bool:
    """The same words in the same order, but for case, punctuation and typos. In doubt it is not."""
    before, after = _WORD.findall(old.casefold()), _WORD.findall(new.casefold())
    return len(before) == len(after) and all(a == b or _is_typo(a, b) for a, b in zip(before, after, strict=True))


def _is_typo(wrong: str, right: str) -> bool:
    if not (wrong + right).isalpha() or max(len(wrong), len(right)) > _LONGEST_WORD:
        return False
    # One real word for another, or a prefix such as "un", changes the meaning.
    is_a_word = wrong in (*WEEKDAYS, *MONTHS) or (is_common(wrong) and is_common(right) and wrong[0] != right[0])
    if is_a_word or wrong[2:].endswith(right) or right[2:].endswith(wrong):
        return False
    return sorted(wrong) == sorted(right) or SequenceMatcher(None, wrong, right).ratio() >= _LEAST_LIKENESS
