"""An answer is found however it calls the owner, and by the words of what it replaced."""

import pytest

from custodian.domain.reading import Name
from tests.support.memory import submission


def given(memory, question):
    return [line for line in memory.read("context.context", query=question)["text"].split("\n") if line[:2] == "- "]


def replace_in_turn(memory, *texts):
    memory.submit(texts[0], id="v0", days_ago=9)
    return [memory.submit(text, id=f"v{n + 1}", replaces=f"v{n}") for n, text in enumerate(texts[1:])]


def test_a_correction_is_found_by_the_words_of_every_earlier_version(memory):
    memory.runtime.settings.approval = "none"
    replace_in_turn(memory, "Kiln: Rohde 60", "Got a Nabertherm.", "Swapped it for a Skutt.")
    memory.submit("The wheel squeaks.")

    assert memory.found("kiln", mode="keyword") == ["Swapped it for a Skutt."]
    assert memory.found("kiln", mode="keyword", kinds=["task"]) == []


def test_a_successor_that_was_forgotten_is_not_found_by_them(memory):
    memory.runtime.settings.approval = "none"
    (last,) = replace_in_turn(memory, "Kiln: Rohde 60", "Got a Nabertherm.")
    memory.act("edit.forget", ids=[last.record_id])

    assert memory.found("kiln", mode="keyword") == []


@pytest.mark.parametrize("other", ["Bo uses an editor.", "Ana's brother uses an editor."])
def test_a_question_about_the_owner_gets_their_fact_before_someone_elses(memory, other):
    memory.runtime.settings.owner_name = "Ana Reis"
    memory.runtime.models.reading.tell("Bo uses", names=(Name("Bo", "person"),))
    memory.runtime.models.reranker.score = lambda _, texts: [5.0] * len(texts)
    memory.feed(submission("Ana uses the editor Zed, with a dark theme and few plugins."), submission(other))

    assert "Zed" in given(memory, "Which editor do I use?")[0]
    assert other in given(memory, f"Which editor does {other.removesuffix(' uses an editor.')} use?")[0]


@pytest.mark.models
def test_the_real_reranker_takes_every_way_of_calling_the_owner_for_one_person(real_memory):
    memory = real_memory
    memory.runtime.settings.owner_name = "Ana Reis"
    memory.feed(
        submission("Ana sold the Polo and now drives a Yaris."),
        submission("I go to choir on Wednesday evenings."),
        submission("Shell: fish", kind="profile"),
    )
    asked = {
        "What car do I drive?": "Yaris",
        "When does Ana go to choir?": "Wed",
        "Which shell does Ana use?": "fish",
    }

    assert all(answer in " ".join(given(memory, question)) for question, answer in asked.items())
    assert given(memory, "What is my shoe size?") == []
