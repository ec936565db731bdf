"""The owner's login: one key in a file that only the daemon's Unix user can read, and sessions signed with it."""

import hmac
import secrets
from datetime import timedelta

from custodian import clock
from custodian.config.home import Home
from custodian.files import write_atomically

SESSION = timedelta(days=30)
_IN_A_LINK = "#key="


class Login:
    def __init__(self, home: Home) -> None:
        self._file = home.path / "ui.key"
        self._ended = home.path / "ui.ended"

    @property
    def key(self) -> str:
        """Read each time, so that a new key ends every session at once, in whichever process serves them."""
        written = self._file.read_text().strip() if self._file.exists() else ""
        return written or self.renew()

    @property
    def cookie(self) -> str:
        """Browsers share cookies between ports, so each home has a name of its own."""
        return f"custodian_{self._signed('cookie')[:8]}"

    def renew(self) -> str:
        key = secrets.token_urlsafe(32)
        write_atomically(self._file, key + "\n", mode=0o600)
        return key

    def link(self, address: str) -> str:
        """A browser sends the part after # to no server, so no proxy's log holds the key."""
        return f"{address}/login{_IN_A_LINK}{self.key}"

    def begin(self, offered_key: str) -> str | None:
        """Return a new session, if the key is right. People also paste the whole link."""
        if not _same(offered_key.rpartition(_IN_A_LINK)[2].strip(), self.key):
            return None
        claim = f"{int((clock.now() + SESSION).timestamp())}.{secrets.token_hex(8)}"
        return f"{claim}.{self._signed(f'session {claim}')}"

    def admits(self, session: str) -> bool:
        claim, _, signature = session.rpartition(".")
        if not _same(signature, self._signed(f"session {claim}")):
            return False
        return _is_unexpired(claim) and claim not in self._ended_claims()

    def end(self, session: str) -> None:
        """A signature cannot be withdrawn, so the session is listed until it would have expired."""
        claims = [*filter(_is_unexpired, self._ended_claims()), session.rpartition(".")[0]]
        write_atomically(self._ended, "\n".join(claims) + "\n", mode=0o600)

    def form_token(self, session: str) -> str:
        return self._signed(f"form {session}")

    def sent_by_own_page(self, session: str, token: str) -> bool:
        return _same(token, self.form_token(session))

    def _ended_claims(self) -> list[str]:
        return self._ended.read_text().split() if self._ended.exists() else []

    def _signed(self, message: str) -> str:
        return hmac.new(self.key.encode(), message.encode(errors="replace"), "sha256").hexdigest()


def _is_unexpired(claim: str) -> bool:
    return int(claim.partition(".")[0]) > clock.now().timestamp()


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
