"""An entity: a person, project, machine, tool or other thing that records name, and the rules for matching names."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from custodian.domain.record import Value
from custodian.text.names import lexicon
from custodian.text.names.finding import UNSURE
from custodian.text.names.mentions import TYPES

_VAGUE = ("other", UNSURE)
_LATIN_ACCENTS = dict.fromkeys(range(0x300, 0x370))


class Entity(Value):
    id: str
    name: str
    type: str
    scope: str
    aliases: list[str]
    records: int


class Stated(Value):
    """A relation, from subject to object, with the records that state it."""

    subject: str
    subject_id: str
    type: str
    object: str
    object_id: str
    record_ids: list[str]


@dataclass(frozen=True)
class Known:
    """One name of one stored entity."""

    n: int
    root: int
    type: str
    key: str
    split_off: bool


def name_key(name: str) -> str:
    """Equal for spellings that differ only in case, accents, spacing, a title or an article."""
    plain = unicodedata.normalize("NFKD", name.replace("’", "'")).translate(_LATIN_ACCENTS).casefold()
    words = [word.rstrip(".") or word for word in plain.split()]
    while len(words) > 1 and (words[0] == "the" or words[0] in lexicon.TITLES):
        del words[0]
    return " ".join(words)


def best_type(types: Iterable[str]) -> str:
    """The most telling of the types that a thing was given."""
    return min((kind for kind in types if kind in TYPES), key=TYPES.index, default="other")


def match(key: str, kind: str, known: Sequence[Known]) -> Known | None:
    """The entity that a name means, among those with a name of the same first word. None if it is a new one."""
    fitting = [entry for entry in known if entry.type == kind or entry.type in _VAGUE or kind in _VAGUE]
    # In doubt a name means a person, which protects its records; among equals, the entity that had it first.
    fitting.sort(key=lambda entry: (entry.type != "person", entry.n))
    full_names = [entry for entry in fitting if entry.type == "person" and " " in entry.key]
    with_full_name = {entry.n for entry in full_names}
    same = [entry for entry in fitting if entry.key == key]
    if " " in key:
        if same or kind != "person" or full_names:
            return next(iter(same), None)
        bare = [entry for entry in fitting if " " not in entry.key and entry.type in ("person", UNSURE)]
        return bare[0] if len(bare) == 1 and not bare[0].split_off and bare[0].root == bare[0].n else None
    if bare := [entry for entry in same if entry.n not in with_full_name]:
        return bare[0]
    if kind in ("person", UNSURE) and len({entry.root for entry in full_names}) == 1:
        return next(iter(same), full_names[0])
    return None


def refined(stored: str, seen: str) -> str:
    """An entity's type after one more mention of it."""
    return seen if stored == UNSURE or (stored == "other" and seen != UNSURE) else stored
