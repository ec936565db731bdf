"""How a hook tells the owner something, although its host shows a message only at some events."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from custodian.files import write_atomically
from custodian.text.controls import strip_controls
from custodian.transport.device import short_digest, state_folder

_LOGGED_LINES = 100


def log(who: str, message: str) -> None:
    """Write a failure to standard error, and to hook-errors.log."""
    from custodian.text.secrets.masking import mask

    print(message, file=sys.stderr)
    with suppress(OSError, ValueError):
        path = state_folder() / "hook-errors.log"
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        lines.append(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {who} {' '.join(mask(message).split())}")
        write_atomically(path, "\n".join(lines[-_LOGGED_LINES:]) + "\n")


class Notices:
    """Each is told once on a device, at the next event whose reply the user sees."""

    def __init__(self, folder: Path, who: str) -> None:
        self._folder, self._who = folder / "notices", who

    def add(self, text: str) -> None:
        if self.keep(message := strip_controls(f"Custodian: {text}")):
            log(self._who, message)

    def keep(self, message: str) -> bool:
        """Keep a notice. Return False if it is no news."""
        path = self._folder / f"{short_digest(message)}.new"
        if path.exists() or path.with_suffix(".told").exists():
            return False
        from custodian.text.secrets.masking import mask

        write_atomically(path, mask(message))
        return True

    def take(self) -> list[str]:
        found = []
        for path in sorted(self._folder.glob("*.new")):
            # Another hook may be taking it just now.
            with suppress(FileNotFoundError):
                found.append(path.rename(path.with_suffix(".told")).read_text("utf-8"))
        return found
