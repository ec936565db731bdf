"""An item of the review: one question for the owner, and the answers that it takes."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from pydantic import Field, computed_field

from custodian.authority.terms import Terms
from custodian.domain.record import Kind, Value


class Topic(StrEnum):
    """In the order in which they are asked."""

    APPROVAL = "approval"
    RETRACTION = "retraction"
    RULE = "rule"
    CONFLICT = "conflict"
    COMPLAINT = "complaint"
    REPLACEMENT = "replacement"
    MERGE = "merge"
    SKIP = "skip"
    DUE = "due"
    APART = "apart"


class Answer(StrEnum):
    AGREE = "agree"
    OVERTURN = "overturn"
    BOTH = "both"
    OLDER = "older"
    SAME = "same"
    EDIT = "edit"
    SKIP = "skip"


# The same key gives the same answer in the terminal and in the browser.
KEYS = dict(zip(Answer, "aobrmes", strict=True))
# Until the owner answers these, agents act on what may be out of date. They are shown however full the week is.
WAITING = frozenset({Topic.APPROVAL, Topic.RETRACTION, Topic.RULE})


class _Wording(NamedTuple):
    group: str
    question: str
    sides: tuple[str, str]
    answers: dict[Answer, str]


_STILL_TRUE = {Answer.AGREE: "Still true", Answer.OVERTURN: "No longer true"}
_WORDING = {
    Topic.APPROVAL: _Wording(
        "Changes to approve",
        "Make this change?",
        ("Current", "Proposed"),
        {Answer.AGREE: "Approve", Answer.OVERTURN: "Decline", Answer.BOTH: "Both are true"},
    ),
    Topic.RETRACTION: _Wording(
        "Retractions to approve",
        "Retract this?",
        ("Current", ""),
        {Answer.AGREE: "Retract it", Answer.OVERTURN: "Keep it"},
    ),
    Topic.RULE: _Wording(
        "New rules",
        "Should your agents follow this rule?",
        ("", "Proposed rule"),
        {Answer.AGREE: "Approve", Answer.OVERTURN: "Decline"},
    ),
    Topic.CONFLICT: _Wording(
        "Conflicts",
        "Which of these is true?",
        ("Older", "Newer"),
        {
            Answer.AGREE: "The newer",
            Answer.OLDER: "The older",
            Answer.OVERTURN: "Both",
            Answer.SAME: "Same thing",
        },
    ),
    Topic.COMPLAINT: _Wording("Doubted by an agent", "Is this still true?", ("Current", ""), _STILL_TRUE),
    Topic.REPLACEMENT: _Wording(
        "Replacements",
        "Was it right to replace this?",
        ("Replaced", "Current"),
        {Answer.AGREE: "Yes", Answer.OVERTURN: "No, both are true", Answer.OLDER: "No, the older is true"},
    ),
    Topic.MERGE: _Wording(
        "Merges",
        "Do these say the same?",
        ("Kept", "Merged into it"),
        {Answer.AGREE: "Yes", Answer.OVERTURN: "No, keep both"},
    ),
    Topic.SKIP: _Wording(
        "Not stored",
        "Was it right not to store this?",
        ("", "Not stored"),
        {Answer.AGREE: "Yes", Answer.OVERTURN: "No, store it"},
    ),
    Topic.DUE: _Wording("Due for a look", "Is this still true?", ("Current", ""), _STILL_TRUE),
    Topic.APART: _Wording(
        "Kept apart",
        "Was it right to keep both?",
        ("Older", "Newer"),
        {Answer.AGREE: "Yes", Answer.OVERTURN: "No, the newer replaces", Answer.SAME: "No, same thing"},
    ),
}
RANDOM_GROUP = "Random checks"


def label_of(topic: str, answer: str) -> str:
    return _labels(Topic(topic))[Answer(answer)]


def _labels(topic: Topic) -> dict[Answer, str]:
    return {**_WORDING[topic].answers, Answer.EDIT: "Edit", Answer.SKIP: "Skip"}


class Statement(Value):
    """`id` is a record's or, for a text that was not stored, the id of the decision that holds it."""

    id: str
    text: str
    kind: Kind
    scope: str
    agent: str
    at: datetime
    uses: int = 0


class Choice(Value):
    answer: Answer
    key: str
    label: str


class Item(Value):
    id: str
    topic: Topic
    old: Statement | None = None
    new: Statement | None = None
    reason: str
    decision_id: str | None = None
    certainty: float | None = None
    terms: list[Terms] = Field(default=[], description="what a rule would govern")
    random: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def group(self) -> str:
        return RANDOM_GROUP if self.random else _WORDING[self.topic].group

    @computed_field  # type: ignore[prop-decorator]
    @property
    def question(self) -> str:
        return _WORDING[self.topic].question

    @computed_field  # type: ignore[prop-decorator]
    @property
    def choices(self) -> list[Choice]:
        return [Choice(answer=answer, key=KEYS[answer], label=label) for answer, label in _labels(self.topic).items()]

    @property
    def sides(self) -> list[tuple[str, Statement]]:
        """Its one or two statements, the older first, each with its caption."""
        captioned = zip(_WORDING[self.topic].sides, (self.old, self.new), strict=True)
        return [(caption, statement) for caption, statement in captioned if statement]

    @property
    def subject(self) -> Statement:
        """The statement that an edit starts from."""
        return self.sides[-1][1]

    @property
    def uses(self) -> int:
        return sum(statement.uses for _, statement in self.sides)


class Queue(Value):
    items: list[Item]
    answered: int
    more: bool

    def groups(self) -> dict[str, list[Item]]:
        names = dict.fromkeys(item.group for item in self.items)
        return {name: [item for item in self.items if item.group == name] for name in names}

    def like(self, item: Item) -> list[Item]:
        """The others that can be answered together with it. A random check counts only if it is read by itself."""
        return [] if item.random else [other for other in self.groups().get(item.group, []) if other.id != item.id]
