"""Tells the owner from the other people who can talk to an agent through a messenger."""

from collections.abc import Mapping, Sequence
from typing import Any


def is_guest(payload: Mapping[str, Any], owners: Sequence[str]) -> bool:
    """Return whether the sender is a guest.

    In a group, that is anyone who is not named as the owner. A direct chat has guests only if the owner's account on
    that messenger is named.
    """
    speaker = str(payload.get("speaker") or "").casefold()
    named = {str(owner).casefold() for owner in (*owners, *(payload.get("owners") or ()))}
    if speaker in named:
        return False
    platform = speaker.partition(":")[0]
    return bool(payload.get("group") or (speaker and any(owner.startswith(f"{platform}:") for owner in named)))
