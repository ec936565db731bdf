"""Chosen items as notes that a good assistant keeps: in sections, under their headings, with nothing said twice."""

from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo

from custodian.domain.judging.overtaking import is_dated
from custodian.domain.record import DEFAULT_SCOPE, Basis, Kind
from custodian.domain.speech import OWN_WORDS
from custodian.recall.notes import day_of
from custodian.recall.pages.text import escape, unconfirmed
from custodian.recall.pages.topics import Origin, Topic
from custodian.recall.pages.worth import Weighed
from custodian.text.controls import strip_controls
from custodian.text.names.mentions import names_not_in_text

UNAPPROVED = "Rules (not approved by the owner yet, so they permit nothing)"
_BETWEEN = " | "


def by_topic(one: Weighed) -> str:
    if one.topic is Topic.LATELY:
        return f"{Topic.LATELY}: {one.day}"
    is_approved = one.item.record.approved and one.item.record.kind is Kind.RULE
    return UNAPPROVED if one.topic is Topic.RULES and not is_approved else one.topic.value


TOPIC_ORDER = [title for topic in Topic for title in (topic.value, *[UNAPPROVED] * (topic is Topic.RULES))]


class Layout:
    """The layout for a prompt. The items under one heading share a line, which can be understood alone."""

    def __init__(
        self,
        zone: tzinfo,
        scope: str | None,
        section_of: Callable[[Weighed], str] = by_topic,
        order: Sequence[str] = TOPIC_ORDER,
    ) -> None:
        self._zone, self._scope, self._section_of = zone, scope, section_of
        self._sections: dict[str, dict[str, list[Weighed]]] = {title: {} for title in order}

    def cost(self, one: Weighed) -> int:
        """Return how many characters an item adds, at most."""
        title, label = self._section_of(one), self.label(one)
        groups = self._sections.get(title)
        heading = 0 if groups else len(self._title(title))
        group = 0 if groups and label in groups else len(self._group(label, []))
        return heading + group + self._item_cost(one)

    def add(self, one: Weighed) -> None:
        self._sections.setdefault(self._section_of(one), {}).setdefault(self.label(one), []).append(one)

    def sections(self) -> Iterator[tuple[str, list[tuple[str, list[Weighed]]]]]:
        """Return each section's title, with the items by their label. What comes from one file keeps its order."""
        news = sorted((title for title in self._sections if title.startswith(f"{Topic.LATELY}: ")), reverse=True)
        for title in (*(title for title in self._sections if title not in news), *news):
            groups = self._sections[title].items()
            ordered = [(label, sorted(group, key=_place if label else _rank)) for label, group in groups]
            if ordered:
                yield title, sorted(ordered, key=lambda pair: (bool(pair[0]), _rank(pair[1][0])))

    @property
    def chosen(self) -> list[Weighed]:
        return [one for _, groups in self.sections() for _, group in groups for one in group]

    def text(self) -> str:
        return "".join(
            self._title(title) + "".join(self._group(label, group) for label, group in groups)
            for title, groups in self.sections()
        )

    def label(self, one: Weighed) -> str:
        """Return the item's heading, with its day where that tells how far to trust it."""
        record = one.item.record
        is_passing = one.topic is Topic.BLOCKED or (one.origin is Origin.LOG and one.topic is Topic.STANDING)
        may_be_stale = one.age and is_passing
        if one.item.person and one.item.person not in one.item.heading:
            return f"{one.item.heading} / {one.item.person}"
        if one.item.heading == self._section_of(one):
            return ""
        if may_be_stale and is_dated(record):
            return f"{one.item.heading} ({one.day})" if one.item.heading else f"As of {one.day}"
        return one.item.heading

    def wording(self, one: Weighed) -> str:
        """Return the item with whatever should temper it."""
        record, text = one.item.record, one.item.text
        subjects = names_not_in_text(record.text, record.about)
        remarks = [
            one.remark,
            subjects and f"about {', '.join(subjects[:3])}",
            one.due and f"{'on' if record.kind is Kind.EVENT and one.origin is Origin.SENT else 'due'} {one.due}",
            record.expires_at and f"valid until {day_of(record.expires_at, self._zone)}",
            record.basis is Basis.INFERRED and "inferred",
            record.conflicts_with and f"in conflict with {', '.join(record.conflicts_with[:3])}",
            record.proposed and unconfirmed(record),
            record.scope not in (DEFAULT_SCOPE, self._scope) and f"scope {record.scope}",
        ]
        said = "; ".join(str(remark) for remark in remarks if remark)
        return (f'The owner: "{text}"' if OWN_WORDS in record.tags else text) + (f" ({said})" if said else "")

    def _title(self, title: str) -> str:
        return f"\n## {title}\n"

    def _item_cost(self, one: Weighed) -> int:
        return len(strip_controls(self.wording(one))) + len(_BETWEEN)

    def _group(self, label: str, group: Sequence[Weighed]) -> str:
        texts = [strip_controls(self.wording(one)) for one in group]
        if not label:
            return "".join(f"- {text}\n" for text in texts)
        return f"- {strip_controls(label)}: {_BETWEEN.join(texts)}\n"


class PageLayout(Layout):
    """The layout as Markdown. Each item ends in its record's id, by which a purge finds every file that shows it."""

    def _title(self, title: str) -> str:
        return f"\n## {escape(title)}\n\n" if title else "\n"

    def _item_cost(self, one: Weighed) -> int:
        return len(f"  - {self._item(one)}")

    def _group(self, label: str, group: Sequence[Weighed]) -> str:
        items = [self._item(one) for one in group]
        if not label:
            return "".join(f"- {item}" for item in items)
        if len(items) == 1:
            return f"- {escape(label)}: {items[0]}"
        return f"- {escape(label)}:\n" + "".join(f"  - {item}" for item in items)

    def _item(self, one: Weighed) -> str:
        return f"{escape(self.wording(one))} `{one.item.record.id}`\n"


def _place(one: Weighed) -> tuple[int, int]:
    return one.item.record.n, one.item.span.start


def _rank(one: Weighed) -> tuple[float, ...]:
    """Put pinned items first, then what is due, then memory files in their order, then the newest or the best."""
    record = one.item.record
    if one.item.is_pinned or one.due:
        return 0, not one.item.is_pinned, one.due.toordinal() if one.due else 0
    if one.origin is Origin.MEMORY_FILE:
        return 1, record.kind is not Kind.PROFILE, *_place(one)
    if one.origin is Origin.LOG or one.topic is Topic.LATELY:
        return 3, -record.occurred_at.toordinal(), *_place(one)
    return 2, -one.worth
