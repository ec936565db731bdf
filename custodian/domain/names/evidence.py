"""Whether some words are a name, and of what, by all that memory holds about them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from custodian.domain.names.sightings import STATED, Sighting, Source, is_a_known_tool
from custodian.text.names import lexicon
from custodian.text.names.spelling import is_abbreviation, is_coined, is_mid_sentence, is_ordinary, prose

# A name's support is the sum of the model's certainties. Its rate is the support divided by the number of read records
# that have its words.
LEAST_SUPPORT, LEAST_RATE = 0.7, 0.15
# Everyday words, and words without a capital, are taken for names by mistake far more often.
LEAST_SUPPORT_IF_PLAIN, LEAST_RATE_IF_PLAIN = 0.85, 0.5
LEAST_SUPPORT_IF_DOUBTED = 0.95
# Without the model, a name must be spelt like one in this many records. Fewer do for several capitalised words in a
# row, and for a well-known tool.
LEAST_BY_SHAPE, LEAST_AS_A_RUN, LEAST_IF_KNOWN = 4, 3, 2
# One stated type outweighs any number of guesses. A known person's full name gives their first name a few votes for
# being a person.
STATED_VOTES, FULL_NAME_VOTES = 1000.0, 3.0
# The model misses most uses of an abbreviation. One sighting is enough for words that are written as a name this
# often, and this many times as often as in lower case.
LEAST_WITH_CAPITAL, CAPITAL_RATIO = 5, 4
# If such a word is also an everyday word, it needs this much support.
LEAST_SUPPORT_IF_COMMON = 3.0
# Words that stand alone in less than this share of their uses are taken for a piece of longer names.
LEAST_ALONE = 0.35
# Words that are counted like a noun in this many records are one, unless they have a capital more often.
LEAST_AS_A_NOUN = 2
# Words that stand in the headings of this many records, and in no sentence, are a heading and not a name.
LEAST_AS_A_HEADING = 10

_BEFORE, _AFTER = re.compile(r"(?:\w |[*`])[A-Z][\w-]* $"), re.compile(r" [A-Z][a-z]")
_ANY_WORD = re.compile(r" (?!(?:is|was|has|and|or|for|to|in|on|with)\b)\w")
_ARTICLE = re.compile(r"(?i)\b(?:the|an?) $")
_COUNTING = re.compile(r"\b(?:[Aa]n?|[Ee]ach|[Ee]very|[Aa]nother|[Pp]er) \Z")
# The word before one of these may only describe it, as in "a heron release".
_DESCRIBED = r"(?!(?:is|was|has|of|that|and|or|for|to|in|on|with)\b)[a-z]"
_ENDS_A_NOUN = re.compile(rf"(?![\w-]| {_DESCRIBED})")
_BEGINS_A_WORD, _PLURAL = re.compile(r"(?<![\w./-])"), re.compile(r"s\b")
_SOFTWARE = ("project", "tool", "agent")


class Excerpt(NamedTuple):
    """A part of a record. `body` is where its headings end, or None if the model has not read it."""

    record: int
    text: str
    body: int | None


@dataclass(frozen=True)
class Usage:
    """In how many records the words stand outside headings and addresses, and how they are written there."""

    read: int = 0
    with_capital: int = 0  # These have a capital in the middle of a sentence.
    alone: int = 0  # These have no capitalised word next to them.
    in_lower_case: int = 0
    in_headings: int = 0
    as_a_noun: int = 0  # In lower case, and counted: "a ledger", "two ledgers".
    after_an_article: int = 0


class Verdict(NamedTuple):
    believed: bool
    name: str
    type: str


def usual_spelling(name: str, sightings: Sequence[Sighting]) -> str:
    """Return the likeliest spelling of a name. Accents and capitals are more often left out than added."""
    counts = Counter(sighting.name for sighting in sightings)
    return max(counts, key=lambda one: (not one.isascii(), counts[one] * (1 if one.islower() else 2)), default=name)


def usage_of(name: str, excerpts: Iterable[Excerpt]) -> Usage:
    spelt = re.compile(rf"(?i)(?<![\w.-]){re.escape(name)}(?!\w|[.-]\w)")
    records: dict[str, set[int]] = {field: set() for field in Usage.__dataclass_fields__}
    for record, text, body in excerpts:
        if _is_counted(name.lower(), text):
            records["as_a_noun"].add(record)
        for found in spelt.finditer(prose(text)):
            if found.start() < (body or 0):
                records["in_headings"].add(record)
                continue
            if body is not None:
                records["read"].add(record)
            if _ARTICLE.search(text, max(0, found.start() - 5), found.start()):
                records["after_an_article"].add(record)
            if _stands_alone(text, *found.span()):
                records["alone"].add(record)
            if is_mid_sentence(text, found.start()):
                records["in_lower_case" if _is_lowered(found[0], name) else "with_capital"].add(record)
    return Usage(**{field: len(numbers) for field, numbers in records.items()})


def _is_counted(word: str, text: str) -> bool:
    """Compiling one pattern for each name would take longer than all of the search."""
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        end = start + len(word)
        if _COUNTING.search(text, max(0, start - len("another ")), start) and _ENDS_A_NOUN.match(text, end):
            return True
        if _BEGINS_A_WORD.match(text, start) and _PLURAL.match(text, end):
            return True
    return False


def weigh(name: str, sightings: Sequence[Sighting], usage: Usage, *, believed: bool, begins_a_name: bool) -> Verdict:
    """Decide whether some words are a name, and of what type.

    `believed` is the verdict so far. `begins_a_name` says that a known person has this as their first name.
    """
    kind = type_of(sightings, FULL_NAME_VOTES if begins_a_name else 0) or _type_by_spelling(name, sightings)
    if not (sightings or usage.read or usage.in_headings):
        # Only records that no model has read name it, as in an upgraded home.
        holds = believed and not _is_used_as_a_word(name, usage)
    else:
        is_likely = _is_recognised(name, sightings, usage) or _is_spelt_as_a_name(name, sightings, usage)
        holds = _is_declared(name, sightings, usage) or (is_likely and not _is_something_else(name, kind, usage))
    holds = holds or (begins_a_name and usage.in_lower_case <= usage.with_capital)
    return Verdict(holds, name, kind)


def type_of(sightings: Iterable[Sighting], for_a_person: float = 0) -> str:
    """Return the type with the most votes, or an empty string if there are none."""
    votes: dict[str, float] = {"person": for_a_person} if for_a_person else {}
    for sighting in sightings:
        if sighting.type:
            weight = STATED_VOTES if sighting.source in STATED else sighting.certainty
            votes[sighting.type] = votes.get(sighting.type, 0) + weight
    # The model confuses the types of software with each other, so their votes count together against the other types.
    software = sum(votes.get(kind, 0) for kind in _SOFTWARE)
    running = [kind for kind in votes if kind in _SOFTWARE or votes[kind] > software]
    return max(running, key=lambda kind: (kind not in _SOFTWARE, votes[kind]), default="")


def _is_lowered(written: str, name: str) -> bool:
    """Return whether it is in lower case, or ends so although the name does not: "Heron users" for "Heron Users"."""
    return written.islower() or (written.split()[-1].islower() and not name.split()[-1].islower())


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Return whether the words are neither beside another capitalised word nor an adjective before a word."""
    is_an_adjective = text[start:end].lower().endswith(("ic", "al", "ive", "ous")) and _ANY_WORD.match(text, end)
    return not (is_an_adjective or _BEFORE.search(text, max(0, start - 30), start) or _AFTER.match(text, end))


