"""Turn the corpus into the reading model's examples, in the many ways in which a statement may reach it."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from custodian.domain.reading import InContext, as_spoken
from training.corpus import read_pairs
from training.made_up_names import identifier, made_up_name, with_capitals
from training.reading_corpus import NAME, Document, Example, unmarked
from training.reading_counterparts import FLAGS_FROM_CONTEXT, counterparts, has_no_visible_reason

DOOR = Path(__file__).parent / "door"
# This many lines are borrowed from the other corpora in each epoch, as a share of this corpus.
BORROWED = 0.1
RARE_FLAGS = set("xyzg")
# This share of the swapped names is made up, by type. Tools and places are best known by heart.
MADE_UP = {"p": 0.3, "j": 0.7, "m": 0.6, "t": 0.2, "a": 0.7, "g": 0.4, "l": 0.15}
SEPARATORS = (" > ", " > ", " / ")
BULLETS = ("- ", "* ", "1. ", "3. ", "• ")
_MARKUP = re.compile(r"\*\*|`|~~")


def as_written(documents: Sequence[Document]) -> list[Example]:
    """Return each line once, unchanged, under its headings or after what was said before it."""
    return [example for document in documents for example in _in_context(document)]


def epoch(documents: Sequence[Document], rng: random.Random) -> list[Example]:
    """Return each line varied afresh, its counterparts, and some lines from the door's and the judge's corpora."""
    names = name_pool(documents)
    examples = []
    for document in documents:
        before = ""
        for example in _in_context(document):
            for _ in range(_times_seen(example)):
                varied = _vary_spoken(example, rng) if document.spoken else _vary_written(example, before, rng)
                examples.append(_swap_names(varied, names, rng) if rng.random() < 0.6 else varied)
            before = first_words(example.statement.text)
    examples = [example for example in examples if not has_no_visible_reason(example)]
    examples += counterparts(as_written([document for document in documents if document.spoken]), rng)
    return examples + [rng.choice(kind) for kind in _borrowed() for _ in range(int(len(examples) * BORROWED / 3))]


def name_pool(documents: Sequence[Document]) -> dict[str, list[str]]:
    """Return the corpus's names, by the letter of their type."""
    pool = defaultdict(set)
    for line in (line for document in documents for line in document.lines):
        for name, letter in NAME.findall(line.text):
            pool[letter].add(name)
    return {letter: sorted(names) for letter, names in pool.items()}


def first_words(text: str) -> str:
    """Return as much of a sentence as goes into the context of the next."""
    return " ".join(re.findall(r"(?:\{[^{}]*\}|\S)+", text)[:6])


def without_markup(text: str) -> str:
    return _MARKUP.sub("", text) or text


def _times_seen(example: Example) -> int:
    """Relations and some flags are rare, so a line that has one is seen twice in an epoch."""
    assert example.line
    return 2 if example.line.relations or RARE_FLAGS & set(example.line.flags) else 1


def _in_context(document: Document) -> Iterator[Example]:
    if not document.spoken:
        for line in document.lines:
            yield Example(InContext(line.text, " > ".join(line.headings)), line.role, line)
        return
    for _, group in groupby(document.lines, lambda line: line.message):
        lines = list(group)
        spoken = as_spoken([unmarked(line.text) for line in lines], unmarked(lines[0].assistant_said))
        for line, statement in zip(lines, spoken, strict=True):
            yield Example(replace(statement, text=line.text), line.role, line)


def _vary_written(example: Example, before: str, rng: random.Random) -> Example:
    assert example.line
    text, headings = example.statement.text, list(example.line.headings)
    way = rng.random()
    if way < 0.2:
        headings = []
    elif way < 0.32 and headings:
        text, headings = f"{headings[-1]}: {text}", []
    elif way < 0.47:
        headings = [*headings, before]
    elif way < 0.53:
        headings = [example.line.day, *headings]
    elif way < 0.58:
        text = rng.choice(BULLETS) + text
    context = rng.choice(SEPARATORS).join(filter(None, headings))
    if rng.random() < 0.4:
        text, context = without_markup(text), without_markup(context)
    if rng.random() < 0.4:
        context = with_capitals(context, rng, 1)
    return replace(example, statement=InContext(_retype(_decorate(text, rng), rng), context))


def _decorate(text: str, rng: random.Random) -> str:
    """Add capitals and identifiers that are no names."""
    way = rng.random()
    label, colon, rest = text.partition(":")
    if way < 0.3 and colon and len(label.split()) <= 4:
        return with_capitals(label, rng, 1) + colon + rest
    if 0.3 <= way < 0.42:
        return with_capitals(text, rng, 0.2, shouted=way < 0.37)
    return f"{text.removesuffix('.')} ({identifier(rng)})" if way > 0.94 else text


def _vary_spoken(example: Example, rng: random.Random) -> Example:
    assert example.line
    statement = replace(example.statement, text=_retype(example.statement.text, rng))
    way = rng.random()
    if FLAGS_FROM_CONTEXT & set(example.line.flags):
        way = rng.uniform(0.25, 1)
    if way < 0.08 and example.roles != "N":
        statement = InContext(statement.text)
    elif way < 0.2:
        statement = replace(statement, context="user:")
    elif way < 0.45:
        statement = replace(statement, context=statement.context.rpartition("\n")[2])
    return replace(example, statement=statement)


def _retype(text: str, rng: random.Random) -> str:
    """Neither a capital nor a full stop may decide what a statement is."""
    way = rng.random()
    if way < 0.04:
        return text.lower()
    if way < 0.16:
        return text[0].upper() + text[1:] + ("." if text[-1].isalnum() else "")
    return text.removesuffix(".") or text if way < 0.3 else text


def _swap_names(example: Example, pool: dict[str, list[str]], rng: random.Random) -> Example:
    """Put in other names of the same types, so that a name is known by its place and shape and not by heart."""
    assert example.line
    swaps: dict[str, str] = {}

    def swap(found: re.Match[str]) -> str:
        name, letter = found.groups()
        other = rng.choice(pool[letter])
        if rng.random() < MADE_UP[letter]:
            other = made_up_name(letter, rng)
        elif name.islower():
            other = other.lower()
        return f"{{{swaps.setdefault(name, other)}|{letter}}}"

    text, context = (NAME.sub(swap, part) for part in (example.statement.text, example.statement.context))
    relations = tuple((swaps.get(a, a), kind, swaps.get(b, b)) for a, kind, b in example.line.relations)
    statement = replace(example.statement, text=text, context=context)
    return Example(statement, example.roles, replace(example.line, relations=relations))


def _borrowed() -> list[list[Example]]:
    """Junk tells nothing lasting, what the door keeps tells something, and what can be updated is no happening."""

    def door_lines(pattern: str, roles: str) -> list[Example]:
        paths = [path for path in sorted(DOOR.glob(pattern)) if "languages" not in path.name]
        lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
        return [Example(InContext(line), roles) for line in lines if line and not line.startswith("#")]

    pairs = [pair for pair in read_pairs() if not pair.topic.startswith(("language-", "long-", "encyclopedia-"))]
    updated = sorted({pair.old for pair in pairs if pair.labels == "U"})
    return [
        door_lines("skip_*", "N"),
        door_lines("keep_*", "SHTRK"),
        [Example(InContext(old), "SRT") for old in updated],
    ]
