"""Hermes's two memory files: filled from memory where Hermes's own entries leave room."""

import fcntl
import re
from collections.abc import Callable
from pathlib import Path

from custodian import operations as ops
from custodian.files import write_atomically
from custodian.hosts.connect.edits import read
from custodian.hosts.connect.yaml_text import memory_setting
from custodian.hosts.hooks.clients import HookClient
from custodian.operations.declaring import as_typed
from custodian.operations.shapes import EntriesJson
from custodian.text.scaffolding import defuse
from custodian.transport.device import short_digest, state_folder

SEPARATOR = "\n§\n"
OUR_ENTRY = re.compile(r"\[\d{4}-\d\d-\d\d\] (?P<text>.*) \[(?P<id>r_[0-9a-f]+)\]")
# Each row has the page, its file, the setting that limits the file, and Hermes's default for it.
_FILES = (("memory", "MEMORY.md", "memory_char_limit", 2200), ("user", "USER.md", "user_char_limit", 1375))
# A full file refuses Hermes's own additions.
_FILL = 0.8


def fill(client: HookClient, hermes_home: Path) -> None:
    """One of Hermes's own entries goes only once memory knows it to be outdated."""
    config, removed = read(hermes_home / "config.yaml"), set(read(_removed(client)).split())
    for page, name, setting, default in _FILES:
        path = hermes_home / "memories" / name
        given = ops.file_entries(page=as_typed(page), held=tuple(_own(read(path)))).via(client.read).json
        limit = int(written) if (written := memory_setting(config, setting) or "").isdigit() else default

        def refill(own: list[str], given: EntriesJson = given, limit: int = limit) -> list[str]:
            entries = [entry for entry in own if entry not in given["outdated"]]
            for entry in map(defuse, given["entries"]):
                if not _keys(entry) & removed and len(SEPARATOR.join([*entries, entry])) <= limit * _FILL:
                    entries.append(entry)
            return entries

        _rewrite(path, refill)


def clear(hermes_home: Path) -> None:
    """Take our entries out again."""
    for _, name, _, _ in _FILES:
        if (path := hermes_home / "memories" / name).exists():
            _rewrite(path, lambda own: own)


def keep_out(client: HookClient, entry: str) -> None:
    """Hermes has removed this entry, so it is not written back."""
    ours = OUR_ENTRY.fullmatch(entry)
    with _removed(client).open("a") as file:
        print(_key(ours["id"] if ours else entry), file=file)


def _keys(entry: str) -> set[str]:
    """Return the keys of our entry's id, and of its text as Hermes may have written it, without the remarks that
    follow.
    """
    if not (ours := OUR_ENTRY.fullmatch(entry)):
        return set()
    text = ours["text"]
    return {_key(ours["id"]), *(_key(text[: end.start()]) for end in re.finditer(r" \(|$", text))}


def _key(words: str) -> str:
    return short_digest(" ".join(words.split()))


def _removed(client: HookClient) -> Path:
    return state_folder("hooks", client.name) / "removed-by-hermes"


def _own(text: str) -> list[str]:
    entries = (entry.strip() for entry in text.replace("\r\n", "\n").split(SEPARATOR))
    return [entry for entry in entries if entry and not OUR_ENTRY.fullmatch(entry)]


def _rewrite(path: Path, change: Callable[[list[str]], list[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f"{path.name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = read(path)
        if (after := SEPARATOR.join(change(_own(before)))) != before.strip():
            write_atomically(path.resolve(), after)
