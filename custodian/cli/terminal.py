"""The review in a terminal."""

import re
import sys

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.domain.record import excerpt
from custodian.operations.declaring import Channel
from custodian.review.difference import Side, shortened, sides
from custodian.review.items import Answer, Queue, ReviewItem, Shown
from custodian.text.controls import strip_controls

_SOME, _GROUP, _TAKE_BACK, _QUIT = "x", "g", "u", "q"
_MARKS = ("bold red", "bold green")
_WIDEST = 120


class ReviewSession:
    def __init__(self, act: Channel, more: bool) -> None:
        self._act, self._more = act, more
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._console.width = min(self._console.width, _WIDEST)
        # The answers given here. Another device may answer meanwhile, and taking back must not undo that.
        self._given: list[int] = []

    def print_all(self) -> None:
        queue = self._queue()
        for place, item in enumerate(queue.items, 1):
            self._show(item, f"{place} of {len(queue.items)}")
        if not queue.items:
            self._finish(queue)

    def run(self) -> None:
        """Ask until the queue is empty. From a pipe, each line is one key."""
        while (queue := self._queue()).items:
            item, alike = queue.items[0], queue.like(queue.items[0])
            self._show(item, f"{len(queue.items)} to go")
            if (key := self._choose(item, self._other_keys(item, alike))) == _QUIT:
                return
            try:
                self._follow(key, item, alike)
            except CustodianError as error:
                self._say(str(error), "red")
        self._finish(queue)

    def _other_keys(self, item: ReviewItem, alike: list[ReviewItem]) -> dict[str, str]:
        picks = {digit: f"Step {digit} is true now" for digit in "123456789"[: len(item.picks)]}
        offered = {
            _SOME: "Only some" if item.parts else "",
            _GROUP: f"All {len(alike) + 1} like this" if alike else "",
            _TAKE_BACK: "Take back" if self._given else "",
            _QUIT: "Quit",
        }
        return picks | {key: label for key, label in offered.items() if label}

    def _follow(self, key: str, item: ReviewItem, alike: list[ReviewItem]) -> None:
        items, only = [item], None
        if key == _TAKE_BACK:
            reopened = ops.take_back(n=self._given.pop()).via(self._act).value
            self._say(f"Took back {len(reopened)} answer(s).", "dim")
        elif key.isdecimal():
            self._answer(item, [item.ref_of(item.picks[int(key) - 1].id)], Answer.OLDER)
        elif key == _GROUP:
            for other in alike:
                self._show(other, "and")
            self._say(f"\nOne answer for these {len(alike) + 1}:", "bold")
            items, key = [item, *alike], self._choose(item, {_QUIT: "One by one"}, edit=False)
        elif key == _SOME:
            only = [item.parts[n - 1].id for n in _read_numbers(len(item.parts))]
            self._say(f"One answer for these {len(only)}:", "bold")
            key = self._choose(item, {_QUIT: "Back"})
        if answer := next((choice.answer for choice in item.choices if choice.key == key), None):
            text = _read_text(item.draft.text) if answer is Answer.EDIT else None
            if text != "":
                self._answer(item, [each.ref for each in items], answer, text, only)

    def _answer(
        self, item: ReviewItem, refs: list[str], answer: Answer, text: str | None = None, only: list[str] | None = None
    ) -> None:
        reply = ops.answer(ids=refs, answer=answer, text=text, only=only, random=item.random).via(self._act).value
        self._given += [reply.n] if reply.n else []
        for decision in reply.decisions:
            self._say(decision.reason, "dim")
        if reply.gone:
            self._say(f"{len(reply.gone)} had changed or been settled meanwhile, and were left alone.", "yellow")

    def _queue(self) -> Queue:
        return ops.review_queue(more=self._more).via(self._act).value

    def _show(self, item: ReviewItem, place: str) -> None:
        self._console.print()
        self._console.rule(Text(f"{place} · {item.group} · {item.ref}", "dim"), align="left", style="dim")
        self._say(item.question, "bold")
        self._console.print(_entries(item) if item.parts else _comparison(item))
        for line in _terms(item):
            self._say(line, "yellow")
        sure = "" if item.certainty is None else f" Judge: {int(item.certainty * 100)}% sure."
        self._say(item.reason + sure, "dim")

    def _choose(self, item: ReviewItem, others: dict[str, str], edit: bool = True) -> str:
        labels = {choice.key: choice.label for choice in item.choices if edit or choice.answer is not Answer.EDIT}
        labels |= others
        self._console.print(Text("  ").join(Text.assemble((f"[{k}]", "cyan"), f" {v}") for k, v in labels.items()))
        while (key := _read_key()) not in labels:
            self._say(f"Press one of {' '.join(labels)}.", "dim")
        return key

    def _finish(self, queue: Queue) -> None:
        self._say("\nThat is all for this week." if queue.answered else "Nothing needs you.", "bold")
        if queue.skipped:
            self._say(f"You put off {len(queue.skipped)} approval(s). `custodian waiting` lists them.", "dim")
        if queue.more:
            self._say("`custodian review --more` has more.", "dim")

    def _say(self, text: str, style: str) -> None:
        self._console.print(Text(strip_controls(text), style))


