"""Other wordings in which the reranker reads a record, since it knows only the words in front of it.

It cannot know that "I", "the user", the owner's name and a bare line of their profile are one person. Nor can it know
that "Got a Pixel 10" is about a phone, but the record that this replaced says so.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from custodian.domain.owner import Owner
from custodian.domain.record import CURATED, VERBATIM, Kind, Record
from custodian.domain.statement import Statement
from custodian.recall.pages.cues import NAMES_A_RELATION
from custodian.text.owner import OWNER_NOUNS
from custodian.text.words import keywords

# A name on both sides raises the reranker's logit by about this much, whatever else the two say.
FOR_THE_NAME = 4.0
# A record's own words count for more than those of its earlier version.
FOR_AN_EARLIER_VERSION = 1.0
_LONGEST_EARLIER = 320
# The reranker needs a name, and any will do.
_STAND_IN = "Robin"
_NOUN = rf"(?i:\bthe (?:{'|'.join(OWNER_NOUNS)})\b|^(?:{'|'.join(OWNER_NOUNS)})\b)"
_THIRD_PERSON = re.compile(rf"{_NOUN}(?! of\b)")
_FIRST_PERSON = re.compile(r"\bI(?:['’](?:m|ve|d|ll))?\b(?![/.]\w)|(?P<mine>(?i:\bmy\b))")


class Wording(NamedTuple):
    """A question and a text for the reranker. `discount` is taken from its logit."""

    question: str
    text: str
    discount: float


class Rewording:
    def __init__(self, question: str, owner: Owner) -> None:
        self._question, self._owner = question, owner
        self._name = owner.name.split()[0] if owner.name else _STAND_IN
        self._named_question = self._by_name(question, first_person=True)
        self.asks_about_the_owner = self._named_question != question or owner.is_named_in(question)
        self.words_for_the_owner = {*OWNER_NOUNS, *keywords(" ".join(owner.names))}

    def of(self, record: Record, text: str) -> Iterator[Wording]:
        """Yield the other wordings of a record, which the reranker has read as `text`."""
        if record.kind in VERBATIM:
            return
        earlier = (record.previously or "")[:_LONGEST_EARLIER].replace("**", "")
        if earlier:
            yield Wording(self._question, earlier, FOR_AN_EARLIER_VERSION)
        for words, discount in ((text, 0.0), (earlier, FOR_AN_EARLIER_VERSION)):
            named = self.in_the_owners_name(record, words) if words else None
            if named and (self._named_question, named) != (self._question, words):
                is_added = not self._owner.is_named_in(self._question)
                yield Wording(self._named_question, named, discount + FOR_THE_NAME * is_added)

    def in_the_owners_name(self, record: Record, text: str) -> str | None:
        """Return the text with the owner called by name, if both it and the question are about them."""
        if not self.asks_about_the_owner or record.kind in VERBATIM:
            return None
        # In an agent's own files, "I" is the agent.
        named = self._by_name(text, first_person=record.kind is Kind.PROFILE or CURATED not in record.tags)
        if named != text or self._owner.is_named_in(text):
            return named
        return f"{self._name}: {text}" if record.kind is Kind.PROFILE else None

    def is_about_someone_else(self, statement: Statement) -> bool:
        """Return whether it begins with a person other than the owner, of whom the question does not speak."""
        named, asked = self._by_name(statement.text, first_person=True), self._question.casefold()
        if named.startswith((f"{self._name}'s ", f"{self._name}’s ")):
            is_a_relative = NAMES_A_RELATION.match(named[len(self._name) + 3 :])
            return bool(is_a_relative) and not NAMES_A_RELATION.search(asked)
        people = (name.text for name in statement.reading.names if name.type == "person")
        subject = next(filter(statement.text.startswith, people), None)
        return bool(subject and self._name not in named and subject.split()[0].casefold() not in asked)

    def _by_name(self, text: str, first_person: bool) -> str:
        named = _THIRD_PERSON.sub(lambda _: self._name, text)
        if first_person:
            return _FIRST_PERSON.sub(lambda found: f"{self._name}'s" if found["mine"] else self._name, named)
        return named
