"""Pages by name, as one reader may see them. The files under views/ are the owner's copies of these."""

from datetime import date

from custodian.config.settings import Settings
from custodian.domain.errors import NotFoundError
from custodian.domain.record import Record
from custodian.recall.pages.selection import SECTIONS, Selection
from custodian.recall.pages.text import Line, fit
from custodian.recall.pages.wiki import current_truth, wiki_page
from custodian.store.entities import lookup
from custodian.store.reader import Reader

NAMES = ("user", "memory", "agenda", "people", "insights")
# No line is shorter, with its date, sender and id; so a budget bounds the records worth reading.
_SHORTEST_LINE = 50
_YEARS = range(1000, 9000)


def page(reader: Reader, settings: Settings, name: str, *, scope: str | None = None, budget: int | None = None) -> str:
    """Markdown of at most `budget` characters: one of `NAMES`, journal (today's), journal/DATE or wiki/ENTITY."""
    family, member = _parse(name)
    budget = budget_of(settings, family) if budget is None else budget
    selection = select(reader, settings, scope, max(budget, budget_of(settings, family)))
    if family == "wiki":
        return wiki_page(selection, lookup.find(reader, member, scope), budget)
    title = f"Journal {_day(member, selection)}" if family == "journal" else family.capitalize()
    return fit(title, _lines(selection, family, member), budget, SECTIONS)


def ranked(reader: Reader, settings: Settings, name: str, scope: str | None = None) -> list[Record]:
    """The current records of a page, the most important first: at least as many as its budget could hold."""
    family, member = _parse(name)
    selection = select(reader, settings, scope, budget_of(settings, family))
    if family == "wiki":
        return current_truth(selection, lookup.find(reader, member, scope))
    lines = _lines(selection, family, member)
    return [one.record for one in lines if one.record and one.record.is_current(selection.now)]


def budget_of(settings: Settings, family: str) -> int:
    return int(getattr(settings, f"{family}_budget"))


def select(reader: Reader, settings: Settings, scope: str | None, budget: int) -> Selection:
    return Selection(reader, settings, scope, limit=budget // _SHORTEST_LINE + 1)


def _parse(name: str) -> tuple[str, str]:
    family, _, member = name.removesuffix(".md").partition("/")
    if (family in NAMES and not member) or family == "journal" or (family == "wiki" and member):
        return family, member
    raise NotFoundError(f"There is no page {name!r}. There are {', '.join(NAMES)}, journal/DATE and wiki/NAME.")


def _lines(selection: Selection, family: str, member: str) -> list[Line]:
    if family == "journal":
        return selection.journal(_day(member, selection))
    lines: list[Line] = getattr(selection, family)()
    return lines


def _day(written: str, selection: Selection) -> date:
    try:
        day = selection.today if written in ("", "today") else date.fromisoformat(written)
    except ValueError:
        day = date.min
    if day.year not in _YEARS:
        raise NotFoundError(f"There is no journal of {written!r}. Write the day like journal/2026-12-01.")
    return day
