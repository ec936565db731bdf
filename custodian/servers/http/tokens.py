"""One token per agent. Only its hash is kept, and outside the database, so that a restore revives no revoked token."""

import fcntl
import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from pydantic import BaseModel, Field, ValidationError

from custodian import clock
from custodian.config.home import Home
from custodian.domain.errors import CustodianError, NotFoundError, RefusedError, StoreError
from custodian.domain.record import Value
from custodian.files import write_atomically

# The name becomes a folder in the spool. With no dot in it, intake never takes it for a temporary file.
_AGENT = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_RESERVED = ("custodian", "owner")


class Grant(Value):
    """What a token allows."""

    agent: str
    scopes: list[str] | None = Field(description="null: every scope")
    read_only: bool
    created_at: datetime


class _Stored(BaseModel):
    memory: str = Field(default_factory=lambda: secrets.token_hex(4))
    grants: dict[str, Grant] = Field(default={}, description="by the hash of the token")

    def drop(self, agent: str) -> bool:
        before = len(self.grants)
        self.grants = {digest: grant for digest, grant in self.grants.items() if grant.agent != agent}
        return len(self.grants) < before


class TokenFile:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.path / "tokens.json"

    def add(self, agent: str, scopes: Sequence[str] = (), *, read_only: bool = False, replace: bool = False) -> str:
        """Return a new token, which cannot be shown again."""
        if not _AGENT.fullmatch(agent) or agent.lower() in _RESERVED:
            raise CustodianError(
                f"{agent!r} cannot name an agent. Use up to 64 letters, digits, - and _, and not "
                f"{' or '.join(_RESERVED)}."
            )
        named = list(dict.fromkeys(scope.strip() for scope in scopes))
        if "" in named:
            raise CustodianError("A scope is empty. Name one, or leave --scope out to allow all.")
        with self._editing() as stored:
            if stored.drop(agent) and not replace:
                raise RefusedError(f"{agent} has a token already. Use --replace to revoke it and make a new one.")
            token = f"custodian_{agent}_{stored.memory}{secrets.token_hex(24)}"
            grant = Grant(agent=agent, scopes=named or None, read_only=read_only, created_at=clock.now())
            stored.grants[_hash(token)] = grant
        return token

    def revoke(self, agent: str) -> None:
        with self._editing() as stored:
            if not stored.drop(agent):
                raise NotFoundError(f"{agent} has no token. `custodian token list` shows who has.")

    def grants(self) -> list[Grant]:
        return sorted(self._load().grants.values(), key=lambda grant: grant.agent)

    def find(self, token: str) -> Grant | None:
        """Find a token's grant. The file is read afresh each time, so that revoking takes effect at once."""
        digest = _hash(token)
        return next((grant for kept, grant in self._load().grants.items() if hmac.compare_digest(kept, digest)), None)

    def _load(self) -> _Stored:
        try:
            return _Stored.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return _Stored()
        except PermissionError as error:
            raise StoreError(f"{self._path} cannot be read. Tokens are managed as the daemon's Unix user.") from error
        except ValidationError as error:
            raise StoreError(f"{self._path} is damaged. Remove it, and make the tokens again.") from error

    @contextmanager
    def _editing(self) -> Iterator[_Stored]:
        self._home.require()
        folder = os.open(self._home.path, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            stored = self._load()
            yield stored
            write_atomically(self._path, stored.model_dump_json(indent=2), mode=0o600)
            if os.geteuid() == 0:
                # A file that was made with sudo must stay readable for the daemon.
                os.chown(self._path, self._home.database.stat().st_uid, -1)
        finally:
            os.close(folder)


def _hash(token: str) -> str:
    # 192 random bits need no salt and no slow hash.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
