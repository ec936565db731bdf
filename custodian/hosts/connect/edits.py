"""Changes to a host's files: shown first, written whole, and reversible."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from custodian.domain.errors import CustodianError
from custodian.files import write_atomically
from custodian.transport.device import short_digest, state_folder

_OUR_TOKEN = r"custodian_[\w.-]+_[0-9a-f]{56}"


class Edit(NamedTuple):
    """`add` and `remove` map a file's text to its new text. A missing file is empty, and so is one to delete."""

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]
    holds_token: bool = False
    # Such a file is wholly ours, so its lines are of no interest and it has no original.
    ours: bool = False


class FileChange(NamedTuple):
    edit: Edit
    before: str
    after: str
    undoing: bool

    def shown(self) -> str:
        # Hooks import this file with their host's, and need neither of these.
        import difflib

        from custodian.text.secrets.masking import mask

        path = self.edit.path
        if self.edit.ours:
            return f"{'Write' if self.after else 'Remove'} {path}\n"
        lines = difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=1, lineterm="")
        # A host's settings hold other programs' keys too.
        return f"Change {path}\n" + re.sub(_OUR_TOKEN, "[secret]", mask("\n".join(list(lines)[2:]))) + "\n"


def whole(path: Path, content: str, *, holds_token: bool = False) -> Edit:
    """Return the edit for a file that is wholly ours."""
    return Edit(path, lambda _: content, lambda _: "", holds_token=holds_token, ours=True)


def plan(edits: Sequence[Edit], *, undo: bool) -> list[FileChange]:
    """Every file is read and understood before any is written."""
    changes = []
    for edit in edits:
        try:
            before = read(edit.path)
            after = _without(edit, before) if undo else edit.add(before)
        except ValueError as error:
            raise CustodianError(f"{edit.path} cannot be edited: {error}. Nothing was changed.") from error
        if after != before:
            changes.append(FileChange(edit, before, after, undo))
    return changes


def apply(changes: Sequence[FileChange]) -> None:
    for shown in changes:
        # The edit is made again, since the host may have written the file while the owner read the plan.
        for change in plan([shown.edit], undo=shown.undoing):
            _write(change)


def read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""


def _write(change: FileChange) -> None:
    edit, backup = change.edit, _backup(change.edit)
    was_empty = _kept(edit).get("empty") or (edit.path.exists() and not change.before)
    if not change.undoing and not edit.ours:
        kept = {"original": _without(edit, change.before), "written": short_digest(change.after), "empty": was_empty}
        write_atomically(backup, json.dumps(kept), mode=0o600)
    # Settings are often links into a repository of dotfiles.
    target = edit.path.resolve()
    if change.after or was_empty:
        write_atomically(target, change.after, mode=0o600 if edit.holds_token and not change.undoing else None)
    else:
        target.unlink(missing_ok=True)
    if change.undoing:
        backup.unlink(missing_ok=True)
    if change.undoing and edit.ours and edit.path.parent.name.startswith("custodian"):
        _remove_if_empty(edit.path.parent)


def _remove_if_empty(plugin: Path) -> None:
    with suppress(OSError):
        for compiled in plugin.glob("__pycache__/*.pyc"):
            compiled.unlink()
        (plugin / "__pycache__").rmdir()
    with suppress(OSError):
        plugin.rmdir()


def _without(edit: Edit, text: str) -> str:
    """Return the original byte for byte if nobody has changed the file since, or else the file without our entries."""
    kept = _kept(edit)
    return str(kept["original"]) if kept.get("written") == short_digest(text) else edit.remove(text)


def _kept(edit: Edit) -> dict[str, Any]:
    return dict(json.loads(read(_backup(edit)) or "{}"))


def _backup(edit: Edit) -> Path:
    return state_folder("originals") / f"{short_digest(str(edit.path))}.json"
