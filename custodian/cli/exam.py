"""exam."""

from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from custodian.cli import calls
from custodian.cli.output import AsJson, print_json, progress, say, table
from custodian.domain.errors import RefusedError

if TYPE_CHECKING:
    from custodian.intake.exam.grading import DoorGrades, Grades
    from custodian.runtime.process import Runtime

app = typer.Typer()


@app.command()
def exam(
    llm: Annotated[
        bool | None,
        typer.Option("--llm/--judge", help="Whom to examine. Default: the LLM if one is set up, else the judge."),
    ] = None,
    misses: Annotated[bool, typer.Option("--misses", help="List the cases that went wrong.")] = False,
    as_json: AsJson = False,
) -> None:
    """Measure error rates on labelled cases. An LLM may retire records only once it has passed. Exits 0 on a pass."""
    runtime = calls.runtime()
    of_llm = bool(runtime.settings.llm_model) if llm is None else llm
    version, grades, door = _examine_llm(runtime) if of_llm else _examine_judge(runtime)
    passed = grades.passed and (door is None or door.passed)
    if as_json:
        print_json({"examined": version, "passed": passed, "reconcile": asdict(grades), "door": door and asdict(door)})
    else:
        if misses:
            say("\n".join([*grades.misses, *(door.misses if door else []), ""]))
        _print_rates(grades, door)
        effect = " It may now settle conflicts." if passed else " It only advises."
        say(f"\n{version} {'passed' if passed else 'did not pass'}.{effect if of_llm else ''}")
    raise typer.Exit(not passed)


def _examine_judge(runtime: "Runtime") -> tuple[str, "Grades", "DoorGrades"]:
    from custodian.intake.exam import grading
    from custodian.review.learning import refitting

    judge, tuning = runtime.models.judge, refitting.in_force(runtime)
    with progress("Judging", len(grading.pairs())) as advance:
        scores = grading.sit(judge, advance=advance)
    return tuning.method(judge.version), refitting.graded(tuning, scores), grading.grade_door(runtime.models.embedder)


def _examine_llm(runtime: "Runtime") -> tuple[str, "Grades", None]:
    from custodian.domain.judging.findings import Thresholds
    from custodian.inference.llm.base import open_llm
    from custodian.inference.llm.judge import LlmJudge, record_exam
    from custodian.intake.exam import grading

    if (llm := open_llm(runtime.settings)) is None:
        raise RefusedError("No LLM is set up. Set llm_model in config.toml, or leave out --llm to examine the judge.")
    with closing(llm), progress("Asking the LLM", len(grading.pairs())) as advance:
        examinee = LlmJudge(llm)
        grades = grading.grade(grading.sit(examinee, step=1, advance=advance), Thresholds())
    record_exam(runtime.home, examinee.version, grades.passed)
    return examinee.version, grades, None


def _print_rates(grades: "Grades", door: "DoorGrades | None") -> None:
    from custodian.intake.exam import grading

    rows = [
        ("a true statement hidden", f"{grades.lost:.1%}", f"at most {grading.MOST_LOST:.0%}"),
        ("corrections caught", f"{grades.updates:.1%}", f"at least {grading.LEAST_UPDATES:.0%}"),
        ("duplicates caught", f"{grades.duplicates:.1%}", f"at least {grading.LEAST_DUPLICATES:.0%}"),
        ("needless conflicts", f"{grades.needless_conflicts:.1%}", f"at most {grading.MOST_NEEDLESS:.0%}"),
    ]
    if door:
        rows.append(("junk skipped", f"{door.junk_skipped:.1%}", f"at least {grading.LEAST_JUNK:.0%}"))
        rows.append(("keepers skipped", str(door.keepers_skipped), f"at most {grading.MOST_KEEPERS}"))
    table([f"{grades.cases + (door.cases if door else 0)} model-labelled cases", "measured", "bar"], rows)
