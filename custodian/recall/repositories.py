"""Gives each repository a scope of its own, the same on every device, even where two have the same name.

The first to ask keeps the bare name, and so whatever the home holds under it. The list is a file beside the database,
because a hook may have to add to it while no daemon runs.
"""

import fcntl
import hashlib
from datetime import datetime
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from custodian import clock
from custodian.config.home import Home
from custodian.domain.errors import StoreError
from custodian.domain.record import Value
from custodian.domain.scopes import qualified_scope
from custodian.files import write_atomically
from custodian.runtime.access import Call

Short = Annotated[str, Field(max_length=1000)]


class Checkout(Value):
    """One clone of a repository, on one machine."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    machine: Short
    path: Short
    inode: int = Field(description="of its .git folder, by which it is known after a move")
    origin: Short = Field(default="", description="such as example.com/acme/api")
    first_commit: Short = ""

    @property
    def label(self) -> str:
        return self.origin or f"{self.path} on {self.machine}"

    def is_same_repository(self, other: "Checkout") -> bool:
        if self.origin and self.origin == other.origin:
            return True
        commits = {self.first_commit, other.first_commit} - {""}
        same_history = bool(self.first_commit) and self.first_commit == other.first_commit
        same_machine = self.machine == other.machine
        in_place = same_machine and (self.path == other.path or self.inode == other.inode)
        if self.origin and other.origin:
            # Its remote has moved. Two projects that were started from one template share only their history.
            return in_place and same_history
        if in_place:
            return len(commits) < 2
        return same_history and (not same_machine or bool(self.origin or other.origin))


class ScopeClaim(Value):
    scope: str
    checkout: Checkout
    at: datetime


_CLAIMS = TypeAdapter(list[ScopeClaim])


def scope(call: Call, checkout: Checkout, claim: bool = True) -> str:
    """Return the scope of a repository. With `claim`, it is kept for that repository from now on."""
    home = call.runtime.home
    if known := next((c for c in claims(home) if c.checkout == checkout), None):
        return known.scope
    with (home.run / "repositories.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        made = claims(home)
        chosen = _choose(call, checkout, made)
        if claim and (call.reader.scopes is None or chosen in call.reader.scopes):
            write_atomically(home.repositories, _CLAIMS.dump_json(_with(made, checkout, chosen), indent=1))
    return chosen


def claims(home: Home) -> list[ScopeClaim]:
    """Return the claims, the oldest first."""
    try:
        return _CLAIMS.validate_json(home.repositories.read_bytes())
    except FileNotFoundError:
        return []
    except ValidationError as error:
        raise StoreError(f"{home.repositories} is damaged. Delete it: each repository then asks again.") from error


def _with(made: list[ScopeClaim], checkout: Checkout, chosen: str) -> list[ScopeClaim]:
    """A checkout's earlier state without an origin is dropped, or whatever is cloned there next would pass for it."""
    place = chosen, checkout.machine, checkout.path, ""
    earlier = [c for c in made if (c.scope, c.checkout.machine, c.checkout.path, c.checkout.origin) == place]
    at = earlier[0].at if earlier else clock.now()
    return [*(c for c in made if c not in earlier), ScopeClaim(scope=chosen, checkout=checkout, at=at)]


def _choose(call: Call, checkout: Checkout, made: list[ScopeClaim]) -> str:
    namesakes = [claim for claim in made if claim.checkout.name.casefold() == checkout.name.casefold()]
    if same := next((claim for claim in namesakes if checkout.is_same_repository(claim.checkout)), None):
        return same.scope
    taken = {claim.scope for claim in made}
    qualified = qualified_scope(checkout.name, checkout.origin or checkout.path)
    # A home that was restored from a backup has lost the list, and still holds the records.
    if checkout.name not in taken and (qualified in taken or not call.reader.has_scope(qualified)):
        return checkout.name
    if qualified not in taken:
        return qualified
    return f"{qualified}-{hashlib.sha256(ascii((checkout.label, len(made))).encode()).hexdigest()[:6]}"
