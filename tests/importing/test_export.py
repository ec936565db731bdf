"""An export, and its way back into a home."""

import os

import pytest
from typer.testing import CliRunner

from custodian.cli import calls, transfer
from custodian.client.local import Local
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError
from custodian.runtime.process import Runtime
from tests.support.fakes import fake_models
from tests.support.memory import Memory


def test_an_export_takes_the_place_of_no_folder_pipe_link_or_database(memory, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    (tmp_path / "link").symlink_to("real.jsonl")

    for path in (".", "pipe", memory.home.database):
        with pytest.raises(CustodianError, match="Name"):
            run("export", path)
    run("export", "link")

    assert (tmp_path / "link").is_symlink() and "custodian-export" in (tmp_path / "real.jsonl").read_text()
    assert "custodian-export" in run("export", "-") and not (tmp_path / "-").exists()


@pytest.fixture
def exported(memory, run, tmp_path):
    old = memory.submit("Staging listens on port 5432.", id="port", days_ago=3).record_id
    memory.submit("Staging listens on port 5433.", replaces=old, agent="ops", tags=["café"])
    memory.submit("Staging listens on port 5433.", agent="qa")
    memory.submit("Ana lives in Graz.", replaces=memory.submit("Ana lives in Porto.", kind="profile").record_id)
    memory.act("approvals.approve", ids=[memory.submit("Never deploy on Fridays.", kind="rule").record_id])
    memory.act("purge.purge", ids=[memory.submit("The safe is behind the painting.").record_id])
    run("export", tmp_path / "all.jsonl")
    return tmp_path / "all.jsonl"


@pytest.fixture
def empty(tmp_path):
    runtime = Runtime(Home(tmp_path / "other"), Settings(timezone="UTC"), fake_models())
    with runtime.as_writer("a test"):
        yield Memory(runtime)


def test_an_export_gives_an_empty_home_the_same_memory(memory, exported, empty):
    assert "painting" not in exported.read_text()
    assert empty.act("transfer.restore", path=exported)[0] == "restored"
    for name, arguments in (("listing", {"all": True}), ("log", {}), ("waiting", {}), ("verify", {})):
        assert empty.read(f"records.{name}", **arguments) == memory.read(f"records.{name}", **arguments)
    assert empty.found("staging port")[0] == "Staging listens on port 5433."
    assert empty.submit("Staging listens on port 5432.", id="port").replay
    assert empty.submit("Staging listens on port 5433.").outcome == "duplicate"
    assert empty.act("transfer.restore", path=exported)[0] == "already there"


@pytest.mark.parametrize("harm", [lambda text: text.replace("5433", "9999"), lambda text: text[: len(text) // 2]])
def test_an_altered_or_cut_export_imports_nothing(exported, empty, harm):
    exported.write_text(harm(exported.read_text()))
    with pytest.raises(CustodianError, match="Export it again"):
        empty.act("transfer.restore", path=exported)
    assert empty.read("records.log") == []


def test_an_export_joins_a_memory_that_is_not_empty(exported, empty, monkeypatch):
    empty.submit("The printer is on floor 2.")
    monkeypatch.setenv("CUSTODIAN_HOME", str(empty.home.path))
    monkeypatch.setattr(Local, "_runtime", empty.runtime)
    monkeypatch.setattr(calls, "runtime", lambda: empty.runtime)
    CliRunner().invoke(transfer.app, ["import", str(exported)], catch_exceptions=False)
    assert len(empty.active()) == 4 and "Staging listens on port 5432." not in empty.active()
