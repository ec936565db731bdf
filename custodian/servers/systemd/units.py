"""Writes the systemd units of ops/systemd/, filled in for this installation."""

import os
import re
import shlex
import stat
import sys
from pathlib import Path

import jinja2

from custodian.config.home import Home
from custodian.config.settings import load_settings
from custodian.domain.errors import CustodianError
from custodian.files import shipped, write_atomically
from custodian.servers.service import Installed, alert_warnings, morning_check_at

SYSTEM_HOME = "/var/lib/custodian"
_UNITS = ("custodian.service", "custodian-health.service", "custodian-health.timer", "custodian-alert.service")
_STARTED = "custodian.service custodian-health.timer"


def install_for_user(config: Path | None = None) -> Installed:
    """Write the units for the caller's own systemd under `config`, which is ~/.config by default."""
    home = Home()
    home.require()
    folder = (config or Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")) / "systemd" / "user"
    steps = ["systemctl --user daemon-reload", f"systemctl --user enable --now {_STARTED}", "loginctl enable-linger"]
    files = _write({name: folder / name for name in _UNITS}, home, None)
    return Installed(files=files, next=steps, warnings=alert_warnings(home))


def install_for_system(user: str, config: Path | None = None) -> Installed:
    """Write the units, a Unix user and the home's permissions under `config`, which is /etc by default."""
    if not re.fullmatch(r"[a-z_][a-z0-9_-]{0,30}", user):
        raise CustodianError(f"{user!r} cannot be a Unix user's name. Use small letters, digits, - and _.")
    home, config = Home(os.environ.get("CUSTODIAN_HOME") or SYSTEM_HOME), config or Path("/etc")
    places = {name: config / "systemd" / "system" / name for name in _UNITS}
    users, folders = (config / f"{name}.d" / "custodian.conf" for name in ("sysusers", "tmpfiles"))
    steps = [
        shlex.join(["systemd-sysusers", str(users)]),
        shlex.join(["systemd-tmpfiles", "--create", str(folders)]),
        "systemctl daemon-reload",
        f"systemctl enable --now {_STARTED}",
        f"usermod -aG {user} AGENT_USER  # for each user that runs agents",
    ]
    files = _write({**places, "sysusers.conf": users, "tmpfiles.conf": folders}, home, user)
    needed = (Path(sys.executable), Path(sys.executable).resolve(), Path(__file__), home.path)
    closed = {folder for path in needed for folder in path.parents if _is_private(folder)}
    warnings = [f"The user {user} may be unable to enter {path}. Install elsewhere, such as /opt." for path in closed]
    return Installed(files=files, next=steps, warnings=[*sorted(warnings), *alert_warnings(home)])


def _write(places: dict[str, Path], home: Home, user: str | None) -> list[Path]:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("ops") / "systemd"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["quoted"] = _quoted
    values = {
        "command": f"{_quoted(sys.executable)} -P -m custodian",
        "home": str(home.path),
        "user": user,
        "calendar": _calendar(home),
        # The models stay where this user has already downloaded them.
        "model_cache": None if user else os.environ.get("HF_HOME"),
    }
    contents = {path: templates.get_template(f"{name}.jinja").render(values) for name, path in places.items()}
    for path, content in contents.items():
        write_atomically(path, content, mode=0o644)
    return list(contents)


def _calendar(home: Home) -> str:
    settings = load_settings(home)
    return f"*-*-* {morning_check_at(settings):%H:%M} {settings.timezone}".strip()


def _quoted(text: str) -> str:
    if re.search(r"[\x00-\x1f]", text):
        raise CustodianError(f"{text!r} holds a control character, which a unit cannot. Use another folder.")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _is_private(folder: Path) -> bool:
    return folder.exists() and not folder.stat().st_mode & stat.S_IXOTH
