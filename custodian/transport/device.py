"""What an agent's side keeps on its own device. Standard library only."""

import hashlib
import os
from pathlib import Path


def state_folder(*names: str) -> Path:
    """Return a private folder on this device.

    It is not in the home, which may be another user's or on another machine.
    """
    root = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "custodian"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root.joinpath(*names)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def short_digest(text: str) -> str:
    """Return a file name that stands for any text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
