"""Letting old receipts and reports go. The log keeps the facts."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from custodian import clock
from custodian.runtime.process import Runtime

# Only files with a date in their name are Custodian's reports; anything else there is the owner's.
_DATED = re.compile(r"\d{4}-(\d\d-\d\d|W\d\d)")


def prune(runtime: Runtime) -> int:
    """Remove old receipts and reports, and return how many files went."""
    home, settings = runtime.home, runtime.settings
    reports = (path for path in home.reports.rglob("*") if _DATED.search(path.name))
    return _remove(home.receipts.rglob("*"), settings.keep_receipts_days) + _remove(reports, settings.keep_reports_days)


def _remove(paths: Iterable[Path], days: int) -> int:
    cutoff, removed = (clock.now() - timedelta(days=days)).timestamp(), 0
    for path in paths:
        with suppress(FileNotFoundError):
            if path.is_file() and path.lstat().st_mtime < cutoff:
                path.unlink()
                removed += 1
    return removed
