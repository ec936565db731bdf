"""A question about what is left to do shares no word with its answers, so it is answered from the agenda."""

import re

from custodian.config.settings import Settings
from custodian.domain.query import Hit, Query
from custodian.domain.record import Kind
from custodian.recall.notes import render_note
from custodian.recall.pages import catalog
from custodian.recall.pages.routing import plain_question
from custodian.store.reader import Reader

_OPEN = r"(?:open|outstanding|pending|unfinished|remaining|current)"
_TASKS = r"(?:tasks|to[- ]?dos|(?:task|to[- ]?do) list)"
_WHAT_IS_LEFT = re.compile(
    r"(?:please |can you |could you )*(?:"
    rf"(?:what(?: is|'s| are)(?: on)? |list |show (?:me )?|(?:are there |do (?:i|we) have )?any )?"
    rf"(?:all )?(?:my |our |the )?(?:{_OPEN} )?{_TASKS}"
    rf"|wh(?:at|ich) (?:{_OPEN} )?{_TASKS} (?:are (?:still )?(?:{_OPEN}|left|there)|do (?:i|we) (?:still )?have)"
    r"|what(?:(?: is|'s) (?:still )?left| do (?:i|we) (?:still )?(?:need|have)) to do"
    r")",
    re.IGNORECASE,
)


def task_hits(reader: Reader, settings: Settings, query: Query, score: float) -> list[Hit]:
    """The open tasks in the agenda's order, if the question asks for them and for nothing narrower."""
    if not _WHAT_IS_LEFT.fullmatch(plain_question(query)):
        return []
    explain = {"route": "agenda", "ranks": {}, "scores": {}, "evidence": {}} if query.explain else None
    return [
        Hit(**vars(task), score=score, tier="strong", note=render_note(task, settings.zone, task.text), explain=explain)
        for task in catalog.ranked(reader, settings, "agenda", query.scope)
        if task.kind is Kind.TASK
    ]
