"""What the reading model says about one statement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

NameType = Literal["person", "project", "machine", "tool", "agent", "organisation", "place"]

# How much of what was said before goes into the context of a spoken statement.
REPLY_CHARACTERS, OPENING_CHARACTERS, RECENT_CHARACTERS = 80, 110, 100


class Role(StrEnum):
    """What a statement tells. training/reading/README.md has examples of each."""

    STATE = "state"
    HAPPENING = "happening"
    TASK = "task"
    RULE = "rule"
    KNOWLEDGE = "knowledge"
    NOTHING = "nothing"


@dataclass(frozen=True)
class InContext:
    """A statement as a model is given it.

    `context` is the title and headings above a written statement. For one that was `spoken` to an assistant, it is
    what was said before it, as `as_spoken` puts it.
    """

    text: str
    context: str = ""
    spoken: bool = False


@dataclass(frozen=True)
class Name:
    text: str
    type: NameType
    certainty: float = 1.0


@dataclass(frozen=True)
class NameRelation:
    """A directed relation that a statement asserts between two names in it or in its context."""

    subject: str
    type: str
    object: str
    certainty: float = 1.0


@dataclass(frozen=True)
class Reading:
    """What the reading model says about a statement.

    `importance` runs from 0 to 1. Every other number is a probability.
    """

    roles: Mapping[Role, float]
    importance: float = 0.5
    about_owner: float = 0.0
    about_person: float = 0.0  # It is about a human being other than the owner.
    blocker: float = 0.0
    temporary: float = 0.0  # It is an exception, after which the usual state returns.
    quoted: float = 0.0  # It was pasted or forwarded, or is another speaker's.
    supposed: float = 0.0  # It is a hypothesis, role-play or example.
    private: float = 0.0  # The speaker asks that it is not remembered.
    forget: float = 0.0  # The speaker asks that something said earlier is forgotten.
    names: tuple[Name, ...] = ()
    relations: tuple[NameRelation, ...] = ()

    @property
    def role(self) -> Role:
        return max(self.roles, key=self.roles.__getitem__)

    def chance(self, *roles: Role) -> float:
        """Return the probability that the statement has one of these roles."""
        return sum(self.roles.get(role, 0.0) for role in roles)


def as_spoken(sentences: Sequence[str], assistant_said: str = "") -> list[InContext]:
    """Return the sentences of one message to an assistant, each in the context that the reading model was trained on.

    That is the end of the assistant's last turn and what the message has said so far. Of a long message the start is
    kept too, because a role-play or a paste is announced there.
    """
    reply = f"assistant: {_last_words(assistant_said, REPLY_CHARACTERS)}\n" if assistant_said.strip() else ""
    statements, said = [], ""
    for sentence in sentences:
        statements.append(InContext(sentence, f"{reply}user: {said}".rstrip(), spoken=True))
        said = f"{said} {sentence}".strip()
        if len(said) > OPENING_CHARACTERS + RECENT_CHARACTERS:
            said = f"{said[:OPENING_CHARACTERS]} … {_last_words(said, RECENT_CHARACTERS)}"
            reply = ""
    return statements


def _last_words(text: str, characters: int) -> str:
    text = " ".join(text[-4 * characters :].split())
    return text if len(text) <= characters else text[-characters:].split(" ", 1)[-1]
