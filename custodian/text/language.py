"""Whether a statement is in a language on which the models' error rates were measured."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from custodian.text.names.lexicon import is_common

MEASURED = ("en", "de", "es", "fr")
# These are frequent in English, and are no word in the languages around it. "Are", "my", "has" and "will" are not among
# them.
ENGLISH = re.compile(r"\b(the|with|from|that|this|his|she|our|your|now|its|it's|i'm)\b", re.I)
CONTINENTAL = re.compile(
    r"(?i)\b(der|das|ist|sind|und|im|um|wir|el|los|las|la|es|son|en|tiene|hay|de|le|les|est|sont|il|nous|du)\b|[àéñüäöß]"
)
# A text is English if this share of its words are common English ones. The second, lower share applies beside one of
# the words above.
ENGLISH_SHARE, SHARE_WITH_A_SIGN = 0.65, 0.3
# A word with any other letter, such as ă or ł, is of none of the measured languages.
OUR_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzäöüßáéíóúñàâæçèêëîïôœùûÿªºµμ²³")
_WORD = re.compile(r"[^\W\d_]{2,}")
# Names say nothing about the sentence around them.
INNER_NAME = re.compile(r"(?<=\s)[A-Z][\w'’-]*")
# Dialects and creoles that short statements in a measured language are mistaken for.
LOOK_ALIKES = frozenset({"an", "ext", "gcf", "la", "pcm", "sco", "zxx"})
# Terse technical notes look like no language at all, and are read as English unless another clearly fits.
LEAST_PROBABILITY, LEAST_LEAD = 0.2, 3.0
CLEAR_LEAD = 10.0
MOST_OTHER_SCRIPT = 0.1


@lru_cache(maxsize=1024)
def is_measured(text: str) -> bool:
    letters = [letter for letter in text if letter.isalpha()]
    other_script = sum(not (letter.isascii() or "LATIN" in unicodedata.name(letter, "")) for letter in letters)
    if other_script > MOST_OTHER_SCRIPT * len(letters):
        return False
    if looks_english(text):
        return True
    without_names = INNER_NAME.sub("", text)
    if any(word.islower() and not OUR_LETTERS.issuperset(word) for word in _WORD.findall(without_names)):
        return False
    return not (_is_other(text) and _is_other(without_names, LEAST_PROBABILITY / 4))


def looks_english(text: str) -> bool:
    """Return whether a text is English by its words alone, which settles most statements without loading the
    identifier.
    """
    without_names = INNER_NAME.sub("", text)
    words = _WORD.findall(without_names.lower())
    share = sum(map(is_common, words)) / len(words) if words else 1
    return share >= (SHARE_WITH_A_SIGN if ENGLISH.search(without_names) else ENGLISH_SHARE)


def looks_continental(text: str) -> bool:
    """Return whether its words show it to be German, Spanish or French.

    Terse English looks like neither this nor English.
    """
    return bool(CONTINENTAL.search(text)) and not looks_english(text)


@lru_cache(maxsize=1024)
def is_english(text: str) -> bool:
    """Return whether a text is English.

    This is stricter than `is_measured`: a few English words, which other languages borrow, settle nothing.
    """
    ranking: dict[str, float] = dict(_identifier().rank(text))
    other = max(share for language, share in ranking.items() if language not in {"en", *LOOK_ALIKES})
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    # Of a few words the identifier is never sure. Terse notes about machines have a number or a common word.
    is_strange = not re.search(r"[\d`/_=]", text) and sum(map(is_common, words)) <= (1 - ENGLISH_SHARE) * len(words)
    if is_strange and other >= LEAST_LEAD * ranking["en"]:
        return False
    return is_measured(text) and other < max(LEAST_PROBABILITY, CLEAR_LEAD * ranking["en"])


def _is_other(text: str, least: float = LEAST_PROBABILITY) -> bool:
    ranking: dict[str, float] = dict(_identifier().rank(text))
    other = max(share for language, share in ranking.items() if language not in {*MEASURED, *LOOK_ALIKES})
    return other >= max(least, LEAST_LEAD * max(ranking[language] for language in MEASURED))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
