"""How commands print. Stored text is never markup and never a terminal escape."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from custodian.cli.pace import TimeLeft
from custodian.text.controls import strip_controls

if TYPE_CHECKING:
    from rich.console import Console

    from custodian.domain.decision import Logged

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]

# In a pipe a line should stay a line, for grep.
_PIPE_WIDTH = 400


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def say(text: str = "") -> None:
    print(strip_controls(text))


def warn(text: str) -> None:
    print(strip_controls(text), file=sys.stderr)


def can_ask() -> bool:
    """Return whether someone at a terminal can see a question on stderr, and answer it."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "Nothing.") -> None:
    """Print a table. The last column takes the room that is left, and wraps."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, header_style="bold", pad_edge=False)
    for name in columns:
        grid.add_column(name, no_wrap=name != columns[-1], overflow="fold")
    for row in rows:
        grid.add_row(*(Text(strip_controls("" if cell is None else str(cell))) for cell in row))
    if not grid.row_count:
        say(empty)
        return
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_decisions(decisions: "Sequence[Logged]", as_json: bool) -> None:
    """Print what a command decided, one line for each decision."""
    if as_json:
        print_json([decision.model_dump(mode="json") for decision in decisions])
        return
    for decision in decisions:
        say(f"{decision.outcome}: {decision.reason} [{decision.id}]")


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show progress on stderr, and yield the function that advances it.

    A terminal gets a bar, and a file or a pipe gets a line now and then.
    """
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    pace = TimeLeft(total)
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TextColumn("{task.fields[left]}"))
    with Progress(*columns, console=_for_bars(), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(description, total=total, left="")

        def advance(count: int) -> None:
            pace.advance(count)
            bar.update(task, advance=count, left=pace.time_left)
            if bar.disable and pace.is_worth_a_line():
                warn(f"{description}: {pace.done:,} of {total:,}, {pace.time_left}.")

        yield advance


@cache
def _for_bars() -> "Console":
    """Return the one console of all bars, so that a step within a step gets a line below it, and not the same line."""
    from rich.console import Console

    return Console(stderr=True)
