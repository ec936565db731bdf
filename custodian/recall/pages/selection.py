"""What every page is made from: one reader's view of memory at one moment."""

from collections.abc import Iterable

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.entity import Entity
from custodian.domain.record import DEFAULT_SCOPE, Kind, Record
from custodian.recall import derived
from custodian.recall.pages.text import escape
from custodian.recall.successors import Successors
from custodian.store.pages import queries
from custodian.store.reader import Reader

INSIGHT_TAG = "insight"

RULES, FACTS, LESSONS, EVENTS, TASKS, SUMMARIES = "Rules", "Facts", "Lessons", "Events", "Tasks", "Summaries"
SECTIONS = (EVENTS, RULES, FACTS, LESSONS, TASKS, SUMMARIES)
BY_KIND = {Kind.RULE: RULES, Kind.EXPERIENCE: LESSONS, Kind.EVENT: EVENTS, Kind.TASK: TASKS, Kind.SUMMARY: SUMMARIES}


class Selection:
    """`limit` bounds the records read for each page."""

    def __init__(self, reader: Reader, settings: Settings, scope: str | None, limit: int) -> None:
        self.reader, self.settings, self.scope = reader, settings, scope
        self.now, self.zone = clock.now(), settings.zone
        self.today = self.now.astimezone(self.zone).date()
        self.queries = queries.PageQueries(reader, scope, self.now, limit)
        self.followed = Successors(reader, self.now, None).followed

    def by_importance(self, records: Iterable[Record]) -> list[Record]:
        """Return each record once, with its marks pointing to what holds now: pinned ones, then by importance.

        Among equals, rules lead, then the surer, then the newer.
        """

        def standing(record: Record) -> tuple[float, ...]:
            when = record.current_as_of.timestamp()
            return record.pinned, record.importance, record.kind is Kind.RULE, record.confidence, when, record.n

        return sorted(map(self.followed, {one.id: one for one in records}.values()), key=standing, reverse=True)

    def still_true(self, records: list[Record]) -> list[Record]:
        stale = derived.outdated(self.reader, records, self.now)
        return [record for record in records if record.id not in stale]


def name_of(entity: Entity) -> str:
    """The same name may stand for another entity in another scope."""
    return entity.name if entity.scope == DEFAULT_SCOPE else f"{entity.name} ({entity.scope})"


def label(entity: Entity) -> str:
    """Return an entity's name as Markdown."""
    return escape(name_of(entity))
