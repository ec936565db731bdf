import json

import pytest
from typer.testing import CliRunner

from custodian.cli import calls
from custodian.cli.exam import app
from custodian.domain.judging.findings import Thresholds
from custodian.inference.llm.judge import LlmJudge, has_passed
from custodian.intake.exam import grading
from custodian.review.learning import examining
from tests.support.fakes import VERDICTS, ScriptedJudge
from training.corpus import read_pairs


def answers():
    return {(case.existing[case.target], case.new): case.label for case in grading.cases() if case.target is not None}


class Examinee:
    """An LLM that gives the labelled answer, or always the same one."""

    name = "examinee"

    def __init__(self, always=None):
        self.always, self.answers = always, answers()

    def ask(self, prompt, data, schema):
        relation = self.always or self.answers.get((data["older"], data["newer"]), "separate")
        return {
            "older_still_true": "no" if relation == "updates" else "yes",
            "newer_adds_something": "no" if relation == "duplicate" else "yes",
            "relation": relation,
        }

    def close(self):
        pass


def test_a_judge_that_does_nothing_loses_nothing_and_fails():
    grades = grading.grade(grading.sit(ScriptedJudge()), Thresholds())
    assert (grades.lost, grades.updates, grades.duplicates, grades.passed) == (0, 0, 0, False)


def test_retiring_a_bystander_is_a_loss_even_when_the_correction_was_caught():
    case = next(case for case in grading.cases() if case.label == "updates" and case.kind == "negation")
    scores = grading.sit(ScriptedJudge()) | {(old, case.new): VERDICTS["updates"] for old in case.existing}
    grades = grading.grade(scores, Thresholds())
    assert (grades.lost, grades.updates) == (1 / grades.cases, 0)


def test_nonsense_replies_count_as_conflicts():
    grades = grading.grade(grading.sit(LlmJudge(Examinee(always="banana")), step=1), Thresholds())
    assert (grades.lost, grades.needless_conflicts) == (0, 1)


@pytest.mark.parametrize(("always", "passes"), [(None, True), ("updates", False)])
def test_the_command_records_whether_the_llm_passed(memory, monkeypatch, always, passes):
    examinee = Examinee(always)
    monkeypatch.setattr(calls, "runtime", lambda: memory.runtime)
    monkeypatch.setattr(examining, "open_llm", lambda settings: examinee)
    result = CliRunner().invoke(app, ["--llm", "--json"])
    assert json.loads(result.stdout)["passed"] is passes
    assert (result.exit_code == 0) is passes
    assert has_passed(memory.home, LlmJudge(examinee).version) is passes


def test_no_pair_of_the_exam_is_in_the_training_corpus():
    assert not {(pair.old, pair.new) for pair in read_pairs()} & set(grading.pairs())
