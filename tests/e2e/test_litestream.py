"""The real Litestream beside the real daemon, with a replica in a folder."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

from custodian import Client
from tests.support.processes import Command, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("litestream"), reason="needs litestream")]

PRIVATE, KEPT = "The zygomorphic visit is on the fourth.", "The hall has a piano."


@contextmanager
def replicating(home, replica):
    with replica.with_suffix(".log").open("a") as log:
        words = ["litestream", "replicate", home.database, replica.as_uri()]
        process = subprocess.Popen(words, stdout=log, stderr=log)
    try:
        wait_for(lambda: any(replica.rglob("*.ltx")))
        yield process
    finally:
        process.terminate()
        process.wait()


def restored(replica, standby):
    """The standby's records, after a restore of its database from the replica."""
    shutil.rmtree(standby.home.path, ignore_errors=True)
    standby.home.path.mkdir()
    subprocess.run(["litestream", "restore", "-o", standby.home.database, replica.as_uri()], check=True)
    standby.run("init")
    return {record["text"] for record in standby.json("list")}


def test_a_standby_takes_over_after_the_daemon_and_litestream_are_killed(command, tmp_path):
    replica, standby = tmp_path / "replica", Command(tmp_path / "standby")
    client = Client(command.home.path, agent="planner")
    texts = {f"Shelf {n} has maps." for n in range(200)}
    with command.daemon() as daemon, replicating(command.home, replica) as litestream:
        client.submit_many([{"text": text, "kind": "turn"} for text in texts])
        first = client.submit("The gate code is 11.", id="gate", wait=True)
        wait_for(lambda: restored(replica, standby) == {*texts, "The gate code is 11."})
        client.submit_many([{"text": f"Crate {n} has rope.", "kind": "turn"} for n in range(500)])
        wait_for(lambda: client.search("Crate rope", mode="keyword", fast=True, kinds=["turn"]))
        daemon.kill()
        litestream.kill()

    assert restored(replica, standby) >= texts
    assert standby.json("verify") == {"ok": True, "problems": []}
    client = Client(standby.home.path, agent="planner")
    with standby.daemon(), replicating(standby.home, tmp_path / "second"):
        again = client.submit("The gate code is 11.", id="gate", wait=True)
        assert (again.replay, again.record_id) == (True, first.record_id)
        assert client.submit("The gate code is 12.", replaces="gate", wait=True).outcome == "replaced"
        assert client.search("gate code")[0].text == "The gate code is 12."
    assert standby.json("verify")["ok"]


def test_export_and_purge_work_beside_it_and_the_way_that_purge_names_erases_the_rest(command, tmp_path):
    replica, standby, other = tmp_path / "replica", Command(tmp_path / "standby"), Command(tmp_path / "other")
    client, folder = Client(command.home.path, agent="planner"), command.home.path / ".custodian.db-litestream"
    with command.daemon():
        with replicating(command.home, replica):
            private = client.submit(PRIVATE, wait=True)
            client.submit(KEPT, wait=True)
            wait_for(lambda: restored(replica, standby) == {PRIVATE, KEPT})

            (warning,) = command.json("purge", private.record_id, "--backups")["warnings"]
            assert "stop Litestream" in warning and folder.exists()
            wait_for(lambda: restored(replica, standby) == {KEPT})

            (export := tmp_path / "export.jsonl").write_text(command.run("export"))
            assert "litestream" not in export.read_text()
            other.run("init")
            other.run("import", str(export))
            assert other.json("log") == command.json("log")

        assert "Delete it before" in command.json("backup", "purge")["warnings"][0]
        # Litestream compresses its files, so only their absence shows that they hold nothing.
        assert not folder.exists()
        files = [path for path in command.home.path.rglob("*") if path.is_file()]
        assert [path for path in files if b"zygomorphic" in path.read_bytes()] == []
        shutil.rmtree(replica)
        with replicating(command.home, replica):
            client.submit("The yard has a pump.", wait=True)
            wait_for(lambda: restored(replica, standby) == {KEPT, "The yard has a pump."})
    assert standby.json("verify")["ok"]
