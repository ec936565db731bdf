"""The project that a folder belongs to: its git repository, and what its .custodian.toml says."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from custodian.domain.errors import CustodianError
from custodian.text.decode import decode

PROJECT_FILE = ".custodian.toml"
DEFAULT_SCOPE = "default"
_ON, _OFF = ("true", "on", "yes", "1"), ("false", "off", "no", "0")

Folder = str | os.PathLike[str] | None


class Repository(NamedTuple):
    name: str
    # This is the main checkout, also for a worktree.
    root: Path
    git: Path
    # These are its host and path, the same over SSH and HTTPS, and without a user or a password.
    origin: str


def local_scope(cwd: Folder) -> str:
    """Return the scope as far as the folder itself tells. Only memory knows whether another repository has its name."""
    repository = repository_of(cwd)
    return named_scope(cwd) or (repository.name if repository else DEFAULT_SCOPE)


def named_scope(cwd: Folder) -> str | None:
    """Return the scope that the nearest project file names, looking no further up than the repository."""
    for folder in _folders(cwd, beyond_repository=False):
        if (scope := _setting(folder / PROJECT_FILE, "scope")) not in (None, ""):
            if isinstance(scope, bool | list | dict):
                raise CustodianError(f'{folder / PROJECT_FILE}: write the scope as a name, such as scope = "shop".')
            return str(scope).strip()
    return None


def is_private_project(cwd: Folder) -> bool:
    """Return whether a project file in the folder, or anywhere above it, switches capture off."""
    return any(switches_capture_off(folder / PROJECT_FILE) for folder in _folders(cwd, beyond_repository=True))


def switches_capture_off(path: Path) -> bool:
    value = _setting(path, "capture")
    if value is not None and as_switch(value) is None:
        raise CustodianError(f"{path}: capture must be true or false.")
    return as_switch(value) is False


def declared_automated() -> bool | None:
    """Return what CUSTODIAN_AUTOMATED says, which overrules what a host seems to be."""
    return as_switch(os.environ.get("CUSTODIAN_AUTOMATED"))


def as_switch(value: object) -> bool | None:
    word = str(value).strip().lower()
    return True if word in _ON else False if word in _OFF else None


def repository_of(cwd: Folder) -> Repository | None:
    if not (top := _top(cwd)):
        return None
    git = top / ".git"
    if linked := re.match(r"gitdir: *(.+?)(?:[/\\]worktrees[/\\][^/\\]+)?$", _git_file(git).strip()):
        git = (top / linked[1]).resolve()
    root = git.parent if git.name == ".git" else top
    found = re.search(r'\[remote "origin"\][^\[]*?^\s*url *= *"?([^"\r\n]+)', _git_file(git / "config"), re.M)
    url = found[1].strip().rstrip("/").removesuffix("/.git").removesuffix(".git") if found else ""
    name = re.search(r"[\w.-]+$", url)
    return Repository(name[0] if name else root.name or DEFAULT_SCOPE, root, git, _origin(url))


def _origin(url: str) -> str:
    """Return the origin, which is empty for a clone of a folder, since its path says nothing on another machine."""
    with_scheme = re.match(r"(?!file:)[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/+(.+)", url)
    remote = with_scheme or re.match(r"(?!file:)(?:[^/]*@)?([^/:]+):/*(.+)", url)
    return f"{remote[1]}/{remote[2]}".lower() if remote else ""


def _folders(cwd: Folder, *, beyond_repository: bool) -> list[Path]:
    """Return where project files count, the nearest first.

    A worktree lacks the files that its repository never committed.
    """
    top, repository = _top(cwd), repository_of(cwd)
    if not (cwd and top and repository):
        return _upwards(cwd)
    inner = Path(cwd).relative_to(top)
    roots = dict.fromkeys([top, repository.root])
    inside = [root / part for part in (inner, *inner.parents) for root in roots]
    return [*inside, *(above for root in roots for above in root.parents if beyond_repository)]


def _top(cwd: Folder) -> Path | None:
    # A repository of dotfiles in the user's home is no project.
    return next((folder for folder in _upwards(cwd) if (folder / ".git").exists() and folder != Path.home()), None)


def _upwards(cwd: Folder) -> list[Path]:
    return [Path(cwd), *Path(cwd).parents] if cwd and Path(cwd).is_absolute() else []


def _setting(path: Path, name: str) -> Any:
    """Return a setting at the top of a TOML file or under any heading in it, with capitals or without."""
    try:
        text = decode(path.read_bytes()) if path.is_file() else ""
        # The home's config.toml is mostly comments, and a hook is quicker without the parser.
        if not any(name in line.lower() for line in text.splitlines() if not line.startswith("#")):
            return None
        import tomllib

        settings = tomllib.loads(text)
    except ValueError as error:
        raise CustodianError(f"{path} is not valid TOML: {error}. Nothing is captured until it is.") from error
    tables = [settings, *(table for table in settings.values() if isinstance(table, dict))]
    return next((value for table in tables for key, value in table.items() if key.lower() == name), None)


def _git_file(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
