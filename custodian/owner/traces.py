"""Where purged text lies outside the database's tables: derived files, drafts, the write-ahead log and Litestream."""

import html
import json
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from custodian.config.home import Home
from custodian.domain.record import excerpt
from custodian.files import write_atomically
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.store import erasure
from custodian.store.log import PURGED
from custodian.store.paths import litestream_folder

WAL_BUSY = (
    "A reader keeps the write-ahead log from being emptied, so that file may still hold the text. "
    "The daemon keeps trying; without one, run `custodian backup purge` when the reader has finished."
)
LITESTREAM = (
    "Litestream keeps the text in {folder} and in its replica. To erase it: stop Litestream, "
    "run `custodian backup purge`, delete the replica, and start Litestream again."
)
REPLICA = "Litestream's replica still holds the text. Delete it before you start Litestream again."

RETRY_SECONDS = 15.0
# Derived files may shorten a text, so they are searched for its beginning.
_OPENING_LENGTH = 40


def empty_wal(runtime: Runtime) -> bool:
    """Empty the write-ahead log if a purge has asked for that. Return False if a reader still prevents it."""
    if not runtime.home.wal_to_empty.exists():
        return True
    with runtime.exclusive() as writer:
        if emptied := erasure.truncate_wal(writer):
            runtime.home.wal_to_empty.unlink(missing_ok=True)
    return emptied


def emptying_wal(runtime: Runtime) -> AbstractContextManager[None]:
    """Keep trying in the daemon to empty the write-ahead log."""
    return repeating(runtime, "Emptying the write-ahead log", RETRY_SECONDS, partial(empty_wal, runtime))


def warnings(runtime: Runtime) -> list[str]:
    """Try to empty the write-ahead log, and say what is left."""
    emptied, folder = empty_wal(runtime), litestream_folder(runtime.home.database)
    if folder.exists():
        return [LITESTREAM.format(folder=folder)]
    return [] if emptied else [WAL_BUSY]


def remove_litestream_folder(runtime: Runtime) -> bool:
    """Remove Litestream's folder if Litestream has stopped. It makes the folder again when it starts."""
    folder = litestream_folder(runtime.home.database)
    with runtime.exclusive() as writer:
        if not folder.exists() or erasure.has_long_reader(writer):
            return False
        shutil.rmtree(folder)
    return True


def remove_drafts(home: Home) -> None:
    """Remove unfinished copies of the database, with their journals. A backup that is under way starts again."""
    for draft in (home.backup_draft, home.restore_draft, home.purge_draft):
        for path in draft.parent.glob(f"{draft.name}*"):
            path.unlink(missing_ok=True)


def scrub_files(home: Home, texts: Collection[str], parts: Collection[str], record_ids: Collection[str]) -> None:
    """Take the texts out of receipts and rejected items, and delete the views and reports that show them or a part."""
    shown = {*texts, *parts}
    quotes = {_in_json(f"'{excerpt(text)}'"): f"'{PURGED}'" for text in shown}
    whole: dict[str, str] = {}
    for text in texts:
        mark = "" if len(text) > erasure.DISTINCTIVE_LENGTH else '"'
        whole |= {
            f"{mark}{form}{mark}": f"{mark}{PURGED}{mark}" for form in (text, _in_json(text), json.dumps(text)[1:-1])
        }
    for folder, replacements in ((home.receipts, quotes), (home.rejected, {**whole, **quotes})):
        for path, content in _contents(folder):
            scrubbed = content
            for old, new in replacements.items():
                scrubbed = scrubbed.replace(old, new)
            if scrubbed != content:
                write_atomically(path, scrubbed)
    signs = {*record_ids, *(_letters(text)[:_OPENING_LENGTH] for text in shown if len(_letters(text)) > 8)}
    for folder in (home.views, home.reports):
        for path, content in _contents(folder):
            plain = _letters(html.unescape(content))
            if any(sign in content or sign in plain for sign in signs):
                path.unlink(missing_ok=True)


def _contents(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in list(folder.rglob("*")):
        try:
            if not path.is_symlink() and path.is_file():
                yield path, path.read_text("utf-8", errors="replace")
        except FileNotFoundError:
            continue


def _letters(text: str) -> str:
    """Return only the letters and digits, which survive any escaping for Markdown."""
    return re.sub(r"[\W_]+", "", text)


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
