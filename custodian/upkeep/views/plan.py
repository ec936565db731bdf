"""Which files there should be, and which records each is made of. Reads only indexes; renders nothing yet."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

import numpy as np

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.errors import NotFoundError
from custodian.recall import derived
from custodian.recall.pages import catalog
from custodian.recall.pages.journal import journal_page
from custodian.recall.pages.selection import BY_KIND, FACTS, SECTIONS
from custodian.recall.pages.text import escape, fit, line
from custodian.recall.pages.wiki import wiki_page
from custodian.store.entities import lookup
from custodian.store.index.arrays import Rows
from custodian.store.pages import membership
from custodian.store.reader import Reader
from custodian.upkeep.views.names import DEPTH, folder_path, levels, slug

# A larger folder goes on in further files, so that one new record never rewrites thousands.
FILE_RECORDS = 500
# Without a note of the owner's, a page needs this many records that say something lasting. The owner's own need fewer.
LEAST_FOR_A_PAGE, LEAST_IF_OWN = 4, 2
_OWN = frozenset({"project", "person", "machine", "agent"})
_NOBODY: Rows = np.zeros(0, np.int64)


@dataclass(frozen=True)
class View:
    """`render` gives None when there is nothing to show. A view without `members` is rendered on every pass."""

    path: str
    render: Callable[[Reader], str | None]
    members: Rows | None = None


def plan(reader: Reader, settings: Settings) -> list[View]:
    """What the owner and agents read most comes first."""
    today = clock.now().astimezone(settings.zone).date()
    names = [*catalog.NAMES, f"journal/{today}"]
    folders = membership.by_folder(reader)
    return [
        *(View(f"{name}.md", partial(catalog.page, settings=settings, name=name)) for name in names),
        *_folders(settings, folders),
        *_journals(reader, settings, today),
        *_wiki(reader, settings, np.concatenate([_NOBODY, *folders.values()])),
    ]


def _folders(settings: Settings, folders: Mapping[str | None, Rows]) -> Iterator[View]:
    by_path: dict[str, list[Rows]] = {}
    for folder, numbers in folders.items():
        by_path.setdefault(folder_path(folder), []).append(numbers)
    for path, groups in by_path.items():
        members = np.sort(np.concatenate(groups))
        for part, start in enumerate(range(0, len(members), FILE_RECORDS), 1):
            numbers = members[start : start + FILE_RECORDS]
            yield View(f"{path}{f'.{part}' if part > 1 else ''}.md", partial(_folder, settings, numbers, part), numbers)


def _folder(settings: Settings, numbers: Rows, part: int, reader: Reader) -> str | None:
    selection = catalog.select(reader, settings, None, 0)
    held = membership.active_among(reader, numbers)
    records = [record for record in held if record.is_current(selection.now) and not derived.is_derived(record)]
    if not records:
        return None
    title = escape(" / ".join(levels(records[0].folder or "")[:DEPTH]) or "Unfiled")
    lines = [line(BY_KIND.get(r.kind, FACTS), r, settings.zone, longest=None) for r in selection.by_importance(records)]
    return fit(title + (f" ({part})" if part > 1 else ""), lines, None, SECTIONS)


def _journals(reader: Reader, settings: Settings, today: date) -> Iterator[View]:
    """A day in UTC reaches into the local day before and the one after."""
    by_day: dict[date, list[Rows]] = {}
    for utc_day, numbers in membership.by_day(reader).items():
        for shift in (-1, 0, 1):
            by_day.setdefault(utc_day + timedelta(days=shift), []).append(numbers)
    for day in sorted(by_day.keys() - {today}, reverse=True):
        yield View(f"journal/{day}.md", partial(_journal, settings, day), np.concatenate(by_day[day]))


def _journal(settings: Settings, day: date, reader: Reader) -> str | None:
    return journal_page(catalog.select(reader, settings, None, settings.journal_budget), day, settings.journal_budget)


def _wiki(reader: Reader, settings: Settings, judged: Rows) -> Iterator[View]:
    is_judged = np.zeros(reader.last_record() + 1, np.bool_)
    is_judged[judged] = True
    is_lasting = is_judged.copy()
    is_lasting[lookup.saying_nothing_lasting(reader)] = False
    notes = lookup.own_note_numbers(reader)
    files: dict[str, str] = {}
    taken: set[str] = set()
    for named in membership.by_entity(reader):
        least = LEAST_IF_OWN if _OWN.intersection(named.types) else LEAST_FOR_A_PAGE
        if named.n in notes or is_lasting[named.records].sum() >= least:
            members = np.union1d(named.records[is_judged[named.records]], notes.get(named.n, _NOBODY))
            name = slug(named.first_name)
            files[named.id] = f"{name}.{named.n}.md" if name in taken else f"{name}.md"
            taken.add(name)
            yield View(f"wiki/{files[named.id]}", partial(_entity, settings, named.id, files), members)


def _entity(settings: Settings, entity_id: str, files: Mapping[str, str], reader: Reader) -> str | None:
    try:
        entity = lookup.find(reader, entity_id)
    except NotFoundError:  # No active record names it any more.
        return None
    return wiki_page(catalog.select(reader, settings, None, settings.wiki_budget), entity, settings.wiki_budget, files)
