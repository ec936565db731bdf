"""What the first release wrote comes back whole: its backups, and its exports."""

import json
import lzma
import tarfile
from pathlib import Path

import pytest

from custodian.config.home import Home
from custodian.config.settings import DEFAULT_EMBEDDER, Settings
from custodian.domain.errors import RefusedError
from custodian.runtime.process import Runtime
from custodian.store import backup as copies
from custodian.store import statements
from custodian.upkeep.backup import backups, restore
from tests.support.fakes import WordEmbedder, fake_models
from tests.support.memory import Memory

TESTS = Path(__file__).parents[1]
PORT = "5433"


@pytest.fixture
def released(tmp_path):
    """The home in tests/compatibility. The export in tests/data is that home's, written by that release."""
    with tarfile.open(TESTS / "compatibility/0.1.0/home.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    models = fake_models()
    models.embedder = WordEmbedder(DEFAULT_EMBEDDER, 384)
    return Memory(Runtime(Home(tmp_path / "released/home"), Settings(timezone="UTC"), models))


@pytest.fixture
def export():
    text = lzma.decompress((TESTS / "data/export-format-1.jsonl.xz").read_bytes()).decode()
    return [json.loads(line) for line in text.splitlines()]


def imported(memory, lines):
    path = memory.home.path.with_name("export.jsonl")
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return memory.act("transfer.restore", path=str(path))[0]


def goes_on(memory):
    memory.drain()
    with memory.runtime.reading() as reader:
        (port,) = (record for record in reader.records() if PORT in record.text)
        assert statements.of(reader, [port])[port.id]
    assert memory.submit("The hall has a piano.").outcome == "stored"
    assert memory.problems() == []


def test_a_backup_is_restored_over_a_home_that_has_been_upgraded(released):
    with released.runtime.as_writer("a test"):
        released.drain()
    restore(released.runtime)
    with released.runtime.as_writer("a test"):
        goes_on(released)


def test_a_backup_can_be_purged(released):
    with released.runtime.as_writer("a test"):
        holders = [record["id"] for record in released.read("records.listing", all=True) if PORT in record["text"]]
        assert released.act("purge.purge", ids=holders)["still_in_backups"]
        assert released.act("purge.backups")["warnings"] == []
    (backup,) = backups(released.home)
    assert f"port {PORT}".encode() not in backup.path.read_bytes()
    assert copies.problems(backup.path) == []


def test_an_export_is_restored_and_its_statements_are_read(memory, released, export):
    memory.drain()
    assert imported(memory, export) == "restored"
    assert memory.active() == released.active()
    goes_on(memory)


def test_an_export_that_was_made_beside_litestream_is_restored(memory, export):
    *lines, end = export
    litestreams = {"type": "_litestream_seq", "row": {"id": 1, "seq": 7}}
    assert imported(memory, [*lines, litestreams, {**end, "lines": end["lines"] + 1}]) == "restored"


def test_an_export_of_a_later_format_is_refused(memory, export):
    with pytest.raises(RefusedError, match="Upgrade Custodian"):
        imported(memory, [{**export[0], "format": 99}, *export[1:]])
