"""The owner's web pages. The daemon serves them only if `ui` is set; `custodian ui` serves them by itself."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from custodian.config.home import Home

if TYPE_CHECKING:
    from custodian.runtime.process import Runtime


def serving(runtime: "Runtime") -> AbstractContextManager[None]:
    address_file(runtime.home).unlink(missing_ok=True)
    if not runtime.settings.ui:
        return nullcontext()
    from custodian.servers.web.server import in_the_daemon

    return in_the_daemon(runtime)


def address_file(home: Home) -> Path:
    """Where the daemon says that it serves the pages."""
    return home.run / "ui.url"
