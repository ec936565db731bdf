"""Carries out a plan: current entries by the inbox, like any agent's, then outdated ones as their history."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from custodian import operations as ops
from custodian.client.local import Local
from custodian.domain.errors import CustodianError
from custodian.domain.receipt import Result
from custodian.domain.transfer import ALREADY_THERE, Past, Sent
from custodian.importing.plan import Planned, date_edits, successors_first
from custodian.store.lock import LockedError
from custodian.transport.drop import await_receipt, drop

T = TypeVar("T")
Advance = Callable[[int], None]
Progress = Callable[[str, int | None], AbstractContextManager[Advance]]

# Small enough for a progress bar that moves, and for the size limit of a file.
_PER_FILE = 64
_CHARACTERS_PER_FILE = 2_000_000
_PER_CALL = 1000
ROLE = "`custodian import`"


def look_up(entries: Sequence[Planned], local: Local) -> None:
    """Mark what an earlier import brought, and rename what was brought and then undone."""
    with local.acting(ROLE):
        for chunk in _chunks(entries, _PER_CALL):
            names = [(entry.fields["provenance"]["agent"], entry.fields["id"]) for entry in chunk]
            for entry, sent in zip(chunk, _sent(names, local), strict=True):
                entry.fields["id"], entry.known, entry.record_id = sent.id, sent.known, sent.record_id
                entry.imported_at = sent.at
                entry.outcome = ALREADY_THERE if entry.known else entry.outcome
        _look_up_former([entry for entry in entries if entry.former_ids and not entry.known], local)
    date_edits(entries)


def _look_up_former(entries: Sequence[Planned], local: Local) -> None:
    """An entry is also there if release 0.1 brought every part of it, in whatever words and of whatever kind."""
    names = list({(e.fields["provenance"]["agent"], name) for e in entries for part in e.former_ids for name in part})
    known: dict[tuple[str, str], Sent] = {}
    for chunk in _chunks(names, _PER_CALL):
        answers = _sent(chunk, local)
        known |= {name: sent for name, sent in zip(chunk, answers, strict=True) if sent.known}
    for entry in entries:
        agent = entry.fields["provenance"]["agent"]
        parts = [[known[agent, name] for name in part if (agent, name) in known] for part in entry.former_ids]
        if all(parts):
            entry.known, entry.record_id, entry.outcome = True, parts[0][0].record_id, ALREADY_THERE


def _sent(names: Sequence[tuple[str, str]], local: Local) -> list[Sent]:
    """The reply's `value` would load all of intake into this process, which takes as long as reading most files."""
    return [Sent.model_validate(sent) for sent in ops.look_up(names=list(names)).via(local.act).json]


def settle_kinds(entries: Sequence[Planned], local: Local, progress: Progress) -> None:
    """Have the reading model correct the kinds that were guessed from headings and wording."""
    guessed = [(entry, entry.guess) for entry in entries if entry.guess and not entry.known]
    with local.acting(ROLE), progress("Reading", len(guessed)) as advance:
        for chunk in _chunks(guessed, _PER_FILE):
            asked = [(entry.fields, guess.otherwise) for entry, guess in chunk]
            for (entry, _), kind in zip(chunk, ops.read_kinds(entries=asked).via(local.act).json, strict=True):
                entry.fields["kind"] = kind
            advance(len(chunk))


def send(
    entries: Sequence[Planned], batch: str, local: Local, drain: Callable[[Advance], None], advance: Advance
) -> None:
    """`drain` takes the inbox in when no daemon does."""
    fresh = [entry for entry in entries if not entry.known and not entry.outdated]
    files = [
        (drop(local.home.inbox, [{**entry.fields, "batch": batch} for entry in chunk], "import"), chunk)
        for chunk in _files(fresh)
    ]
    if by_hand := bool(files) and not local.daemon_runs():
        try:
            drain(advance)
        except LockedError:
            # A daemon that has started this moment takes the files in.
            if not local.daemon_runs():
                raise
            by_hand = False
    for name, chunk in files:
        if not (receipt := await_receipt(local.home.receipts / name, math.inf, local.daemon_runs)):
            raise CustodianError(
                f"The import {batch} was stopped halfway. The rest waits in the inbox; import again to finish it."
            )
        for entry, result in zip(chunk, receipt.results, strict=True):
            _note(entry, result)
        advance(0 if by_hand else len(chunk))
    # A call that takes the lock by itself rewrites the views, which is worth doing once, at the end.
    history = list(_files(successors_first(entries)))
    with local.acting(ROLE):
        _keep_history(history[:-1], batch, local, advance)
    _keep_history(history[-1:], batch, local, advance)


def _keep_history(chunks: Sequence[list[Planned]], batch: str, local: Local, advance: Advance) -> None:
    for chunk in chunks:
        places = {id(entry): n for n, entry in enumerate(chunk)}
        past = [
            Past(submission=e.fields, successor=e.successor and places.get(id(e.successor), e.successor.record_id))
            for e in chunk
        ]
        for entry, result in zip(chunk, ops.keep_history(past=past, batch=batch).via(local.act).value, strict=True):
            if result:
                _note(entry, result)
        advance(sum(not entry.known for entry in chunk))


def _note(entry: Planned, result: Result) -> None:
    entry.outcome = ALREADY_THERE if result.replay else result.outcome
    entry.record_id, entry.reason = result.record_id, result.reason


def _files(entries: Sequence[Planned]) -> Iterator[list[Planned]]:
    chunk: list[Planned] = []
    size = 0
    for entry in entries:
        chunk.append(entry)
        size += len(entry.fields.get("text", ""))
        if len(chunk) == _PER_FILE or size > _CHARACTERS_PER_FILE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
