"""Checks of the work that the daemon does after a receipt or a purge."""

from collections.abc import Iterator
from datetime import timedelta

from custodian.owner import traces
from custodian.store import statements as stored
from custodian.store.paths import litestream_folder
from custodian.upkeep.health.findings import RESTART, Checkup, HealthFinding, broken, news, span

# The queue moves every few seconds, even while the daemon is busy with intake.
_LONGEST_STANDSTILL = timedelta(minutes=30)
# More than this many wait only after an import or an upgrade.
_LONG_QUEUE = 200
_MEANWHILE = "They can be found, but what they outdate is not yet marked."


def statements(checkup: Checkup) -> Iterator[HealthFinding]:
    with checkup.runtime.reading() as reader:
        length = stored.queue_length(reader)
    message = f"{length:,} record(s) wait to have their statements compared with memory"
    since = checkup.status.statements_waiting_since if checkup.status else None
    if length and since and (standstill := checkup.uptime.awake_since(since)) > _LONGEST_STANDSTILL:
        yield broken("statements", f"{message}, and none has been for {span(standstill)}. {_MEANWHILE}", RESTART)
    elif length > _LONG_QUEUE:
        yield news("statements", f"{message}. {_MEANWHILE}")


def purge(checkup: Checkup) -> Iterator[HealthFinding]:
    home = checkup.runtime.home
    if home.wal_to_empty.exists():
        folder = litestream_folder(home.database)
        cause = traces.LITESTREAM.format(folder=folder) if folder.exists() else traces.WAL_BUSY
        yield news("purge", f"A purge is not finished. {cause}")
