"""The owner's choice about a line of the briefing and the core pages."""

from typing import Literal

from custodian.domain.changes import edit
from custodian.domain.decision import Logged, quote
from custodian.domain.errors import RefusedError
from custodian.domain.record import KEPT_OUT, PINNED_IN, Record, Status
from custodian.owner.decisions import by_owner, enact
from custodian.runtime.process import Runtime

Choice = Literal["pin", "keep-out", "release"]

# This gives each choice's outcome in the log, and its reason.
_LOGGED = {
    "pin": ("pinned", "The owner pinned {} in the briefing."),
    "keep-out": ("kept out", "The owner kept {} out of the briefing. Search still finds it."),
    "release": ("released", "The owner left it to the briefing whether to show {}."),
}


def choose_line(runtime: Runtime, id: str, choice: Choice, start: int | None = None) -> Logged:
    """`start` is the offset of one line of the record's text. Without it, the choice is about the whole record."""
    with runtime.writing() as writer:
        record = writer.get(id)
        if record.status is not Status.ACTIVE:
            raise RefusedError(f"{record.id} is {record.status}, so no briefing shows it. Load the page again.")
        if start is not None and not 0 <= start < len(record.text):
            raise RefusedError(f"{record.id} has no line that starts at {start}. Load the page again.")
        tags, pinned = _after(record, choice, start)
        outcome, reason = _LOGGED[choice]
        what = quote(record) if start is None else f"a line of {quote(record)}"
        return enact(writer, by_owner(outcome, reason.format(what), record, edit(record, tags=tags, pinned=pinned)))


def _after(record: Record, choice: Choice, start: int | None) -> tuple[list[str], bool]:
    """Return the record's tags, and whether it is pinned. It is pinned for as long as one of its lines is."""
    if start is None:
        tags = [tag for tag in record.tags if tag.partition(":")[0] not in (KEPT_OUT, PINNED_IN)]
        return tags + [KEPT_OUT] * (choice == "keep-out"), choice == "pin"
    out, pin = f"{KEPT_OUT}:{start}", f"{PINNED_IN}:{start}"
    tags = [tag for tag in record.tags if tag not in (out, pin, KEPT_OUT)]
    tags += {"pin": [pin], "keep-out": [out], "release": []}[choice]
    is_pinned_whole = record.pinned and choice != "release" and not _pins_a_line(record.tags)
    return tags, is_pinned_whole or _pins_a_line(tags)


def _pins_a_line(tags: list[str]) -> bool:
    return any(tag.startswith(f"{PINNED_IN}:") for tag in tags)
