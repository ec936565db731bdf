"""Wakes the daemon when the inbox changes. Events are only hints: a scan finds out what is there."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

import structlog
from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from custodian.intake.inbox.folder import left_alone

log = structlog.get_logger()


class Watch(FileSystemEventHandler):
    def __init__(self, folders: Sequence[Path], wake: threading.Event) -> None:
        self._folders = folders
        self._wake = wake
        self._observer: BaseObserver | None = None
        self._watched: list[int] = []

    def renew(self) -> None:
        """Start watching, or start again if a folder was replaced: the old watch would stay silent for ever."""
        inodes = [folder.stat().st_ino for folder in self._folders]
        alive = self._observer and sum(emitter.is_alive() for emitter in self._observer.emitters) == len(inodes)
        if inodes == self._watched and (alive or not self._observer):
            return
        self.stop()
        self._watched, observer = inodes, Observer()
        try:
            for folder in self._folders:
                observer.schedule(self, str(folder), recursive=True)
            observer.start()
        except OSError as error:
            log.warning("the inbox cannot be watched, so files wait for the next scan", error=str(error))
        else:
            self._observer = observer

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None

    def on_any_event(self, event: FileSystemEvent) -> None:
        if event.event_type in ("opened", "closed_no_write", "deleted", "modified"):
            return
        path = Path(os.fsdecode(event.dest_path or event.src_path))
        inside = next((path.relative_to(folder) for folder in self._folders if path.is_relative_to(folder)), Path())
        if not any(map(left_alone, inside.parts)):
            self._wake.set()
