"""The review in a terminal."""

import sys

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.domain.record import excerpt
from custodian.operations.declaring import Channel
from custodian.review.difference import Side, sides
from custodian.review.items import Answer, Item, Queue
from custodian.text.printable import printable

_GROUP, _TAKE_BACK, _QUIT = "g", "u", "q"
_MARKS = ("bold red", "bold green")
_WIDEST = 120


class Sitting:
    def __init__(self, act: Channel, more: bool) -> None:
        self._act, self._more = act, more
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._console.width = min(self._console.width, _WIDEST)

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
            others = {_GROUP: f"All {len(alike) + 1} like this"} if alike else {}
            key = self._choose(item, others | ({_TAKE_BACK: "Take back"} if queue.answered else {}) | {_QUIT: "Quit"})
            if key == _QUIT:
                return
            try:
                self._follow(key, item, alike)
            except CustodianError as error:
                self._say(str(error), "red")
        self._finish(queue)

    def _follow(self, key: str, item: Item, alike: list[Item]) -> None:
        if key == _TAKE_BACK:
            self._say(f"Took back {len(ops.take_back().via(self._act).value)} answer(s).", "dim")
            return
        items = [item]
        if key == _GROUP:
            for other in alike:
                self._show(other, "and")
            self._say(f"\nOne answer for these {len(alike) + 1}:", "bold")
            items, key = [item, *alike], self._choose(item, {_QUIT: "One by one"}, edit=False)
        if not (answer := next((choice.answer for choice in item.choices if choice.key == key), None)):
            return
        text = _read_text(item.subject.text) if answer is Answer.EDIT else None
        if text != "":
            ids = [each.id for each in items]
            reply = ops.answer(ids=ids, answer=answer, text=text, random=item.random).via(self._act).value
            for decision in reply.decisions:
                self._say(decision.reason, "dim")
            if reply.gone:
                self._say(f"{len(reply.gone)} had been settled meanwhile, and were left alone.", "dim")

    def _queue(self) -> Queue:
        return ops.review_queue(more=self._more).via(self._act).value

    def _show(self, item: Item, place: str) -> None:
        self._console.print()
        self._console.rule(Text(f"{place} · {item.group} · {item.id}", "dim"), align="left", style="dim")
        self._say(item.question, "bold")
        grid = Table.grid(padding=(0, 4), expand=True)
        for _ in item.sides:
            grid.add_column(ratio=1, overflow="fold")
        grid.add_row(*map(_caption, sides(item)))
        grid.add_row(*(_words(side, mark) for side, mark in zip(sides(item), _MARKS, strict=False)))
        self._console.print(grid)
        for terms in item.terms:
            steps = f" (first: {'; '.join(terms.requires)})" if terms.requires else ""
            self._say(f"{terms.effect}: {'; '.join(terms.governs)}{steps}", "yellow")
        sure = "" if item.certainty is None else f" Judge: {int(item.certainty * 100)}% sure."
        self._say(item.reason + sure, "dim")

    def _choose(self, item: Item, others: dict[str, str], edit: bool = True) -> str:
        labels = {choice.key: choice.label for choice in item.choices if edit or choice.answer is not Answer.EDIT}
        labels |= others
        self._console.print(Text("  ").join(Text.assemble((f"[{k}]", "cyan"), f" {v}") for k, v in labels.items()))
        while (key := _read_key()) not in labels:
            self._say(f"Press one of {' '.join(labels)}.", "dim")
        return key

    def _finish(self, queue: Queue) -> None:
        self._say("\nThat is all for this week." if queue.answered else "Nothing needs you.", "bold")
        if queue.more:
            self._say("`custodian review --more` has more.", "dim")

    def _say(self, text: str, style: str) -> None:
        self._console.print(Text(printable(text), style))


def _caption(side: Side) -> Text:
    said = side.statement
    used = f", retrieved {said.uses}x" if said.uses else ""
    scope = f", scope {excerpt(said.scope, 30)}" if said.scope != "default" else ""
    caption = f"{side.caption} ({excerpt(said.agent, 30)}, {said.at.day} {said.at:%b %Y}{scope}{used})"
    return Text(printable(caption), "dim")


def _words(side: Side, mark: str) -> Text:
    return Text.assemble(*((printable(piece.text), mark if piece.changed else "") for piece in side.pieces))


def _read_key() -> str:
    try:
        return typer.getchar().lower() if sys.stdin.isatty() else input().strip()[:1].lower()
    except EOFError:
        return _QUIT


def _read_text(draft: str) -> str:
    """Empty if the owner thinks better of it."""
    import readline

    readline.set_startup_hook(lambda: readline.insert_text(printable(draft).replace("\n", " ")))
    try:
        return input("What should memory say instead? ").strip()
    except EOFError:
        return ""
    finally:
        readline.set_startup_hook()
