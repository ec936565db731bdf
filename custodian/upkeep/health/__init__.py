"""Health: every check, run with no lock and no write to the database, so that it works when the daemon does not."""

from collections.abc import Callable, Iterable

import structlog

from custodian.domain.errors import CustodianError
from custodian.runtime.process import Runtime
from custodian.store.database import DatabaseError
from custodian.upkeep.health import agents, machine, memory, queues, scopes, work
from custodian.upkeep.health.findings import Checkup, Health, HealthFinding, broken

log = structlog.get_logger()

Check = Callable[[Checkup], Iterable[HealthFinding]]

# Causes come before their effects, since the first finding is the message's title.
_WITHOUT_DATABASE: tuple[Check, ...] = (machine.disk, machine.inbox, machine.daemon, machine.backlog, machine.gpu)
_WITH_DATABASE: tuple[Check, ...] = (
    memory.embedder, memory.integrity, work.jobs, agents.submissions, agents.activity,
    queues.statements, memory.score, memory.approvals, memory.tasks, scopes.namesakes,
)  # fmt: skip
_LAST: tuple[Check, ...] = (work.backup, queues.purge, work.delivery)


def examine(runtime: Runtime, verify: bool = True) -> Health:
    """Return what is broken, and what is merely news.

    Without `verify`, the one check that reads every record is left out.
    """
    checkup = Checkup.begin(runtime)
    unreadable = list(memory.database(checkup))
    checks = (*_WITHOUT_DATABASE, *(() if unreadable else _WITH_DATABASE), *_LAST)
    checks = tuple(check for check in checks if verify or check is not memory.integrity)
    return Health.of(checkup.now, [*unreadable, *(finding for check in checks for finding in _run(check, checkup))])


def _run(check: Check, checkup: Checkup) -> Iterable[HealthFinding]:
    """Run one check. If it cannot be made, that is a finding, and the others go on."""
    name = check.__name__
    try:
        yield from check(checkup)
    except DatabaseError as error:
        yield memory.unreadable(f"The {name} check could not read the database: {error}.")
    except (CustodianError, OSError) as error:
        yield broken(name, f"The {name} check could not be made: {error}", "Remove that cause, and check again.")
    except Exception as error:
        log.exception(f"the {name} check failed")
        yield broken(name, f"The {name} check failed with {type(error).__name__}.", "Report this as a bug.")
