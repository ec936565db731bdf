"""Weighs the evidence for names, and finds those that are believed in earlier records. It needs no model."""

from collections.abc import Callable

from custodian.runtime.process import Runtime
from custodian.store.entities import entity_index, names


def catch_up(runtime: Runtime, go_on: Callable[[], bool] = lambda: True) -> None:
    """Weigh names as the writer, in short transactions, until none is left or `go_on` returns false."""
    while not runtime.stopping.is_set() and go_on():
        with runtime.reading() as reader:
            if not names.has_work(reader):
                return
        with runtime.writing() as writer:
            entity_index.advance(writer, runtime.owner(writer))
        runtime.demand.wait_until_idle(beside_intake=True)
