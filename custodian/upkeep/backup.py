"""Backups: made online, proved before they count, rotated, and restored without losing what they replace."""

import hashlib
import re
import shutil
import threading
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import structlog

from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError, NotFoundError, StoreError
from custodian.domain.record import Value
from custodian.files import flush
from custodian.owner import traces
from custodian.owner.purge import backups_holding, purge_again, purge_in_copy, remembered
from custodian.runtime.process import Runtime
from custodian.store import backup as copies
from custodian.store.connections import open_writer
from custodian.store.database import DatabaseError
from custodian.store.lock import writer_lock

# The name holds the start of the file's SHA-256, so that health notices damage without a second file to trust.
_NAME = re.compile(r"custodian-(\d{8}T\d{6}Z)-([0-9a-f]{12})\.db")
_STAMP = "%Y%m%dT%H%M%S"
_RESTORING = "`custodian backup restore`"
_UNPROVED = "unproved.db"
_ONE_PURGE_AT_A_TIME = threading.Lock()

log = structlog.get_logger()


@dataclass(frozen=True)
class Backup:
    path: Path
    at: datetime
    digest: str

    def is_intact(self) -> bool:
        """Return whether it is, byte for byte, the file that was proved."""
        return _digest(self.path) == self.digest


class Restored(Value):
    backup: Path
    kept: Path | None
    passed_over: list[Path]
    purged_again: int


class BackupsPurged(Value):
    purged_backups: list[Path]
    still_in_backups: list[Path]
    warnings: list[str]


def backups(home: Home) -> list[Backup]:
    """Return the backups, the newest first."""
    named = ((path, _NAME.fullmatch(path.name)) for path in home.backups.glob("*.db"))
    found = [Backup(path, datetime.fromisoformat(name[1]), name[2]) for path, name in named if name]
    return sorted(found, key=lambda backup: (backup.at, backup.path.stat().st_mtime_ns), reverse=True)


def back_up(runtime: Runtime) -> str:
    """Copy, prove the copy, and only then let older ones go."""
    home = runtime.home
    while not (path := _copy_unless_purged(runtime)):
        log.info("a purge came during the backup, which starts again")
    flush(home.backups)
    (home.backups / _UNPROVED).unlink(missing_ok=True)
    surplus = _surplus([backup for backup in backups(home) if backup.at <= clock.now()], runtime.settings)
    for backup in surplus:
        backup.path.unlink()
    return f"Made and verified {path.name} ({path.stat().st_size / 1e6:.1f} MB), and removed {len(surplus)} older."


def purge_backups(runtime: Runtime) -> BackupsPurged:
    """Erase all that was ever purged from each backup, which keeps the rest, and from Litestream's folder."""
    home, purged, left, warnings = runtime.home, [], [], []
    with _ONE_PURGE_AT_A_TIME:
        ids = remembered(home)
        for path in backups_holding(home, ids) if ids else ():
            try:
                purged.append(_purge_backup(home, path, ids))
            except (CustodianError, DatabaseError, OSError) as error:
                left.append(path)
                warnings.append(f"{path} may hold purged text, and could not be changed. Delete it. {error}")
    if ids and traces.remove_litestream_folder(runtime):
        warnings.append(traces.REPLICA)
    warnings += traces.warnings(runtime) if ids else []
    return BackupsPurged(purged_backups=purged, still_in_backups=left, warnings=warnings)


def restore(runtime: Runtime, path: Path | None = None) -> Restored:
    """Put a backup, by default the newest sound one, in the database's place. The database may be unreadable."""
    home = runtime.home
    home.make_folders()
    draft = home.restore_draft
    with writer_lock(home.lock, _RESTORING):
        source, passed_over = (_named(home, path), []) if path else _newest_intact(home)
        try:
            _start_afresh(draft)
            shutil.copyfile(source, draft)
            if problems := copies.problems(draft):
                raise StoreError(f"{source} does not verify, so nothing was changed. {problems[0]} Name another.")
            flush(draft)
            runtime.close_readers()
            kept = _swap(home, draft)
        finally:
            draft.unlink(missing_ok=True)
    with runtime.as_writer(_RESTORING):
        purged = purge_again(runtime)
    return Restored(
        backup=source, kept=kept, passed_over=passed_over, purged_again=len(purged.records) if purged else 0
    )


