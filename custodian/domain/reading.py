"""What the reading model says about one statement."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

NameType = Literal["person", "project", "machine", "tool", "agent", "organisation", "place"]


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
    what was said before it, in order.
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
    """`importance` runs from 0 to 1. Every other number is a probability."""

    roles: Mapping[Role, float]
    importance: float = 0.5
    about_owner: float = 0.0
    about_person: float = 0.0  # A human being other than the owner.
    blocker: float = 0.0
    temporary: float = 0.0  # An exception, after which the usual state returns.
    quoted: float = 0.0  # Pasted, forwarded, or another speaker's.
    supposed: float = 0.0  # A hypothesis, role-play or example.
    private: float = 0.0  # The speaker asks that it is not remembered.
    forget: float = 0.0  # The speaker asks that something said earlier is forgotten.
    names: tuple[Name, ...] = ()
    relations: tuple[NameRelation, ...] = ()

    @property
    def role(self) -> Role:
        return max(self.roles, key=self.roles.__getitem__)

    def chance(self, *roles: Role) -> float:
        """The probability that it has one of these roles."""
        return sum(self.roles.get(role, 0.0) for role in roles)
