"""Finding believed names in a text. It needs no model, so it also serves turns and records of long ago."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from custodian.text.names.spelling import folded, is_mid_sentence, is_ordinary, name_key, runs_from, words_of


class Believed(NamedTuple):
    """A name that the evidence supports."""

    name: str
    type: str


class Occurrence(NamedTuple):
    """A believed name at one place in a record's text."""

    key: str
    start: int
    end: int


def occurrences(
    text: str,
    first_words: Callable[[Collection[str]], Collection[str]],
    believed: Callable[[Collection[str]], Mapping[str, Believed]],
    sighted: Collection[str],
) -> list[Occurrence]:
    """Return the believed names in a text, in order, taking the longest at each place.

    `first_words` picks the words that begin a name, and `believed` picks the keys that are one. `sighted` has the keys
    that this very text gives reason to take for names.
    """
    words = words_of(text)
    firsts = first_words({folded(word.text) for word in words})
    runs = {
        index: [(last, name_key(spelt), spelt) for last, spelt in runs_from(text, words, index)]
        for index, word in enumerate(words)
        if folded(word.text) in firsts
    }
    known = believed({key for found in runs.values() for _, key, _ in found})
    found: list[Occurrence] = []
    for index, candidates in runs.items():
        start = words[index].start
        for last, key, spelt in candidates if not found or found[-1].end <= start else ():
            if key in known and (key in sighted or _is_meant(spelt, known[key], is_mid_sentence(text, start))):
                found.append(Occurrence(key, start, words[last].end))
                break
    return found


def _is_meant(spelt: str, known: Believed, mid_sentence: bool) -> bool:
    """Return whether this spelling means the name.

    An everyday word does so only with the name's capitals: not every "compass" is Compass, nor every "Will" Will.
    """
    if not is_ordinary(known.name):
        return True
    if known.name.islower():
        return known.type in ("machine", "project") or " " in known.name or "-" in known.name
    if known.name.isupper():
        return spelt == known.name
    return spelt[0].isupper() and (mid_sentence or known.type != "person" or " " in spelt)
