"""The steps in their order. One that fails stops no other."""

from datetime import datetime

import structlog

from custodian import clock
from custodian.domain.errors import CustodianError
from custodian.runtime.process import Runtime
from custodian.store.queries import reflection as store
from custodian.store.reader import Reader
from custodian.upkeep.reflection.expiry import expire
from custodian.upkeep.reflection.fading import fade
from custodian.upkeep.reflection.filing import file_records
from custodian.upkeep.reflection.journal import write_journal
from custodian.upkeep.reflection.linking import link_names
from custodian.upkeep.reflection.outdated import retire_outdated
from custodian.upkeep.reflection.pairs import compare_pairs
from custodian.upkeep.reflection.run import ReflectionRun
from custodian.upkeep.reflection.statements import compare_statements, retire_when_due
from custodian.upkeep.reflection.writing import write_summaries

# This is within the scheduler's limit. After a large import, the work is spread over several nights.
SECONDS = 1500

_STEPS = {
    "Expiring": expire,
    "Comparing statements": compare_statements,
    "Carrying out announced changes": retire_when_due,
    "Comparing": compare_pairs,
    "Fading": fade,
    "Linking": link_names,
    "Filing": file_records,
    "Retiring outdated summaries": retire_outdated,
    "Writing summaries": write_summaries,
    "Writing the journal and views": write_journal,
}
_WORDS = {
    "duplicate": "merged", "replaced": "replaced", "overtaken": "statements marked",
    "conflict": "in conflict", "expired": "expired",
    "faded": "faded", "due": "due for review", "filed": "filed", "outdated": "outdated",
    "derived": "summaries and insights", "dropped": "unsupported statements dropped", "written": "views written",
}  # fmt: skip

log = structlog.get_logger()


def reflect(runtime: Runtime, seconds: float = SECONDS) -> str:
    """Reflect for at most about `seconds`, and say what was done. Whatever is left is taken up by the next run."""
    run = ReflectionRun(runtime, seconds)
    failures = []
    for done, (name, step) in enumerate(_STEPS.items()):
        # Any step may take half of what is left, and the last all of it.
        run.share_time(min(2, len(_STEPS) - done))
        try:
            step(run)
        except Exception as error:
            log.error("a step of reflection failed", step=name, exc_info=not isinstance(error, CustodianError))
            failures.append(f"{name} failed: {error}")
    if run.unfinished and runtime.stopping.is_set():
        failures.append("Reflection was stopped. `custodian job run reflect` goes on from where it was.")
    if failures:
        raise CustodianError(" ".join(failures))
    with runtime.writing() as writer:
        store.note_run(writer, clock.now())
    return _summary(run)


def last_finished(reader: Reader) -> datetime | None:
    """Return when reflection last ran to its end without a failure."""
    return store.last_run(reader)


def _summary(run: ReflectionRun) -> str:
    done = ", ".join(f"{run.counts[key]} {words}" for key, words in _WORDS.items() if run.counts[key])
    rest = " Time ran out; the next run goes on from here." if run.unfinished else ""
    return f"Looked at {run.counts['seen']} new record(s): {done or 'nothing to change'}.{rest}"
