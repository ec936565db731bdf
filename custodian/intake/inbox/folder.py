"""The inbox as a folder: which files have arrived, claiming one, and telling whether its writer is done."""

import fcntl
import os
import pwd
import re
import secrets
import shutil
import signal
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from custodian.config.home import Home

CLAIMED = ".claimed"
# This folder takes the files that could not be read, and so could not be masked and copied to rejected/.
REFUSED = ".refused"
SUFFIXES = (".json", ".jsonl", ".ndjson")
# Syncthing's temporary names start with ~ on Windows, and editors' lock files with ~ or #.
_LEFT_ALONE = re.compile(r"^[.~#]|(\.tmp|\.part|\.partial|\.filepart|\.crdownload|\.swp|~)$", re.IGNORECASE)
# The name stays as the first release wrote it, since an upgrade may find such a file.
_ATTEMPTS = ".strikes"


def left_alone(name: str) -> bool:
    return bool(_LEFT_ALONE.search(name))


@dataclass(frozen=True)
class Inbox:
    folder: Path
    receipts: Path
    channel: str

    @staticmethod
    def all_of(home: Home) -> list["Inbox"]:
        return [Inbox(home.inbox, home.receipts, "inbox"), Inbox(home.spool, home.spool_receipts, "http")]

    def arrivals(self) -> list[tuple[str, os.stat_result]]:
        """Return the relative name and own status of each file that waits. Links are listed, never followed."""
        return [(name, status) for name, status in _walk(self.folder) if name.lower().endswith(SUFFIXES)]

    def strays(self) -> list[str]:
        """Return files that will never be read, because of their extension."""
        return [name for name, _ in _walk(self.folder) if not name.lower().endswith(SUFFIXES)]

    def claim(self, name: str, source: Path | None = None) -> "Claim | None":
        """Move a file out of its sender's reach, which frees its name. None if it has gone."""
        claim = Claim(self, f"{time.time_ns():x}{secrets.token_hex(3)}", name)
        claim.path.parent.mkdir(parents=True)
        try:
            (source or self.folder / name).rename(claim.path)
        except OSError as error:
            claim.release()
            if isinstance(error, FileNotFoundError):
                return None
            raise
        return claim

    def claims(self) -> list["Claim"]:
        """Return the files that are claimed and not finished, oldest first."""
        found = (name.partition("/") for name, _ in _walk(self.folder / CLAIMED))
        return [Claim(self, token, name) for token, _, name in sorted(found) if name]

    def recover(self) -> list["Claim"]:
        """Return the claims that an earlier run left unfinished. Only the writer calls this."""
        folder = self.folder / CLAIMED
        for loose in [name for name, _ in _walk(folder) if "/" not in name]:
            self.claim(loose, folder / loose)
        claims = self.claims()
        in_use = {claim.token for claim in claims}
        for path in folder.glob("*"):
            if path.name not in in_use and not left_alone(path.name):
                shutil.rmtree(path, ignore_errors=True)
        return claims


@dataclass(frozen=True)
class Claim:
    """A file at .claimed/TOKEN/NAME. The token outlives a crash, and ties each item to its decision."""

    inbox: Inbox
    token: str
    name: str

    @property
    def folder(self) -> Path:
        return self.inbox.folder / CLAIMED / self.token

    @property
    def path(self) -> Path:
        return self.folder / self.name

    def read(self, limit: int) -> bytes:
        with os.fdopen(_open_regular(self.path), "rb") as file:
            return file.read(limit)

    def sender(self, status: os.stat_result) -> str:
        """Return the file's Unix owner or, in the spool, the agent whose token wrote it."""
        return self.name.partition("/")[0] if self.inbox.channel == "http" else _user_name(status.st_uid)

    def attempts(self) -> tuple[int, int]:
        """Return the item at which the daemon keeps crashing, and how often it has.

        Each byte of the counting file is one attempt.
        """
        for path in self.folder.glob(f"{_ATTEMPTS}.*"):
            return int(path.suffix[1:]), path.stat().st_size
        return 0, 0

    def set_attempts(self, item: int, count: int) -> None:
        for path in self.folder.glob(f"{_ATTEMPTS}.*"):
            path.unlink()
        if count:
            (self.folder / f"{_ATTEMPTS}.{item}").write_bytes(b"x" * count)

    def put_back(self) -> bool:
        """Return an unfinished file to its name, where its writer expects it, unless the name is in use again."""
        try:
            os.link(self.path, self.inbox.folder / self.name, follow_symlinks=False)
        except OSError:
            return False
        self.release()
        return True

    def set_aside(self) -> Path:
        place = self.inbox.folder / REFUSED / self.token / self.name
        place.parent.mkdir(parents=True, exist_ok=True)
        return self.path.rename(place)

    def release(self) -> None:
        shutil.rmtree(self.folder)


def open_for_writing(path: Path) -> bool | None:
    """Return whether any process has this regular file open to write, or None where the system cannot tell.

    Linux refuses a read lease on such a file. Only the file's owner, or a process with CAP_LEASE, may ask for one.
    """
    if not hasattr(fcntl, "F_SETLEASE"):
        return None
    try:
        descriptor = _open_regular(path)
    except OSError:
        return None
    try:
        # A writer that comes during the lease raises a signal. The default one would end the daemon.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return None if _on_a_network(descriptor) else True
    except OSError:
        return None
    finally:
        os.close(descriptor)
    return False


def _on_a_network(descriptor: int) -> bool:
    """Return whether the file is on NFS or SMB, which refuse leases even on files that nobody is writing."""
    device = os.fstat(descriptor).st_dev
    with suppress(OSError):
        for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
            if line.split()[2] == f"{os.major(device)}:{os.minor(device)}":
                return line.partition(" - ")[2].startswith(("nfs", "cifs", "smb"))
    return False


def _open_regular(path: Path) -> int:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise OSError(f"{path.name} is not a regular file")
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)


def _walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    folders = [""]
    while folders:
        prefix = folders.pop()
        try:
            entries = list(os.scandir(root / prefix))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except PermissionError:
            # The folder is listed as a stray, so that health names it and the other folders go on.
            yield prefix or ".", (root / prefix).lstat()
            continue
        for entry in entries:
            if left_alone(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{prefix}{entry.name}/")
            else:
                with suppress(FileNotFoundError):
                    yield prefix + entry.name, entry.stat(follow_symlinks=False)


@cache
def _user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
