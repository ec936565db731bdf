"""The names that recur across the files and conversations from which a page is chosen."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from custodian.recall.pages.items import PageItem
from custodian.store.entities.lookup import Named
from custodian.text.names.lexicon import TOOLS
from custodian.text.names.spelling import folded

# A name is a main one once this many other files or conversations have it.
_SOURCES_OF_A_MAIN_NAME = 4


class MainName(NamedTuple):
    """`weight` runs from 0 to 1."""

    weight: float
    name: str


class MainNames:
    """`named` has the entities of each record, by its number."""

    def __init__(self, items: Sequence[PageItem], named: Mapping[int, Sequence[Named]]) -> None:
        self._named = {n: [one for one in found if _is_the_owners(one)] for n, found in named.items()}
        sessions = {item.record.n: item.record.provenance.session for item in items}
        sources = {(one.entity, sessions.get(n)) for n, found in self._named.items() for one in found}
        self._sources = Counter(entity for entity, _ in sources)

    def of(self, item: PageItem) -> list[MainName]:
        """Return the main names in the item or its heading, the weightiest first."""
        text, found = folded(f"{item.heading} {item.text}"), {}
        for one in self._named.get(item.record.n, ()):
            others = self._sources[one.entity] - 1
            if others and re.search(rf"(?<!\w){re.escape(one.key)}(?!\w)", text):
                found[one.entity] = MainName(min(others / _SOURCES_OF_A_MAIN_NAME, 1), one.name)
        return sorted(found.values(), reverse=True)

    def is_about_one(self, item: PageItem) -> bool:
        """Return whether the item or its heading begins with such a name."""
        openings = [
            folded(words).lstrip("`\"'")
            for words in (item.heading, item.text.removeprefix(f"{item.label}: "), item.text)
        ]
        return any(opening.startswith(folded(one.name)) for one in self.of(item) for opening in openings)


def _is_the_owners(one: Named) -> bool:
    """Everybody's tools and places say nothing about what matters to this owner."""
    return one.type in ("project", "agent", "machine", "tool") and one.key not in TOOLS
