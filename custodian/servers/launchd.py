"""Writes the launchd agents that run the daemon and the morning check on macOS."""

import os
import plistlib
import shlex
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import load_settings
from custodian.files import write_atomically
from custodian.servers.service import Installed, alert_warnings, morning_check_at

DAEMON, HEALTH = "local.custodian.daemon", "local.custodian.health"

_KEEPING_ALIVE = {
    "RunAtLoad": True,
    "KeepAlive": {"SuccessfulExit": False},
    "ThrottleInterval": 15,
    "ExitTimeOut": 120,
    # Agents wait for its answers, so it must not be throttled as background work is.
    "ProcessType": "Interactive",
}


def install(library: Path | None = None) -> Installed:
    """Write the agents for the caller's own login under `library`, which is ~/Library by default."""
    home, library = Home(), (library or Path.home() / "Library").absolute()
    home.require()
    (logs := library / "Logs").mkdir(parents=True, exist_ok=True)
    agents = [
        _agent(DAEMON, ["run"], home, logs) | _KEEPING_ALIVE,
        _agent(HEALTH, ["job", "run", "health", "--once-a-day"], home, logs) | _each_morning(home),
    ]
    files = [library / "LaunchAgents" / f"{agent['Label']}.plist" for agent in agents]
    for path, agent in zip(files, agents, strict=True):
        write_atomically(path, plistlib.dumps(agent), mode=0o644)
    steps = [shlex.join(["launchctl", "bootstrap", f"gui/{os.getuid()}", str(path)]) for path in files]
    return Installed(files=files, next=steps, warnings=alert_warnings(home))


def _agent(label: str, words: list[str], home: Home, logs: Path) -> dict[str, Any]:
    # launchd's own PATH lacks Homebrew, where an alert_command may be. The models stay where they were downloaded.
    inherited = {name: os.environ[name] for name in ("PATH", "HF_HOME") if name in os.environ}
    return {
        "Label": label,
        "ProgramArguments": [sys.executable, "-P", "-m", "custodian", *words],
        "EnvironmentVariables": {**inherited, "CUSTODIAN_HOME": str(home.path)},
        "StandardOutPath": str(logs / f"{label}.log"),
        "StandardErrorPath": str(logs / f"{label}.log"),
        # A core dump would hold stored text, out of a purge's reach.
        "HardResourceLimits": {"Core": 0},
    }


def _each_morning(home: Home) -> dict[str, Any]:
    """launchd knows only the machine's own time zone. It makes up a run that was missed in sleep."""
    settings = load_settings(home)
    at = datetime.combine(clock.now().date(), morning_check_at(settings), settings.zone).astimezone()
    return {"StartCalendarInterval": {"Hour": at.hour, "Minute": at.minute}}
