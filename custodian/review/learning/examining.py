"""Examining the judge as it is tuned now, or the configured LLM."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from custodian.domain.errors import RefusedError
from custodian.domain.judging.findings import Thresholds
from custodian.inference.llm.base import open_llm
from custodian.inference.llm.judge import LlmJudge, record_exam
from custodian.intake.exam import grading
from custodian.review.learning import refitting
from custodian.runtime.process import Runtime


@dataclass(frozen=True)
class Examined:
    version: str
    grades: grading.Grades
    door: grading.DoorGrades | None = None

    @property
    def passed(self) -> bool:
        return self.grades.passed and (self.door is None or self.door.passed)


def examine_judge(runtime: Runtime, advance: Callable[[int], None]) -> Examined:
    judge, tuning = runtime.models.judge, refitting.in_force(runtime)
    grades = refitting.graded(tuning, grading.sit(judge, advance=advance), grading.cosines(runtime.models.embedder))
    return Examined(tuning.method(judge.version), grades, grading.grade_door(runtime.models.embedder))


def examine_llm(runtime: Runtime, advance: Callable[[int], None]) -> Examined:
    """The result is recorded, because an LLM may retire records only once it has passed."""
    if (llm := open_llm(runtime.settings)) is None:
        raise RefusedError("No LLM is set up. Set llm_model in config.toml, or leave out --llm to examine the judge.")
    with closing(llm):
        examinee = LlmJudge(llm)
        grades = grading.grade(grading.sit(examinee, step=1, advance=advance), Thresholds())
    record_exam(runtime.home, examinee.version, grades.passed)
    return Examined(examinee.version, grades)
