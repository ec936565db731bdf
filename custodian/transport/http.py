"""The daemon's HTTP interface, from the caller's side. Standard library only."""

import http.client
import json
import re
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlsplit

from custodian.domain import errors

MACHINE_HEADER = "Custodian-Machine"
# A token starts with its agent and its memory, so a device can tell offline whose submissions it is holding.
TOKEN = re.compile(r"(?P<holder>custodian_(?P<agent>[\w.-]{1,64})_[0-9a-f]{8})[0-9a-f]{48}", re.ASCII)


class UnauthorizedError(errors.CustodianError):
    """The token is missing, unknown or revoked."""


class SilentError(errors.UnreachableError):
    """Nothing answered in time. Unlike a refused connection, this takes long to find out."""


class Server:
    def __init__(self, url: str, token: str, machine: str, *, connect_seconds: float = 5, seconds: float = 60) -> None:
        self.url, self.token, self.machine = url.rstrip("/"), token.strip(), machine
        self._connect_seconds, self._seconds = connect_seconds, seconds
        try:
            self._address = urlsplit(self.url)
            usable = self._address.scheme in ("http", "https") and self._address.hostname and self._address.port != 0
        except ValueError:
            usable = False
        if not usable or not re.fullmatch(r"[!-~]+", self.url):
            raise errors.CustodianError(f"{url!r} is not an address. Write it like http://127.0.0.1:8765.")
        if not re.fullmatch(r"[!-~]+", self.token):
            raise UnauthorizedError(
                f"{self.url} needs a token. Make one there with `custodian token add AGENT`, and set CUSTODIAN_TOKEN."
            )

    def read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        return self.request(f"/v1/read/{quote(name, safe='')}", encode(arguments))

    def grant(self) -> Any:
        """Return what the token allows: its agent, scopes and read_only."""
        return self.request("/v1/token")

    def request(self, path: str, body: bytes | None = None, *, wait: float = 0) -> Any:
        """POST the body or, without one, GET. `UnreachableError` means that trying again later may work."""
        status, content = self._exchange(path, body, wait)
        try:
            reply = json.loads(content)
        except ValueError:
            reply = None
        if status < HTTPStatus.MULTIPLE_CHOICES and reply is not None:
            return reply
        if not (isinstance(reply, dict) and "kind" in reply and "error" in reply):
            # This may be a proxy whose daemon is down, or a hotel's login page. Neither is a reason to give a
            # submission up.
            raise errors.UnreachableError(f"{self.url} answered with status {status}, and not as Custodian does.")
        if status == HTTPStatus.UNAUTHORIZED:
            raise UnauthorizedError(reply["error"])
        if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise errors.UnreachableError(reply["error"])
        raise getattr(errors, reply["kind"], errors.CustodianError)(reply["error"])

    def _exchange(self, path: str, body: bytes | None, wait: float) -> tuple[int, bytes]:
        # urllib is not used, because it would hand the token to a proxy or to the target of a redirect.
        address = self._address
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            MACHINE_HEADER: quote(self.machine),
        }
        try:
            with closing(kind(address.netloc.rpartition("@")[2], timeout=self._connect_seconds)) as connection:
                connection.connect()
                connection.sock.settimeout(self._seconds + wait)
                connection.request("GET" if body is None else "POST", address.path + path, body, headers)
                response = connection.getresponse()
                return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            failure = SilentError if isinstance(error, TimeoutError) else errors.UnreachableError
            raise failure(f"{self.url} cannot be reached ({error}). Check the network and the daemon.") from error


def encode(value: Any) -> bytes:
    return json.dumps(value, default=lambda odd: odd.isoformat() if hasattr(odd, "isoformat") else str(odd)).encode()
