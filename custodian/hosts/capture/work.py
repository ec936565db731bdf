"""A piece of work: one request, the tools that it took, and the answer. Real work leaves an experience."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from custodian.hosts.capture.steps import ASSISTANT, ERROR, RESULT, TOOL, USER, Step

# Fewer tool calls than this are a question and its answer, not a piece of work.
_REAL_WORK_CALLS = 3
# A prompt that has only these words asks for nothing new.
_GOING_ON = frozenset(
    """y yes yeah yep ok okay sure fine good great please thanks thank you go ahead on carry continue proceed keep going
    do it that this so try again retry resume sounds looks lgtm still fails failing broken""".split()
)
# These are compiled only when a piece of work ends, which few hooks see.
_CAUSE = r"(?i)error|fatal|failed|exception|denied|not found|cannot|no such|no space|timed out|killed"
_GAVE_UP = (
    r"(?i)\b(?:could ?n[o’']t|can ?n?[o’']t|unable to|not able to|n[o’']t able to|still (?:fail|broken|crash)\w*"
    r"|(?:build|deploy\w*|tests?|migration|install\w*|it) (?:fails?|failed)|did ?n[o’']t work|blocked|gave up)\b"
)
_SUCCEEDED = r"(?i)\b(?:now (?:pass|work|succeed|build)|(?:pass|work|succeed)\w* now|all (?:\w+ ){0,2}pass)"


@dataclass
class Work:
    """It holds no text: `places` says where the goal, the last answer and the last error can be read."""

    calls: int = 0
    last: str = ""
    places: dict[str, int] = field(default_factory=dict)
    # A reply to "thanks", with no tool before it, is not the outcome.
    answered: bool = False
    private: bool = False

    @property
    def is_unfinished(self) -> bool:
        return self.last in (TOOL, RESULT, ERROR)

    def goes_on_with(self, prompt: str) -> bool:
        return USER in self.places and set(re.findall(r"\w+", prompt.lower())) <= _GOING_ON

    def note(self, step: Step, place: int) -> None:
        self.last = step.kind
        if step.kind == USER:
            self.places.setdefault(USER, place)
            self.answered = ASSISTANT in self.places
        elif step.kind == TOOL:
            self.calls, self.answered = self.calls + 1, False
        elif step.kind == ERROR or (step.kind == ASSISTANT and not self.answered):
            self.places[step.kind] = place

    def account(self, text_at: Callable[[int, str], str]) -> str | None:
        """Return the goal, the outcome and the cause of a failure, if this was real work."""
        if self.calls < _REAL_WORK_CALLS or USER not in self.places or self.private:
            return None
        goal, answer, error = (text_at(self.places[k], k) if k in self.places else "" for k in (USER, ASSISTANT, ERROR))
        if not goal:
            return None
        if self.is_unfinished or not answer:
            outcome, failed = "unfinished, it was stopped in the middle of the work.", True
        else:
            failed = bool(error and re.search(_GAVE_UP, answer) and not re.search(_SUCCEEDED, answer))
            outcome = f"{'failed' if failed else 'finished'}. {_opening(answer, 400)}"
        causes = [line for line in error.splitlines() if re.search(_CAUSE, line)] or error.strip().splitlines()[-1:]
        cause = f"\nLast error: {_opening(' '.join(causes[:1] + causes[1:][-1:]), 300)}" if failed and causes else ""
        return f"Goal: {_opening(goal, 300)}\nOutcome: {outcome.strip()}{cause}"


def _opening(text: str, length: int) -> str:
    """Return the prose that a text begins with, cut between words so that a secret stays whole enough to be masked."""
    line = " ".join(re.sub(r"```.*?(?:```|\Z)", " ", text[: length * 20], flags=re.DOTALL).split())
    return line if len(line) <= length else line[:length].rpartition(" ")[0] + "…"
