"""Writes the day's journal, and with it every other view that is behind."""

from custodian.upkeep.reflection.run import ReflectionRun
from custodian.upkeep.views.building import build


def write_journal(run: ReflectionRun) -> None:
    run.counts["written"] = build(run.runtime, run.must_stop)
