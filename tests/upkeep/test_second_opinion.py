import pytest

from custodian.domain.errors import ModelError
from custodian.inference.llm.base import NonsenseError
from custodian.inference.llm.judge import LlmJudge, record_exam
from custodian.upkeep import second_opinion
from custodian.upkeep.second_opinion import ACTOR, SecondOpinion
from tests.support.processes import wait_for

OLD, NEW = "The choir rehearses in the library.", "The choir rehearses in the gym."
UPDATES = {"older_still_true": "no", "newer_adds_something": "yes", "relation": "updates"}
SEPARATE = {"older_still_true": "yes", "newer_adds_something": "yes", "relation": "separate"}


class ScriptedLlm:
    def __init__(self, reply, name="scripted"):
        self.reply, self.name, self.asked = reply, name, []

    def ask(self, prompt, data, schema):
        self.asked.append(data)
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply(data) if callable(self.reply) else self.reply

    def close(self):
        pass


def conflict(memory, old=OLD, new=NEW, **fields):
    memory.judge.tell(old, new, "conflict")
    first, second = memory.submit(old, days_ago=2, **fields), memory.submit(new, **fields)
    assert second.outcome == "conflict"
    return first.record_id, second.record_id


def examined(memory, reply):
    llm = ScriptedLlm(reply)
    record_exam(memory.home, LlmJudge(llm).version, passed=True)
    return llm


def consult(memory, llm):
    SecondOpinion(memory.runtime, llm).work()
    return [decision for decision in memory.read("records.log") if decision["actor"] == ACTOR]


def test_a_model_that_has_not_passed_only_advises_and_is_asked_once(memory):
    old, new = conflict(memory)
    llm = ScriptedLlm(UPDATES)
    consult(memory, llm)
    (advice,) = consult(memory, llm)
    assert (advice["outcome"], advice["changes"]) == ("noted", [])
    assert "has not passed the exam" in advice["reason"]
    assert llm.asked == [{"older": OLD, "newer": NEW}]
    assert memory.record(old).conflicts_with == [new]


def test_once_it_has_passed_it_retires_the_outdated_record(memory):
    old, new = conflict(memory)
    consult(memory, ScriptedLlm(UPDATES))
    consult(memory, examined(memory, UPDATES))
    assert memory.active() == [NEW]
    assert (memory.record(old).superseded_by, memory.record(new).version) == (new, 2)


def test_a_pass_counts_neither_for_another_model_nor_after_a_failed_exam(memory):
    conflict(memory)
    llm = examined(memory, UPDATES)
    consult(memory, ScriptedLlm(UPDATES, name="another"))
    record_exam(memory.home, LlmJudge(llm).version, passed=False)
    consult(memory, llm)
    assert memory.active() == [OLD, NEW]


def test_it_lifts_a_needless_conflict_and_keeps_both(memory):
    old, _ = conflict(memory)
    consult(memory, examined(memory, SEPARATE))
    assert (memory.active(), memory.record(old).conflicts_with) == ([OLD, NEW], [])


@pytest.mark.parametrize(
    ("old", "new", "fields", "reply"),
    [
        ("Henrike lives in Bremen.", "Henrike lives in Graz.", {}, UPDATES),
        ("Deploys need one review.", "Deploys need two reviews.", {"kind": "rule"}, SEPARATE),
        (OLD, NEW, {}, {**UPDATES, "older_still_true": "partly"}),
        (OLD, NEW, {}, {"verdict": "updates"}),
        (OLD, NEW, {}, NonsenseError("not JSON")),
    ],
    ids=["a person", "a rule", "a reply that contradicts itself", "the wrong shape", "nonsense"],
)
def test_the_conflict_stays_for_the_owner_given(memory, old, new, fields, reply):
    old_id, new_id = conflict(memory, old, new, **fields)
    (noted,) = consult(memory, examined(memory, reply))
    assert (noted["changes"], memory.record(old_id).conflicts_with) == ([], [new_id])


def test_what_the_owner_undid_is_not_done_again(memory):
    conflict(memory)
    (replaced,) = consult(memory, examined(memory, UPDATES))
    memory.act("undo.undo", ids=[replaced["id"]])
    another = ScriptedLlm(UPDATES, name="another")
    consult(memory, another)
    assert (memory.active(), another.asked) == ([OLD, NEW], [])


def test_an_opinion_is_dropped_if_the_owner_acted_while_the_model_thought(memory):
    _, new = conflict(memory)
    assert consult(memory, examined(memory, lambda _: memory.act("edit.forget", ids=[new]) and UPDATES)) == []
    assert memory.active() == [OLD]


def test_a_pair_that_crashes_the_model_holds_up_no_other(memory):
    conflict(memory)
    conflict(memory, "Bins go out on Monday.", "Bins go out on Friday.")

    def reply(data):
        if "Bins" in data["older"]:
            raise ModelError("It crashed.")
        return UPDATES

    opinion = SecondOpinion(memory.runtime, examined(memory, reply))
    for _ in range(3):
        with pytest.raises(ModelError, match="It crashed"):
            opinion.tick()
    assert memory.active() == [NEW, "Bins go out on Monday.", "Bins go out on Friday."]


def test_a_failing_model_changes_nothing_and_shows_as_a_fault(memory):
    conflict(memory)
    memory.runtime.models.llm = examined(memory, ModelError("It did not reply."))
    with second_opinion.running(memory.runtime):
        assert "It did not reply." in wait_for(lambda: "".join(memory.runtime.faults.values()))
    assert memory.active() == [OLD, NEW]
