"""Checks on wording that overrule the judge. They only ever keep a statement; they never hide one."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from custodian.domain.judging.roles import PREPOSITIONS, swaps_roles
from custodian.domain.judging.symbols import differ_in_status, differ_in_symbols, near_twins
from custodian.text.names.lexicon import is_common
from custodian.text.numbers.values import has_new_number, is_number_word
from custodian.text.owner import OWNER_NOUNS
from custodian.text.sentences import clauses, sentences
from custodian.text.stems import stem

WORD = re.compile(r"\w+(?:[-./:@]+\w+)*[+#]*|[,;.!?]")
# An identifier mixes letters with digits, or is joined like a path, an address or a variable. A figure with its unit is
# not one.
IDENTIFIER = re.compile(r"[a-z].*\d.*|\d+[a-z]+\d.*|.*[a-z]{2}[_./@]+[a-z].*|[a-z][+#]+")
DESCRIBED = re.compile(r"(is|was|has|s) (?!the |our |my )")
VERSION = re.compile(r"(?:\bv|\b[Vv]ersion |[A-Z]\w+ |[=@])(\d+\.\d+)")
_NEGATIONS = "not no never neither nor without nicht kein keine keinen nie nunca pas jamais"
_FUNCTION_WORDS = (
    "a an the this that these those i me my we us our you your he him his she her it its they them their user owner "
    "s is are was were be been am do does did has have had will would can could shall should may must of to in on at "
    "by for from with as and or but so there which who still also any please , ; . ! ? "
    "der die das dem des ein eine einen ist sind wird haben hat ihr ihre ihren sein seine mein meine und mit für von "
    "el la los las una del por para que con sus le les une est sont dans pour avec"
)
NEGATIONS, FUNCTION_WORDS = frozenset(_NEGATIONS.split()), frozenset(_FUNCTION_WORDS.split())
# The words for the speaker count as one word that has a role, since "I owe Ana" is not "Ana owes me".
SPEAKER = dict.fromkeys(("i", "me", *OWNER_NOUNS), "user")
ROLELESS = FUNCTION_WORDS - {"user"}
# Two statements share a frame, which is one sentence with other words filled in, if this share of their words is the
# same.
SAME_FRAME = 0.5
# A restatement seldom brings more words than this that the original lacks.
MOST_NEW_WORDS = 4
# A statement's subject is looked for among this many of its first words.
SUBJECT_WORDS = 3
# A clause of the older statement is left untouched by a newer one that has less than this share of its words.
LEAST_TOUCHED = 1 / 3


@dataclass(frozen=True)
class Word:
    text: str
    capital: bool
    opens_sentence: bool

    @property
    def is_identifier(self) -> bool:
        return bool(IDENTIFIER.fullmatch(self.text))

    @property
    def is_name(self) -> bool:
        if self.opens_sentence and is_common(self.text):
            return False
        return self.capital and self.text not in FUNCTION_WORDS and not is_number_word(self.text)


def why_not_duplicate(old: str, new: str) -> str | None:
    """Return a clause saying how `new` differs from `old`, if it visibly does."""
    before, after = _words(old), _words(new)
    if has_new_number(old, new) or _other_version(old, new):
        return "a number or a date differs"
    if differ_in_symbols(old, new):
        return "an option, a path, an operator or a unit differs"
    if differ_in_status(old, new):
        return "a status mark differs"
    if _other_identifier(before, after):
        return "an identifier differs"
    if _other_name(before, after):
        return "a name differs"
    if _negates(before, after) or _negates(after, before):
        return "only one of them is negated"
    if swaps_roles(_plain(before), _plain(after), ROLELESS):
        return "the same words stand in other roles"
    return None


def why_not_replace(old: str, new: str) -> str | None:
    """Return a clause saying why `old` may still hold something true, if its wording suggests so."""
    if is_about_a_sibling(old, new):
        return "they may be about different things"
    spans = [clause for sentence in sentences(old) for clause in clauses(old, sentence)]
    parts = [stems for span in spans if len(stems := content_stems(span.of(old))) > 1]
    if len(parts) > 1 and any(len(part & content_stems(new)) / len(part) < LEAST_TOUCHED for part in parts):
        return "it changes only part of the older one"
    return None


def is_about_a_sibling(old: str, new: str) -> bool:
    """Return whether the two are about things that only look alike, as tickets AB-17 and AB-18 do, or -d and -D."""
    return _other_subject(_words(old), _words(new)) or _describes_a_twin(old, new)


@lru_cache(4096)
def content_stems(text: str) -> frozenset[str]:
    """Return the stems of the words that carry meaning."""
    return frozenset(_stems(_words(text)))


def says_more(old: str, new: str) -> bool:
    """Return whether `new` has too many words of its own for a restatement.

    The judge is lax about that in long prose.
    """
    return len(_own_stems(new, old)) > MOST_NEW_WORDS


def share_little(old: str, new: str) -> bool:
    """Return whether each of the two has many words that the other lacks."""
    return min(len(_own_stems(old, new)), len(_own_stems(new, old))) > MOST_NEW_WORDS


def _own_stems(text: str, other: str) -> set[str]:
    own = {word for word in _plain(_words(text)) if word.isalpha() and not is_number_word(word)}
    return {word for word in own - set(_plain(_words(other))) - FUNCTION_WORDS - NEGATIONS if len(word) > 2}


def _words(text: str) -> list[Word]:
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = re.sub(r"(?i)\b(can)'?(?:no)?t\b|\bwon't\b|n't\b", lambda match: f"{match[1] or ''} not", text)
    found = WORD.findall(text)
    return [Word(word.lower(), word[0].isupper(), n == 0 or found[n - 1] in ".!?") for n, word in enumerate(found)]


def _stems(words: list[Word]) -> set[str]:
    return {stem(word.text) for word in words if word.text not in FUNCTION_WORDS | NEGATIONS}


def _plain(words: list[Word]) -> list[str]:
    parts = [SPEAKER.get(part, part) for word in words for part in word.text.split("-")]
    return [
        part if part in FUNCTION_WORDS or part in PREPOSITIONS or is_number_word(part) else stem(part) for part in parts
    ]


def _substitutions(before: list[Word], after: list[Word]) -> list[tuple[list[Word], list[Word]]]:
    """Return the runs of words that were replaced by others, if the two statements share a frame."""
    matcher = SequenceMatcher(None, [word.text for word in before], [word.text for word in after], autojunk=False)
    if matcher.ratio() < SAME_FRAME:
        return []
    return [(before[a:b], after[c:d]) for change, a, b, c, d in matcher.get_opcodes() if change == "replace"]


def _describes_a_twin(old: str, new: str) -> bool:
    """Return whether each statement says something of its own about nearly the same code, such as the options -d and
    -D.
    """
    return bool(near_twins(old, new) and _own_stems(old, new) and _own_stems(new, old))


def _other_version(old: str, new: str) -> bool:
    """Return whether two versions differ although they are equal as numbers, as 3.1 and 3.10 do."""
    before, after = set(VERSION.findall(old)), set(VERSION.findall(new))
    return any(a.rstrip("0") == b.rstrip("0") for a in before - after for b in after - before)


def _absent(word: Word, others: list[Word]) -> bool:
    """Return whether a word is missing from the others, both in full and as an abbreviation in either direction."""
    spelling = re.sub(r"[-./:@_]", "", word.text)
    texts = [other.text for other in others]
    runs = {"".join(texts[start : start + size]) for start in range(len(texts)) for size in (1, 2, 3)}
    if word.is_identifier:
        pieces = {piece for text in texts for piece in (*re.split(r"[-./:@]", text), *text.split(":"))}
        known = {re.sub(r"[-./:@_]", "", run).removesuffix("s") for run in runs | pieces}
        return spelling.removesuffix("s") not in known and word.text.split(":")[0] not in texts
    initials = "".join(text[0] for text in texts if text not in FUNCTION_WORDS)
    return not (
        not runs.isdisjoint({spelling, word.text})
        or (len(spelling) > 1 and spelling in initials)
        or any(stem(spelling) in map(stem, re.split(r"[-./:@_]", text)) for text in texts)
        or any(_shortens(spelling, text) or _shortens(text, spelling) for text in texts if text not in FUNCTION_WORDS)
    )


def _shortens(short: str, full: str) -> bool:
    """Return whether `short` abbreviates `full`, as Postgres does PostgreSQL and JS does JavaScript.

    Words that differ by one letter, such as Daniel and Daniela, are different names.
    """
    letters = iter(full)
    return len(short) > 1 and len(full) > len(short) + 1 and short[0] == full[0] and all(c in letters for c in short)


def _other_identifier(before: list[Word], after: list[Word]) -> bool:
    return all(
        any(word.is_identifier and _absent(word, others) for word in words)
        for words, others in ((after, before), (before, after))
    )


def _other_name(before: list[Word], after: list[Word]) -> bool:
    """Return whether one name stands where another stood."""
    return any(
        all(
            any(word.is_name and _absent(word, others) for word in run)
            for run, others in ((removed, after), (added, before))
        )
        for removed, added in _substitutions(before, after)
    )


def _negates(negative: list[Word], plain: list[Word]) -> bool:
    """Return whether `negative` denies a word that `plain` affirms, while `plain` has no word of its own that could
    carry the denial.
    """
    if any(word.text in NEGATIONS for word in plain) or _stems(plain) - _stems(negative):
        return False
    for place, word in enumerate(negative):
        if word.text in NEGATIONS:
            denied = next((stems for later in negative[place + 1 :] if (stems := _stems([later]))), None)
            if denied is None or denied <= _stems(plain) - _stems(negative[:place]):
                return True
    return False


def _other_subject(before: list[Word], after: list[Word]) -> bool:
    """Return whether the two share a frame but name different things first, so that they are facts about two similar
    things.
    """
    changes = _substitutions(before, after)
    if not changes:
        return False
    removed, added = changes[0]
    place = next(place for place, word in enumerate(before) if word is removed[0])
    if place >= SUBJECT_WORDS or not len(removed) == len(added) <= 2:
        return False
    for run, others in ((removed, after), (added, before)):
        if not all((word.is_identifier or word.is_name) and _absent(word, others) for word in run):
            return False
    if len(changes) > 1:
        return all(any(word.capital or not word.text.isalpha() for word in run) for run in changes[-1])
    # With nothing else changed, it may be the value that comes first: "db2 is the primary".
    rest = " ".join(word.text for word in before[place + len(removed) :])
    return removed[0].is_identifier and bool(DESCRIBED.match(rest))
