"""A question about what is left to do is answered from the agenda."""

import pytest

from tests.support.memory import submission

TASKS = ["Renew the passport.", "Repaint the fence."]


@pytest.fixture
def tasks(memory):
    memory.feed(
        submission(TASKS[1], kind="task"),
        submission(TASKS[0], kind="task", importance=0.9),
        submission("Water the ferns.", kind="task", id="ferns"),
        submission(op="complete", target="ferns"),
        submission("Ship the cart.", kind="task", scope="shop", importance=0.1),
        submission("Celery runs the tasks of the shop."),
    )


@pytest.mark.parametrize(
    "question",
    ["What are my open tasks?", "what's on my to-do list", "Which tasks are still open?", "What do I need to do?"],
)
def test_asking_what_is_left_to_do_finds_the_open_tasks_first_and_once(memory, tasks, question):
    hits = memory.read("search.search", query={"text": question, "scope": "default"})["hits"]
    assert [(hit["text"], hit["tier"]) for hit in hits[:2]] == [(text, "strong") for text in TASKS]
    assert len({hit["id"] for hit in hits}) == len(hits)
    assert "Ship the cart." not in [hit["text"] for hit in hits]
    assert memory.found(question, k=1) == TASKS[:1]


def test_a_narrower_question_about_tasks_is_an_ordinary_search(memory, tasks):
    assert memory.found("What runs the tasks of the shop?", k=1) == ["Celery runs the tasks of the shop."]
    assert not set(TASKS) & set(memory.found("What are my open tasks?", kinds=["fact"]))
