import pytest

from custodian.domain.errors import CustodianError
from custodian.operations import dispatch
from custodian.upkeep.score import falling, score, stale_share, trend
from custodian.upkeep.score.questions import path_of
from tests.support.memory import submission

PORT = "The staging database listens on port 5432."
KEY = "The spare key hangs by the boiler."


def add(memory, question, *expect):
    return memory.act("views.add_question", question=question, expect=list(expect))


def read(memory, function, scopes=None):
    with memory.runtime.reading(scopes) as reader:
        return function(reader)


def test_the_owners_questions_are_counted_apart_from_generated_ones(memory):
    memory.feed(submission(PORT), submission(KEY))
    add(memory, "Which port does staging use?", "5432")
    assert score(memory.runtime) == "Your questions: 1 of 1 answered. Generated questions: 2 of 2 answered."
    assert "(before: 1 of 1)" in score(memory.runtime)
    assert [run.owner.share for run in read(memory, trend)] == [1, 1]
    assert read(memory, trend, scopes=["default"]) == []
    assert not memory.runtime.tally


def test_each_miss_has_its_cause(memory):
    memory.runtime.settings.score_depth = 1
    fillers = [submission(f"Crate {n} stands in the cellar.") for n in range(45)]
    port, key, *_ = memory.feed(submission(PORT), submission(KEY), *fillers)
    rival = memory.submit("The spare key is brass.")
    assert add(memory, "Which port?", "543")["cause"] == "never stored"
    lost = add(memory, "crate stands cellar", "5432")
    assert (lost["cause"], lost["record_id"]) == ("not retrieved", port.record_id)
    beaten = add(memory, "brass spare key", key.record_id)
    assert (beaten["cause"], beaten["outranked_by"]) == ("outranked", [rival.record_id])
    memory.act("edit.forget", ids=[key.record_id])
    assert add(memory, "Where is the key?", "BOILER")["status"] == "archived"


def test_an_expected_record_stands_for_its_current_version(memory):
    old = memory.submit(PORT).record_id
    new = memory.submit("The staging database listens on port 6000.", replaces=old).record_id
    assert add(memory, "Which port does staging use?", old)["record_id"] == new


def test_a_fall_is_search_getting_worse_and_not_a_hard_new_question(memory):
    memory.runtime.settings.score_depth, memory.runtime.settings.score_generated = 1, 0
    memory.submit(KEY)
    add(memory, "brass spare key", "boiler")
    score(memory.runtime)
    add(memory, "Who tunes the piano?", "Imre"), add(memory, "Who oils the gate?", "Sefa")
    score(memory.runtime)
    assert read(memory, falling) is None
    memory.submit("The spare key is brass.")
    score(memory.runtime)
    assert "0 of 1 of your questions, down from 1" in read(memory, falling)


def test_scores_hold_no_text_that_a_purge_would_miss(memory, monkeypatch):
    record = memory.submit(KEY).record_id
    monkeypatch.setattr("custodian.upkeep.score.run._search", lambda *_: [])
    score(memory.runtime)
    assert read(memory, trend)[0].misses[0].question == "The spare key hangs by …?"
    memory.act("purge.purge", ids=[record])
    assert memory.files_holding("spare key") == []


def test_commands_keep_the_owners_comments_and_no_agent_can_use_them(memory):
    path_of(memory.home).write_text('# Mine.\n[[question]]\nask = "Which port?"\nexpect = 5432\n')
    add(memory, "Where is the key?", "door"), add(memory, "Where is the key?", "boiler")
    assert [q["expect"] for q in memory.act("views.list_questions")] == [["5432"], ["boiler"]]
    memory.act("views.remove_question", number=1)
    assert path_of(memory.home).read_text().startswith("# Mine.")
    assert len(memory.act("views.list_questions")) == 1
    with pytest.raises(CustodianError, match="Only the owner"):
        dispatch.read(memory.runtime, "views.scores", {}, agent="planner")


def test_a_faulty_questions_file_fails_the_job_and_is_named(memory):
    for content in ("[[question]", '[[question]]\nask = "Why?"', 'ask = "Why?"', "question = [1]"):
        path_of(memory.home).write_text(content)
        with pytest.raises(CustodianError, match=r"questions\.toml"):
            score(memory.runtime)


def rate(memory, question, record_id, verdict):
    dispatch.read(memory.runtime, "search.search", {"query": {"text": question}}, agent="planner")
    memory.submit(op="feedback", target=record_id, verdict=verdict)
    with memory.runtime.writing() as writer:
        memory.runtime.tally.flush(writer)


def test_a_question_can_demand_several_answers_and_forbid_a_stale_one(memory):
    texts = ["Birch is a spare server.", "Alder is a spare server.", "Rowan is a spare server."]
    *_, stale = memory.feed(*map(submission, texts))

    def ask(**fields):
        return memory.act("views.add_question", question="Which is a spare server?", expect=[], **fields)

    assert ask(require=["Birch", "Alder"])["cause"] is None
    assert ask(require=["Birch", "Aspen"])["cause"] == "never stored"
    served = ask(require=["Birch"], forbid=["Rowan"])
    assert (served["cause"], served["stale_id"]) == ("stale served", stale.record_id)
    memory.act("edit.forget", ids=[stale.record_id])
    assert ask(require=["Birch"], forbid=["Rowan"])["cause"] is None
    with pytest.raises(CustodianError, match="expect or require"):
        ask(forbid=["Rowan"])


def test_the_score_falls_when_an_unmarked_copy_of_what_changed_is_served(memory):
    memory.runtime.models.statement_judge.tell("port 5432", "port 6000", "updates")
    memory.submit(PORT, kind="event", days_ago=9)
    memory.submit("The staging database listens on port 6000.", kind="event", days_ago=5)
    assert "what changed: 1 of 1" in score(memory.runtime)
    assert read(memory, stale_share) == 0
    memory.submit(f"Handbook\n{PORT}", kind="document")
    score(memory.runtime)
    assert read(memory, stale_share) == 1
    assert "0 of 1 of the questions about what changed" in read(memory, falling)
    assert read(memory, trend)[-1].misses[0].question == "What is the latest on staging database listens port?"


def test_only_a_question_that_an_agent_rated_is_kept_and_asked_again(memory):
    port, key = memory.feed(submission(PORT), submission(KEY))
    dispatch.read(memory.runtime, "search.search", {"query": {"text": "an unrated zebra"}}, agent="planner")
    rate(memory, "Where is the spare key?", key.record_id, "helpful")
    rate(memory, "staging database port", port.record_id, "stale")
    assert "agents rated: 1 of 2" in score(memory.runtime)
    (miss,) = read(memory, trend)[0].misses
    assert (miss.question, miss.stale_id) == ("staging database port", port.record_id)
    assert memory.files_holding("unrated zebra") == []


def test_a_rated_question_is_masked_and_is_purged_with_its_record(memory):
    key = memory.submit(KEY)
    rate(memory, "spare key whereabouts password=Tr0ub4dor-x9", key.record_id, "helpful")
    assert memory.files_holding("whereabouts") != [] == memory.files_holding("Tr0ub4dor")
    memory.act("purge.purge", ids=[key.record_id])
    assert memory.files_holding("whereabouts") == []
