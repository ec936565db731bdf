"""Whether the records that a statement cites bear it out. The entailment model is asked only what the words allow."""

from collections.abc import Iterator, Sequence

from custodian.inference.models import as_model_error
from custodian.inference.protocols import Judge
from custodian.text.language import is_measured
from custodian.text.names.mentions import find_mentions
from custodian.text.secrets.masking import mask
from custodian.text.stems import stem
from custodian.text.words import FUNCTION_MARK, FUNCTION_WORDS, words

LEAST_SUPPORT = 0.8
# A statement in mostly other words than its records has drifted, in subject or in language.
LEAST_SHARED = 0.5
_AND = frozenset({"and", "but", "und", "et", "y"})


def supported(judge: Judge, claims: Sequence[tuple[str, Sequence[str]]]) -> list[bool]:
    """Return whether each statement is supported by the texts that it cites."""
    asked = [place for place, (claim, sources) in enumerate(claims) if _stays_close(claim, sources)]
    with as_model_error("judge"):
        scores = judge.entails([(" ".join(claims[place][1]), claims[place][0]) for place in asked])
        passed = {place for place, score in zip(asked, scores, strict=True) if score >= LEAST_SUPPORT}
    return [place in passed for place in range(len(claims))]


def _stays_close(claim: str, sources: Sequence[str]) -> bool:
    if not sources or mask(claim) != claim or not all(map(is_measured, [claim, *sources])):
        return False
    said = {word for source in sources for word in _words(source)}
    content = [word for word in _words(claim) if word not in FUNCTION_WORDS]
    names = _names(claim) | (set(content) & {name for source in sources for name in _names(source)})
    if not said.issuperset(names | {word for word in content if any(map(str.isdigit, word))}):
        return False
    stems = {stem(word) for word in said}
    shared = sum(stem(word) in stems for word in content)
    return bool(content) and shared >= LEAST_SHARED * len(content) and not _moves_a_fact(claim, names, sources)


def _moves_a_fact(claim: str, names: set[str], sources: Sequence[str]) -> bool:
    """Return whether something follows a name that no record says together with that name.

    The entailment model readily takes "Caspar keeps bees" from "Runa keeps bees. Runa has lunch with Caspar."
    """
    records = [({stem(word) for word in _words(source)}, set(_words(source))) for source in sources]
    for word, subjects in _said_of(claim, names):
        holders = [whole for stems, whole in records if stem(word) in stems]
        if holders and not all(any(subject in whole for whole in holders) for subject in subjects):
            return True
    return False


def _said_of(claim: str, names: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Yield each telling word with the names just before it or, after "and", with those that opened the clause."""
    opening: set[str] = set()
    nearest: set[str] = set()
    in_names, after_and = False, True
    for word in _words(claim):
        if word in _AND:
            after_and = True
        elif word in names:
            if not in_names:
                nearest = set()
                opening = nearest if after_and or not opening else opening
            nearest.add(word)
            in_names, after_and = True, False
        else:
            nearest = opening if after_and else nearest
            in_names = after_and = False
            if word not in FUNCTION_WORDS:
                yield word, nearest


def _names(text: str) -> set[str]:
    return {word for mention in find_mentions(text) for word in _words(mention.name)} - FUNCTION_WORDS


def _words(text: str) -> list[str]:
    return [word.removesuffix(FUNCTION_MARK) for word in words(text)]
