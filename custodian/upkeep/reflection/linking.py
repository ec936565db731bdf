"""Weighs every name that has new evidence, however little, and links records to the names that are believed."""

from custodian.intake import naming
from custodian.store.entities import names
from custodian.upkeep.reflection.night import Night


def link_names(night: Night) -> None:
    with night.runtime.writing() as writer:
        names.make_all_due(writer)
    naming.catch_up(night.runtime, lambda: not night.must_stop())
