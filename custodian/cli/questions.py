"""`custodian question`: the self-score's fixed questions, and its results."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from custodian import operations as ops
from custodian.cli.calls import act
from custodian.cli.output import AsJson, print_json, say, table
from custodian.domain.record import excerpt

if TYPE_CHECKING:
    from custodian.upkeep.score.questions import FixedQuestion
    from custodian.upkeep.score.results import QuestionResult, Tally

app = typer.Typer()
question = typer.Typer(help="Questions that search must be able to answer, and how it fares.", no_args_is_help=True)
app.add_typer(question, name="question")

_SHOWN_RUNS = 12


@question.command()
def add(
    text: Annotated[str, typer.Argument(metavar="QUESTION", help="The search that went wrong.")],
    expect: Annotated[
        list[str],
        typer.Option(
            "--expect", "-e", help="Words of the right answer, or its record's id. Of several, one is enough."
        ),
    ],
    require: Annotated[list[str] | None, typer.Option(help="A further answer that must be found as well.")] = None,
    forbid: Annotated[list[str] | None, typer.Option(help="A stale answer that must not be served.")] = None,
    scope: Annotated[str | None, typer.Option(help="Ask it in this scope.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a bad search into a question that is asked every week, and say why it fails."""
    answer = act(
        ops.add_question(question=text, expect=expect, scope=scope, require=require or [], forbid=forbid or [])
    )
    if as_json:
        print_json(answer.json)
    else:
        say(f"Added. As of now: {_explained(answer.value, {})}")


@question.command("list")
def listing(as_json: AsJson = False) -> None:
    """List your questions. They are in questions.toml in the home, which you can also edit."""
    questions = act(ops.list_questions())
    if as_json:
        print_json(questions.json)
        return
    rows = [(n, q.scope, f"{q.ask} -> {_expected(q)}") for n, q in enumerate(questions.value, 1)]
    table(["No", "Scope", "Question"], rows, empty="No questions yet. `custodian question add` makes one.")


@question.command()
def remove(
    number: Annotated[int, typer.Argument(help="Its number in `custodian question list`.")], as_json: AsJson = False
) -> None:
    """Stop asking a question."""
    removed = act(ops.remove_question(number=number))
    if as_json:
        print_json(removed.json)
    else:
        say(f"Removed: {removed.value.ask}")


@question.command()
def results(as_json: AsJson = False) -> None:
    """Show the self-score's trend, and the cause of each miss in the latest."""
    returned = act(ops.scores())
    if as_json:
        print_json(returned.json)
        return
    scores = returned.value
    runs = scores.runs[-_SHOWN_RUNS:]
    rows = [
        (r.at.astimezone().date(), *map(_tally, (r.owner, r.rated, r.changed, r.generated)), _percent(r.stale_share))
        for r in runs
    ]
    table(
        ["Date", "Your questions", "Rated", "Changed", "Generated", "Stale served"],
        rows,
        empty="No self-score yet. `custodian job run score` makes one.",
    )
    if scores.falling:
        say(f"\n{scores.falling}")
    for miss in runs[-1].misses if runs else []:
        say(f"\n{'Yours' if miss.origin == 'owner' else miss.origin.title()}: {excerpt(miss.question, 200)}")
        say(f"  {_explained(miss, scores.texts)}")


def _expected(asked: "FixedQuestion") -> str:
    parts = [" | ".join(asked.expect), *asked.require, *(f"not {stale}" for stale in asked.forbid)]
    return " & ".join(filter(None, parts))


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _tally(tally: "Tally") -> str:
    return f"{tally.found} of {tally.asked}, {tally.first} first" if tally.asked else "-"


def _explained(answer: "QuestionResult", texts: Mapping[str, str]) -> str:
    def named(record_id: str | None) -> str:
        return f"{record_id} '{excerpt(texts[record_id])}'" if record_id and texts.get(record_id) else str(record_id)

    if answer.cause is None:
        return f"answered, by hit {answer.rank}."
    if answer.cause == "stale served":
        return f"stale served. {named(answer.stale_id)} is given as current."
    if answer.cause == "outranked":
        above = "".join(f"\n    {named(record_id)}" for record_id in answer.outranked_by)
        return f"outranked. {named(answer.record_id)} is hit {answer.rank}, below:{above}"
    if answer.cause == "not retrieved":
        return f"not retrieved. Search does not reach {named(answer.record_id)}."
    if answer.record_id:
        return f"never stored as a current record. {named(answer.record_id)} is {answer.status}."
    return "never stored. No record holds the answer; `custodian log --outcome skipped` shows what was turned away."
