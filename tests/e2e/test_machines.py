"""Other people's machines, as far as they can be simulated here: zones, locales, macOS and an old SQLite."""

import fcntl
import os
import shutil
import sys
from datetime import datetime, timedelta

import pytest

from custodian.config.home import Home
from custodian.domain.errors import StoreError
from custodian.files import write_atomically
from custodian.runtime.process import Runtime
from custodian.servers import sockets
from custodian.store import database
from custodian.transport import local_socket
from tests.support.fakes import fake_models

FACT = "Zoë’s café in 東京 opens at nine."


@pytest.mark.slow
def test_the_daemon_works_with_a_rule_in_tz_and_an_ascii_locale(command, tmp_path):
    command.env |= {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (notes := tmp_path / "Straße.md").write_text("- The crêpe stall closes at six.\n", "utf-8")
    with command.daemon():
        command.run("submit", "--wait", FACT)
        command.run("import", str(notes))
        assert FACT in command.run("search", "café yesterday or today")
        assert "crêpe" in command.run("list")
        backup = next(job for job in command.json("job", "list") if job["name"] == "backup")
        assert datetime.fromisoformat(backup["next_at"]).utcoffset() in (timedelta(hours=1), timedelta(hours=2))
        assert command.json("health")["ok"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv")
def test_a_mailer_that_fails_for_want_of_privileges_is_explained(command):
    command.env["CUSTODIAN_ALERT_COMMAND"] = "false"
    command.words = ["setpriv", "--no-new-privs", *command.words]
    assert "mailto://" in command.call("job", "run", "health").stdout


WITHOUT_PYSQLITE = """
import runpy, sys
sys.modules["pysqlite3"] = None
from custodian.store import database
assert database.sqlite3.__name__ == "sqlean"
runpy.run_module("tests.support.fake_cli", run_name="__main__")
"""


@pytest.mark.slow
def test_the_driver_that_linux_arm64_gets_stores_finds_purges_and_verifies(command):
    command.words = [sys.executable, "-c", WITHOUT_PYSQLITE]
    with command.daemon():
        command.run("submit", "--wait", "The zorblax key hangs in the cellar.")
        (record,) = command.json("list")
        assert "cellar" in command.run("search", "zorblax")
        command.run("purge", record["id"], "--yes")
        command.run("job", "run", "backup")
        command.run("verify")
    assert b"zorblax" not in command.home.database.read_bytes()


def test_a_deep_home_has_its_sockets_where_there_is_no_proc(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_PATH", raising=False)
    runtime = Runtime(Home(tmp_path / ("deep" * 30) / "home"), models=fake_models())
    with runtime.as_writer("a test"), sockets.serving(runtime):
        assert runtime.home.read_socket.is_socket()
        assert local_socket.call(runtime.home.read_socket, "records.listing") == []


def test_files_and_the_database_ask_for_a_full_flush_where_there_is_one(memory, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, request: asked.append(request))
    write_atomically(tmp_path / "note", "text")

    assert asked == [51]
    with memory.runtime.exclusive() as writer:
        assert [database.scalar(writer.db, f"PRAGMA {name}fullfsync") for name in ("", "checkpoint_")] == [1, 1]


@pytest.mark.parametrize(
    ("version", "replicated", "starts"),
    [((3, 46, 1), False, False), ((3, 49, 2), False, True), ((3, 49, 2), True, False), ((3, 50, 7), True, True)],
)
def test_an_old_sqlite_starts_where_that_is_safe_and_otherwise_says_how(home, monkeypatch, version, replicated, starts):
    monkeypatch.setattr(database.sqlite3, "sqlite_version_info", version)
    if replicated:
        database.litestream_folder(home.database).mkdir(parents=True)
    if starts:
        with Runtime(home).as_writer("a test"):
            pass
    else:
        with pytest.raises(StoreError, match="--no-binary pysqlite3"), Runtime(home).as_writer("a test"):
            pass
    assert home.database.exists() == starts
