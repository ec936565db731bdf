"""The names that recur across the files and conversations from which a page is chosen."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from custodian.domain.names.sightings import is_a_known_tool
from custodian.recall.pages.items import PageItem
from custodian.store.entities.lookup import Named
from custodian.text.names.spelling import folded, name_key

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
        found = {}
        for one in self._among(item, f"{item.heading} {item.text}"):
            if others := self._sources[one.entity] - 1:
                found[one.entity] = MainName(min(others / _SOURCES_OF_A_MAIN_NAME, 1), one.name)
        return sorted(found.values(), reverse=True)

    def without_false_people(self, item: PageItem) -> PageItem:
        """In one line, the reading model may take a project for a person. Its entity has all lines' evidence."""
        things = {one.key for one in self._named.get(item.record.n, ())}
        names = tuple(one for one in item.reading.names if one.type != "person" or name_key(one.text) not in things)
        return item if names == item.reading.names else replace(item, reading=replace(item.reading, names=names))

    def in_words(self, item: PageItem, words: str) -> set[int]:
        """The entities that some of an item's words name, however seldom other records do."""
        return {one.entity for one in self._among(item, words)}

    def is_about_one(self, item: PageItem) -> bool:
        """Return whether the item or its heading begins with such a name."""
        openings = [
            folded(words).lstrip("`\"'")
            for words in (item.heading, item.text.removeprefix(f"{item.label}: "), item.text)
        ]
        return any(opening.startswith(folded(one.name)) for one in self.of(item) for opening in openings)

    def _among(self, item: PageItem, words: str) -> list[Named]:
        text, named = folded(words), self._named.get(item.record.n, ())
        return [one for one in named if one.key in text and re.search(rf"(?<!\w){re.escape(one.key)}(?!\w)", text)]


def _is_the_owners(one: Named) -> bool:
    """Everybody's tools and places say nothing about what matters to this owner."""
    return one.type in ("project", "agent", "machine", "tool") and not is_a_known_tool(one.key.title())
