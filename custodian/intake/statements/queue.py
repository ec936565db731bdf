"""Works through the records whose statements have yet to be compared with memory.

Every record joins the queue in the transaction that stores it, and leaves it in the one that logs what it overtook.
So the work survives a crash, covers every way in, and never holds up a receipt.
"""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from custodian.intake import naming
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.intake.statements.deciding import decide
from custodian.intake.statements.disputes import explain
from custodian.intake.statements.judging import judge
from custodian.intake.statements.pairing import pairs_for
from custodian.intake.statements.reading import models_in_use, read_stored
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.store import echoes, statements

TASK = "Comparing statements"

_RECORDS_AT_ONCE = 48
_LOOK_SECONDS = 0.5
_NAMING_SECONDS = 10.0
# The daemon's thread and the nightly pass must not judge the same records twice.
_ONE_AT_A_TIME = threading.Lock()


def comparing(runtime: Runtime) -> AbstractContextManager[None]:
    """Compare statements in the background while the block lasts. The daemon enters this."""
    return repeating(runtime, TASK, _LOOK_SECONDS, partial(catch_up, runtime))


def catch_up(runtime: Runtime, go_on: Callable[[], bool] = lambda: True) -> int:
    """Work through the queue as the writer, until it is empty or `go_on` returns false.

    Return how many decisions were made.
    """
    _queue_unread(runtime)
    made, named_at = 0, time.monotonic()
    while not runtime.stopping.is_set() and go_on():
        with _ONE_AT_A_TIME:
            count = _step(runtime)
        # In a long import a name's evidence keeps growing, and each weighing would soon be repeated.
        if count is None or time.monotonic() > named_at + _NAMING_SECONDS:
            naming.catch_up(runtime)
            named_at = time.monotonic()
        if count is None:
            break
        made += count
        # Models leave the interpreter free, so the two together keep more cores busy than each in its turn.
        runtime.demand.wait_until_idle(beside_intake=True)
    return made


def _queue_unread(runtime: Runtime) -> None:
    with runtime.reading() as reader:
        if statements.is_queued_for(reader, models_in_use(runtime)):
            return
    with runtime.writing() as writer:
        statements.enqueue_unread(writer, models_in_use(runtime))
        echoes.note_earlier(writer)


def _step(runtime: Runtime) -> int | None:
    with runtime.reading() as reader:
        if not (records := statements.next_in_queue(reader, _RECORDS_AT_ONCE)):
            return None
        reader.check_embedder(runtime.models.embedder.name)
    read_stored(runtime, records)
    judged = judge(runtime.models, pairs_for(runtime, records), explain(runtime, records))
    settings, made = runtime.settings, 0
    with runtime.writing() as writer:
        # This comes first, because a mark queues its successor again.
        statements.dequeue(writer, [record.n for record in records])
        for one in judged:
            if decision := decide(one, ApprovalPolicy(writer, settings.approval), settings.zone):
                writer.apply(decision)
                made += 1
    return made
