"""Weighs every name that has new evidence, however little, and links records to the names that are believed."""

from custodian.intake import naming
from custodian.store.entities import names
from custodian.upkeep.reflection.run import ReflectionRun


def link_names(run: ReflectionRun) -> None:
    with run.runtime.writing() as writer:
        names.make_all_due(writer)
    naming.catch_up(run.runtime, lambda: not run.must_stop())
