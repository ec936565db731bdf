"""The owner's web pages. The daemon serves them only if `ui` is set; `custodian ui` serves them by itself."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from custodian.config.home import Home
from custodian.store.lock import daemon_runs

if TYPE_CHECKING:
    from custodian.runtime.process import Runtime


def serving(runtime: "Runtime") -> AbstractContextManager[None]:
    address_file(runtime.home).unlink(missing_ok=True)
    if not runtime.settings.ui:
        return nullcontext()
    from custodian.servers.web.server import in_the_daemon

    return in_the_daemon(runtime)


def address_file(home: Home) -> Path:
    """Return the file in which the daemon says where it serves the pages."""
    return home.run / "ui.url"


def served_at(home: Home) -> str | None:
    """Return the address of the pages, if the daemon or a `custodian ui` serves them now."""
    with suppress(FileNotFoundError):
        if daemon_runs(home.lock):
            return address_file(home).read_text()
    with suppress(FileNotFoundError), _command_file(home).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read() or None
    return None


@contextmanager
def announced(home: Home, address: str) -> Iterator[None]:
    """Say where a command serves the pages. The lock ends with its process, and only the first command gets it."""
    home.make_folders()
    with _command_file(home).open("a") as file:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.truncate(0)
            print(address, end="", file=file, flush=True)
        yield


def _command_file(home: Home) -> Path:
    return home.run / "ui-command.url"
