"""Works through the records whose statements have yet to be compared with memory.

Every record joins the queue in the transaction that stores it, and leaves it in the one that logs what it overtook.
So the work survives a crash, covers every way in, and never holds up a receipt.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

from custodian.domain.judging.findings import PairScores, checked
from custodian.inference.models import as_model_error
from custodian.intake import naming
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.intake.statements.deciding import decide
from custodian.intake.statements.pairing import Pair, pairs_for
from custodian.intake.statements.reading import models_in_use, read_stored
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.store import echoes, statements

TASK = "Comparing statements"

_RECORDS_AT_ONCE = 48
_LOOK_SECONDS = 0.5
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
    made = 0
    while not runtime.stopping.is_set() and go_on():
        naming.catch_up(runtime)
        with _ONE_AT_A_TIME:
            if (count := _step(runtime)) is None:
                break
        made += count
        runtime.demand.wait_until_idle()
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
    judged = _judge(runtime, pairs_for(runtime, records))
    settings, method, made = runtime.settings, runtime.models.statement_judge.version, 0
    with runtime.writing() as writer:
        for pair, scores in judged:
            if decision := decide(pair, scores, ApprovalPolicy(writer, settings.approval), settings.zone, method):
                writer.apply(decision)
                made += 1
        statements.dequeue(writer, [record.n for record in records])
    return made


def _judge(runtime: Runtime, pairs: Sequence[Pair]) -> list[tuple[Pair, PairScores]]:
    """Judge the pairs, and return them in the order of time, so that a state is overtaken by the first statement that
    changed it.
    """
    if not pairs:
        return []
    with as_model_error("statement judge"):
        texts = [(pair.old.statement.in_context, pair.new.statement.in_context) for pair in pairs]
        scores = checked(runtime.models.statement_judge.compare(texts), len(pairs))
    judged = zip(pairs, scores, strict=True)
    return sorted(judged, key=lambda one: (one[0].new.record.current_as_of, one[0].new.record.n, -one[1].updates))
