"""The fingerprints of the notes that a conversation has had since it began, or was last compacted."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from custodian.transport.device import short_digest

_MOST = 2000


class GivenNotes:
    def __init__(self, folder: Path, payload: Mapping[str, Any]) -> None:
        """A subagent has a context, and so a list, of its own."""
        conversation = payload.get("session_id"), payload.get("agent_id")
        self._path = folder / f"{short_digest(ascii(conversation))}.given"

    def read(self) -> list[str]:
        return self._path.read_text().split() if self._path.exists() else []

    def add(self, fingerprints: list[str]) -> None:
        if fingerprints:
            self._path.write_text(" ".join([*self.read(), *fingerprints][-_MOST:]))

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
