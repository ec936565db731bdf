"""Whether a hit is about a look-alike of what was asked, as "PR 12" is of "PR 13"."""

from collections.abc import Sequence
from itertools import pairwise

from custodian.recall.search.candidate import Candidate
from custodian.recall.search.question import Question
from custodian.text.stems import stem
from custodian.text.words import FUNCTION_MARK, words


def is_about_another(candidate: Candidate, question: Question, candidates: Sequence[Candidate]) -> bool:
    """It is, only if another hit that answers has the question's own two words."""
    own = _neighbours(candidate.best_text)
    held = {word for pair in own for word in pair}
    for first, second in _neighbours(question.text):
        if second.isdigit():
            differs = second not in held and any(one == first and other.isdigit() for one, other in own)
        else:
            differs = first not in held and any(other == second for _, other in own)
        if differs and any(one.is_strong and (first, second) in _neighbours(one.best_text) for one in candidates):
            return True
    return False


def _neighbours(text: str) -> set[tuple[str, str]]:
    found = pairwise(words(text))
    return {(stem(one), stem(other)) for one, other in found if FUNCTION_MARK not in one + other}
