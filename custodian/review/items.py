"""An item of the review: one question for the owner, and the answers that it takes."""

import hashlib
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from pydantic import Field, computed_field

from custodian.authority.terms import Terms
from custodian.domain.field_changes import FieldChange
from custodian.domain.record import Kind, Value


class Topic(StrEnum):
    """The topics, in the order in which they are asked."""

    APPROVAL = "approval"
    RETRACTION = "retraction"
    UPDATE = "update"  # One statement of a record would be marked as out of date.
    RULE = "rule"
    RULES = "rules"  # These are the new rules of one file.
    CONFLICT = "conflict"
    COMPLAINT = "complaint"
    REPLACEMENT = "replacement"
    MARK = "mark"  # A statement was marked as out of date unasked.
    MERGE = "merge"
    SKIP = "skip"
    TASKS = "tasks"  # These are the tasks that have lapsed, each of them a TASK.
    TASK = "task"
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
WAITING = frozenset({Topic.APPROVAL, Topic.RETRACTION, Topic.UPDATE, Topic.RULE, Topic.RULES})
# A reference to an item as it was shown is its id and its version, joined by this.
AS_SHOWN = "@"


class _Wording(NamedTuple):
    group: str
    question: str
    sides: tuple[str, str]
    answers: dict[Answer, str]


_STILL_TRUE = {Answer.AGREE: "Still true", Answer.OVERTURN: "No longer true"}
_NEW_RULE = {Answer.AGREE: "Approve", Answer.OVERTURN: "Decline", Answer.BOTH: "Keep as a fact"}
_STILL_TO_DO = {Answer.AGREE: "Still to do", Answer.OVERTURN: "Done or dropped"}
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
    Topic.UPDATE: _Wording(
        "Statements to approve",
        "Is the earlier statement out of date?",
        ("Current", "Said later"),
        {Answer.AGREE: "Yes, mark it", Answer.OVERTURN: "No, it still holds"},
    ),
    Topic.RULE: _Wording("New rules", "Should your agents follow this rule?", ("", "Proposed rule"), _NEW_RULE),
    Topic.RULES: _Wording("Rules from a file", "Should your agents follow these rules?", ("", ""), _NEW_RULE),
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
    Topic.MARK: _Wording(
        "Statements marked",
        "Was it right to mark this statement?",
        ("Marked", "Said later"),
        {Answer.AGREE: "Yes", Answer.OVERTURN: "No, it still holds"},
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
    Topic.TASKS: _Wording("Lapsed tasks", "Are these still to do?", ("", ""), _STILL_TO_DO),
    Topic.TASK: _Wording("Lapsed tasks", "Is this still to do?", ("Task", ""), _STILL_TO_DO),
    Topic.DUE: _Wording("Due for a look", "Is this still true?", ("Current", ""), _STILL_TRUE),
    Topic.APART: _Wording(
        "Kept apart",
        "Was it right to keep both?",
        ("Older", "Newer"),
        {Answer.AGREE: "Yes", Answer.OVERTURN: "No, the newer replaces", Answer.SAME: "No, same thing"},
    ),
}
RANDOM_GROUP = "Random checks"
# An edit is of a whole record. These items show parts of records, or many.
_NO_EDIT = (Topic.UPDATE, Topic.MARK, Topic.RULES, Topic.TASKS, Topic.TASK)


class Shown(Value):
    """A record or one statement of it. For a text that was not stored, `id` is that of the decision that holds it."""

    id: str
    text: str
    kind: Kind
    scope: str
    agent: str
    at: datetime = Field(description="when it was last said")
    first_at: datetime | None = Field(default=None, description="when it was first said, if it has been repeated")
    uses: int = 0
    within: str | None = Field(default=None, description="the words around it, if it is a part of its record")
    proposal_id: str | None = Field(default=None, description="set if this is a proposed version")
    changes: list[FieldChange] = Field(default=[], description="how it differs from the current one, words aside")
    is_older: bool = Field(default=False, description="the current one was said after it")


class Choice(Value):
    answer: Answer
    key: str
    label: str


