"""init and run."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import Annotated

import typer

from custodian.cli import calls
from custodian.cli.output import AsJson, print_json, progress, say, warn
from custodian.domain.receipt import Result

app = typer.Typer()


@app.command()
def init(as_json: AsJson = False) -> None:
    """Make a home for memory. Run again, it changes nothing that is there."""
    from custodian.cli.download_offer import offer_download
    from custodian.cli.llm_offer import offer_llm
    from custodian.cli.owner_question import ask_who_owns
    from custodian.config.settings import default_config
    from custodian.files import write_atomically

    runtime = calls.runtime()
    home, existed = runtime.home, runtime.home.database.exists()
    if not calls.owner().daemon_runs():
        with runtime.as_writer("`custodian init`"):
            if not home.config.exists():
                write_atomically(home.config, default_config())
    if as_json:
        print_json({"home": str(home.path), "created": not existed})
        return
    say(f"{'There is already a' if existed else 'Made a'} home in {home.path}")
    if not existed:
        ask_who_owns(home)
        offer_llm(home)
    offer_download(runtime.settings)
    say("Next: start the daemon with `custodian run`, then try `custodian submit --wait TEXT` and `custodian search`.")


@app.command()
def run(
    once: Annotated[bool, typer.Option("--once", help="Drain the inbox and exit, running no scheduled job.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run the daemon, the only writer."""
    from custodian import daemon

    with closing(calls.runtime()) as runtime:
        runtime.home.require()
        if not once:
            daemon.Daemon(runtime).run()
            return
        outcomes: Counter[str] = Counter()
        with progress("Deciding") as advance:

            def count(results: Sequence[Result]) -> None:
                outcomes.update("replay" if result.replay else result.outcome for result in results)
                advance(len(results))

            unfinished = daemon.run_once(runtime, count, progress)
    if as_json:
        print_json({"outcomes": outcomes, "files_left": unfinished})
        return
    say(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()) or "Nothing to decide.")
    if outcomes["rejected"]:
        warn(f"The reasons for each rejection are in {runtime.home.rejected}")
    if unfinished:
        warn(f"{unfinished} file(s) stay in the inbox: they are cut off or still being written.")
