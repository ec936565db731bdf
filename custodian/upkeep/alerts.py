"""Getting a message to the owner: through Apprise, a command, and a file in reports/."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import structlog
from pydantic import ValidationError

from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.record import Value
from custodian.files import write_atomically
from custodian.runtime.process import Runtime
from custodian.text.controls import strip_controls
from custodian.text.secrets.masking import mask

_COMMAND_SECONDS = 60
_HEARTBEAT_SECONDS = 15
_NO_NEW_PRIVILEGES = (
    "Here a program cannot gain privileges, which sudo and most local mailers need. "
    "For mail, use a mailto:// entry in alert_urls, or a client such as msmtp."
)

log = structlog.get_logger()


class Morning(Value):
    """The latest morning message. It is kept in a file, so that the timer and the daemon do not both send one."""

    at: datetime
    checks_failed: list[str]
    delivered: bool


def send(
    runtime: Runtime, title: str, body: str, *, report: str | None = None, private: str = "", urgent: bool = False
) -> list[str]:
    """Deliver plain text by every channel, whatever becomes of the others, and return the failures in sentences.

    `report` names a copy in reports/. `private` is for the owner alone, such as links that approve, and stays out of
    that copy, which agents can read. Health goes on reporting a failure until a later message gets through.
    """
    settings, pushed = runtime.settings, strip_controls(f"{body}\n\n{private}".strip())
    failures = [*_to_urls(settings, title, pushed, urgent), *_to_command(settings, title, pushed, urgent)]
    if report:
        failures += file_report(runtime.home, report, title, "\n\n".join([body, *failures]))
    record_failures(runtime.home, failures)
    return failures


def got_through(settings: Settings, failures: list[str]) -> bool:
    """Return whether any channel worked.

    One is enough, since trying the others again and again would only repeat the message on it.
    """
    return len(failures) < max(len(settings.alert_urls) + bool(settings.alert_command), 1)


def record_failures(home: Home, failures: list[str]) -> None:
    for failure in failures:
        log.error("a message was not delivered", cause=failure)
    _record(_failures_file(home), json.dumps(failures))


def record_morning(home: Home, morning: Morning) -> None:
    _record(_morning_file(home), morning.model_dump_json())


def last_morning(home: Home) -> Morning | None:
    try:
        return Morning.model_validate_json(_morning_file(home).read_bytes())
    except (OSError, ValidationError):
        return None


def file_report(home: Home, name: str, title: str, body: str) -> list[str]:
    try:
        _write(home.reports / name, _inert(strip_controls(f"# {title}\n\n{body}\n")))
    except OSError as error:
        return [f"{home.reports / name} could not be written: {error.strerror}."]
    return []


def _inert(text: str) -> str:
    """Escape a message for a Markdown viewer.

    Names in it come from senders, whose HTML must not run and whose images must not be fetched.
    """
    return text.replace("<", "&lt;").replace("](", "]\\(").replace("![", "!\\[")


def undelivered(home: Home) -> list[str]:
    """Return what went wrong with the latest message."""
    try:
        return list(json.loads(_failures_file(home).read_bytes()))
    except FileNotFoundError:
        return []


def heartbeat(settings: Settings) -> list[str]:
    """Tell the outside monitor, if there is one, that all is well. Its address is a secret, and is never quoted."""
    if not settings.heartbeat_url:
        return []
    import httpx

    try:
        reply = httpx.get(settings.heartbeat_url, timeout=_HEARTBEAT_SECONDS, follow_redirects=True)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return [f"heartbeat_url could not be reached ({type(error).__name__})."]
    return [] if reply.is_success else [f"heartbeat_url answered with status {reply.status_code}."]


def _record(path: Path, content: str) -> None:
    """Write a file if that is possible. A full disk must not stop the message that says so."""
    try:
        _write(path, content)
    except OSError as error:
        log.error("the outcome of a delivery could not be recorded", error=str(error))


def _write(path: Path, content: str) -> None:
    """Write a file, but never make the home itself, which may be missing only because its disk is not mounted."""
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, content)


def _morning_file(home: Home) -> Path:
    return home.run / "morning.json"


def _failures_file(home: Home) -> Path:
    return home.run / "undelivered.json"


def _to_urls(settings: Settings, title: str, body: str, urgent: bool) -> Iterator[str]:
    if not settings.alert_urls:
        return
    import apprise

    kind = apprise.NotifyType.FAILURE if urgent else apprise.NotifyType.INFO
    for place, url in enumerate(settings.alert_urls, 1):
        # The rest of such a URL is a password.
        name = f"Entry {place} of alert_urls" + (f" ({url.partition('://')[0]})" if "://" in url else "")
        services = apprise.Apprise()
        if not services.add(url):
            yield f"{name} is not a URL that Apprise knows."
            continue
        # Left to itself, Apprise sends a long message whole, and a service such as Discord refuses it.
        for service in services if "overflow=" not in url else ():
            service.overflow_mode = apprise.OverflowMode.SPLIT
        if not services.notify(body, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT):
            yield f"{name} could not be reached, or refused the message."


def _to_command(settings: Settings, title: str, body: str, urgent: bool) -> Iterator[str]:
    if not settings.alert_command:
        return
    try:
        done = subprocess.run(
            shlex.split(settings.alert_command),
            input=f"{title}\n\n{body}\n".encode(errors="replace"),
            env={**os.environ, "ALERT_TITLE": title, "ALERT_URGENT": str(int(urgent))},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=_COMMAND_SECONDS,
        )
    except OSError as error:
        yield f"alert_command could not be started: {error.strerror}."
    except subprocess.TimeoutExpired:
        yield f"alert_command did not finish within {_COMMAND_SECONDS} seconds."
    else:
        if done.returncode:
            said = mask(" ".join(done.stderr.decode(errors="replace").split()))[-200:]
            hint = _NO_NEW_PRIVILEGES if _lacks_new_privileges() else ""
            yield " ".join(filter(None, [f"alert_command exited with status {done.returncode}.", said, hint]))


def _lacks_new_privileges() -> bool:
    """Return whether the process may not gain privileges, as under systemd, whose units for Custodian set
    NoNewPrivileges.
    """
    with suppress(OSError):
        return "NoNewPrivs:\t1" in Path("/proc/self/status").read_text()
    return False
