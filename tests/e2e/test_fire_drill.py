"""Each way of going quiet, done to the real system: health names the cause, and the owner is told."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from custodian.config.settings import save_settings
from custodian.runtime.process import Runtime
from custodian.store.database import open_for_writing
from custodian.upkeep import backup
from custodian.upkeep.health import examine, machine
from custodian.upkeep.jobs.registry import JOBS
from custodian.upkeep.jobs.scheduler import Scheduler
from tests.support.household import household
from tests.support.processes import ROOT
from tests.support.receiver import receiving

pytestmark = pytest.mark.slow


@contextmanager
def behind_the_daemons_back(house):
    with open_for_writing(house.home.database) as db:
        yield db


def inbox_replaced_by_a_file(house):
    # Retried, since the daemon makes a missing inbox anew at once.
    while not house.home.inbox.is_file():
        shutil.rmtree(house.home.inbox, ignore_errors=True)
        house.home.inbox.touch()


def inbox_replaced_by_a_folder(house):
    house.home.inbox.rename(house.home.path / "old-inbox")
    house.home.inbox.mkdir(exist_ok=True)


def inbox_unwritable(house):
    house.home.inbox.chmod(0o555)


def embedder_swapped(house):
    save_settings(house.home, embedder="another/embedder")


def vector_index_emptied(house):
    with behind_the_daemons_back(house) as db:
        db.execute("DELETE FROM passage_vectors")


def keyword_index_emptied(house):
    with behind_the_daemons_back(house) as db:
        db.execute("DELETE FROM passage_words")


def job_never_runs(house):
    house.scheduler = Scheduler(house.runtime, [job for job in JOBS.values() if job.name != "reflect"])
    house.run_for(hours=19)


def job_does_nothing(house):
    idle = replace(JOBS["reflect"], work=lambda _: "All done.")
    house.scheduler = Scheduler(house.runtime, [*{**JOBS, "reflect": idle}.values()])
    house.run_for(hours=19)


def hook_gone_quiet(house):
    house.hook()
    house.run_for(hours=25)
    house.submit("The planner is still at work.")


def log_row_altered(house):
    with behind_the_daemons_back(house) as db:
        db.execute("DROP TRIGGER decisions_are_never_edited")
        db.execute("UPDATE decisions SET outcome = 'skipped' WHERE n = 1")


def backup_corrupt(house):
    assert house.command("job", "run", "backup")[0] == 0
    with backup.backups(house.home)[0].path.open("r+b") as file:
        file.seek(-2000, os.SEEK_END)
        file.write(b"rot")


DRILLS = [
    (inbox_replaced_by_a_file, "inbox", "replaced"),
    (inbox_replaced_by_a_folder, "inbox", "replaced"),
    (inbox_unwritable, "inbox", "not writable"),
    (embedder_swapped, "embedder", "another/embedder"),
    (vector_index_emptied, "index", "vector"),
    (keyword_index_emptied, "index", "keyword"),
    (job_never_runs, "job reflect", "never run"),
    (job_does_nothing, "job reflect", "did nothing"),
    (hook_gone_quiet, "hooks", "planner on desk has gone quiet"),
    (log_row_altered, "chain", "chain breaks"),
    (backup_corrupt, "backup", "corrupt"),
]


def assert_alarm(code, health, receiver, check, cause):
    assert code == 1
    assert any(found["check"] == check and cause in found["message"] and found["fix"] for found in health["broken"])
    assert receiver.messages[-1]["type"] == "failure"
    assert cause in receiver.messages[-1]["message"]


@pytest.mark.parametrize(("harm", "check", "cause"), DRILLS, ids=[harm.__name__ for harm, *_ in DRILLS])
def test_fault_is_named_and_the_owner_is_told(home, monkeypatch, travel, harm, check, cause):
    with household(home, monkeypatch, travel) as house:
        house.submit("Staging Postgres listens on port 5433.", "The office plants are watered on Fridays.")
        assert house.health()["broken"] == []

        harm(house)

        house.tick()
        heartbeats = house.receiver.heartbeats
        house.command("job", "run", "health")
        assert_alarm(*house.command("health"), house.receiver, check, cause)
        assert house.receiver.heartbeats == heartbeats


def test_dead_daemon_is_reported_by_the_timers_command_and_a_canary_does_not_hide_it(command):
    with receiving() as receiver:
        save_settings(command.home, alert_urls=[receiver.alert_url])
        with command.daemon() as process:
            assert command.json("health")["ok"]
            process.kill()
            process.wait()
        assert command.json("job", "run", "canary")["ok"]

        done = command.call("job", "run", "health", "--once-a-day", "--json")

        assert_alarm(done.returncode, json.loads(done.stdout), receiver, "daemon", "not running")


def test_frozen_daemon_is_not_taken_for_a_live_one(command, monkeypatch):
    monkeypatch.setattr(machine, "ANSWER_SECONDS", 0.2)
    with command.daemon() as process:
        process.send_signal(signal.SIGSTOP)
        try:
            found = examine(Runtime(command.home))
        finally:
            process.send_signal(signal.SIGCONT)
    assert "does not answer" in found.text


def test_full_disk_is_reported_though_nothing_can_be_written(command, tmp_path):
    namespace = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "mount", "-t", "tmpfs", "x", tmp_path]).returncode:
        pytest.skip("a small disk of its own needs a mount namespace")
    (disk := tmp_path / "disk").mkdir()
    with receiving() as receiver:
        env = {**command.env, "CUSTODIAN_ALERT_URLS": json.dumps([receiver.alert_url])}
        words = [*namespace, sys.executable, "-m", "tests.support.full_disk", disk]
        done = subprocess.run(words, env=env, cwd=ROOT, capture_output=True, text=True)

        assert done.returncode == 0, done.stderr
        drill = json.loads(done.stdout)
        assert_alarm(drill["code"], drill["health"], receiver, "disk", "is full")
