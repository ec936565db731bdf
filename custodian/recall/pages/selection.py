"""What each page holds, the most important first."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.entity import Entity, name_key
from custodian.domain.record import DEFAULT_IMPORTANCE, DEFAULT_SCOPE, Kind, Record, Status
from custodian.recall import derived
from custodian.recall.pages.text import Line, day_of, escape, line
from custodian.store.entities import lookup
from custodian.store.pages import shelf
from custodian.store.reader import Reader
from custodian.text.names.mentions import concerns_a_person
from custodian.text.owner import is_owner, opens_with_owner

INSIGHT_TAG = "insight"
WEEK = timedelta(days=7)

RULES, FACTS, LESSONS, EVENTS, TASKS = "Rules", "Facts", "Lessons", "Events", "Tasks"
OVERDUE, TODAY, THIS_WEEK, LATER, UNDATED = "Overdue", "Today", "Next seven days", "Later", "No date"
INFERRED, AGREED, VOLATILE = "Inferred", "Said by several agents", "Changes often"
CHANGED, LEARNED, DONE, SUMMARIES = "Changed", "Learned", "Done", "Summaries"
AUTOMATED, REPLACED, CONVERSATIONS = "Automated runs", "Since replaced", "Conversations"
# The order of the sections on any page that has them.
SECTIONS = (
    OVERDUE, TODAY, THIS_WEEK, LATER, UNDATED, INFERRED, EVENTS, CHANGED, LEARNED, RULES, FACTS, LESSONS, AGREED,
    VOLATILE, TASKS, DONE, SUMMARIES, AUTOMATED, REPLACED, CONVERSATIONS,
)  # fmt: skip
BY_KIND = {Kind.RULE: RULES, Kind.EXPERIENCE: LESSONS, Kind.EVENT: EVENTS, Kind.TASK: TASKS, Kind.SUMMARY: SUMMARIES}


class Selection:
    """One reader's pages at one moment. `limit` bounds the records read for each."""

    def __init__(self, reader: Reader, settings: Settings, scope: str | None, limit: int) -> None:
        self.reader, self.settings, self.scope = reader, settings, scope
        self.now, self.zone = clock.now(), settings.zone
        self.today = self.now.astimezone(self.zone).date()
        self.shelf = shelf.Shelf(reader, scope, self.now, limit)

    def user(self) -> list[Line]:
        found = filter(is_of_the_owner, [*self.shelf.maybe_of_the_owner(), *self.shelf.most_used()])
        return [line("", record, self.zone) for record in self.by_importance(found)]

    def memory(self) -> list[Line]:
        kinds = (Kind.RULE, Kind.FACT, Kind.EXPERIENCE)
        found = [*self.shelf.of_kind(Kind.RULE), *self.shelf.other_facts(), *self.shelf.of_kind(Kind.EXPERIENCE)]
        found += [r for r in (*self.shelf.maybe_of_the_owner(), *self.shelf.most_used()) if r.kind in kinds]
        # Other events are in the journal.
        found += [e for e in self.shelf.of_kind(Kind.EVENT) if e.pinned or e.importance > DEFAULT_IMPORTANCE]
        ranked = self.by_importance(record for record in found if not is_of_the_owner(record))
        return [line(BY_KIND.get(record.kind, FACTS), record, self.zone) for record in ranked]

    def agenda(self) -> list[Line]:
        events = self.shelf.events_from(self.today - timedelta(days=1))
        ahead = [e for e in events if e.occurred_at > e.recorded_at and day_of(e.occurred_at, self.zone) >= self.today]
        # A date that has passed leaves only a task undone.
        due = [record for record in self.shelf.due() if record.kind is Kind.TASK or self._date(record) >= self.today]
        ranked = self.by_importance([*self.shelf.of_kind(Kind.TASK), *due, *ahead])
        ranked.sort(key=lambda record: (not record.pinned, -record.importance, self._date(record)))
        return [line(self._urgency(self._date(record)), record, self.zone) for record in ranked]

    def people(self) -> list[Line]:
        """A record stands under the first person that it names. Among equals, each person gets a turn."""
        named: dict[str, list[str]] = {}
        records = []
        for record, person in self.shelf.about_people():
            named.setdefault(record.id, []).append(person)
            records.append(record)
        people = {id_: lookup.find(self.reader, id_) for id_ in {id_ for ids in named.values() for id_ in ids}}
        turns: Counter[str] = Counter()
        placed = []
        for record in self.by_importance(records):
            first = min((people[id_] for id_ in named[record.id]), key=lambda person: _place(person, record))
            turns[first.id] += 1
            key = (not record.pinned, -record.importance, turns[first.id])
            placed.append((key, line(label(first), record, self.zone)))
        return [one for _, one in sorted(placed, key=lambda pair: pair[0])]

    def insights(self) -> list[Line]:
        """What the LLM inferred, and what can be extracted without one."""
        groups = {
            VOLATILE: self.shelf.often_changed(),
            AGREED: self.shelf.repeated(),
            LESSONS: self.shelf.of_kind(Kind.EXPERIENCE),
            INFERRED: self.still_true(self.shelf.derived(INSIGHT_TAG)),
        }
        sections = {record.id: section for section, group in groups.items() for record in group}
        ranked = self.by_importance(record for group in groups.values() for record in group)
        ranked.sort(key=lambda r: (not r.pinned, -r.importance, SECTIONS.index(sections[r.id])))
        return [self._insight(sections[record.id], record) for record in ranked]

    def journal(self, day: date) -> list[Line]:
        """Today's is working memory, so it holds nothing that has been replaced. A past day's is history."""
        start, end = (datetime.combine(day + timedelta(days=days), time(), self.zone) for days in (0, 1))
        ranked = self.by_importance(self.shelf.around(day, start, end))
        placed = [(self._in_journal(record, day), record) for record in ranked]
        placed.sort(key=lambda pair: (pair[0] == REPLACED, pair[0] == AUTOMATED))
        talks = [
            Line(CONVERSATIONS, f"{escape(agent)}: {turns} turn(s) in {sessions} session(s)")
            for agent, sessions, turns in self.shelf.turns_between(start, end)
        ]
        return [
            *(line(section, r, self.zone, previously=section == CHANGED) for section, r in placed if section),
            *talks,
        ]

    def by_importance(self, records: Iterable[Record]) -> list[Record]:
        """Each once: pinned, then by importance; among equals rules, then the more used, the surer, the newer."""
        distinct = list({record.id: record for record in records}.values())
        uses = shelf.uses(self.reader, distinct)

        def standing(record: Record) -> tuple[float, ...]:
            # Use counts by its order of magnitude, so that a page is not reshuffled by each lookup.
            used = uses.get(record.id, 0).bit_length()
            confidence = round(record.confidence_at(self.now, self.settings.monthly_decay), 1)
            when = record.current_as_of.timestamp()
            return record.pinned, record.importance, record.kind is Kind.RULE, used, confidence, when, record.n

        return sorted(distinct, key=standing, reverse=True)

    def still_true(self, records: list[Record]) -> list[Record]:
        stale = derived.outdated(self.reader, records, self.now)
        return [record for record in records if record.id not in stale]

    def _date(self, record: Record) -> date:
        moment = record.due_at or (record.occurred_at if record.kind is Kind.EVENT else None)
        return day_of(moment, self.zone) if moment else date.max

    def _urgency(self, day: date) -> str:
        if day <= self.today:
            return TODAY if day == self.today else OVERDUE
        return THIS_WEEK if day <= self.today + WEEK else UNDATED if day == date.max else LATER

    def _insight(self, section: str, record: Record) -> Line:
        plain = line(section, record, self.zone)
        agents = dict.fromkeys(stamp.agent for stamp in (record.provenance, *record.corroborated_by))
        remark = {AGREED: f"{escape(', '.join(agents))}: ", VOLATILE: f"Version {record.version}: "}.get(section, "")
        return plain._replace(text=remark + plain.text)

    def _in_journal(self, record: Record, day: date) -> str | None:
        if record.completed_at and day_of(record.completed_at, self.zone) == day:
            return DONE
        if record.status is Status.ARCHIVED or day_of(min(record.occurred_at, record.recorded_at), self.zone) != day:
            return None
        if day >= self.today and not record.is_current(self.now):
            return None
        if record.status is Status.SUPERSEDED:
            return REPLACED
        if record.provenance.automated and record.kind in (Kind.SUMMARY, Kind.EVENT):
            return AUTOMATED
        return CHANGED if record.previously else BY_KIND.get(record.kind, LEARNED)


def label(entity: Entity) -> str:
    """An entity's name as Markdown. The same name may stand for another entity in another scope."""
    return escape(entity.name if entity.scope == DEFAULT_SCOPE else f"{entity.name} ({entity.scope})")


def is_of_the_owner(record: Record) -> bool:
    if record.kind is not Kind.FACT:
        return record.kind is Kind.PROFILE
    if any(map(is_owner, record.about)):
        return True
    return opens_with_owner(record.text) and concerns_a_person(record.text)


def _place(person: Entity, record: Record) -> int:
    text = name_key(record.text)
    places = (text.find(name_key(name)) for name in (person.name, *person.aliases))
    return min((place for place in places if place >= 0), default=len(text))
