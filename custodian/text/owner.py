"""The words by which a text means the owner. Their own name is not among them."""

import re

# The nouns that agents use in the third person.
OWNER_NOUNS = ("user", "owner")
_NAMES = frozenset({*OWNER_NOUNS, *(f"the {noun}" for noun in OWNER_NOUNS), "i", "me", "self", "myself"})
_OPENING = re.compile(rf"(?i:(?:the )?(?:{'|'.join(OWNER_NOUNS)})|my)\b|I\b")


def is_owner(name: str) -> bool:
    """Return whether a name, such as an entry of `about`, stands for the owner."""
    return name.strip().casefold() in _NAMES


def opens_with_owner(text: str) -> bool:
    """Return whether a statement begins with the owner, or with something of theirs."""
    return bool(_OPENING.match(text))
