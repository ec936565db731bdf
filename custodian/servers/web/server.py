"""Serves the pages, in a thread of the daemon or in the foreground."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from custodian.files import write_atomically
from custodian.operations import dispatch
from custodian.operations.declaring import Channel
from custodian.runtime.process import Runtime
from custodian.servers import asgi
from custodian.servers.web import address_file, announced
from custodian.servers.web.app import application
from custodian.servers.web.visit import Site
from custodian.upkeep.report import links


def serve(site: Site, on_listening: Callable[[str], None], until: threading.Event | None = None) -> None:
    """Serve until a signal comes or, in a thread, `until` is set. `on_listening` is given the pages' address."""
    settings = site.runtime.settings
    server = asgi.Server(asgi.configure(application(site)), until or threading.Event())
    with asgi.listen(settings.ui_host, settings.ui_port, "ui_port or ui_host") as opened:
        on_listening(links.site(settings, opened.getsockname()[1]))
        server.run([opened])


def in_the_foreground(runtime: Runtime, read: Channel, act: Channel, on_listening: Callable[[str], None]) -> None:
    """Serve the pages for `custodian ui`, with or without a daemon."""
    turn = threading.Lock()

    def one_at_a_time(name: str, arguments: Mapping[str, Any]) -> Any:
        # With no daemon each change takes the writer's lock, which one process cannot hold twice.
        with turn:
            return act(name, arguments)

    with ExitStack() as serving:

        def announce(address: str) -> None:
            serving.enter_context(announced(runtime.home, address))
            on_listening(address)

        serve(Site(runtime, read=read, act=one_at_a_time), announce)


@contextmanager
def in_the_daemon(runtime: Runtime) -> Iterator[None]:
    site = Site(runtime, read=partial(dispatch.read, runtime), act=partial(dispatch.act, runtime))

    def keep_serving(listening: Callable[[], None], until: threading.Event) -> None:
        def announce(address: str) -> None:
            write_atomically(address_file(runtime.home), address)
            listening()

        serve(site, announce, until)

    with asgi.in_a_thread(runtime, "Serving the web pages", keep_serving):
        yield
    address_file(runtime.home).unlink(missing_ok=True)
