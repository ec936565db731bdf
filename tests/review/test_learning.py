import pytest

from custodian.domain.errors import ModelError, RefusedError
from custodian.domain.judging.findings import PairScores, Relation, Thresholds
from custodian.domain.judging.tuning import Tuning
from custodian.intake.exam import grading
from custodian.upkeep.report.weekly import report
from tests.support.memory import submission
from tests.support.review import NEW, OLD, pair, updates

pytestmark = pytest.mark.slow

DOUBTFUL = Thresholds().updates - 0.08


@pytest.fixture
def memory(memory):
    """Its judge is right, and 97% sure, about each of the exam's corrections."""
    for case in grading.cases():
        if case.label == "updates":
            memory.judge.tell(case.existing[case.target], case.new, updates(0.97))
    return memory


def teach(memory, agent, given, count, certainty=0.97):
    """Give one answer to `count` updates by one agent, each in a scope of its own."""
    names, sent = [f"{agent}{n}" for n in range(count)], []
    for name in names:
        texts = f"Tank {name} holds 20 litres.", f"Tank {name} holds 30 litres."
        memory.judge.tell(*texts, updates(certainty))
        sent += [submission(text, agent=agent, scope=name) for text in texts]
    results = memory.feed(*sent)
    ids = [
        f"{old.record_id}~{new.record_id}" if new.outcome == "conflict" else new.decision_id
        for old, new in zip(results[::2], results[1::2], strict=True)
    ]
    assert memory.act("review.answer", ids=ids, answer=given)["answered"] == ids
    return results


def test_the_judge_learns_whose_notes_never_replace_and_can_be_rolled_back(memory):
    teach(memory, "planner", "agree", 12)
    assert "refitted: 8." in memory.act("review.refit")["summary"]
    teach(memory, "logger", "overturn", 10)
    assert "agent logger" in report(memory.runtime)
    _, learned = pair(memory, updates(0.97), agent="logger", scope="a")
    assert learned.outcome == "stored"
    assert memory.read("records.show", id=learned.decision_id)["method"] == "scripted+tuning1"
    assert pair(memory, updates(0.97), scope="b")[1].outcome == "replaced"
    with memory.runtime.reading() as reader:
        assert "tank" not in str([list(reader.db[name].rows) for name in ("tunings", "answers")]).lower()

    memory.act("review.roll_back")
    assert pair(memory, updates(0.97), agent="logger", scope="c")[1].outcome == "replaced"
    assert not memory.act("review.refit")["adopted"]
    with pytest.raises(RefusedError, match="nothing to roll back"):
        memory.act("review.roll_back")
    assert memory.problems() == []


def test_the_judge_learns_to_act_where_the_owner_always_sides_with_it(memory):
    for agent in ("planner", "coder"):
        teach(memory, agent, "agree", 11, certainty=DOUBTFUL)
    assert memory.act("review.refit")["adopted"]
    assert pair(memory, updates(DOUBTFUL), agent="stranger")[1].outcome == "replaced"


def test_a_refit_that_does_worse_on_the_exam_is_not_adopted(memory):
    for n in range(20):
        teach(memory, f"agent{n}", "overturn", 1)
    refit = memory.act("review.refit")
    assert not refit["adopted"] and "worse on the exam" in refit["summary"]


def test_a_refit_that_does_no_better_is_not_adopted(memory):
    teach(memory, "planner", "agree", 20)
    refit = memory.act("review.refit")
    assert not refit["adopted"] and "20 of 20" in refit["summary"]


def test_purged_pairs_are_not_learned_from(memory):
    results = teach(memory, "planner", "agree", 20)
    memory.act("purge.purge", ids=[results[0].record_id])
    assert "refitted: 1." in memory.act("review.refit")["summary"]


def test_a_tuning_does_not_outlive_its_judge(memory):
    teach(memory, "planner", "agree", 10)
    teach(memory, "logger", "overturn", 10)
    assert memory.act("review.refit")["adopted"]
    memory.judge.version = "another"
    assert pair(memory, updates(0.97), agent="logger")[1].outcome == "replaced"


def test_a_failed_refit_fails_the_job_after_the_report_is_written(memory):
    teach(memory, "planner", "agree", 20)
    memory.judge.compare = lambda pairs: 1 / 0
    with pytest.raises(ModelError):
        report(memory.runtime)
    assert "could not be refitted" in next(memory.home.reports.glob("review-*.md")).read_text()


def test_nothing_learned_lifts_a_guard_a_zero_or_an_origins_boldness():
    eager = Tuning(head=[[9, 9, 0, 0, 0], *[[0] * 5] * 8])
    alike = PairScores(duplicate=0.5, updates=0, extends=0.5, new=0)
    assert eager.relate(OLD, NEW, alike).relation is Relation.CONFLICT
    assert eager.adjust(OLD, NEW, alike).updates == 0
    torn = PairScores(duplicate=0, updates=0.5, extends=0, new=0, partial=0.5)
    assert Tuning(origins={"agent a": [0, 0, 0, 0, -9]}).adjust(OLD, NEW, torn, ["agent a"]).updates == 0.5
