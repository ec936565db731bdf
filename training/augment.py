"""Further pairs derived from the written ones, by changes whose effect on the label is known.

In a written pair the newer statement was composed for the older one, so its wording alone hints at the label. In a
real memory most neighbours are bystanders to a correction. Recombining the statements teaches the judge to read both.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from training.corpus import Pair

NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w{2,}(?: [A-Z]\w+)*")
NUMBER = re.compile(r"(?<![\w.,:-])\d{2,}(?![\w:-]|[.,]\d)")
COORDINATION = re.compile(r"\b(and|or|with|y|und|et|e)\b|,")
OPENING_WORD = re.compile(r"^(The|My|Our|We|A|An|All|Each|Every|There)\b")
AFTER_ARTICLE = re.compile(r"(?:(?<=\bthe )|(?<=\ba )|(?<=\bits )|(?<=\bof ))[a-z]{4,}\b")
VERB = re.compile(r"\b[a-z]{3,}ed\b")
SWAPPABLE = (NAME, NUMBER, AFTER_ARTICLE, VERB)
LONG = 12
RESTYLED = 0.1
CORRECTING = ("Correction: ", "Another correction: ", "Update: ", "Second update: ", "Sorry, again: ", "Edit: ")


def epoch(written: Sequence[Pair], rng: random.Random) -> list[Pair]:
    """Return every written pair and a fresh draw of derived ones, some in another style."""
    pairs = list(written)
    for share, derived in (
        (0.17, bystanders(written)),
        (0.14, _siblings(written)),
        (0.20, _reworded(written)),
        (0.10, _returned(written)),
        (0.09, _less_detail(written)),
        (0.03, _reversed(written)),
        (0.01, _strangers(written, rng)),
        (0.06, _swapped(written, rng)),
        (0.06, _compound(written, rng)),
        (0.06, _renumbered(written, rng)),
        (0.03, _corrected_twice(written, rng)),
    ):
        pool = list(derived)
        pairs += rng.sample(pool, min(len(pool), round(share * len(written))))
    return [_restyle(pair, rng) if rng.random() < RESTYLED else pair for pair in pairs]


def bystanders(written: Sequence[Pair]) -> Iterator[Pair]:
    """News about one fact of a dossier leaves its other facts alone."""
    for dossier in _grouped([pair for pair in written if pair.dossier], lambda pair: pair.dossier):
        for old in dict.fromkeys(pair.old for pair in dossier):
            others = [pair for pair in dossier if pair.old != old]
            for new in dict.fromkeys(text for pair in others for text in (pair.old, pair.new)):
                yield replace(dossier[0], old=old, new=new, labels="N")


def _siblings(written: Sequence[Pair]) -> Iterator[Pair]:
    """What is separate from a group's older statement is separate from its corrections and restatements, too."""
    for group in _grouped(written, lambda pair: pair.old):
        for first, second in permutations(group, 2):
            if first.labels == "N" and second.labels in "UD":
                yield replace(first, old=first.new, new=second.new, labels="NE" if second.labels == "D" else "N")


def _reworded(written: Sequence[Pair]) -> Iterator[Pair]:
    """A restatement that is as long as the original has seldom dropped anything, and can stand in for it."""
    for group in _grouped(written, lambda pair: pair.old):
        for first, second in permutations(group, 2):
            if first.labels == "D" and len(first.new) >= 0.9 * len(first.old) and second.labels in "UD":
                yield replace(second, old=first.new)


def _returned(written: Sequence[Pair]) -> Iterator[Pair]:
    """A fact may go back to its earlier value, in the earlier words or in others."""
    for group in _grouped(written, lambda pair: pair.old):
        old = group[0].old
        earlier = [old, *(pair.new for pair in group if pair.labels == "D" and len(pair.new) >= 0.9 * len(old))]
        for pair in group:
            if pair.labels == "U" and _share_kept(old, pair.new) >= 0.5:
                yield from (replace(pair, old=pair.new, new=text, labels="UP") for text in earlier)


def _less_detail(written: Sequence[Pair]) -> Iterator[Pair]:
    """An extension that repeats all of the older statement covers it, and its restatements."""
    for group in _grouped(written, lambda pair: pair.old):
        covered = [group[0].old, *(pair.new for pair in group if pair.labels == "D")]
        for pair in group:
            if pair.labels == "E" and _share_kept(pair.old, pair.new) == 1:
                yield from (replace(pair, old=pair.new, new=text, labels="D") for text in covered)


