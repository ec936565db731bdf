"""Which sentences of a message last, as the reading model sees it. They are kept in the owner's own words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from custodian.domain.reading import Reading, Role
from custodian.domain.record import Basis, Kind
from custodian.intake.extraction.remembering import words_to_remember
from custodian.text.language import is_english, is_measured
from custodian.text.private import off_the_record

# A sentence is kept if it is at least this likely to tell something lasting, and at least this important.
LASTS, MATTERS = 0.8, 0.2
# What people say of their own lives is seldom an order in disguise, so less certainty will do.
LASTS_IN_LIFE = 0.65
# From this probability on, words are taken for someone else's, or for play. A false fact costs more than a missed one.
NOT_THEIRS = 0.4
# From this probability on, any other flag of the reading model counts.
FLAGGED = 0.5
MOST_FACTS, LONGEST_FACT, FEWEST_WORDS = 4, 300, 3

# Only what is worded as a standing order becomes a rule, which the owner is then asked to approve.
_STANDING_ORDER = re.compile(
    r"(?i)\W*(?:(?:please|and|also|you (?:should|must))\W+)*"
    r"(?:always|never|(?:don['’]?t|do not) ever|from now on|going forward|(?:ask|check with) me (?:first )?before)\b"
)
# In German, French and Spanish the model often misses that a sentence is about its speaker.
_FIRST_PERSON = re.compile(r"(?i)\b(?:ich|mein\w*|mich|mir|je|j(?=['’])|mon|ma|mes|yo|mis?|soy|estoy|tengo|vivo)\b")
_LEANS_BACK = re.compile(r"(?i)\W*(?:s?he|it|they|his|her|their|that|those)\b")


@dataclass(frozen=True)
class Sentence:
    text: str
    reading: Reading

    @property
    def is_theirs(self) -> bool:
        """Whether it is the speaker's own, and meant."""
        return max(self.reading.quoted, self.reading.supposed) < NOT_THEIRS

    @property
    def asks_to_forget(self) -> bool:
        return off_the_record(self.text) == "previous" or (self.is_theirs and self.reading.forget >= FLAGGED)

    @property
    def may_be_kept(self) -> bool:
        return self.is_theirs and self.reading.private < FLAGGED and not self.asks_to_forget


@dataclass(frozen=True)
class Fact:
    """A sentence to be stored.

    If it is `personal`, it is about the owner or their people, and so holds in every project.
    """

    text: str
    kind: Kind
    basis: Basis
    personal: bool = False
    own_words: bool = True


def facts_in(message: Sequence[Sentence]) -> list[Fact]:
    """Return what the owner asked to have remembered, and the few sentences of the rest that matter most."""
    asked = dict(_asked_for(message))
    guessed = [n for n, sentence in enumerate(message) if n not in asked and _lasts(sentence)]
    guessed.sort(key=lambda n: -_worth(message[n].reading))
    facts = {n: _fact(text, message[n].reading, Basis.STATED) for n, text in asked.items() if text}
    for n in guessed[: max(MOST_FACTS - len(facts), 0)]:
        facts[n] = _fact(_standing_alone(message, n), message[n].reading, Basis.IMPLIED)
    # A sentence that the next fact begins with is not kept a second time.
    joined = {n for n in guessed if n in facts and n + 1 in facts and facts[n + 1].text.startswith(facts[n].text)}
    return [facts[n] for n in sorted(facts.keys() - joined)]


def _asked_for(message: Sequence[Sentence]) -> Iterator[tuple[int, str]]:
    """Yield the sentences that a request to remember covers, without the request.

    A bare request introduces a list if it opens the message or ends in a colon. Otherwise it means the sentence before.
    """
    listing = False
    for n, sentence in enumerate(message):
        words = words_to_remember(sentence.text) if sentence.may_be_kept else None
        if words is not None:
            yield n, words
            listing = not words and (n == 0 or sentence.text.endswith((":", "：")))
            if not (words or listing) and message[n - 1].may_be_kept and not _is_question(message[n - 1].text):
                yield n - 1, words_to_remember(message[n - 1].text) or message[n - 1].text
        elif listing and sentence.reading.private < FLAGGED and not _is_question(sentence.text):
            yield n, sentence.text


def _is_question(text: str) -> bool:
    return "?" in text[-2:]


def _lasts(sentence: Sentence) -> bool:
    reading, text = sentence.reading, sentence.text
    # What is to be done, or was, outlives the conversation only if it is part of someone's life.
    roles = [Role.STATE, Role.RULE, Role.KNOWLEDGE, *[Role.HAPPENING, Role.TASK] * _is_personal(reading)]
    return (
        sentence.may_be_kept
        and reading.chance(*roles)
        >= (LASTS_IN_LIFE if _is_personal(reading) and reading.role is not Role.RULE else LASTS)
        and reading.importance >= MATTERS
        and not _is_question(text)
        and len(text.split()) >= FEWEST_WORDS
        and is_measured(text)
    )


def _worth(reading: Reading) -> float:
    return (1 - reading.chance(Role.NOTHING)) * reading.importance


def _is_personal(reading: Reading) -> bool:
    return max(reading.about_owner, reading.about_person) >= FLAGGED


def _is_foreign_first_person(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text)) and not is_english(text)


def _standing_alone(message: Sequence[Sentence], n: int) -> str:
    """Return a sentence, with the one before it if that says who "she" is or what "it" is."""
    text, before = message[n].text, message[n - 1]
    joined = f"{before.text} {text}"
    return joined if n and _LEANS_BACK.match(text) and before.may_be_kept and len(joined) <= LONGEST_FACT else text


def _fact(text: str, reading: Reading, basis: Basis) -> Fact:
    personal = _is_personal(reading) or not is_measured(text) or _is_foreign_first_person(text)
    if reading.role is Role.RULE and _STANDING_ORDER.match(text):
        return Fact(text, Kind.RULE, basis)
    if reading.role is Role.RULE:
        # A preference that was voiced in one project may not hold in the next, unless the owner speaks of themselves.
        return Fact(
            text,
            Kind.PROFILE if personal else Kind.FACT,
            basis,
            personal and bool(re.search(r"(?i)\b(?:I|me|my)\b", text)),
        )
    if reading.role is Role.TASK and personal:
        return Fact(text, Kind.TASK, basis, personal)
    if reading.role is Role.HAPPENING and basis is Basis.IMPLIED:
        return Fact(text, Kind.EVENT, basis, personal)
    return Fact(text, Kind.PROFILE if personal else Kind.FACT, basis, personal)
