"""Pages by name, as one reader may see them. The files under views/ are the owner's copies of these."""

from datetime import date

from custodian.config.settings import Settings
from custodian.domain.errors import NotFoundError
from custodian.recall.pages.core import PAGES, core_page
from custodian.recall.pages.journal import journal_page
from custodian.recall.pages.selection import Selection
from custodian.recall.pages.text import fit
from custodian.recall.pages.wiki import wiki_page
from custodian.store.entities import lookup
from custodian.store.reader import Reader

NAMES = tuple(PAGES)
# No line is shorter, with its date, sender and id; so a budget bounds the records worth reading.
_SHORTEST_LINE = 50
_YEARS = range(1000, 9000)


def page(reader: Reader, settings: Settings, name: str, *, scope: str | None = None, budget: int | None = None) -> str:
    """Return a page as Markdown of at most `budget` characters.

    Its name is one of `NAMES`, journal for today's, journal/DATE or wiki/ENTITY.
    """
    family, member = _parse(name)
    budget = budget_of(settings, family) if budget is None else budget
    selection = select(reader, settings, scope, max(budget, budget_of(settings, family)))
    if family == "wiki":
        return wiki_page(selection, lookup.find(reader, member, scope), budget)
    if family == "journal":
        day = _day(member, selection)
        return journal_page(selection, day, budget) or fit(f"Journal {day}", [], budget)
    return core_page(selection, family, budget)


def budget_of(settings: Settings, family: str) -> int:
    budgets = {
        "user": settings.user_budget,
        "memory": settings.memory_budget,
        "agenda": settings.agenda_budget,
        "people": settings.people_budget,
        "insights": settings.insights_budget,
        "journal": settings.journal_budget,
        "wiki": settings.wiki_budget,
    }
    return budgets[family]


def select(reader: Reader, settings: Settings, scope: str | None, budget: int) -> Selection:
    return Selection(reader, settings, scope, limit=budget // _SHORTEST_LINE + 1)


def _parse(name: str) -> tuple[str, str]:
    family, _, member = name.removesuffix(".md").partition("/")
    if (family in NAMES and not member) or family == "journal" or (family == "wiki" and member):
        return family, member
    raise NotFoundError(f"There is no page {name!r}. There are {', '.join(NAMES)}, journal/DATE and wiki/NAME.")


def _day(written: str, selection: Selection) -> date:
    try:
        day = selection.today if written in ("", "today") else date.fromisoformat(written)
    except ValueError:
        day = date.min
    if day.year not in _YEARS:
        raise NotFoundError(f"There is no journal of {written!r}. Write the day like journal/2026-12-01.")
    return day
