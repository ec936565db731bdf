"""Pairs of a task and a later line about it, put together from parts.

A report that a task is done often repeats it nearly word for word, and so does a reminder. In these pairs only the
tense, the object and a word or two tell them apart.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from custodian.domain.reading import InContext

PARTS = Path(__file__).with_name("tasks.txt")
OPEN = (
    *("{verb} {thing}",) * 6,
    *("[ ] {verb} {thing}", "TODO: {verb} {thing}", "need to {verb} {thing}", "remember to {verb} {thing}"),
    *("{verb} {thing} by Friday", "{verb} {thing} tomorrow", "next: {verb} {thing}", "I have to {verb} {thing}"),
)
DONE = (
    *("{past} {thing}", "{past} {thing} {when}", "{past} {thing} {when}", "I {past} {thing} {when}") * 2,
    *("{past} {short}", "{past} {short} {when}", "{short} {participle}", "{short} {participle} ✅"),
    *("finally {past} {thing}", "we have {participle} {thing}", "[x] {verb} {thing}", "done: {past} {thing}"),
    *("{past} {thing}, no problems", "{short}: {participle} {when}", "no need to {verb} {thing} any more"),
)
STILL_OPEN = (
    *("still need to {verb} {thing}", "forgot to {verb} {thing} {when}", "have not {participle} {thing} yet"),
    *("will {verb} {thing} next week", "tried to {verb} {thing} {when}, no luck", "could not {verb} {thing} {when}"),
    *("{short} not {participle} yet", "was reminded {when} to {verb} {thing}", "about to {verb} {thing}"),
    *("asked {when} how to {verb} {thing}", "talked about {short} {when}", "nearly {past} {thing}, one step left"),
)
WHEN = "today|yesterday|this afternoon|last night|just now|at 14:20|on Tuesday|before lunch|an hour ago".split("|")
OPEN_HEADINGS = ("", "", "", "", "Tasks", "Next", "To do", "Open", "This week")
LATER_HEADINGS = ("", "", "", "", "Log", "Today", "Notes", "Evening", "Update")


@dataclass(frozen=True)
class _Task:
    """`short` is the thing as a terse note would call it."""

    verb: str
    past: str
    participle: str
    thing: str
    short: str


def read_tasks() -> list[list[_Task]]:
    """Return the tasks of each verb. A line is `verb past participle: thing = short; thing = short`."""
    lines = (line.partition(": ") for line in PARTS.read_text("utf-8").splitlines())
    return [
        [_Task(*verbs.replace(" ", "|").replace("_", " ").split("|"), *one.split(" = ")) for one in things.split("; ")]
        for verbs, _, things in lines
    ]


def task_pair(tasks: list[list[_Task]], rng: random.Random) -> tuple[InContext, InContext, str]:
    """Return an open task, a later line, and the labels that are right."""
    task, other = rng.sample(rng.choice(tasks), 2)
    about, forms, labels = rng.choice([(task, DONE, "U")] * 2 + [(other, DONE, "NE"), (task, STILL_OPEN, "DNE")])
    return _line(task, OPEN, OPEN_HEADINGS, rng), _line(about, forms, LATER_HEADINGS, rng), labels


def _line(task: _Task, forms: tuple[str, ...], headings: tuple[str, ...], rng: random.Random) -> InContext:
    text = rng.choice(forms).format(**vars(task), when=rng.choice(WHEN))
    return InContext(f"{text[0].upper()}{text[1:]}." if rng.random() < 0.6 else text, rng.choice(headings))
