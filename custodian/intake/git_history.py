"""When the lines of a file were committed."""

import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

_TIMEOUT_SECONDS = 20


class Commit(NamedTuple):
    """The commit of a line.

    A first commit, or the oldest of a shallow clone, takes in what was there before, so it dates nothing exactly.
    """

    at: datetime
    is_first: bool


def commits_by_line(path: Path) -> dict[str, Commit]:
    """Return the last commit of each line, keyed by the line's words.

    The result is empty without git, a repository or a commit of the file.
    """
    found: dict[str, Commit] = {}
    at, is_first = datetime.fromtimestamp(0, UTC), False
    for line in _blame(path.resolve()).split("\n"):
        if line.startswith("author-time "):
            at, is_first = datetime.fromtimestamp(int(line.split()[1]), UTC), False
        elif line == "boundary":
            is_first = True
        elif line.startswith("\t"):
            found.setdefault(" ".join(line.lstrip("\t\ufeff").split()), Commit(at, is_first))
    return found


def _blame(path: Path) -> str:
    if not any((folder / ".git").exists() for folder in path.parents):
        return ""
    # Only committed text is read, so no filter or other program that the repository names is run.
    command = ["git", "-c", "core.fsmonitor=false", "-c", "blame.showRoot=false", "-C", str(path.parent), "blame"]
    command += ["--line-porcelain", "--no-textconv", "-w", "HEAD", "--", path.name]
    try:
        environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1"}
        done = subprocess.run(command, capture_output=True, timeout=_TIMEOUT_SECONDS, env=environment, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