def _comparison(item: ReviewItem) -> Table:
    """Lay out an item's statements: two stand side by side, and a longer sequence one under another."""
    grid = Table.grid(padding=(0, 4), expand=True)
    numbers = {step.id: f"{n}. " for n, step in enumerate(item.steps, 1) if item.between}
    cells = [_cell(side, numbers.get(side.statement.id, ""), _MARKS[n > 0]) for n, side in enumerate(sides(item))]
    rows = [[cell] for cell in cells] if item.between else [cells]
    for _ in rows[0]:
        grid.add_column(ratio=1, overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def _entries(item: ReviewItem) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right", style="dim")
    grid.add_column(overflow="fold")
    for n, part in enumerate(item.parts, 1):
        said = part.subject
        notes = [Text(strip_controls(line), "yellow") for line in _terms(part)] or [
            Text(strip_controls(_origin(said)), "dim")
        ]
        grid.add_row(f"{n}.", Text("\n").join([Text(strip_controls(shortened(said.text))), *notes]))
    return grid


def _cell(side: Side, number: str, mark: str) -> Text:
    said = side.statement
    lines = [
        Text(strip_controls(f"{number}{side.caption} ({_origin(said)})"), "dim"),
        Text.assemble(*((strip_controls(piece.text), mark if piece.changed else "") for piece in side.pieces)),
        *(Text(strip_controls(str(change)), "bold yellow") for change in said.changes),
        *([Text(strip_controls(f"in: {said.within}"), "dim")] if said.within else []),
    ]
    return Text("\n").join(lines)


def _origin(said: Shown) -> str:
    first = f", first on {said.first_at.day} {said.first_at:%b %Y}" if said.first_at else ""
    scope = f", scope {excerpt(said.scope, 30)}" if said.scope != "default" else ""
    used = f", retrieved {said.uses}x" if said.uses else ""
    return f"{excerpt(said.agent, 30)}, {said.at.day} {said.at:%b %Y}{first}{scope}{used}"


def _terms(item: ReviewItem) -> list[str]:
    return [
        f"{terms.effect}: {'; '.join(terms.governs)}"
        + (f" (first: {'; '.join(terms.requires)})" if terms.requires else "")
        for terms in item.terms
    ]


def _read_numbers(most: int) -> list[int]:
    try:
        typed = input("Which ones? For example 1 4-6: ")
    except EOFError:
        typed = ""
    spans = [(int(low), int(high or low)) for low, high in re.findall(r"(\d{1,6})(?:\s*[-–]\s*(\d{1,6}))?", typed)]
    if not spans or not all(1 <= low <= high <= most for low, high in spans):
        raise CustodianError(f"Nothing was changed. Give numbers from 1 to {most}.")
    return sorted({n for low, high in spans for n in range(low, high + 1)})


def _read_key() -> str:
    try:
        return typer.getchar().lower() if sys.stdin.isatty() else input().strip()[:1].lower()
    except EOFError:
        return _QUIT


def _read_text(draft: str) -> str:
    """Let the owner edit a draft, and return the text. It is empty if they cancel."""
    import readline

    readline.set_startup_hook(lambda: readline.insert_text(strip_controls(draft).replace("\n", " ")))
    try:
        return input("What should memory say instead? ").strip()
    except EOFError:
        return ""
    finally:
        readline.set_startup_hook()
