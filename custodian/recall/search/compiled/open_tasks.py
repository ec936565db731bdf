"""A question about what is left to do shares no word with its answers, so it is answered from the agenda."""

import math
import re

from custodian.domain.query import Hit
from custodian.recall import tasks
from custodian.recall.notes import Shown, note_of
from custodian.recall.search.compiled.hit import explained
from custodian.recall.search.searcher import Search
from custodian.text.sentences import Span

_OPEN = r"(?:open|outstanding|pending|unfinished|remaining|current)"
_TASKS = r"(?:tasks|to[- ]?dos|(?:task|to[- ]?do) list)"
_WHAT_IS_LEFT = re.compile(
    r"(?:please |can you |could you )*(?:"
    rf"(?:what(?: is|'s| are)(?: on)? |list |show (?:me )?|(?:are there |do (?:i|we) have )?any )?"
    rf"(?:all )?(?:my |our |the )?(?:{_OPEN} )?{_TASKS}"
    rf"|wh(?:at|ich) (?:{_OPEN} )?{_TASKS} (?:are (?:still )?(?:{_OPEN}|left|there)|do (?:i|we) (?:still )?have)"
    r"|what(?:(?: is|'s) (?:still )?left| do (?:i|we) (?:still )?(?:need|have)) to do"
    r"|what(?: is|'s) (?:still (?:open|outstanding)|on (?:my|our|the) agenda)"
    r")",
    re.IGNORECASE,
)


def task_hits(search: Search, asked: str) -> list[Hit]:
    """Return a hit for each record with open tasks, if the question asks for them and for nothing narrower."""
    if not _WHAT_IS_LEFT.fullmatch(asked):
        return []
    found = tasks.open_tasks(search.reader, search.query.scope, search.now, search.settings.zone)
    found.sort(key=_urgency)
    shown: dict[str, Shown] = {}
    for task in found:
        earlier = shown[task.record.id].spans if task.record.id in shown else []
        span = task.statement.span if task.statement else Span(0, len(task.record.text))
        shown[task.record.id] = Shown(task.record, [*earlier, span])
    return [
        Hit(
            **vars(one.record),
            score=0,
            tier="strong",
            note=note_of(one, search.settings.zone, search.now),
            explain=explained(search, "agenda"),
        )
        for one in list(shown.values())[: search.query.k]
    ]


def _urgency(task: tasks.Task) -> tuple[float, float, float]:
    """What is due soonest comes first, then what its sender called most important, and then what was noted last."""
    due = task.due.timestamp() if task.due else math.inf
    return due, -task.record.importance, -task.record.current_as_of.timestamp()
