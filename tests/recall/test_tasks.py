"""Which statements are on the agenda, and for how long."""

import pytest

from custodian import clock
from custodian.domain.reading import Role
from custodian.recall.tasks import lapsed_tasks, open_tasks
from tests.support.memory import submission

TASK = "Order a second thermocouple."
IN_A_LOG = {"kind": "event", "tags": ["curated"]}


def agenda(memory):
    with memory.runtime.reading() as reader:
        return [task.text for task in open_tasks(reader, None, clock.now(), memory.runtime.settings.zone)]


def lapsed(memory):
    with memory.runtime.reading() as reader:
        return [task.text for task in lapsed_tasks(reader, clock.now(), memory.runtime.settings.zone)]


def fire_the_kiln(memory, days):
    memory.feed(*(submission(f"Kiln firing {day} reached cone 6.", kind="event", days_ago=day) for day in days))


@pytest.mark.parametrize(
    ("fields", "days"),
    [(IN_A_LOG, 4), ({"kind": "event"}, 7), ({"kind": "task"}, 30), ({"kind": "task", "tags": ["curated"]}, 30)],
    ids=["a day's log", "a remark", "sent as a task", "a list that is kept"],
)
def test_a_task_lapses_the_sooner_the_less_likely_it_is_to_be_ticked_off(memory, fields, days):
    memory.submit(TASK, days_ago=90, **fields)
    fire_the_kiln(memory, range(2, days + 2))
    assert (agenda(memory), lapsed(memory)) == ([TASK], [])
    fire_the_kiln(memory, [1])
    assert (agenda(memory), lapsed(memory)) == ([], [TASK])


def test_a_task_that_the_log_carries_over_is_listed_once_and_does_not_lapse(memory):
    for day, heading in ((20, "Next"), (2, "Still open"), (1, "To do")):
        memory.submit(f"{heading}: {TASK}", days_ago=day, kind="task", tags=["curated"], **logged(day, heading))
    fire_the_kiln(memory, range(3, 12))
    assert (agenda(memory), lapsed(memory)) == ([f"To do: {TASK}"], [])


def logged(day, heading):
    name = f"2026-03-{day:02}"
    stamp = submission(days_ago=day)["provenance"] | {"session": f"{name}.md"}
    return {"folder": f"{name}/{heading}", "provenance": stamp}


@pytest.mark.parametrize(
    ("heading", "line", "is_listed"),
    [
        ("Next steps", TASK, True),
        ("Repairs", f"[ ] {TASK}", True),
        ("Repairs", "Order a second thermocouple by tomorrow.", True),
        ("How to fire safely", TASK, False),
    ],
)
def test_an_order_in_a_note_is_a_task_only_if_the_note_marks_it_as_one(memory, heading, line, is_listed):
    memory.submit(f"Kiln > {heading}\n- {line}", kind="document", folder="wiki/Kiln")
    assert agenda(memory) == [line] * is_listed


def test_a_terse_line_of_a_log_is_no_task_unless_the_model_is_sure(memory):
    memory.runtime.models.reading.tell("Glaze", roles={Role.TASK: 0.6, Role.STATE: 0.4})
    memory.feed(submission("Glaze shelf rebuild", **IN_A_LOG), submission(TASK, **IN_A_LOG))
    assert agenda(memory) == [TASK]
