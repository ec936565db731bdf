"""systemd's notify protocol: datagrams to NOTIFY_SOCKET. Without systemd it does nothing."""

import os
import socket

import structlog

log = structlog.get_logger()


def notify(message: str) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
    except OSError as error:
        log.warning("systemd could not be notified", error=str(error))
