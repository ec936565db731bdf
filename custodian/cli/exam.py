"""exam."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from custodian.cli import calls
from custodian.cli.output import AsJson, print_json, progress, say, table

if TYPE_CHECKING:
    from custodian.intake.exam.grading import DoorGrades, Grades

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
    from custodian.intake.exam import grading
    from custodian.review.learning import examining

    runtime = calls.runtime()
    of_llm = bool(runtime.settings.llm_model) if llm is None else llm
    with progress("Asking the LLM" if of_llm else "Judging", len(grading.pairs())) as advance:
        examined = (examining.examine_llm if of_llm else examining.examine_judge)(runtime, advance)
    version, grades, door, passed = examined.version, examined.grades, examined.door, examined.passed
    if as_json:
        print_json({"examined": version, "passed": passed, "reconcile": asdict(grades), "door": door and asdict(door)})
    else:
        if misses:
            say("\n".join([*grades.misses, *(door.misses if door else []), ""]))
        _print_rates(grades, door)
        effect = " It may now settle conflicts." if passed else " It only advises."
        say(f"\n{version} {'passed' if passed else 'did not pass'}.{effect if of_llm else ''}")
    raise typer.Exit(not passed)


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