class ReviewItem(Value):
    id: str
    topic: Topic
    old: Shown | None = None
    between: list[Shown] = Field(default=[], description="the other statements of a sequence, in time order")
    new: Shown | None = None
    reason: str
    decision_id: str | None = None
    certainty: float | None = None
    terms: list[Terms] = Field(default=[], description="what a rule would govern")
    random: bool = False
    proposals: list[str] = Field(default=[], description="the waiting changes that it answers, in time order")
    parts: list["ReviewItem"] = Field(
        default=[], description="the entries of a list, which can also be answered singly"
    )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def group(self) -> str:
        return RANDOM_GROUP if self.random else _WORDING[self.topic].group

    @computed_field  # type: ignore[prop-decorator]
    @property
    def question(self) -> str:
        if self.is_outdated:
            return "This was proposed, but the current one was said later. Which holds now?"
        return "Did it change in this order?" if len(self.steps) > 1 else _WORDING[self.topic].question

    @computed_field  # type: ignore[prop-decorator]
    @property
    def choices(self) -> list[Choice]:
        labels = dict(_WORDING[self.topic].answers)
        if self.is_outdated:
            labels |= {Answer.AGREE: "The current one", Answer.OLDER: "The proposed one", Answer.OVERTURN: "Decline"}
        elif len(self.steps) > 1 and self.topic is Topic.APPROVAL:
            labels |= {Answer.AGREE: "Approve all", Answer.OVERTURN: "Decline all", Answer.BOTH: "All are true"}
        labels |= {} if self.topic in _NO_EDIT else {Answer.EDIT: "Edit"}
        return [Choice(answer=a, key=KEYS[a], label=label) for a, label in (labels | {Answer.SKIP: "Skip"}).items()]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def version(self) -> str:
        """Changes with whatever could change the owner's answer."""
        sides = [(s.id, s.text, s.is_older, [str(change) for change in s.changes]) for _, s in self.sides]
        seen = (self.topic.value, sides, self.proposals, self.terms, [part.version for part in self.parts])
        return hashlib.sha256(repr(seen).encode()).hexdigest()[:8]

    @property
    def ref(self) -> str:
        return self.ref_of(self.id)

    def ref_of(self, name: str) -> str:
        """Name the item, or one of its steps, as it is shown now."""
        return f"{name}{AS_SHOWN}{self.version}"

    @property
    def sides(self) -> list[tuple[str, Shown]]:
        """Its statements, each with its caption: what is current or older first, then the rest in time order."""
        first, last = _WORDING[self.topic].sides
        captioned = [
            (first, self.old),
            *((last if s.proposal_id else first, s) for s in self.between),
            (last, self.new),
        ]
        return [("Proposed earlier" if shown.is_older else caption, shown) for caption, shown in captioned if shown]

    @property
    def steps(self) -> list[Shown]:
        return [shown for _, shown in self.sides if shown.proposal_id]

    @property
    def picks(self) -> list[Shown]:
        """The steps that the owner can make current in place of the newest, by answering `older` for one."""
        return self.steps[:-1] if self.topic is Topic.APPROVAL else []

    @property
    def is_outdated(self) -> bool:
        return bool(self.new and self.new.is_older)

    @property
    def subject(self) -> Shown:
        """Its latest statement, or that of its first entry."""
        return self.parts[0].subject if self.parts else self.sides[-1][1]

    @property
    def title(self) -> str:
        return f"({len(self.parts)}) {self.subject.text} …" if len(self.parts) > 1 else self.subject.text

    @property
    def draft(self) -> Shown:
        """The record that an edit starts from."""
        return self.old if self.topic is Topic.MERGE and self.old else self.subject

    @property
    def uses(self) -> int:
        return sum(shown.uses for _, shown in self.sides) + sum(part.uses for part in self.parts)

    @property
    def needs_reading(self) -> bool:
        """Whether it holds more than a glance at two lines shows, and so takes no answer along with others."""
        return self.random or bool(self.parts or self.between) or self.is_outdated


def list_id(topic: Topic, entries: list[str]) -> str:
    """Make a list's id from its entries, so that an answer by id alone never reaches one that was added later."""
    return f"{topic}-{hashlib.sha256(' '.join(entries).encode()).hexdigest()[:12]}"


class Given(Value):
    """An answer that can be taken back."""

    n: int
    label: str
    about: str


def label_of(topic: str, answer: str) -> str:
    others = {Answer.EDIT: "Edit", Answer.SKIP: "Skip", Answer.OLDER: "The older"}
    return (others | _WORDING[Topic(topic)].answers)[Answer(answer)]


class Queue(Value):
    items: list[ReviewItem]
    answered: int
    more: bool
    skipped: list[ReviewItem] = Field(default=[], description="approvals that the owner has put off")

    def groups(self) -> dict[str, list[ReviewItem]]:
        names = dict.fromkeys(item.group for item in self.items)
        return {name: [item for item in self.items if item.group == name] for name in names}

    def like(self, item: ReviewItem) -> list[ReviewItem]:
        """Return the other items that can be answered together with this one."""
        others = [] if item.needs_reading else self.groups().get(item.group, [])
        return [other for other in others if other.id != item.id and not other.needs_reading]