def _share_kept(old: str, new: str) -> float:
    before, after = (set(re.findall(r"\w+", text.lower())) - {"a", "an", "the", "is"} for text in (old, new))
    return len(before & after) / len(before)


def _reversed(written: Sequence[Pair]) -> Iterator[Pair]:
    """Two statements that are both true stay so in the other order."""
    opposite = {"N": "NE", "D": "DE", "E": "DEN"}
    for pair in written:
        if pair.labels in opposite:
            yield replace(pair, old=pair.new, new=pair.old, labels=opposite[pair.labels])


def _strangers(written: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """Return statements from different groups on one topic."""
    for topic in _grouped(written, lambda pair: pair.topic):
        for pair in topic:
            if (other := rng.choice(topic)).old != pair.old:
                yield replace(pair, new=other.new, labels="N")


def _swapped(written: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """Exchanging two words of one kind changes the meaning, though every word is still there."""
    for pair in written:
        if pair.topic.startswith("language-"):
            continue
        same = [(pair.old, pair.new), (pair.new, pair.old), (pair.old, pair.old)]
        for old, text in same if pair.labels == "D" else [(pair.new, pair.new)]:
            patterns = SWAPPABLE if len(text.split()) >= LONG else (NAME, NUMBER)
            # In a restatement that drops something, the exchanged words might be the ones that it dropped.
            if old is pair.old or len(old) >= 0.9 * len(text):
                swaps = filter(None, (_exchange(text, pattern, rng) for pattern in patterns))
                yield from (replace(pair, old=old, new=new, labels="UNP") for new in swaps)


def _renumbered(written: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """A restatement with one digit changed is none, however alike the two numbers look."""
    for pair in written:
        if pair.labels == "D":
            for number in sorted(set(NUMBER.findall(pair.old)) & set(NUMBER.findall(pair.new))):
                new = re.sub(rf"\b{number}\b", with_another_digit(number, rng), pair.new)
                yield replace(pair, new=new, labels="UPN")


def with_another_digit(number: str, rng: random.Random) -> str:
    place = rng.randrange(len(number))
    return number[:place] + rng.choice([digit for digit in "123456789" if digit != number[place]]) + number[place + 1 :]


def _corrected_twice(written: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """A statement that calls itself a correction can be corrected too, and says nothing by that word alone."""
    for pair in written:
        if pair.labels in "UN" and not pair.topic.startswith("language-"):
            yield replace(pair, old=rng.choice(CORRECTING) + pair.old, new=rng.choice(CORRECTING) + pair.new)


def _exchange(text: str, pattern: re.Pattern[str], rng: random.Random) -> str | None:
    if len(found := list(pattern.finditer(text))) < 2:
        return None
    first, second = sorted(rng.sample(found, 2), key=lambda match: match.start())
    between = text[first.end() : second.start()]
    listed = len(between.split()) < 4 and COORDINATION.search(between)
    if first[0] == second[0] or not between.strip() or listed:
        return None
    return text[: first.start()] + second[0] + between + first[0] + text[second.end() :]


def _compound(written: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """A second fact in the older statement must survive an update; in the newer one, it is news."""
    for dossier in _grouped([pair for pair in written if pair.dossier], lambda pair: pair.dossier):
        for pair, extra in permutations(dossier, 2):
            if extra.old == pair.old or pair.labels not in "UD":
                continue
            if rng.random() < 0.7:
                yield replace(pair, old=_join(pair.old, extra.old, rng), labels=pair.labels.replace("U", "P"))
            else:
                yield replace(pair, new=_join(pair.new, extra.old, rng), labels=pair.labels.replace("D", "EN"))


def _join(one: str, other: str, rng: random.Random) -> str:
    first, second = rng.sample([one, other], 2)
    if rng.random() < 0.25:
        return f"{first} {second}"
    return first.rstrip(".") + rng.choice([" and ", ", and ", "; "]) + OPENING_WORD.sub(lambda m: m[0].lower(), second)


def _restyle(pair: Pair, rng: random.Random) -> Pair:
    """Agents write without full stops or capitals, too."""
    style = rng.choice([str.lower, lambda text: text.rstrip(".")])
    old, new = style(pair.old), style(pair.new)
    old, new = rng.choice([(old, pair.new), (pair.old, new), (old, new)])
    return replace(pair, old=old, new=new)


def _grouped(pairs: Sequence[Pair], key: Callable[[Pair], Hashable]) -> list[list[Pair]]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[key(pair)].append(pair)
    return list(groups.values())
