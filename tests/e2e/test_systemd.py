"""The units under systemd's own tools, the notify protocol on a real socket, and the system set-up's two users."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest

from custodian import clock, daemon
from custodian.domain.errors import CustodianError, ModelError
from custodian.runtime.status import last_status
from custodian.servers.systemd import units
from custodian.transport.drop import drop
from custodian.upkeep.jobs.uptime import Uptime
from tests.support.household import household
from tests.support.memory import submission
from tests.support.processes import Command, wait_for

pytestmark = pytest.mark.slow


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {', '.join(programs)}")


def succeeds(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@needs("systemd-analyze")
@pytest.mark.parametrize("options", [[], ["--system"]], ids=["user", "system"])
def test_installed_units_pass_systemds_checks(tmp_path, options):
    command = Command(tmp_path / 'an "odd" home, 100%', timezone="Europe/Berlin", health_at="23:50")
    command.run("init")

    written = command.json("service", "install", *options, "--to", str(tmp_path / "etc"))["files"]

    files = {Path(path).name: Path(path) for path in written if path.endswith((".service", ".timer"))}
    assert "custodian" not in succeeds("systemd-analyze", "verify", "--recursive-errors=no", *files.values())
    assert "OnCalendar=*-*-* 00:05 Europe/Berlin" in files["custodian-health.timer"].read_text()
    keys = dict(line.split("=", 1) for line in files["custodian.service"].read_text().splitlines() if "=" in line)
    assert keys["Type"] == "notify" and keys["OnFailure"] in files and keys["LimitCORE"] == "0"
    assert not {"PrivateDevices", "DeviceAllow", "ProtectClock", "MemoryDenyWriteExecute"} & set(keys)


@needs("systemd-analyze")
def test_system_units_are_hardened(tmp_path):
    for path in units.install_for_system("custodian", tmp_path).files:
        if path.suffix == ".service":
            succeeds("systemd-analyze", "security", "--offline=true", "--threshold=40", path)


def test_installing_warns_while_an_alert_would_reach_nobody(command, tmp_path):
    assert "alert_urls" in units.install_for_user(tmp_path).warnings[0]
    command.home.config.write_text('alert_command = "mail me"\n')
    assert units.install_for_user(tmp_path).warnings == []


def test_a_user_name_cannot_add_lines_to_a_unit(tmp_path):
    with pytest.raises(CustodianError, match="Unix user's name"):
        units.install_for_system("x\nUser=root", tmp_path)


def test_daemon_says_ready_feeds_the_watchdog_and_says_stopping(command):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := f"{folder}/notify")
        manager.settimeout(120)
        command.env["NOTIFY_SOCKET"] = address
        heard = []
        with command.daemon():
            while "WATCHDOG=1" not in heard:
                heard.append(manager.recv(256).decode())
        while heard[-1] != "STOPPING=1":
            heard.append(manager.recv(256).decode())
    assert heard.index("READY=1") < heard.index("WATCHDOG=1")


def test_an_outage_of_intake_is_reported_and_does_not_get_the_daemon_killed(home, monkeypatch, travel):
    def broken(_):
        raise ModelError("The embedder is gone.")

    said = []
    monkeypatch.setattr(daemon, "notify", said.append)
    with household(home, monkeypatch, travel) as house:
        with monkeypatch.context() as patch:
            patch.setattr(house.runtime.models.embedder, "embed", broken)
            drop(home.inbox, [submission("Staging listens on port 5433.")], "planner")
            wait_for(lambda: last_status(home).faults)
            said.clear()
            assert "The embedder is gone." in str(house.health()["broken"])
            assert "WATCHDOG=1" in said
        wait_for(lambda: not last_status(home).faults)


def test_daemon_makes_up_each_run_that_it_missed_once(command):
    Uptime.begin(clock.now() - timedelta(days=20)).save(command.home)

    with command.daemon():
        wait_for((command.home.run / "morning.json").exists)

    runs = {job["name"]: [run["outcome"] for run in job["runs"]] for job in command.json("job", "list")}
    assert len(runs.pop("health")) == 1
    assert runs == {name: ["ok"] for name in ("canary", "reflect", "backup", "score", "report")}


def as_user(name, *groups, reading_everywhere=False):
    """`reading_everywhere` lets Python start from wherever it is installed. It grants no write."""
    entry = pwd.getpwnam(name)
    extra = ",".join(str(pwd.getpwnam(group).pw_gid) for group in groups)
    powers = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"] if reading_everywhere else []
    identity = [
        f"--reuid={entry.pw_uid}",
        f"--regid={entry.pw_gid}",
        f"--groups={extra}" if extra else "--clear-groups",
    ]
    return ["setpriv", *identity, *powers]


@needs("setpriv", "systemd-tmpfiles")
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two other users")
def test_agent_of_another_unix_user_submits_and_reads_but_changes_nothing(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("CUSTODIAN_HOME", f"{folder}/home")
        succeeds("systemd-tmpfiles", "--create", units.install_for_system("daemon", Path(folder)).files[-1])
        owner, agent = Command(f"{folder}/home"), Command(f"{folder}/home")
        home, member = owner.home, as_user("nobody", "daemon")
        unit_umask = ["sh", "-c", 'umask 027; exec "$@"', "sh"]
        owner.words = [*as_user("daemon", reading_everywhere=True), *unit_umask, *owner.words]
        agent.words = [*as_user("nobody", "daemon", reading_everywhere=True), *agent.words]
        owner.run("init")

        with owner.daemon():
            agent.run("submit", "--wait", "Staging Postgres listens on port 5433.")
            (hit,) = agent.json("search", "staging port")
            by_hand = f"umask 077; mkdir {home.inbox}/laptop; echo '{{}}' > {home.inbox}/laptop/note.json"
            succeeds(*member, "sh", "-c", by_hand)
            wait_for((receipt := home.receipts / "laptop" / "note.json").exists)
            assert "provenance" in succeeds(*member, "cat", receipt)

            refused = agent.call("forget", hit["id"])
            assert refused.returncode == 1 and "only as the daemon's Unix user" in refused.stderr
            for words in (["health"], ["backup", "list"]):
                refused = agent.call(*words)
                assert refused.returncode == 1 and "as the daemon's Unix user" in refused.stderr
            closed = [home.database, f"{home.database}-wal", home.config, home.lock, home.receipts / "forged.json"]
            closed += [home.spool / "forged.json", home.inbox / ".claimed" / "forged.json", home.path / "new"]
            for path in closed:
                done = subprocess.run([*member, "sh", "-c", ': >> "$0"', path], capture_output=True, text=True)
                assert "Permission denied" in done.stderr, path
            assert subprocess.run([*as_user("nobody"), "ls", home.path], capture_output=True).returncode
            assert owner.json("health")["ok"]

        assert agent.call("forget", hit["id"]).returncode == 1
        assert owner.json("show", hit["id"])["status"] == "active"
