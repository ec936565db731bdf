"""The way to a memory, here or over HTTP. Reading imports no pydantic, so that a command starts at once."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from custodian.config.home import Home

if TYPE_CHECKING:
    from custodian.domain.receipt import Receipt


class Transport(Protocol):
    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Run a read operation and return its JSON."""

    def send(self, submissions: Sequence[Mapping[str, Any]], wait: float) -> "Receipt | None":
        """Hand over submissions for certain, and return their receipt if it comes within `wait` seconds."""


def connect(
    home: str | os.PathLike[str] | None, url: str | None, token: str | None, agent: str | None, machine: str
) -> Transport:
    """Connect to `url` if it is given, or else to `home`.

    With neither, CUSTODIAN_URL is used if it is set, and otherwise the default home.
    """
    if url := url or (None if home else os.environ.get("CUSTODIAN_URL")):
        from custodian.client.remote import Remote

        return Remote(url, token or os.environ.get("CUSTODIAN_TOKEN", ""), machine)
    from custodian.client.local import Local

    return Local(Home(home), agent, machine)
