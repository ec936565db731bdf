"""The answers of the authority check. The one-file client ships this file, so it needs only the standard library."""

from enum import StrEnum


class Permission(StrEnum):
    """The answers are listed from the strictest to the most lenient."""

    DENY = "deny"
    REQUIRE = "require"
    ASK = "ask"
    ALLOW = "allow"
    UNGOVERNED = "ungoverned"


def permits(answer: str) -> bool:
    """Return whether an agent may go ahead with nothing more to do."""
    return answer in (Permission.ALLOW, Permission.UNGOVERNED)
