"""The words of a text as names are spelt, and what the spelling alone says about a name."""

import errno
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from custodian.text.names import lexicon

# Names are sought this far into a text, so that a long document does not hold up the intake.
MOST_CHARACTERS = 20_000
# Anything longer is a title or data.
MOST_WORDS, LONGEST_WORD = 5, 40

_LATIN_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_NOT_PROSE = re.compile(
    r"\[secret\]|(?<![\w.+-])[\w.+-]++(?:://|@)\S+|(?<![\w/])[~.]{0,2}/\S+|(?<![\w+/=])[\w+/=]{48,}"
)
_WORD = re.compile(r"[^\W_]\w*+(?:(?:[.-]|['’](?!s\b|ll\b|d\b|re\b|ve\b|t\b|m\b))\w++)*+(?:\+\+|#(?!\w))?")
_FILE = re.compile(r"(?i).\.(?:md|txt|py|rs|ts|tsx|go|sh|json|jsonl|ya?ml|toml|ini|cfg|log|csv|html|css|png|pdf|exe)$")
_DATA = re.compile(r"(?i)(?=[a-f]*\d)[\da-f-]{7,}|v?\d[\d.,:-]*[a-z]{0,3}|(?=.*\d.*\d)[a-z\d]{20,}")
# Priorities, quarters, levels, error codes and the plurals of abbreviations.
_CONVENTIONAL = re.compile("|".join([r"[PQHL]\d", "[A-Z]{2,}s", *errno.errorcode.values()]))
_COINED = re.compile(r"(?:[A-Z][a-z]{2,}){2,}|[A-Z][a-z]+ [A-Z]")
_RUNS_ON = re.compile(r"(?:[^\W\d_]|[,&])[ ][*_`\[\"“(]{0,3}$")


class Word(NamedTuple):
    text: str
    start: int
    end: int


def name_key(name: str) -> str:
    """Return a key that is equal for spellings that differ only in case, accents, spacing, a title or an article."""
    parts = [word.rstrip(".") or word for word in folded(name).split()]
    while len(parts) > 1 and (parts[0] == "the" or parts[0] in lexicon.TITLES):
        del parts[0]
    return " ".join(parts)


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text.replace("’", "'")).translate(_LATIN_ACCENTS).casefold()


def joined(key: str) -> str:
    """Return a key that is equal for "agent api", "agent-api" and "agentapi".

    Numbers stay apart, so "rack 1-2" is not "rack 12".
    """
    return re.sub(r"(?<!\d)[ _-]|[ _-](?!\d)", "", key)


def prose(text: str) -> str:
    """Return the text with addresses, paths and data blanked out, so that offsets stay the same."""
    return _NOT_PROSE.sub(lambda found: "…" * len(found[0]), text[:MOST_CHARACTERS])


@lru_cache(8)  # Several steps read the same record in turn.
def words_of(text: str) -> Sequence[Word]:
    """Return a text's words. An identifier such as `db-01` or `panel.app` is one word."""
    return tuple(Word(found[0], *found.span()) for found in _WORD.finditer(prose(text)))


def runs_from(text: str, words: Sequence[Word], first: int) -> Iterator[tuple[int, str]]:
    """Yield the last index and the text of each run of words that begins here, with one space between them.

    The longest is first.
    """
    last = first
    while last + 1 < min(len(words), first + MOST_WORDS) and text[words[last].end : words[last + 1].start] == " ":
        last += 1
    return ((end, text[words[first].start : words[end].end]) for end in range(last, first - 1, -1))


def can_be_a_name(name: str) -> bool:
    """Return whether the words are neither a file's name, a hash, a number, a date nor a phrase."""
    parts = name.split()
    if not 0 < len(parts) <= MOST_WORDS or len(name) < 2 or max(map(len, parts)) > LONGEST_WORD:
        return False
    if all(_DATA.fullmatch(p) or _CONVENTIONAL.fullmatch(p) or p.lower() in lexicon.CALENDAR for p in parts):
        return False
    return not _FILE.search(name) and any(map(str.isalpha, name)) and not re.search(r"[…/\\|=*`:;(){}\[\]<>]", name)


def is_ordinary(name: str) -> bool:
    """Return whether it is made of everyday words, whatever their case. "AgentAPI" and "Gate 3" are not."""
    return all(
        part.replace("-", "").isalpha() and len(part) > 1 and lexicon.is_common(part.lower()) for part in name.split()
    )


def is_coined(name: str) -> bool:
    """Return whether no ordinary word is spelt so, not even in a heading: "InkWell", "Phase D"."""
    return bool(_COINED.fullmatch(name))


def is_abbreviation(name: str) -> bool:
    return name.isascii() and name.isalpha() and name.isupper() and len(name) > 2 and not is_ordinary(name)


def is_mid_sentence(text: str, start: int) -> bool:
    """Return whether a capital at this place is more than orthography."""
    return bool(_RUNS_ON.search(text, max(0, start - 5), start))
