"""`custodian search` and `custodian ask`."""

import os
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from custodian import operations as ops
from custodian.cli.calls import read, runtime
from custodian.cli.output import AsJson, print_json, say, warn
from custodian.operations.declaring import as_typed

if TYPE_CHECKING:
    from custodian.domain.query import Results
    from custodian.recall.answering import Reply

app = typer.Typer()

_FILTERS = "Filters"


def _filter(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel=_FILTERS)


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="A question, or a few words.", metavar="QUERY")],
    k: Annotated[int, typer.Option("-k", min=1, help="How many records.")] = 10,
    scope: Annotated[str | None, _filter("This scope and the default one.")] = None,
    kind: Annotated[list[str] | None, _filter("Only this kind. Repeatable.")] = None,
    agent: Annotated[str | None, _filter("Only from this agent.")] = None,
    entity: Annotated[str | None, _filter("Only about this person or thing.")] = None,
    tag: Annotated[str | None, _filter("Only with this tag.")] = None,
    folder: Annotated[str | None, _filter("Only in this folder, or one inside it.")] = None,
    since: Annotated[str | None, _filter("Only what occurred from this date or time on.")] = None,
    until: Annotated[str | None, _filter("Only what occurred up to and including this date or time.")] = None,
    as_of: Annotated[str | None, _filter("What memory held at this time, or at the end of this day.")] = None,
    all: Annotated[
        bool, typer.Option("--all", help="Also records that are not active.", rich_help_panel=_FILTERS)
    ] = False,
    fast: Annotated[bool, typer.Option("--fast", help="Leave out the reranker.")] = False,
    mode: Annotated[str, typer.Option(help="hybrid, keyword or vector")] = "hybrid",
    explain: Annotated[bool, typer.Option("--explain", help="Show each stage's rank and score.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the records that best answer a question."""
    asked = ops.search(
        " ".join(query), k=k, scope=scope, kinds=kind or [], agent=agent, entity=entity, tag=tag, folder=folder,
        since=since, until=until, as_of=as_of, all=all, fast=fast, mode=as_typed(mode), explain=explain,
    )  # fmt: skip
    results = read(asked).json
    for lack in results["degraded"]:
        warn(f"Degraded: {lack}")
    if as_json:
        print_json(results["hits"])
        return
    if not any(hit["tier"] == "strong" for hit in results["hits"]):
        say("No strong match. The nearest records:" if results["hits"] else "Nothing found.")
    for hit in results["hits"]:
        say(f"{hit['id']}  {hit['tier']:6} {hit['score']:5.1f}  {hit['note']}")
        if hit["explain"]:
            _explain(hit["explain"])


@app.command()
def ask(
    question: Annotated[list[str], typer.Argument(help="What you want to know.", metavar="QUESTION")],
    scope: Annotated[str | None, typer.Option(help="This scope and the default one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question from memory, citing records. Without an LLM, print the best notes."""
    text = " ".join(question)
    reply = _reply(text, read(ops.search(text, scope=scope)).value)
    for lack in reply.degraded:
        warn(f"Degraded: {lack}")
    if as_json:
        print_json(reply.model_dump(mode="json"))
        return
    if not reply.known:
        say("Memory does not know." + " The nearest notes:" * bool(reply.sources))
    elif reply.answer:
        say(f"{reply.answer}\n")
    for source in reply.sources:
        say(f"{source.note}\n    {' '.join(source.record_ids)}")


def _reply(question: str, results: "Results") -> "Reply":
    """Put the results into words.

    The LLM runs in this process, since it may take minutes, and a remote client has none.
    """
    from custodian import clock
    from custodian.recall.answering import reply

    if os.environ.get("CUSTODIAN_URL"):
        return reply(question, results, None, clock.now().date())
    with closing(runtime()) as here:
        return reply(question, results, here.models.llm, clock.now().astimezone(here.settings.zone).date())


def _explain(explanation: Mapping[str, Any]) -> None:
    say(f"    route     {explanation['route']}")
    for part in ("ranks", "scores", "evidence"):
        say(f"    {part:9} " + ", ".join(f"{name} {value}" for name, value in explanation[part].items()))
