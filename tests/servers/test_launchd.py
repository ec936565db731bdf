"""The agents as launchd would read and start them. No launchd is at hand, so their command is run directly."""

import json
import plistlib
import subprocess
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from custodian.cli.app import build
from custodian.config.settings import save_settings
from custodian.domain.errors import CustodianError


def install(monkeypatch, *words):
    application = build("service")
    with monkeypatch.context() as macos:
        macos.setattr(sys, "platform", "darwin")
        done = CliRunner().invoke(application, ["service", "install", *words, "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


@pytest.fixture
def installed(command, tmp_path, monkeypatch):
    save_settings(command.home, timezone="Asia/Tokyo", health_at="07:50")
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "Asia/Kolkata")
        time.tzset()
        answer = install(monkeypatch, "--to", str(tmp_path / "Library & more"))
    time.tzset()
    return answer, *(plistlib.loads(Path(path).read_bytes()) for path in answer["files"])


def test_on_macos_it_writes_an_agent_for_the_daemon_and_one_for_the_morning_check(installed):
    answer, daemon, health = installed

    assert [Path(path).stem for path in answer["files"]] == [daemon["Label"], health["Label"]]
    assert all(step.startswith("launchctl bootstrap gui/") for step in answer["next"])
    assert daemon["ProgramArguments"][-1] == "run" and daemon["KeepAlive"] == {"SuccessfulExit": False}
    assert health["StartCalendarInterval"] == {"Hour": 4, "Minute": 35}
    assert Path(daemon["StandardErrorPath"]).parent.is_dir()


@pytest.mark.slow
def test_the_morning_check_runs_with_only_the_environment_that_its_agent_gives(installed, home):
    *_, health = installed
    done = subprocess.run(health["ProgramArguments"], env=health["EnvironmentVariables"], cwd="/", capture_output=True)

    assert done.returncode == 1, done.stderr
    assert "The daemon is not running" in next(home.reports.glob("health-*.md")).read_text()


def test_the_system_set_up_is_refused_on_macos(monkeypatch):
    with pytest.raises(CustodianError, match="needs Linux"):
        install(monkeypatch, "--system")
