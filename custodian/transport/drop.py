"""Putting submissions in an inbox folder and collecting the receipt, from the sender's side."""

import json
import re
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from custodian.domain.errors import CustodianError
from custodian.files import write_atomically

if TYPE_CHECKING:
    from custodian.domain.receipt import Receipt

_POLL_SECONDS = 0.02


def drop(folder: Path, submissions: Sequence[Mapping[str, Any]], sender: str) -> str:
    """Write one file under a name that is never used twice, and return the name.

    The name starts with the sender's, by which intake gives senders equal turns.
    """
    words = "-".join(re.findall(r"[A-Za-z]+", sender))[:60] or "agent"
    name = f"{words}-{time.time_ns()}-{secrets.token_hex(4)}.json"
    try:
        # The daemon may be another user, who reads it through the inbox's group.
        write_atomically(folder / name, json.dumps(submissions, default=_plain), mode=0o640)
    except OSError as error:
        raise CustodianError(f"Nothing was submitted: {folder} cannot be written ({error.strerror}).") from error
    return name


def await_receipt(path: Path, timeout: float, worth_waiting: Callable[[], bool] = lambda: True) -> "Receipt | None":
    """Return the receipt at `path`, or None if it has not come in time."""
    from custodian.domain.receipt import Receipt

    deadline = time.monotonic() + timeout
    while True:
        last_look = time.monotonic() >= deadline or not worth_waiting()
        try:
            return Receipt.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            if last_look:
                return None
        time.sleep(_POLL_SECONDS)


def _plain(value: Any) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
