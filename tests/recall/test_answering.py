"""`custodian ask`: an answer that cites records, or the word that memory does not know."""

from datetime import date

import pytest

from custodian.domain.errors import ModelError
from custodian.domain.query import Results
from custodian.inference.llm.base import read_prompt
from custodian.recall.answering import reply
from tests.support.memory import submission
from tests.support.processes import Command

KILN, QUESTION = "The kiln needs twelve hours to cool.", "How many hours does the kiln need to cool?"


class Llm:
    def __init__(self, said):
        self.said = said

    def ask(self, prompt, data, schema):
        self.given = read_prompt(prompt), data
        if isinstance(self.said, Exception):
            raise self.said
        return self.said


@pytest.fixture
def kiln(memory):
    return memory.feed(submission(KILN), submission("The shed is cool."))[0].record_id


def ask(memory, question, llm=None):
    return reply(question, Results(**memory.read("search.search", query={"text": question})), llm, date(2026, 3, 12))


def test_the_llms_answer_cites_the_records_of_the_notes_that_it_names(memory, kiln):
    answered = ask(memory, QUESTION, llm := Llm({"notes": [1], "answer": "Twelve."}))
    assert (answered.answer, [source.record_ids for source in answered.sources]) == ("Twelve.", [[kiln]])
    assert KILN in llm.given[1]["notes"][0]["note"]


@pytest.mark.parametrize("said", [{"notes": [], "answer": "Probably ten."}, {"notes": [1], "answer": " "}])
def test_an_answer_that_cites_nothing_or_says_nothing_is_no_answer(memory, kiln, said):
    answered = ask(memory, QUESTION, Llm(said))
    assert (answered.known, answered.answer) == (False, None)


def test_without_an_llm_the_strong_notes_are_the_answer(memory, kiln):
    assert [source.record_ids for source in ask(memory, QUESTION).sources] == [[kiln]]
    assert not ask(memory, "Who built the Kestrel oven?").known


def test_a_failing_llm_leaves_the_notes_and_says_why(memory, kiln):
    answered = ask(memory, QUESTION, Llm(ModelError("The server is down.")))
    assert (answered.known, answered.degraded) == (True, ["Answered without the LLM. The server is down."])


@pytest.mark.slow
def test_the_command_prints_the_notes_or_that_memory_does_not_know(memory, kiln):
    command = Command(memory.home.path, embedder=memory.runtime.models.embedder.name)
    assert f"{KILN} (from planner)\n    {kiln}" in command.run("ask", QUESTION)
    assert command.run("ask", "Who built the Kestrel oven?").startswith("Memory does not know.")