def _type_by_spelling(name: str, sightings: Sequence[Sighting]) -> str:
    """Return a type for a name that only its spelling vouches for, or an empty string.

    A code, an abbreviation or a coined word that keeps coming back mostly names a piece of the owner's work.
    """
    if not any(one.source is Source.SHAPE for one in sightings):
        return ""
    words = name.lower().split()
    if words[0] in lexicon.GIVEN_NAMES and name.istitle() and not (is_ordinary(name) or re.search(r"\d", name)):
        return "person"
    if not lexicon.HARDWARE.isdisjoint(words):
        return "machine"
    return "project" if re.search(r"\d", name) or is_coined(name) or is_abbreviation(name) else ""


def _is_used_as_a_word(name: str, usage: Usage) -> bool:
    return is_ordinary(name) and not name.islower() and usage.in_lower_case > usage.with_capital


def _is_declared(name: str, sightings: Sequence[Sighting], usage: Usage) -> bool:
    sources = {sighting.source for sighting in sightings}
    if Source.ABOUT in sources:
        return True
    if sources & {Source.LINK, Source.LABEL, Source.DEFINED}:
        return not _is_used_as_a_word(name, usage)
    stands_out = usage.with_capital > 0 or (name.istitle() and not is_ordinary(name))
    return Source.TITLE in sources and stands_out and not _is_used_as_a_word(name, usage)


