"""The three ways in which a path comes into memory: as entries, as a whole export, or as a folder that is followed."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from custodian import clock
from custodian import operations as ops
from custodian.client.local import Local
from custodian.domain.transfer import ALREADY_THERE, NOT_EMPTY
from custodian.hosts.scopes import Scopes
from custodian.importing import run
from custodian.importing.formats import detect
from custodian.importing.plan import plan
from custodian.importing.report import Report, Summary, report_on
from custodian.importing.source import Options
from custodian.operations.declaring import as_typed
from custodian.owner.export_file import is_export
from custodian.transport.device import short_digest


@dataclass(frozen=True)
class Importer:
    """`drain` takes the inbox in when no daemon does. `progress` shows a step, with its size if that is known."""

    local: Local
    dry_run: bool
    drain: Callable[[run.Advance], None]
    progress: run.Progress

    def bring_entries(self, path: Path, options: Options) -> Report:
        self._make_home(path)
        scopes = Scopes(self.local.read, short_digest(str(self.local.home.path)), claim=not self.dry_run)
        planned = plan(detect.read(path, replace(options, scope_of=scopes.of)), options.zone)
        if self.local.home.database.exists():
            run.look_up(planned.entries, self.local)
            run.settle_kinds(planned.entries, self.local, self.progress)
        if self.dry_run:
            return report_on(planned, None, dry_run=True)
        batch = f"import-{clock.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        with self.progress("Importing", sum(not entry.known for entry in planned.entries)) as advance:
            run.send(planned.entries, batch, self.local, self.drain, advance)
        changed = any(entry.outcome != ALREADY_THERE for entry in planned.entries)
        return report_on(planned, batch if changed else None, dry_run=False)

    def restore(self, path: Path) -> Summary | None:
        """None if it is no export, or if the home is not empty, so that its records can only join what is there."""
        if not (path.is_file() and is_export(path)):
            return None
        self._make_home(path)
        if not self.local.home.database.exists():
            return None
        with self.progress("Restoring", None):
            outcome, records = ops.restore_export(path=path.resolve(), dry_run=self.dry_run).via(self.local.act).value
        return None if outcome == NOT_EMPTY else Summary(batch=None, dry_run=self.dry_run, outcomes={outcome: records})

    def follow(self, folder: Path, mark: str) -> Summary:
        if self.dry_run:
            from custodian.intake.note_folders import notes_in

            return Summary(batch=None, dry_run=True, outcomes={"notes": sum(1 for _ in notes_in(folder))})
        self._make_home(folder)
        with self.progress("Reading the notes", None):
            outcomes = ops.follow_folder(folder=folder, mark=as_typed(mark)).via(self.local.act).json
        return Summary(batch=None, dry_run=False, outcomes=outcomes)

    def _make_home(self, source: Path) -> None:
        """An import may be the first command that someone runs."""
        if not self.dry_run and source.exists() and not self.local.home.database.exists():
            self.local.create_home(run.ROLE)
