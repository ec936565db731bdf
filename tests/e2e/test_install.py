"""The package as a user gets it: built, installed outside the checkout, and run with nothing but what it ships."""

import json
import os
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.support.memory import submission
from tests.support.processes import ROOT, Command


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
def test_the_wheel_has_every_file_that_the_package_reads(wheel):
    def files(folder):
        found = (path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {str(path.relative_to(ROOT)) for path in found}

    beside = {f"custodian/data/{name}" for folder in ("prompts", "ops", "schema") for name in files(folder)}

    assert (files("custodian") | beside) - set(zipfile.ZipFile(wheel).namelist()) == set()


@pytest.mark.slow
def test_the_package_unpacks_to_under_15_megabytes(wheel):
    assert sum(file.file_size for file in zipfile.ZipFile(wheel).infolist()) < 15_000_000


@pytest.mark.models
def test_the_installed_daemon_judges_reports_and_writes_its_units(wheel, tmp_path, monkeypatch):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, wheel], check=True)
    monkeypatch.chdir(tmp_path)
    command = Command(tmp_path / "home", real=True)
    # Without the site module, the checkout's editable install is out of sight, and the dependencies are not.
    command.words.insert(1, "-S")
    command.env["PYTHONPATH"] = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    command.env["XDG_CONFIG_HOME"] = str(tmp_path / "config")

    command.run("init")
    with command.daemon():
        command.run("submit", "The wiki is served on port 8080.", "--wait")
        assert command.json("submit", "The wiki is now served on port 9090.", "--wait")["outcome"] == "replaced"
        for job in ("canary", "reflect", "report"):
            command.run("job", "run", job)
    command.run("service", "install")

    assert (tmp_path / "config/systemd/user/custodian.service").exists()


@pytest.mark.models
def test_a_first_run_that_cannot_download_a_model_says_what_to_do(tmp_path):
    command = Command(tmp_path / "home", real=True)
    command.env |= {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command.run("init")
    (command.home.inbox / "note.json").write_text(json.dumps(submission("The hall has a piano.")))

    done = command.call("run", "--once")

    assert done.returncode == 1
    assert "Connect once to huggingface.co" in done.stderr
    assert "Traceback" not in done.stderr
    assert len(list(command.home.inbox.rglob("note.json"))) == 1
