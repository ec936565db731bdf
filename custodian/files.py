"""Writing files so that no reader sees half of one, and finding the files that ship with the package."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: Path, content: str | bytes, *, mode: int | None = None) -> None:
    """Write under a hidden name, flush to disk, then rename. A file that is replaced keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, mode) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """Yield a file to write in pieces, which takes the place of `path` only once it is whole."""
    if mode is None and path.exists():
        mode = path.stat().st_mode & 0o777
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            yield file
            file.flush()
            _sync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def flush(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, would survive a loss of power."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """Flush a file all the way to the disk.

    On macOS, fsync leaves the data in the drive's cache, but some network file systems offer nothing better.
    """
    if full := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full)
            return
    os.fsync(descriptor)


def identity(path: Path) -> tuple[int, int] | None:
    """Return the device and inode of the file that has this name now, if there is one."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino


def shipped(name: str) -> Path:
    """Return the folder prompts/, ops/ or schema/.

    It lies inside the package in a wheel, and beside it in a checkout.
    """
    package = Path(__file__).parent
    installed = package / "data" / name
    return installed if installed.exists() else package.parent / name
