"""Numbers that are spelt out in English, German, Spanish or French, read by text2num."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from text_to_num import text2num

from custodian.text.language import MEASURED

# These are numbers in another language, and ordinary words or abbreviations in English.
ALSO_ENGLISH = frozenset("once seize sept cent cents elf mil mile miles mille mils dos tres".split())
# They may stand inside a number: "a hundred and five", "treinta y dos", "vingt et un".
_JOINS = frozenset({"and", "und", "y", "et"})
_MOST_WORDS = 16
_LONGEST_WORD = 80


def number_at(words: Sequence[str], start: int, is_english: bool = False) -> tuple[int, int] | None:
    """Return the longest number that these lower-case words spell from `start` on, and the place after it."""
    first = words[start]
    if not first.isalpha() or len(first) > _LONGEST_WORD or (is_english and first in ALSO_ENGLISH):
        return None
    found = [_extended(words, start, language) for language in _languages_of(first)]
    return max(found, key=lambda number: number[1], default=None)


def value_of(word: str) -> int | None:
    found = number_at([word], 0, is_english=True)
    return found[0] if found else None


@lru_cache(maxsize=1 << 14)
def _languages_of(word: str) -> tuple[str, ...]:
    """Return the languages in which the word is a number above zero.

    The words for zero mostly mean "none", and "o" means "or".
    """
    languages = tuple(language for language in MEASURED if _read(word, language))
    # text2num reads plurals as well, but "hundreds", "the red ones" and "doses" name no number.
    return () if word.endswith("s") and ("en" in languages or word == "doses") else languages


def _extended(words: Sequence[str], start: int, language: str) -> tuple[int, int]:
    best = (_read(words[start], language) or 0, start + 1)
    for end in range(start + 2, min(start + _MOST_WORDS, len(words)) + 1):
        if words[end - 1] in _JOINS:
            continue
        if not words[end - 1].isalpha() or (value := _read(" ".join(words[start:end]), language)) is None:
            break
        best = (value, end)
    return best


def _read(text: str, language: str) -> int | None:
    with suppress(ValueError, OverflowError):
        return int(text2num(text, language))
    return None
