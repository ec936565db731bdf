"""Brings the files up to date, rendering only those whose records have changed."""

import os
import stat
import threading
import zlib
from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from custodian import clock
from custodian.config.views import ViewsSettings
from custodian.files import write_atomically
from custodian.runtime.process import Runtime
from custodian.store.pages import membership
from custodian.store.reader import Reader
from custodian.upkeep.views.plan import View, plan

READ_ONLY = 0o444
MANIFEST = ".manifest.json"
_FOLDERS = ("facts", "journal", "wiki")
# The background thread and reflection may both get here.
_one_at_a_time = threading.Lock()


class Manifest(BaseModel):
    """What the files were built from. Paths are kept as digests, since a name may be purged."""

    decision: int = 0
    stamp: str = ""
    at: datetime | None = None
    # The signature of each view that is up to date, whether or not it has a file.
    current: dict[str, int] = {}
    files: set[str] = set()


def build(runtime: Runtime, must_stop: Callable[[], bool]) -> int:
    """Bring the views up to date, and return how many files were written.

    What `must_stop` leaves undone is remembered for the next pass.
    """
    if not runtime.settings.views:
        return 0
    with _one_at_a_time:
        path = runtime.home.views / MANIFEST
        manifest = _load(path)
        try:
            return _Pass(runtime, manifest).run(must_stop)
        finally:
            write_atomically(path, manifest.model_dump_json())


class _Pass:
    def __init__(self, runtime: Runtime, manifest: Manifest) -> None:
        self._runtime, self._manifest, self._root = runtime, manifest, runtime.home.views

    def run(self, must_stop: Callable[[], bool]) -> int:
        with self._runtime.reading() as reader:
            views = {_key(reader, view.path): view for view in plan(reader, self._runtime.settings)}
            found = self._root.rglob("*.md")
            on_disk = {_key(reader, path.relative_to(self._root).as_posix()): path for path in found}
            self._forget_changed(reader, views)
        manifest = self._manifest
        # After a crash, the manifest may lack files that were written.
        manifest.files |= {key for key in on_disk.keys() - manifest.files if self._is_a_view(on_disk[key])}
        gone = [on_disk[key] for key in (manifest.files - views.keys()) & on_disk.keys()]
        for path in gone:
            path.unlink(missing_ok=True)
        for key in [*(manifest.files - on_disk.keys()), *_linking_to(gone, on_disk)]:
            manifest.current.pop(key, None)
        manifest.files &= views.keys()
        written = 0
        for key, view in views.items():
            if key not in manifest.current:
                if view.members is not None and must_stop():
                    break
                written += self._refresh(key, view)
        self._remove_empty_folders()
        return written

    def _forget_changed(self, reader: Reader, views: dict[str, View]) -> None:
        manifest, now = self._manifest, clock.now()
        changed = np.zeros(reader.last_record() + 1, np.bool_)
        if manifest.at and manifest.stamp == self._stamp(reader, manifest.decision):
            changed[membership.changed_since(reader, manifest.decision, manifest.at, now)] = True
        else:
            changed[:] = True
        regrouped = membership.regrouped_since(reader, manifest.decision)
        manifest.current = {
            key: signature
            for key, signature in manifest.current.items()
            if (view := views.get(key))
            and view.members is not None
            and signature == _signature(view)
            and not changed[view.members].any()
            and not (regrouped and view.path.startswith("wiki/"))
        }
        manifest.decision, manifest.at = reader.last_decision(), now
        manifest.stamp = self._stamp(reader, manifest.decision)

    def _stamp(self, reader: Reader, decision: int) -> str:
        """Return a value that differs after a change of settings, an upgrade, or a restored backup."""
        settings = self._runtime.settings
        chosen = [getattr(settings, name) for name in ViewsSettings.model_fields]
        logged = membership.decision_hash(reader, decision)
        return reader.digest(f"{logged} {chosen} {settings.zone} {version('custodian-memory')}")

    def _refresh(self, key: str, view: View) -> bool:
        with self._runtime.reading() as reader:
            content, read_at = view.render(reader), reader.last_decision()
        path, manifest = self._root / view.path, self._manifest
        is_new = content is not None and not (path.is_file() and path.read_bytes() == content.encode())
        if content is not None:
            manifest.files.add(key)
        elif key in manifest.files:
            path.unlink(missing_ok=True)
            manifest.files.discard(key)
        if content is not None and is_new:
            # A purge deletes files while it has the writer. What was read before it must not be written after.
            with self._runtime.exclusive() as writer:
                if membership.purged_since(writer, read_at):
                    return False
                write_atomically(path, content, mode=READ_ONLY)
        if view.members is not None:
            manifest.current[key] = _signature(view)
        return is_new

    def _is_a_view(self, path: Path) -> bool:
        in_our_folder = path.relative_to(self._root).parts[0] in _FOLDERS
        return in_our_folder and path.is_file() and stat.S_IMODE(path.stat().st_mode) == READ_ONLY

    def _remove_empty_folders(self) -> None:
        """Remove empty folders. A folder's name comes from records too, and must go with the last of them."""
        for folder, _, files in os.walk(self._root / "facts", topdown=False):
            if not files and not any(Path(folder).iterdir()):
                Path(folder).rmdir()


def _linking_to(gone: list[Path], on_disk: dict[str, Path]) -> list[str]:
    links = [f"]({path.name})" for path in gone if path.parent.name == "wiki"]
    wiki = {key: path for key, path in on_disk.items() if links and path.parent.name == "wiki" and path.is_file()}
    return [key for key, path in wiki.items() if any(map(path.read_text("utf-8", "replace").__contains__, links))]


def _key(reader: Reader, path: str) -> str:
    return reader.digest(path)[:16]


def _signature(view: View) -> int:
    return 0 if view.members is None else zlib.crc32(np.sort(view.members).tobytes())


def _load(path: Path) -> Manifest:
    """Read the manifest. Without a readable one, everything is rendered anew."""
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Manifest()
