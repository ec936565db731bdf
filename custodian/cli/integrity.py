"""verify and reindex."""

from typing import Annotated

import typer

from custodian import operations as ops
from custodian.cli import calls
from custodian.cli.output import AsJson, print_json, progress, say
from custodian.domain.errors import StoreError

app = typer.Typer()

# Each step is one commit, and the most that an interruption can lose.
_STEP = 256


@app.command()
def verify(as_json: AsJson = False) -> None:
    """Check the log's chain, records against the log, lineage and the indexes. Exits 0 only if all hold."""
    try:
        problems = calls.read(ops.verify(embedder=calls.runtime().settings.embedder)).json
    except StoreError as error:
        problems = [str(error)]
    if as_json:
        print_json({"ok": not problems, "problems": problems})
    else:
        say("\n".join(problems) or "The chain is whole, records agree with the log, and every record is indexed.")
    raise typer.Exit(bool(problems))


@app.command()
def reindex(
    everything: Annotated[bool, typer.Option("--all", help="Rebuild even what seems whole.")] = False,
    as_json: AsJson = False,
) -> None:
    """Rebuild the search indexes, after damage or a change of embedder. If interrupted, run it again."""
    owner = calls.owner()
    with owner.acting("`custodian reindex`"):
        embedder = calls.runtime().settings.embedder
        numbers = ops.begin_reindex(embedder=embedder, everything=everything).via(owner.act).value
        with progress("Indexing", len(numbers)) as advance:
            for start in range(0, len(numbers), _STEP):
                step = numbers[start : start + _STEP]
                ops.reindex(numbers=step).via(owner.act)
                advance(len(step))
        ops.finish_reindex().via(owner.act)
    if as_json:
        print_json({"indexed": len(numbers)})
    else:
        say(f"Indexed {len(numbers)} record(s).")
