"""The scope of a working folder. Memory says which scope a repository has, and the device keeps the answer."""

import json
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.domain.scopes import qualified_scope
from custodian.files import write_atomically
from custodian.hosts.project import DEFAULT_SCOPE, PROJECT_FILE, Folder, Repository, named_scope, repository_of
from custodian.operations.declaring import Channel, as_typed
from custodian.transport.device import short_digest, state_folder

# Walking a very long history takes seconds. Such a repository has an origin, which tells it apart.
_GIT_SECONDS = 0.5


class Scopes:
    def __init__(self, read: Channel, memory: str, *, claim: bool, tell: Callable[[str], None] | None = None) -> None:
        """`memory` names the memory that `read` reaches. With `claim`, a new repository's scope is kept for it."""
        self._read, self._memory, self._claim, self._tell = read, memory, claim, tell

    def of(self, cwd: Folder, *, afresh: bool = False) -> str:
        """Return the scope that a project file names, else the repository's, else the default one."""
        if named := named_scope(cwd):
            return named
        repository = repository_of(cwd)
        return self._of_repository(repository, afresh) if repository else DEFAULT_SCOPE

    def _of_repository(self, repository: Repository, afresh: bool) -> str:
        root, answers = str(repository.root), self._answers(repository.name)
        inode = repository.git.stat().st_ino if repository.git.exists() else 0
        checkout = {"name": repository.name, "path": root, "inode": inode, "origin": repository.origin}
        kept = answers[root] if checkout.items() <= answers.get(root, {}).items() else {}
        if kept and not afresh and (kept["claimed"] or not self._claim):
            return str(kept["scope"])
        is_known = kept and (kept["first_commit"] or repository.origin)
        checkout["first_commit"] = kept["first_commit"] if is_known else _first_commit(repository)
        here = as_typed(checkout | {"machine": socket.gethostname()})
        try:
            scope = ops.repository_scope(checkout=here, claim=self._claim).via(self._read).json
        except (CustodianError, OSError):
            # The read or the submission that follows reports the cause.
            return str(kept.get("scope") or _guess(repository, answers))
        # A device that cannot keep the answer asks again.
        with suppress(OSError):
            if (answer := checkout | {"scope": scope, "claimed": self._claim or kept.get("claimed", False)}) != kept:
                write_atomically(self._path(repository.name), json.dumps(answers | {root: answer}))
            if self._tell and scope != repository.name:
                self._tell(_notice(repository, scope))
        return scope

    def _answers(self, name: str) -> dict[str, Any]:
        """Return the kept answers, by the path of each checkout of that name."""
        with suppress(OSError, ValueError):
            return dict(json.loads(self._path(name).read_bytes()))
        return {}

    def _path(self, name: str) -> Path:
        return state_folder("hooks", self._memory, "repositories") / f"{short_digest(name)}.json"


def _notice(repository: Repository, scope: str) -> str:
    return (
        f"Another repository is named {repository.name} too, so this one has the scope {scope}. "
        f'If they are one project, write scope = "{repository.name}" in {repository.root / PROJECT_FILE}.'
    )


def _guess(repository: Repository, answers: dict[str, Any]) -> str:
    """While memory cannot be asked about a new checkout, what this device knows of its namesakes has to do."""
    others = [answer for root, answer in answers.items() if root != str(repository.root)]
    if same := [answer for answer in others if repository.origin and answer["origin"] == repository.origin]:
        return str(same[0]["scope"])
    return qualified_scope(repository.name, repository.origin or str(repository.root)) if others else repository.name


def _first_commit(repository: Repository) -> str:
    import subprocess

    words = ["git", "--git-dir", str(repository.git), "rev-list", "--first-parent", "--max-parents=0", "HEAD"]
    try:
        done = subprocess.run(words, capture_output=True, text=True, timeout=_GIT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.strip()
