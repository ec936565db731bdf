"""The daemon and the commands as real processes."""

import json
import random
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack

import httpx
import pytest

from custodian import Client
from custodian.domain.errors import RefusedError
from custodian.transport import local_socket
from tests.support.agents import free_port
from tests.support.memory import submission
from tests.support.processes import ROOT, Command, wait_for

pytestmark = pytest.mark.slow

FILES, WRITERS = 40, 3
WRITER = """
import json, pathlib, sys, time
inbox, agent, files = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
stamp = {"agent": agent, "machine": "m", "session": "s", "at": "2026-01-01T00:00:00Z"}
for n in range(files):
    items = [{"id": f"{n}-{i}", "text": f"Shelf {agent}{n}x{i} has maps.", "provenance": stamp} for i in range(8)]
    items[3]["kind"], items[5]["replaces"], items[7]["knd"] = "turn", f"{n}-4", "misspelt"
    (inbox / f".{agent}.tmp").write_text(json.dumps(items))
    (inbox / f".{agent}.tmp").rename(inbox / f"{agent}-{n}.json")
    time.sleep(0.15)
"""


def test_after_sigkills_every_submission_has_exactly_one_decision_and_a_receipt(command):
    home, chance = command.home, random.Random(2)
    agents = [f"writer{letter}" for letter in "abc"[:WRITERS]]
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(home.inbox), a, str(FILES)]) for a in agents]
    for _ in range(8):
        daemon = command.start()
        time.sleep(chance.uniform(0, 0.15))
        daemon.kill()
        daemon.wait()
    assert [writer.wait() for writer in writers] == [0] * WRITERS
    command.run("run", "--once")

    log = command.json("log")
    receipts = [json.loads((home.receipts / f"{a}-{n}.json").read_text()) for a in agents for n in range(FILES)]
    answered = [result for receipt in receipts for result in receipt["results"]]
    assert Counter((d["agent"], d["submission_id"]) for d in log) == {
        (agent, f"{n}-{i}"): 1 for agent in agents for n in range(FILES) for i in range(8)
    }
    assert sorted(result["decision_id"] for result in answered) == sorted(d["id"] for d in log)
    assert Counter(result["outcome"] for result in answered)["rejected"] == WRITERS * FILES
    assert command.json("verify") == {"ok": True, "problems": []}


def test_a_running_daemon_takes_files_answers_reads_and_is_the_only_writer(command):
    client = Client(command.home.path, agent="planner")
    with command.daemon() as daemon:
        old = client.submit("Henrike lives in Bremen.", wait=True)
        new = client.submit("Henrike lives in Graz.", replaces=old.submission_id, wait=True)
        second = command.call("run")
        assert second.returncode == 1
        assert f"the daemon (process {daemon.pid})" in second.stderr

        assert stat.S_IMODE(command.home.owner_socket.stat().st_mode) == 0o600
        with pytest.raises(RefusedError):
            local_socket.call(command.home.read_socket, "approvals.approve", {"ids": [new.record_id]})
        command.run("approve", new.record_id)
        assert [hit.text for hit in client.search("Henrike lives")] == ["Henrike lives in Graz."]

        shutil.rmtree(command.home.inbox)
        command.home.inbox.mkdir(exist_ok=True)
        assert client.submit("The hall has a piano.", wait=True).outcome == "stored"
    assert daemon.returncode == 0
    assert [record.status for record in client.history(old.record_id)] == ["superseded", "active"]
    assert client.get(new.record_id).used_at is not None


def test_sigterm_finishes_the_batch_and_the_next_start_takes_the_rest(command):
    lines = (json.dumps(submission(f"Line {n}.", kind="turn")) for n in range(1500))
    (command.home.inbox / "long.jsonl").write_text("\n".join(lines) + "\n")
    log = command.home.path.with_suffix(".log")
    daemon = command.start()
    wait_for(lambda: "stored" in log.read_text())
    daemon.send_signal(signal.SIGTERM)

    assert daemon.wait() == 0
    assert log.read_text().count("decision=") == len(command.json("log"))
    command.run("run", "--once")
    assert len(command.json("list")) == 1500


