"""Changes to a host's files: shown first, written whole, and reversible."""

import difflib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from custodian.domain.errors import CustodianError
from custodian.files import write_atomically
from custodian.text.secrets.masking import mask
from custodian.transport.device import short_digest, state_folder

_OUR_TOKEN = re.compile(r"custodian_[\w.-]+_[0-9a-f]{56}")


@dataclass(frozen=True)
class Edit:
    """`add` and `remove` map a file's text to its new text. A missing file is empty, and so is one to delete."""

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]
    holds_token: bool = False
    # Wholly ours, so its lines are of no interest and it has no original.
    ours: bool = False


@dataclass(frozen=True)
class Change:
    edit: Edit
    before: str
    after: str
    undoing: bool

    def shown(self) -> str:
        path = self.edit.path
        if self.edit.ours:
            return f"{'Write' if self.after else 'Remove'} {path}\n"
        lines = difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=1, lineterm="")
        # A host's settings hold other programs' keys too.
        return f"Change {path}\n" + _OUR_TOKEN.sub("[secret]", mask("\n".join(list(lines)[2:]))) + "\n"


def plan(edits: Sequence[Edit], *, undo: bool) -> list[Change]:
    """Every file is read and understood before any is written."""
    changes = []
    for edit in edits:
        try:
            before = read(edit.path)
            after = _without(edit, before) if undo else edit.add(before)
        except ValueError as error:
            raise CustodianError(f"{edit.path} cannot be edited: {error}. Nothing was changed.") from error
        if after != before:
            changes.append(Change(edit, before, after, undo))
    return changes


def apply(changes: Sequence[Change]) -> None:
    for shown in changes:
        # Made again: the host may have written the file while the owner read the plan.
        for change in plan([shown.edit], undo=shown.undoing):
            _write(change)


def read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""


def _write(change: Change) -> None:
    edit, backup = change.edit, _backup(change.edit)
    if not change.undoing and not edit.ours:
        kept = {"original": _without(edit, change.before), "written": short_digest(change.after)}
        write_atomically(backup, json.dumps(kept), mode=0o600)
    # Settings are often links into a repository of dotfiles.
    target = edit.path.resolve()
    if change.after:
        write_atomically(target, change.after, mode=0o600 if edit.holds_token and not change.undoing else None)
    else:
        target.unlink(missing_ok=True)
    if change.undoing:
        backup.unlink(missing_ok=True)


def _without(edit: Edit, text: str) -> str:
    """The original, byte for byte, if nobody has changed the file since; else the file less our entries."""
    kept = json.loads(read(_backup(edit)) or "{}")
    return str(kept["original"]) if kept.get("written") == short_digest(text) else edit.remove(text)


def _backup(edit: Edit) -> Path:
    return state_folder("originals") / f"{short_digest(str(edit.path))}.json"
