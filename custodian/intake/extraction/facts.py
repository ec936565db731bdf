"""Which sentences of a message last, as the reading model sees it. They are kept in the owner's own words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from custodian.domain.reading import Reading, Role
from custodian.domain.record import Basis, Kind
from custodian.text.language import is_measured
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

# An outright request to remember. It only ever keeps what follows it, in whatever language that is.
_REMEMBER = re.compile(
    r"(?i)\W*(?:(?:also|and|oh|ok|btw|please|bitte|por favor|per favore|请|пожалуйста)\W*){0,2}"
    r"(?:(?:can|could|will) you (?:please )?)?"
    r"(?:(?:remember(?! (?:when|how|what|who|where|the time|me)\b)|don['’]?t forget(?! to\b)|(?:keep|bear) in mind"
    r"|note(?= that|:)|make a note|for future reference|merke? dir|denk daran|recuerda|souviens-toi|retiens"
    r"|rappelle-toi|ricorda(?:ti)?|lembr[ae](?:-se|-te)?|onthoud|zapamiętaj|kom ihåg|muista|запомни)\b"
    r"|记住|記住|覚えて(?:おいて)?(?:ください)?|기억해\S*)"
    r"(?: (?:this|these|bitte|for later|for next time)\b){0,2}"
    r"(?:,? (?:that|dass|que|che|dat|że|att|что)\b)?[\s,:：，、—–-]*"
)
# Only what is worded as a standing order becomes a rule, which the owner is then asked to approve.
_STANDING_ORDER = re.compile(
    r"(?i)\W*(?:(?:please|and|also|you (?:should|must))\W+)*"
    r"(?:always|never|(?:don['’]?t|do not) ever|from now on|going forward|(?:ask|check with) me (?:first )?before)\b"
)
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
        return self.is_theirs and max(self.reading.private, self.reading.forget) < FLAGGED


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
    return [facts[n] for n in sorted(facts)]


def _asked_for(message: Sequence[Sentence]) -> Iterator[tuple[int, str]]:
    """Yield the sentences that a request to remember covers, without the request. It may introduce a list."""
    listing = False
    for n, sentence in enumerate(message):
        request = _REMEMBER.match(sentence.text)
        text = sentence.text[request.end() :] if request else sentence.text
        if request and sentence.may_be_kept and not (text.endswith("?") and "you" not in request[0].lower()):
            listing = not any(map(str.isalnum, text))
            yield n, "" if listing else text.rstrip("?")
        elif listing and sentence.reading.private < FLAGGED and not text.endswith("?"):
            yield n, text


def _lasts(sentence: Sentence) -> bool:
    reading, text = sentence.reading, sentence.text
    # What is to be done, or was, outlives the conversation only if it is part of someone's life.
    roles = [Role.STATE, Role.RULE, Role.KNOWLEDGE, *[Role.HAPPENING, Role.TASK] * _is_personal(reading)]
    return (
        sentence.may_be_kept
        and reading.chance(*roles)
        >= (LASTS_IN_LIFE if _is_personal(reading) and reading.role is not Role.RULE else LASTS)
        and reading.importance >= MATTERS
        and "?" not in text[-2:]
        and len(text.split()) >= FEWEST_WORDS
        and is_measured(text)
    )


def _worth(reading: Reading) -> float:
    return (1 - reading.chance(Role.NOTHING)) * reading.importance


def _is_personal(reading: Reading) -> bool:
    return max(reading.about_owner, reading.about_person) >= FLAGGED


def _standing_alone(message: Sequence[Sentence], n: int) -> str:
    """Return a sentence, with the one before it if that says who "she" is or what "it" is."""
    text, before = message[n].text, message[n - 1]
    joined = f"{before.text} {text}"
    return joined if n and _LEANS_BACK.match(text) and before.may_be_kept and len(joined) <= LONGEST_FACT else text


def _fact(text: str, reading: Reading, basis: Basis) -> Fact:
    personal = _is_personal(reading) or not is_measured(text)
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
