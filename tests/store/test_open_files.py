"""No receipt without a durable record, whatever is done to the home's files under the writer."""

import json
import shutil

import pytest

from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError
from custodian.runtime.process import Runtime
from custodian.store import backup
from custodian.store.writer import Writer
from custodian.upkeep.backup import restore
from tests.support.fakes import fake_models
from tests.support.memory import Memory, submission

FIRST, SECOND, THIRD = "The hall has a piano.", "The yard has a pump.", "The loft has a loom."


@pytest.fixture
def memory(home):
    """Not yet the writer."""
    return Memory(Runtime(home, Settings(timezone="UTC"), fake_models()))


@pytest.fixture
def older(memory, tmp_path):
    """A copy of the database that holds only the first fact."""
    with memory.runtime.as_writer("a test"):
        memory.submit(FIRST)
        with memory.runtime.reading() as reader:
            backup.copy(reader, tmp_path / "older.db")
    return tmp_path / "older.db"


def refuses_a_receipt(memory):
    memory.home.inbox.mkdir(parents=True, exist_ok=True)
    with pytest.raises(CustodianError, match=r"nothing more is written|There is no memory"):
        memory.drop("late.json", json.dumps(submission(THIRD)))
    assert not (memory.home.receipts / "late.json").exists()


def test_a_database_moved_into_place_stays_whole_and_the_one_that_was_open_is_kept(memory, older):
    with memory.runtime.as_writer("a test"):
        memory.submit(SECOND)
        older.rename(memory.home.database)
        refuses_a_receipt(memory)
    with memory.runtime.as_writer("a test"):
        memory.drain()
        assert (memory.active(), memory.problems()) == ([FIRST, THIRD], [])

    restore(memory.runtime, next(memory.home.backups.glob("replaced-*.db")))
    assert memory.active() == [FIRST, SECOND]


def test_a_swap_during_the_commit_is_noticed_before_the_receipt(memory, older, monkeypatch):
    apply = Writer.apply

    def swapping(*arguments):
        older.rename(memory.home.database)
        apply(*arguments)

    monkeypatch.setattr(Writer, "apply", swapping)
    with memory.runtime.as_writer("a test"):
        refuses_a_receipt(memory)


def test_an_older_copy_written_onto_the_database_is_noticed(memory, older):
    with memory.runtime.as_writer("a test"):
        memory.submit(SECOND)
    with memory.runtime.as_writer("a test"):
        assert memory.submit(SECOND).outcome == "duplicate"
        memory.act("purge.purge", ids=[memory.submit("The cellar is damp.").record_id])
        shutil.copyfile(older, memory.home.database)
        refuses_a_receipt(memory)


@pytest.mark.parametrize("name", ["run", "custodian.db-wal", "custodian.db-shm"])
def test_removing_the_lock_or_the_log_stops_the_writer_and_loses_nothing(memory, older, name):
    with memory.runtime.as_writer("a test"):
        memory.submit(SECOND)
        path = memory.home.path / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        refuses_a_receipt(memory)
    with memory.runtime.as_writer("a test"):
        memory.drain()
        assert (memory.active(), memory.problems()) == ([FIRST, SECOND, THIRD], [])


def test_a_removed_home_gets_no_receipt(memory, older):
    with memory.runtime.as_writer("a test"):
        shutil.rmtree(memory.home.path)
        refuses_a_receipt(memory)


def test_a_reader_that_outlives_a_restore_reads_the_restored_database(memory, older):
    with memory.runtime.as_writer("a test"):
        memory.submit(SECOND)
    watcher = Memory(Runtime(memory.home, memory.runtime.settings, memory.runtime.models))
    assert watcher.found("yard pump")[0] == SECOND

    restore(memory.runtime, older)
    assert watcher.active() == [FIRST]
    assert SECOND not in watcher.found("yard pump")
