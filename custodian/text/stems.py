"""The one stemmer for comparing words. The keyword index has FTS5's own, and the door's features are fixed."""

from functools import lru_cache

from Stemmer import Stemmer

# The stemmer's cost grows faster than a word's length, and nothing this long is an English word. Nor is one with
# half a surrogate pair, which the stemmer refuses.
_LONGEST_WORD = 40


def stem(word: str) -> str:
    """Return a stem, which is the same for the forms of one lower-case English word."""
    return _stem(word) if len(word) <= _LONGEST_WORD and word.isprintable() else word


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(Stemmer("english", 0).stemWord(word))
