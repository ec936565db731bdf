"""The statement judge's pairs. Their labels follow from the slots in the stories, as their README says."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from custodian.domain.judging.guards import content_stems
from custodian.domain.reading import InContext
from custodian.inference.protocols import Embedder
from custodian.intake.statements.pairing import LEAST_NEARNESS, WORDS_WEIGHT
from training import augment
from training.corpus import PAIRS, read_pairs
from training.made_up_names import with_capitals
from training.reading_corpus import NAME, Document, Line, unmarked
from training.reading_examples import name_pool
from training.status_lines import status_pair
from training.task_lines import read_tasks, task_pair

# The judge meets each statement's few nearest earlier states and tasks, if they are near enough. It also learns from
# pairs a little further out. Beyond that only the story could link the two, and it would learn to guess.
NEAREST, NEAREST_WITH_SLOT = 4, 8
LEARNED_FROM = 0.45
# The corpus does not tell an added detail from a separate fact.
BOTH_STAY = "NE"
# For each pair that shares a slot, an epoch has this many: separate pairs from the stories, look-alikes that were
# made from a pair with a slot, status lines, tasks, and plain sentences from the pair judge's corpus.
SEPARATE, LOOKALIKES, STATUS_LINES, TASKS, PLAIN = 1.4, 0.15, 0.7, 0.6, 0.7
# Of the pairs with a slot that are too far apart to be met, an epoch has this share.
FAR_SHARE = 0.5
# These types of name say what a statement is about. A tool or a place is as often the value that changes.
SUBJECT_TYPES = "jmpa"
_IDENTIFIER = re.compile(
    r"(?:#|\b(?:PR|issue|ticket|order|invoice|run|room|unit|batch|phase|chapter) |\b[A-Z]+-)(\d+)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class StatementPair:
    """Names are still marked. `rank` is 0 where the older is the nearest of all earlier states and tasks."""

    older: InContext
    newer: InContext
    labels: str
    rank: int = 0
    older_role: str = "S"
    nearness: float = 1.0


def mine(stories: Sequence[Document], embedder: Embedder) -> list[StatementPair]:
    return [pair for story in stories for pair in _near_pairs(story, embedder)]


def as_met(pairs: Sequence[StatementPair]) -> list[StatementPair]:
    """Return the pairs that the judge would be given."""
    return [
        pair for pair in pairs if pair.rank < NEAREST and pair.older_role in "ST" and pair.nearness >= LEAST_NEARNESS
    ]


def plain(statement: InContext) -> InContext:
    return InContext(unmarked(statement.text), unmarked(statement.context))


def epoch(pairs: Sequence[StatementPair], stories: Sequence[Document], rng: random.Random) -> list[StatementPair]:
    """Return a fresh draw, in which the nearest pairs are the likeliest."""
    linked = [pair for pair in pairs if pair.labels != BOTH_STAY]
    linked = [pair for pair in linked if pair.nearness >= LEAST_NEARNESS or rng.random() < FAR_SHARE]
    separate = [pair for pair in pairs if pair.labels == BOTH_STAY]
    separate.sort(key=lambda pair: rng.expovariate(1) * (1 if pair.nearness >= LEAST_NEARNESS else 10))
    names = name_pool(stories)
    lookalikes = [made for pair in linked for made in _lookalikes(pair, names, rng)]
    written = augment.epoch([pair for pair in read_pairs() if not pair.held_out], rng)
    sentences = [
        StatementPair(InContext(pair.old), InContext(pair.new), pair.labels)
        for pair in written
        if not pair.topic.startswith(("language-", "long-", "encyclopedia-"))
    ]
    drawn = [_vary(pair, rng) for pair in (*linked, *separate[: round(SEPARATE * len(linked))])]
    for pool, share in ((lookalikes, LOOKALIKES), (sentences, PLAIN)):
        drawn += rng.sample(pool, min(len(pool), round(share * len(linked))))
    drawn += [StatementPair(*status_pair(rng)) for _ in range(round(STATUS_LINES * len(linked)))]
    tasks = read_tasks()
    drawn += [StatementPair(*task_pair(tasks, rng)) for _ in range(round(TASKS * len(linked)))]
    return drawn + [_vary(pair, rng) for pair in from_logs(held_out=False)]


def from_logs(*, held_out: bool) -> list[StatementPair]:
    """Return the pairs that were written as such, in the style of logs."""

    def statement(line: str) -> InContext:
        heading, _, text = line.rpartition(" :: ")
        return InContext(text, heading)

    return [
        StatementPair(statement(pair.old), statement(pair.new), BOTH_STAY if pair.labels == "N" else pair.labels)
        for pair in read_pairs(PAIRS / "logs")
        if pair.held_out == held_out
    ]


def label(older: Line, newer: Line) -> str:
    shared = older.slots.keys() & newer.slots.keys()
    changed = {slot for slot in shared if older.slots[slot] != newer.slots[slot]}
    if changed:
        return "U" if changed == older.slots.keys() else "P"
    return "D" if shared and shared == older.slots.keys() else BOTH_STAY


def _near_pairs(story: Document, embedder: Embedder) -> Iterator[StatementPair]:
    """The reading model takes some other lines for states, so the nearest of those is a pair too if both stay."""
    statements = [InContext(line.text, " > ".join(line.headings)) for line in story.lines]
    nearness = _nearness(story.lines, embedder)
    for index, newer in enumerate(story.lines):
        near = [other for other in range(index) if nearness[index, other] >= LEARNED_FROM]
        earlier = sorted(near, key=lambda other: -nearness[index, other])
        open_to_change = [other for other in earlier if story.lines[other].role in "ST"]
        others = [other for other in earlier[:1] if other not in open_to_change]
        for rank, other in (*enumerate(open_to_change[:NEAREST_WITH_SLOT]), *enumerate(others)):
            older = story.lines[other]
            labels = label(older, newer)
            if (rank < NEAREST and labels == BOTH_STAY) or (labels != BOTH_STAY and older.role in "ST"):
                yield StatementPair(
                    statements[other], statements[index], labels, rank, older.role, nearness[index, other]
                )


def _nearness(lines: Sequence[Line], embedder: Embedder) -> np.ndarray:
    """Return the nearness as intake weighs it: the cosine, and a bonus for the share of words in common."""
    vectors = embedder.embed([unmarked(": ".join([*line.headings[-1:], line.text])) for line in lines])
    stems = [content_stems(unmarked(line.text)) for line in lines]
    shared = np.array([[len(a & b) / max(min(len(a), len(b)), 2) for b in stems] for a in stems])
    return vectors @ vectors.T + WORDS_WEIGHT * shared


def _vary(pair: StatementPair, rng: random.Random) -> StatementPair:
    """A heading may be all that tells two look-alikes apart, so one with a name in it is never dropped."""

    def vary(statement: InContext) -> InContext:
        way = rng.random()
        if way < 0.1 and statement.context:
            return InContext(f"{statement.context}: {statement.text}")
        if way < 0.25 and not NAME.search(statement.context) and len(statement.text.split()) > 5:
            return InContext(statement.text)
        if way > 0.9 and statement.context:
            return InContext(statement.text, with_capitals(statement.context, rng, 1))
        return statement

    return replace(pair, older=vary(pair.older), newer=vary(pair.newer))


def _lookalikes(pair: StatementPair, names: dict[str, list[str]], rng: random.Random) -> Iterator[StatementPair]:
    """Return the same two statements, but about two different things."""
    old, new = (f"{side.context} {side.text}" for side in (pair.older, pair.newer))
    shared = sorted(name for name in set(NAME.findall(old)) & set(NAME.findall(new)) if name[1] in SUBJECT_TYPES)
    numbers = sorted(set(_IDENTIFIER.findall(old)) & set(_IDENTIFIER.findall(new)))
    if len(shared) == 1:
        ((name, letter),) = shared
        if (other := rng.choice(names[letter])).lower() not in f"{old} {new}".lower():
            yield _separated(pair, f"{{{name}|", f"{{{other}|")
    elif len(numbers) == 1:
        yield _separated(pair, numbers[0], str(int(numbers[0]) + rng.randint(1, 9)))
    elif pair.rank == 0 and not NAME.search(old + new) and len(pair.older.text.split()) <= 6:
        first, second = rng.sample(names[rng.choice("jjmp")], 2)
        older = replace(pair.older, context=first)
        yield replace(pair, older=older, newer=replace(pair.newer, context=second), labels="N")
        if rng.random() < 0.5:
            yield replace(pair, older=older, newer=replace(pair.newer, context=first))


def _separated(pair: StatementPair, subject: str, other: str) -> StatementPair:
    newer = InContext(pair.newer.text.replace(subject, other), pair.newer.context.replace(subject, other))
    return replace(pair, newer=newer, labels="N")