def _copy_unless_purged(runtime: Runtime) -> Path | None:
    """Make a verified copy, or return None if something was purged meanwhile.

    The copy may then hold it, and the purge has removed the draft.
    """
    home, draft = runtime.home, runtime.home.backup_draft
    with runtime.exclusive():
        purged = remembered(home)
        _start_afresh(draft)
    try:
        with runtime.reading() as reader:
            copies.copy(reader, draft)
        problems, digest = copies.problems(draft), _digest(draft)
        with runtime.exclusive():
            if remembered(home) != purged:
                return None
            if problems:
                # Even a damaged copy may be the only one of the latest records.
                unproved = draft.replace(home.backups / _UNPROVED)
                raise StoreError(f"The copy does not verify, and is kept as {unproved}. {problems[0]}")
            return draft.replace(home.backups / f"custodian-{_stamp()}-{digest}.db")
    except (OSError, DatabaseError):
        if remembered(home) == purged:
            raise
        return None
    finally:
        _remove(draft)


def _purge_backup(home: Home, path: Path, ids: list[str]) -> Path:
    """Purge a backup in a draft, which is verified before it takes the backup's place.

    Return the new name, which has the new digest.
    """
    draft = home.purge_draft
    try:
        _start_afresh(draft)
        shutil.copyfile(_named(home, path), draft)
        with closing(open_writer(draft)) as copy:
            purge_in_copy(copy, ids)
        copies.fold_log(draft)
        if problems := copies.problems(draft):
            raise StoreError(problems[0])
        flush(draft)
        named = _NAME.fullmatch(path.name)
        renamed = draft.replace(path.with_name(f"custodian-{named[1]}-{_digest(draft)}.db") if named else path)
    finally:
        _remove(draft)
    flush(path.parent)
    if renamed != path:
        path.unlink()
    return renamed


def _surplus(newest_first: list[Backup], settings: Settings) -> list[Backup]:
    weekly: dict[tuple[int, int], Backup] = {}
    for backup in newest_first:
        weekly.setdefault(backup.at.isocalendar()[:2], backup)
    kept = [*newest_first[: settings.keep_backups], *list(weekly.values())[: settings.keep_weekly_backups]]
    return [backup for backup in newest_first if backup not in kept]


def _named(home: Home, path: Path) -> Path:
    source = path if path.exists() else home.backups / path
    if not source.is_file():
        raise NotFoundError(f"There is no backup {path}. `custodian backup list` shows them.")
    if (name := _NAME.fullmatch(source.name)) and _digest(source) != name[2]:
        raise StoreError(f"{source} has changed since it was made, so nothing was restored. Name another.")
    if (log := _beside(source, "-wal")).exists() and log.stat().st_size:
        raise StoreError(f"Part of {source} is in {log.name}. Open it once with the sqlite3 command to fold that in.")
    return source


def _newest_intact(home: Home) -> tuple[Path, list[Path]]:
    damaged: list[Path] = []
    for backup in backups(home):
        if backup.is_intact():
            return backup.path, damaged
        damaged.append(backup.path)
    raise NotFoundError(f"There is no intact backup in {home.backups}. Name a copy from elsewhere.")


def _swap(home: Home, draft: Path) -> Path | None:
    """Keep the database with its write-ahead log, which would corrupt the restored one if it stayed."""
    kept = None
    if home.database.exists():
        kept = home.backups / f"replaced-{_stamp()}-{_digest(home.database)}.db"
        for suffix in ("", "-wal"):
            if (part := _beside(home.database, suffix)).exists() and (not suffix or part.stat().st_size):
                flush(Path(shutil.copy(part, _beside(kept, suffix))))
        flush(home.backups)
        copies.fold_log(kept)
        shutil.copymode(home.database, draft)
    for suffix in ("-wal", "-shm"):
        _beside(home.database, suffix).unlink(missing_ok=True)
    draft.replace(home.database)
    flush(home.path)
    return kept


def _start_afresh(draft: Path) -> None:
    _remove(draft)
    draft.touch(0o600)


def _remove(draft: Path) -> None:
    for suffix in ("", "-journal", "-wal", "-shm"):
        _beside(draft, suffix).unlink(missing_ok=True)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _stamp() -> str:
    return f"{clock.now().astimezone(UTC):{_STAMP}}Z"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
