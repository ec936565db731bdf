"""What an agent is told at the start of a conversation, and why."""

from datetime import date, datetime, timedelta

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.record import DEFAULT_SCOPE
from custodian.recall.pages import core
from custodian.recall.pages.catalog import budget_of
from custodian.recall.pages.choosing import choose, is_eligible
from custodian.recall.pages.digest import Digest, gather
from custodian.recall.pages.items import PageItem, items_of
from custodian.recall.pages.layout import UNAPPROVED, Layout, by_topic
from custodian.recall.pages.text import MORE
from custodian.recall.pages.topics import Topic
from custodian.recall.pages.worth import Weighed
from custodian.store import statements
from custodian.store.pages.candidates import kept_out
from custodian.store.reader import Reader
from custodian.text.controls import strip_controls
from custodian.text.echo import wrap

DUE_WITHIN = timedelta(days=7)
# Each topic is sure of this share of the budget. The rest goes to the best of any topic.
SHARES = {
    Topic.OWNER: 0.21,
    Topic.RULES: 0.15,
    Topic.BLOCKED: 0.13,
    Topic.STANDING: 0.22,
    Topic.OPEN: 0.08,
    Topic.LATELY: 0.11,
    Topic.PEOPLE: 0.03,
    Topic.LESSONS: 0.04,
}
# A host's file is rewritten too seldom for these.
_NEWS = frozenset({Topic.LATELY})
# Below this budget, every character goes to the notes themselves.
_ROOM_FOR_A_NAME = 1000


class Briefing:
    def __init__(self, reader: Reader, settings: Settings, scope: str | None, budget: int) -> None:
        now = clock.now()
        self._last_day: date = now.astimezone(settings.zone).date() + DUE_WITHIN
        self.digest: Digest = gather(reader, settings, scope, now)
        self.layout = Layout(settings.zone, scope)
        opening = self._introduction() if settings.owner_name and budget >= _ROOM_FOR_A_NAME else ""
        room = budget - len(wrap(f"{opening}\n{MORE}")) - 1
        left_out = choose(self.digest, self.layout, room, SHARES, self._is_near)
        self.text = wrap(opening + self.layout.text() + f"\n{MORE}" * left_out) if self.layout.chosen else ""

    def runners_up(self) -> list[Weighed]:
        """Return what was weighed and not chosen, the best first."""
        chosen = {id(one) for one in self.layout.chosen}
        others = (one for one in self.digest.weighed if id(one) not in chosen and not one.item.is_kept_out)
        return sorted(others, key=lambda one: -one.worth)

    def why_not(self, one: Weighed) -> str:
        if one.is_restated:
            return "a later line is about the same matter"
        if not self._is_near(one):
            return "its date is more than a week ahead"
        return "other lines say much the same, or took the room" if is_eligible(one) else "it seems a detail"

    def _introduction(self) -> str:
        owner = self.digest.owner
        also = f" (also {', '.join(owner.aliases)})" if owner.aliases else ""
        return " ".join(strip_controls(f"The owner is {owner.name}{also}.").split()) + "\n" if owner.name else ""

    def _is_near(self, one: Weighed) -> bool:
        return one.due is None or one.due <= self._last_day or one.item.is_pinned


def kept_out_items(reader: Reader, scope: str | None, now: datetime) -> list[PageItem]:
    records = kept_out(reader, scope, now)
    parts = statements.of(reader, records)
    return [item for record in records for item in items_of(record, parts[record.id], now) if item.is_kept_out]


def file_entries(reader: Reader, settings: Settings, page: str) -> dict[str, str]:
    """Return the user or memory page as dated entries for a host's own file, by record id, the best first."""
    digest, layout = gather(reader, settings, DEFAULT_SCOPE, clock.now()), Layout(settings.zone, None)
    shares = {topic: share for topic, share in core.SHARES[page].items() if topic not in _NEWS}
    choose(digest, layout, budget_of(settings, page), shares)
    entries: dict[str, str] = {}
    for one in sorted(layout.chosen, key=lambda one: -one.worth):
        record, words = one.item.record, ": ".join(filter(None, [one.item.heading, layout.wording(one)]))
        doubt = " (not approved by the owner)" * (by_topic(one) == UNAPPROVED)
        entries.setdefault(record.id, strip_controls(f"[{one.day}] {words}{doubt} [{record.id}]"))
    return entries