def _is_something_else(name: str, kind: str, usage: Usage) -> bool:
    """Return whether the records use the words as a noun, a piece of longer names or a heading."""
    if name.lower() in lexicon.JARGON or usage.as_a_noun >= max(LEAST_AS_A_NOUN, usage.with_capital):
        return True
    if kind == "person" and name.islower() and usage.after_an_article >= LEAST_AS_A_NOUN:
        return True
    is_a_piece = usage.alone < LEAST_ALONE * usage.read and usage.read >= (LEAST_BY_SHAPE if usage.alone else 2)
    is_a_heading = usage.in_headings >= max(LEAST_AS_A_HEADING, 2 * usage.read) and not usage.with_capital
    return (is_a_piece and " " not in name) or (is_a_heading and not (name.islower() or is_coined(name)))


def _is_spelt_as_a_name(name: str, sightings: Sequence[Sighting], usage: Usage) -> bool:
    """Return whether the way it is written is enough, since the model misses more names than it finds."""
    shaped = sum(sighting.source is Source.SHAPE for sighting in sightings)
    if is_a_known_tool(name):
        is_plain = name.lower() in lexicon.TOOLS and not is_ordinary(name)
        return usage.read >= LEAST_IF_KNOWN and (is_plain or usage.with_capital > usage.in_lower_case)
    if is_coined(name) and usage.in_headings and usage.read:  # It has a section of its own, and is in a sentence.
        return shaped >= LEAST_BY_SHAPE
    if not shaped or usage.with_capital <= CAPITAL_RATIO * usage.in_lower_case:
        return False
    if is_abbreviation(name):
        return usage.with_capital >= (LEAST_IF_KNOWN if usage.in_headings else LEAST_WITH_CAPITAL)
    is_a_run = " " in name and not re.search(r"\d", name)
    return usage.with_capital >= LEAST_AS_A_RUN if is_a_run else shaped >= LEAST_BY_SHAPE


def _is_recognised(name: str, sightings: Sequence[Sighting], usage: Usage) -> bool:
    """Return whether the model took the words for a name often and surely enough."""
    support = sum(sighting.certainty for sighting in sightings if sighting.source is Source.MODEL)
    rate = support / max(usage.read, 1)
    stands_out = usage.with_capital >= max(LEAST_WITH_CAPITAL, CAPITAL_RATIO * usage.in_lower_case)
    is_sure = support >= LEAST_SUPPORT_IF_PLAIN and rate >= LEAST_RATE_IF_PLAIN
    if " " in name and type_of(sightings) == "person" and any(map(is_ordinary, name.split())):
        # Any two capitalised words look like a person, so it takes a second sighting, or one without any doubt.
        return support >= LEAST_SUPPORT_IF_DOUBTED and rate >= LEAST_RATE
    if is_ordinary(name):
        is_often = support >= LEAST_SUPPORT_IF_COMMON
        is_written_so = name.islower() or usage.with_capital >= usage.in_lower_case or (is_often and usage.with_capital)
        is_a_heading = usage.in_headings > 0 and not usage.with_capital and " " in name
        return bool(is_sure and is_written_so and not is_a_heading) or (stands_out and is_often)
    ends_in_a_word = name.split()[-1].islower() or usage.in_lower_case > usage.with_capital
    if " " in name and ends_in_a_word:  # This is often a name and the noun after it.
        return is_sure
    if name.islower():
        return support >= LEAST_SUPPORT_IF_PLAIN and rate >= LEAST_RATE
    if name.istitle() and not usage.with_capital and (usage.in_lower_case or usage.in_headings):
        # A rare word has a capital too where it begins a line or a heading, so one sighting there proves nothing.
        return support > 1 and rate >= LEAST_RATE
    return (support >= LEAST_SUPPORT and rate >= LEAST_RATE) or (support > 0 and stands_out)
