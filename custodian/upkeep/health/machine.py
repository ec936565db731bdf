"""Checks of the daemon and what it stands on. None needs the database."""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from custodian import operations as ops
from custodian.domain.errors import CustodianError, UnreachableError
from custodian.intake.inbox.folder import Inbox
from custodian.transport import local_socket
from custodian.upkeep.canary import inbox_was_replaced
from custodian.upkeep.health.findings import RESTART, START, Checkup, HealthFinding, broken, news, some, span

ANSWER_SECONDS = 20
# The first start downloads and converts the models.
_LONGEST_START_SECONDS = 1800
# The daemon writes its status between batches, every few seconds.
_LONGEST_SILENCE = timedelta(minutes=10)
_LONGEST_WAIT = timedelta(minutes=30)
# This much must be free beyond the room for a backup and for a log as large as the database. A small disk needs a share
# instead.
_SPARE_BYTES, _SPARE_SHARE = 500_000_000, 0.1
# What people and file managers leave in a shared folder.
_HARMLESS = ("readme", "desktop.ini", "thumbs.db")
_NVIDIA_DRIVER = Path("/proc/driver/nvidia/version")


def daemon(checkup: Checkup) -> Iterator[HealthFinding]:
    home, status = checkup.runtime.home, checkup.status
    if checkup.pid is None:
        yield broken("daemon", "The daemon is not running, so nothing is taken in and no job runs.", START)
    elif status is None:
        if time.time() - home.lock.stat().st_mtime > _LONGEST_START_SECONDS:
            yield broken("daemon", "The daemon holds the lock, but has never said that it is ready.", RESTART)
        else:
            yield news("daemon", "The daemon is starting.")
    else:
        if not _answers(home.read_socket):
            yield broken("daemon", "The daemon is running, but does not answer on its socket.", RESTART)
        elif (silence := checkup.uptime.awake_since(status.at)) > _LONGEST_SILENCE:
            yield broken("daemon", f"The daemon has shown no progress for {span(silence)}.", RESTART)
        for fault in status.faults:
            yield broken("daemon", fault, "Remove that cause; the daemon keeps trying. Its log says more.")


def inbox(checkup: Checkup) -> Iterator[HealthFinding]:
    home = checkup.runtime.home
    for folder in (home.inbox, home.receipts):
        if not folder.is_dir():
            fix = f"Move whatever has that name away, and make it a folder again: `mkdir {folder}`."
            yield broken("inbox", f"{folder} is missing, or was replaced by something that is not a folder.", fix)
        # The mode is checked as well, since root may write anywhere, and agents may not.
        elif not os.access(folder, os.W_OK | os.X_OK) or not folder.stat().st_mode & stat.S_IWUSR:
            fix = f"Give it back to the daemon's user, and `chmod u+rwx {folder}`."
            yield broken("inbox", f"{folder} is not writable.", fix)
    if checkup.status and home.inbox.is_dir() and inbox_was_replaced(home):
        fix = "Move over any files left in the old folder, point sync tools here, then `custodian job run canary`."
        yield broken("inbox", "The inbox was replaced by another folder since the canary last went through it.", fix)


def backlog(checkup: Checkup) -> Iterator[HealthFinding]:
    inboxes = Inbox.all_of(checkup.runtime.home)
    arrivals = [moment for box in inboxes for moment in _arrival_times(box)]
    if arrivals and not checkup.status:
        yield news("backlog", f"{len(arrivals)} file(s) wait in the inbox. None is lost.")
    elif arrivals and (age := checkup.uptime.awake_since(datetime.fromtimestamp(min(arrivals), UTC))) > _LONGEST_WAIT:
        fix = "Unless a large import is under way, see whether a program still has it open, and read the daemon's log."
        yield broken("backlog", f"The inbox has a backlog of {len(arrivals)} file(s), the oldest for {span(age)}.", fix)
    strays = [name for box in inboxes for name in box.strays() if not Path(name).name.lower().startswith(_HARMLESS)]
    if strays:
        fix = (
            "Rename them to .json or .jsonl, let the daemon read their folder, `custodian import` them or remove them."
        )
        yield broken("backlog", f"Files in the inbox that will never be read: {some(strays)}.", fix)


def disk(checkup: Checkup) -> Iterator[HealthFinding]:
    home = checkup.runtime.home
    size = home.database.stat().st_size if home.database.exists() else 0
    by_device = {path.stat().st_dev: path for path in (home.backups, home.inbox, home.path) if path.exists()}
    for path in by_device.values():
        usage, files = shutil.disk_usage(path), os.statvfs(path)
        needed = 2 * size + min(_SPARE_BYTES, usage.total * _SPARE_SHARE)
        if usage.free < needed:
            fix = f"Free at least {(needed - usage.free) / 1e6:,.0f} MB. Submissions wait in the inbox meanwhile."
            yield broken("disk", f"The disk of {path} is full, or nearly: {usage.free / 1e6:,.0f} MB are free.", fix)
        elif files.f_files and not files.f_favail:
            yield broken("disk", f"The disk of {path} is full: it has no inodes left.", "Remove some small files.")


def gpu(checkup: Checkup) -> Iterator[HealthFinding]:
    if not checkup.status or checkup.runtime.settings.device == "cpu":
        return
    accept = 'To stay on the CPU, set device = "cpu".'
    if problem := checkup.status.device_problem:
        meanwhile = "The models run on the CPU meanwhile, and the GPU is tried again by itself."
        yield broken("gpu", f"{problem} {meanwhile}", f"Free its memory, or check its driver. {accept}")
    elif checkup.status.device != "cpu":
        return
    # The first release chose Apple's GPU unasked, so no longer using it is not a fault.
    elif (before := checkup.uptime.accelerator) and before != "mps":
        fix = f"Check the GPU's driver, and restart the daemon. {accept}"
        yield broken("gpu", f"The models ran on the GPU ({before}) before, and have fallen back to the CPU.", fix)
    elif _NVIDIA_DRIVER.exists():
        yield news("gpu", f"This machine has an NVIDIA driver, but the models run on the CPU. {accept}")


def _arrival_times(box: Inbox) -> Iterator[float]:
    """Yield when each waiting file arrived.

    That is its last change of status, since rsync and its like keep a file's old time of modification.
    """
    yield from (status.st_ctime for _, status in box.arrivals())
    for claim in box.claims():
        with suppress(FileNotFoundError):
            yield claim.path.lstat().st_ctime


def _answers(socket: Path) -> bool:
    try:
        local_socket.call(socket, ops.ping.name, timeout=ANSWER_SECONDS)
    except (UnreachableError, local_socket.LostReplyError):
        return False
    except CustodianError:
        # A refusal is an answer. Its cause is another check's to name.
        pass
    return True
