"""Whether two statements made of the same words put them in different roles."""

import re
from collections.abc import Sequence, Set
from itertools import combinations, pairwise
from typing import NamedTuple

ARTICLES = frozenset({"a", "an", "the"})
# Sentences, items of a list, and the two sides of a bare "is" or a mutual relation can change places freely.
JOINS = frozenset({",", "and", "or", "nor", "y", "und", "oder", "et", "ou"})
NO_ROLES = JOINS | {".", "is", "are", "was", "were"}
MUTUAL = re.compile(r"(is |was )?(marri|date|engag|relat|met|border|friend|next|near|equal|same)( to| with| as)?")
LONGEST_ITEM = 3
# These words turn a relation round, so that exchanging its two sides keeps the meaning. They count only within this
# many words of both sides.
TURNING, TURNING_REACH = frozenset({"by", "of", "s"}), 4
# A phrase that takes its own preposition along keeps its role wherever it stands.
PREPOSITIONS = frozenset({"at", "on", "in", "every", "each", "during", "after", "before", "until", "since"})
# Below this share of common words the statement was reworded, and the order of the few that remain says little.
SAME_WORDS = 0.6
# From this many common words on, the judge tends to overlook an exchange, so less evidence of one is enough.
LONG = 7
# Of the four words around two phrases, this many must now stand around the other one.
LEAST_NEIGHBOURS = 3


class SharedWords(NamedTuple):
    """Words that both statements have in a row: where they start in each, and how many they are."""

    old: int
    new: int
    size: int


def swaps_roles(before: Sequence[str], after: Sequence[str], minor: Set[str]) -> bool:
    """Return whether two phrases have taken each other's places around words that stayed between them.

    Moving a clause does not count.
    """
    before, after = ([word for word in words if word not in ARTICLES] for words in (before, after))
    old_words, new_words = set(before) - minor, set(after) - minor
    common = len(old_words & new_words)
    if common < SAME_WORDS * max(len(old_words), len(new_words)):
        return False
    runs = [run for run in _common_runs(before, after) if not set(before[run.old : run.old + run.size]) <= minor]
    return any(
        _neighbours_taken(first, second, before, after) >= LEAST_NEIGHBOURS - bool(common >= LONG and pivot - minor)
        for first, second in combinations(runs, 2)
        if (pivot := _pivot(first, second, before, after))
    )


def _pivot(first: SharedWords, second: SharedWords, before: Sequence[str], after: Sequence[str]) -> set[str]:
    """Return the words that stand between the two in either statement, if the two have changed order."""
    between, now_between = before[first.old + first.size : second.old], after[second.new + second.size : first.new]
    if len(between) <= TURNING_REACH and TURNING & set(between) != TURNING & set(now_between):
        return set()
    openings = {before[first.old], before[second.old]}
    if len(openings) > 1 and openings & PREPOSITIONS:
        return set()
    if MUTUAL.fullmatch(" ".join(between)) or "." in set(between) & set(now_between):
        return set()
    if _inside_list(before[first.old + first.size - 1 : second.old + 1]) or _list_turned(between, now_between):
        return set()
    return set(between) & set(now_between) - NO_ROLES


def _inside_list(words: Sequence[str]) -> bool:
    """Return whether only short list items lie between the first word and the last."""
    joins = [place for place, word in enumerate(words) if word in JOINS]
    if not joins or joins[0] > 1 or joins[-1] < len(words) - 2:
        return False
    return all(end - start <= LONGEST_ITEM + 1 for start, end in pairwise(joins))


def _list_turned(between: Sequence[str], now_between: Sequence[str]) -> bool:
    """Return whether one of the two is still joined to the words between, from their other side: a list in another
    order.
    """
    if not between or not now_between:
        return False
    joined = (between[0] in JOINS, between[-1] in JOINS)
    return joined[0] != joined[1] and joined == (now_between[-1] in JOINS, now_between[0] in JOINS)


def _neighbours_taken(first: SharedWords, second: SharedWords, before: Sequence[str], after: Sequence[str]) -> int:
    """Return how many of the four words around the two are now around the other one."""
    were = (*_around(before, first.old, first.size), *_around(before, second.old, second.size))
    are = (*_around(after, second.new, second.size), *_around(after, first.new, first.size))
    return sum(was == now for was, now in zip(were, are, strict=True))


def _around(words: Sequence[str], start: int, size: int) -> tuple[str, str]:
    return words[start - 1] if start else ".", words[start + size] if start + size < len(words) else "."


def _common_runs(before: Sequence[str], after: Sequence[str]) -> list[SharedWords]:
    """Return the runs of words that both statements have, in the older one's order.

    The longest are matched first, and each word only once.
    """
    sizes: dict[tuple[int, int], int] = {}
    for i in reversed(range(len(before))):
        for j in (j for j, word in enumerate(after) if word == before[i]):
            sizes[i, j] = 1 + sizes.get((i + 1, j + 1), 0)
    runs = []
    old_free, new_free = set(range(len(before))), set(range(len(after)))
    for i, j in sorted(sizes, key=lambda start: (-sizes[start], abs(start[0] - start[1]))):
        size = 0
        while size < sizes[i, j] and i + size in old_free and j + size in new_free:
            old_free.remove(i + size)
            new_free.remove(j + size)
            size += 1
        if size:
            runs.append(SharedWords(i, j, size))
    return sorted(runs)