def test_a_home_too_deep_for_a_socket_address_works(tmp_path):
    command = Command(tmp_path / ("deep" * 30) / "home")
    command.run("init")
    with command.daemon():
        assert local_socket.call(command.home.read_socket, "records.listing") == []


@pytest.mark.parametrize("words", [["--help"], ["submit", "The hall has a piano."], ["list"]])
def test_light_commands_never_import_torch(command, words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "custodian", *words], env=command.env, capture_output=True, text=True
    )

    assert done.returncode == 0
    assert " typer\n" in done.stderr
    assert " torch\n" not in done.stderr


def test_an_import_leaves_intake_and_its_libraries_to_the_daemon(command, tmp_path):
    (notes := tmp_path / "MEMORY.md").write_text("- The hall has a piano.\n")
    command.run("init")
    with command.daemon():
        command.words = [sys.executable, "-X", "importtime", "-m", "custodian"]
        done = command.call("import", str(notes))

    assert "1 stored" in done.stdout
    assert " typer\n" in done.stderr
    assert " custodian.runtime.process\n" not in done.stderr


def test_stored_text_cannot_steer_the_terminal(command):
    command.run("submit", "The \x1b[2J[bold red]sign[/] says \x9b1m stop.", "--kind", "document")
    command.run("run", "--once")

    for shown in (command.run("list"), command.run("log"), command.run("search", "sign")):
        assert "[bold red]sign[/]" in shown
        assert "\x1b" not in shown
        assert "\x9b" not in shown


def test_mistakes_get_one_plain_line(command, tmp_path):
    def error(*words):
        done = command.call(*words)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        return done.stderr

    assert "custodian init" in error("list", "--json", "--home", str(tmp_path / "nowhere"))
    assert "no record r_1" in error("show", "r_1")
    assert "kind: it should be" in error("submit", "A fact.", "--kind", "note")
    command.home.config.write_text('aproval = "all"\n')
    assert "Did you mean approval?" in error("run", "--once")


@pytest.mark.models
def test_the_demo_shows_each_decision_and_answers_its_question():
    shown = subprocess.run([sys.executable, ROOT / "inbox/demo.py"], capture_output=True, text=True, check=True).stdout

    outcomes = [line.split(":")[0].strip() for line in shown.splitlines() if line.startswith("    ")][:10]
    assert outcomes == [*["stored"] * 4, "replaced", "duplicate", "skipped", "pending", "replaced", "rejected"]
    assert "5433" in shown.partition("$ custodian search")[2]


def test_a_daemon_whose_lock_was_removed_stops_and_leaves_its_successor_alone(command):
    client = Client(command.home.path, agent="planner")
    with command.daemon() as first:
        first.send_signal(signal.SIGSTOP)
        shutil.rmtree(command.home.run)
        with command.daemon():
            first.send_signal(signal.SIGCONT)
            assert client.submit("The hall has a piano.", wait=True).outcome == "stored"
            assert first.wait(60) == 1
            assert len(local_socket.call(command.home.read_socket, "records.listing")) == 1
    assert "writer.lock was removed or replaced" in command.home.path.with_suffix(".log").read_text()
    assert command.json("verify")["ok"]


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs prlimit")
def test_more_idle_connections_than_it_may_open_files_stop_neither_intake_nor_http(command):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    command.env["CUSTODIAN_HTTP_PORT"] = str(port := free_port())
    command.words = ["prlimit", "--nofile=1024", *command.words]
    with command.daemon(), ExitStack() as idle:
        for _ in range(1050):
            idle.enter_context(socket.create_connection(("127.0.0.1", port)))

        assert Client(command.home.path).submit("The hall has a piano.", wait=True).outcome == "stored"
        assert httpx.get(f"http://127.0.0.1:{port}/v1/token", timeout=60).status_code == 401
    assert "open files" not in command.home.path.with_suffix(".log").read_text()
