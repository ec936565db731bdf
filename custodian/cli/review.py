"""review and ui."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from custodian import operations as ops
from custodian.cli import calls
from custodian.cli.output import AsJson, print_decisions, print_json, say, warn
from custodian.domain.errors import CustodianError
from custodian.operations.declaring import as_typed

if TYPE_CHECKING:
    from custodian.review.answers import Reply

app = typer.Typer()


@app.command()
def review(
    answer: Annotated[
        str | None, typer.Argument(help="To answer by id: agree, overturn, both, older, same, edit or skip.")
    ] = None,
    ids: Annotated[list[str] | None, typer.Argument(help="Item ids, from `custodian review --list`.")] = None,
    text: Annotated[str | None, typer.Option(help="The new text, for edit.")] = None,
    listed: Annotated[bool, typer.Option("--list", help="Print the queue, and ask nothing.")] = False,
    more: Annotated[bool, typer.Option("--more", help="Go beyond this week's share.")] = False,
    refit: Annotated[bool, typer.Option("--refit", help="Refit the judge on your answers now.")] = False,
    roll_back: Annotated[bool, typer.Option("--roll-back", help="Take back the judge's latest refit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Go through the few decisions that matter this week, one key each. With --json, print the queue."""
    if sum(map(bool, (answer, refit, roll_back))) > 1 or bool(answer) != bool(ids) or (text and not answer):
        raise CustodianError("Give an answer with the ids that it is for, or --refit, or --roll-back, or none of them.")
    if answer and ids:
        _answer(calls.act(ops.answer(ids=ids, answer=as_typed(answer), text=text)).value, as_json)
    elif refit or roll_back:
        result = calls.act(ops.refit()).json if refit else {"summary": calls.act(ops.roll_back()).json}
        print_json(result) if as_json else say(result["summary"])
    elif as_json:
        print_json(calls.act(ops.review_queue(more=more)).json["items"])
    else:
        from custodian.cli.terminal import ReviewSession

        session = ReviewSession(calls.owner().act, more)
        session.print_all() if listed else session.run()


@app.command()
def ui(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Instead of ui_port. 0: any free one.")] = None,
    new_key: Annotated[bool, typer.Option("--new-key", help="Change the key, which logs every browser out.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the link that logs you in to the web pages, and serve them unless they are served already."""
    from custodian.servers.web import served_at
    from custodian.servers.web.login import Login

    owner = calls.owner()
    owner.home.require()
    login = Login(owner.home)
    if new_key:
        login.renew()

    def announce(address: str) -> None:
        link = login.link(address)
        print_json({"url": address, "login": link, "key": login.key}) if as_json else say(link)
        sys.stdout.flush()

    if port is None and (address := served_at(owner.home)):
        announce(address)
        return

    from custodian.servers.web.server import in_the_foreground

    def listening(address: str) -> None:
        announce(address)
        warn("Open that link. Ctrl+C stops the pages; with `ui = true` in config.toml the daemon keeps them up.")

    runtime = calls.runtime()
    if port is not None:
        runtime.settings.ui_port = port
    in_the_foreground(runtime, owner.read, owner.act, listening)


def _answer(reply: "Reply", as_json: bool) -> None:
    if as_json:
        print_json(reply.model_dump(mode="json"))
    else:
        print_decisions(reply.decisions, as_json=False)
        say(f"Answered {len(reply.answered)} item(s).")
    if reply.moved:
        raise CustodianError(f"Left alone, having changed meanwhile: {', '.join(reply.moved)}. List the review again.")
    if reply.gone:
        raise CustodianError(f"No open item has the id {', '.join(reply.gone)}. `custodian review --list` has them.")
