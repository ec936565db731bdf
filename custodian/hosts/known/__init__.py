"""The hosts that Custodian knows, one file each. A hook imports only the file of its own host."""

import importlib
from collections.abc import Iterator
from functools import cache

from custodian.hosts.capture.steps import UNKNOWN, Entry, Step
from custodian.hosts.known.host import COMPACT, END, PROMPT, START, STOP, SUBAGENT_START, TOOL, Connectable, Host

__all__ = [
    "COMPACT", "END", "NAMES", "PROMPT", "START", "STOP", "SUBAGENT_START", "TOOL", "WITH_TRANSCRIPTS",
    "connectable", "host_named", "module_of", "steps_of",
]  # fmt: skip

NAMES = ("claude-code", "codex", "hermes", "gemini", "opencode", "openclaw")
WITH_TRANSCRIPTS = ("claude-code", "codex", "gemini")


def host_named(name: str) -> Host:
    """Any other name is a host that sends the documented events and plain chat messages."""
    return connectable(name) if name in NAMES else Host()


@cache
def connectable(name: str) -> Connectable:
    host: Connectable = importlib.import_module(module_of(name)).HOST
    return host


def module_of(name: str) -> str:
    return f"{__name__}.{name.replace('-', '_')}"


def steps_of(entry: Entry, host: str = "other") -> list[Step]:
    """Return what happened in an entry. No part is believed of one that no host is known to write."""
    if not entry:
        return []
    found = (reader.steps(entry) for reader in _readers(host))
    return next((steps for steps in found if steps is not None), [Step(UNKNOWN, _type_of(entry))])


def _readers(host: str) -> Iterator[Host]:
    """Return the readers of transcripts, with the host's own first.

    Hooks that were set up by hand need not name the host whose transcript they pass.
    """
    yield from map(host_named, dict.fromkeys([host, "other", *WITH_TRANSCRIPTS]))


def _type_of(entry: Entry) -> str:
    kind, inner = entry.get("type"), entry.get("payload")
    name = f"{kind}/{inner['type']}" if isinstance(inner, dict) and "type" in inner else kind
    return name[:60] if isinstance(name, str) else "(none)"
