"""Who the owner is: the names by which agents and notes call them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from custodian.text.owner import OWNER_NOUNS

_WHOSE = rf"(?:(?:the )?(?:{'|'.join(OWNER_NOUNS)})(?:['’]s)? |my )"
_START = r"(?im)(?:^(?:- )?|: |\. )"
_VALUE = r" *([^\n;]{1,80})"
_NAME = re.compile(rf"{_START}(?:{_WHOSE}?(?:full )?name:|{_WHOSE}(?:name is|is called|is named) ){_VALUE}")
_ALIAS = re.compile(
    rf"{_START}(?:(?:what to call \w+|preferred name|nick ?names?|alias(?:es)?|address as):"
    rf"|(?:call me|goes by):?){_VALUE}"
)
_BETWEEN_NAMES = re.compile(r"[,/()\"“”]|\b(?:or|and)\b|\s[-–—]\s|(?<=\w\w)\.(?:\s|$)")
# A word with a capital may be a surname, and so tell of a namesake. After "and" the subject is not the owner alone.
_AFTER_A_WHOLE_NAME = re.compile(r"['’]s |: | (?!and )[a-z]")
_MOST_WORDS = 5


@dataclass(frozen=True)
class Owner:
    """The owner's names. `name` is empty while nobody has said it."""

    name: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The name, the aliases and the first name."""
        return tuple(dict.fromkeys(filter(None, [self.name, *self.aliases, *self.name.split()[:1]])))

    def is_called(self, name: str) -> bool:
        return name.strip().casefold() in (known.casefold() for known in self.names)

    def is_named_in(self, text: str) -> bool:
        return bool(self.names and self._pattern.search(text))

    def opens(self, text: str) -> bool:
        """Return whether a statement begins with one of the owner's names."""
        return bool(self.names and self._pattern.match(text.lstrip("*_ ")))

    def after_name(self, text: str) -> str:
        """Return what follows the owner's name at the start of a text, or nothing if it starts with someone else."""
        rests = (text[len(name) :] for name in sorted(self.names, key=len, reverse=True) if text.startswith(name))
        return rest if _AFTER_A_WHOLE_NAME.match(rest := next(rests, "")) else ""

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, self.names))})(?!\w)")


def declared_in(entries: Sequence[str]) -> Owner:
    """Return the owner as a profile's entries give them.

    A profile starts with the owner, so reading stops at a second name.
    """
    found: list[str] = []
    has_name = False
    for text in (entry.replace("*", "") for entry in entries):
        for written in _NAME.findall(text):
            names = _names_in(written)
            if has_name and names and names[0] != found[0]:
                return _owner(found)
            found[:0], has_name = names, has_name or bool(names)
        found += [name for written in _ALIAS.findall(text) for name in _names_in(written)]
    return _owner(found)


def _owner(names: Iterable[str]) -> Owner:
    name, *aliases = dict.fromkeys(names) or [""]
    return Owner(name, tuple(aliases))


def _names_in(written: str) -> list[str]:
    """Return the names in a profile's value.

    A template's placeholder and a remark are left out, since they start with a small letter or a sign.
    """
    parts = (part.strip(" _`") for part in _BETWEEN_NAMES.split(re.split(r"(?<=\w\w)\.(?:\s|$)", written)[0]))
    return [p for p in parts if p[:1].isalpha() and not p.split()[-1][0].islower() and len(p.split()) <= _MOST_WORDS]
