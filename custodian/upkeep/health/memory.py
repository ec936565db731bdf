"""Checks of what is stored, and news from it."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from custodian.domain.errors import StoreError
from custodian.domain.record import Kind
from custodian.store.database import DatabaseError
from custodian.store.index import search_index
from custodian.store.queries import vitals
from custodian.store.verify import verify
from custodian.upkeep.health.findings import Checkup, HealthFinding, broken, news
from custodian.upkeep.report.links import approval_link, review_link
from custodian.upkeep.score import falling

_RESTORE = "Stop the daemon, and run `custodian backup restore`. It keeps what it replaces."


def database(checkup: Checkup) -> Iterator[HealthFinding]:
    try:
        with checkup.runtime.reading():
            pass
    except (StoreError, OSError, DatabaseError) as error:
        yield unreadable(str(error))


def unreadable(message: str) -> HealthFinding:
    return broken("database", message, f"If the home is right, and the database lost or damaged: {_RESTORE}")


def embedder(checkup: Checkup) -> Iterator[HealthFinding]:
    try:
        with checkup.runtime.reading() as reader:
            reader.check_embedder(checkup.runtime.models.embedder.name)
    except StoreError as error:
        yield broken("embedder", str(error), "Stop the daemon, run `custodian reindex`, and start it again.")


def integrity(checkup: Checkup) -> Iterator[HealthFinding]:
    """Check the log's chain, the records against it, and how much of them the indexes cover."""
    with checkup.runtime.reading() as reader:
        history, indexes = verify(reader, indexes=False), search_index.problems(reader)
    if history:
        more = f" `custodian verify` lists {len(history) - 1} more." if len(history) > 1 else ""
        yield broken("chain", history[0] + more, _RESTORE)
    for problem in indexes:
        yield broken("index", problem, "If that does not mend it, run `custodian reindex --all`.")


def score(checkup: Checkup) -> Iterator[HealthFinding]:
    with checkup.runtime.reading() as reader:
        if fall := falling(reader):
            fix = "`custodian question results` says why each was missed. Mend that, then `custodian job run score`."
            yield broken("score", fall, fix)


def approvals(checkup: Checkup) -> Iterator[HealthFinding]:
    """Report what waits for approval.

    It is only news however long it waits, since an owner who never reviews has broken nothing.
    """
    with checkup.runtime.reading() as reader:
        waiting = reader.proposals()
        rules = [rule for rule in reader.records(kinds=[Kind.RULE], unexpired_at=checkup.now) if not rule.approved]
    if waiting:
        message = f"{len(waiting)} change(s) wait for your approval: `custodian review`."
        yield news("approvals", _linked(checkup, message, [proposal.id for proposal in reversed(waiting)]))
    if rules:
        message = f"{len(rules)} new rule(s) permit nothing until you approve them: `custodian review`."
        yield news("rules", _linked(checkup, message, [rule.id for rule in rules]))


def tasks(checkup: Checkup) -> Iterator[HealthFinding]:
    zone = checkup.runtime.settings.zone
    midnight = datetime.combine(checkup.now.astimezone(zone).date() + timedelta(days=1), time(), zone)
    with checkup.runtime.reading() as reader:
        if due := vitals.tasks_due(reader, midnight, checkup.now):
            yield news("tasks", f"{due} task(s) are due today or overdue: see views/agenda.md.")


def _linked(checkup: Checkup, message: str, newest_first: list[str]) -> str:
    """Add a link for each item to a message, if pages are served, up to as many as one review holds."""
    settings = checkup.runtime.settings
    if not (review := review_link(settings)):
        return message
    links = [approval_link(settings, name) for name in newest_first[: settings.review_size]]
    rest = [f"and {more} more: {review}"] if (more := len(newest_first) - len(links)) else []
    return "\n  ".join([message, *filter(None, links), *rest])
