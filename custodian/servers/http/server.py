"""Runs the application in a thread of the daemon."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import structlog

from custodian.domain.errors import RefusedError
from custodian.runtime.process import Runtime
from custodian.servers import asgi
from custodian.servers.http.app import application

log = structlog.get_logger()


def listening(runtime: Runtime) -> AbstractContextManager[None]:
    settings = runtime.settings
    certificate, key = (
        str(Path(name).expanduser()) if name else None for name in (settings.http_certificate, settings.http_key)
    )

    def serve(on_listening: Callable[[], None], until: threading.Event) -> None:
        config = asgi.configure(application(runtime), ssl_certfile=certificate, ssl_keyfile=key)
        try:
            config.load()
        except OSError as error:
            raise RefusedError(f"http_certificate or http_key cannot be used ({error}). Correct it.") from error
        with asgi.listen(settings.http_host, settings.http_port, "http_host or http_port") as opened:
            log.info("listening", host=settings.http_host, port=settings.http_port)
            on_listening()
            asgi.Server(config, until).run([opened])

    return asgi.in_a_thread(runtime, "HTTP", serve)
