"""The home: the one folder that holds everything Custodian keeps."""

import os
from pathlib import Path

from custodian.domain.errors import StoreError


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """Use `path` if it is given, or else CUSTODIAN_HOME, or else the platform's data folder."""
        named = Path(path or os.environ.get("CUSTODIAN_HOME") or _platform_folder())
        try:
            self.path = named.expanduser().absolute()
        except RuntimeError as error:
            raise StoreError(f"The home {named} starts with the name of no user. Give its full path.") from error
        self.config = self.path / "config.toml"
        self.database = self.path / "custodian.db"
        self.inbox = self.path / "inbox"
        self.receipts = self.path / "receipts"
        self.rejected = self.path / "rejected"
        self.views = self.path / "views"
        self.reports = self.path / "reports"
        self.backups = self.path / "backups"
        # Submissions that came over HTTP wait here, in a folder for each agent. Only the daemon can write here.
        self.spool = self.path / "spool"
        self.spool_receipts = self.receipts / ".http"
        # This file lists the ids of purged records. It lies outside the database, so that it outlives a restore.
        self.purges = self.path / "purges.jsonl"
        # This file says which repository has which scope.
        self.repositories = self.path / "repositories.json"
        # These are copies of the database while they are being made, restored or purged.
        self.backup_draft = self.backups / ".draft.tmp"
        self.restore_draft = self.path / ".restoring.tmp"
        self.purge_draft = self.backups / ".purging.tmp"
        self.run = self.path / "run"
        self.lock = self.run / "writer.lock"
        self.status = self.run / "status.json"
        # This file exists from a purge until the write-ahead log, which still holds the old pages, has been emptied.
        self.wal_to_empty = self.run / "wal-to-empty"
        self.read_socket = self.run / "read.sock"
        self.owner_socket = self.run / "owner.sock"

    def make_folders(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.inbox, self.receipts, self.rejected, self.views, self.reports, self.backups, self.run):
            folder.mkdir(exist_ok=True)
        self.spool.mkdir(mode=0o700, exist_ok=True)

    def require(self) -> None:
        if not self.database.exists():
            raise StoreError(f"There is no memory in {self.path}. Run `custodian init`, or name another with --home.")


def _platform_folder() -> str:
    from platformdirs import user_data_dir

    return user_data_dir("custodian")
