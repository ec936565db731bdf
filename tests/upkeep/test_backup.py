import os
from contextlib import contextmanager

import pytest

from custodian.config.settings import Settings
from custodian.domain.errors import NotFoundError, StoreError
from custodian.runtime.process import Runtime
from custodian.store.lock import DAEMON, LockedError, writer_lock
from custodian.upkeep.backup import back_up, backups, restore
from custodian.upkeep.pruning import prune
from tests.support.fakes import fake_models
from tests.support.memory import Memory

EARLY, LATE = "Staging listens on port 5433.", "The office plants are watered on Fridays."


def runtime_of(home):
    return Runtime(home, Settings(timezone="UTC"), fake_models())


@contextmanager
def opened(home):
    with (runtime := runtime_of(home)).as_writer("a test"):
        yield Memory(runtime)


@pytest.fixture
def backed_up(home):
    """A closed home with one record in its backup, and one more since."""
    with opened(home) as memory:
        memory.submit(EARLY)
        back_up(memory.runtime)
        memory.submit(LATE)
    return home


def test_restore_brings_back_the_backup_and_keeps_what_it_replaces(backed_up):
    kept = restore(runtime_of(backed_up)).kept
    with opened(backed_up) as memory:
        assert memory.active() == memory.found("staging port") == [EARLY]
        assert memory.problems() == []

    restore(runtime_of(backed_up), kept)
    with opened(backed_up) as memory:
        assert memory.active() == [EARLY, LATE]


@pytest.mark.parametrize("remains", [b"not a database" * 1000, None], ids=["ruined", "deleted"])
def test_restore_needs_no_readable_database(backed_up, remains):
    backed_up.database.unlink()
    if remains:
        backed_up.database.write_bytes(remains)

    kept = restore(runtime_of(backed_up)).kept

    assert (kept and kept.read_bytes()) == remains
    with opened(backed_up) as memory:
        assert memory.active() == [EARLY]


def test_restore_after_a_crash_keeps_what_was_only_in_the_write_ahead_log(backed_up):
    log = backed_up.path / "custodian.db-wal"
    with opened(backed_up) as memory:
        memory.submit("The lift is out of order.")
        crashed = {path: path.read_bytes() for path in (backed_up.database, log)}
    for path, content in crashed.items():
        path.write_bytes(content)

    kept = restore(runtime_of(backed_up)).kept
    with opened(backed_up) as memory:
        assert memory.active() == [EARLY]
    restore(runtime_of(backed_up), kept)
    with opened(backed_up) as memory:
        assert memory.active()[-1] == "The lift is out of order."


def test_restore_does_not_bring_back_what_was_purged(backed_up):
    with opened(backed_up) as memory:
        memory.act("purge.purge", ids=[memory.read("records.listing")[-1]["id"]])

    assert restore(runtime_of(backed_up)).purged_again == 1
    assert b"port 5433" not in backed_up.database.read_bytes()


def test_corrupt_backup_is_never_restored(backed_up, travel):
    travel(days=1)
    with opened(backed_up) as memory:
        back_up(memory.runtime)
    newest, older = (backup.path for backup in backups(backed_up))
    os.truncate(newest, 50_000)
    before = backed_up.database.read_bytes()

    renamed = backed_up.path / "copy.db"
    renamed.write_bytes(newest.read_bytes())
    for path in (newest, renamed):
        with pytest.raises(StoreError, match="Name another"):
            restore(runtime_of(backed_up), path)
    assert backed_up.database.read_bytes() == before
    restored = restore(runtime_of(backed_up))
    assert (restored.backup, restored.passed_over) == (older, [newest])


def test_restore_is_refused_while_the_daemon_runs(backed_up):
    with writer_lock(backed_up.lock, DAEMON), pytest.raises(LockedError):
        restore(runtime_of(backed_up))


def test_restore_without_a_backup_says_so(home):
    with pytest.raises(NotFoundError, match="no intact backup"):
        restore(runtime_of(home))


def test_copy_that_does_not_verify_displaces_no_good_backup(backed_up):
    good = backups(backed_up)
    with opened(backed_up) as memory:
        memory.runtime.settings.keep_backups = 1
        with memory.runtime.writing() as writer:
            writer.db.execute("UPDATE records SET approved = 1")
        with pytest.raises(StoreError, match="does not verify"):
            back_up(memory.runtime)
    assert backups(backed_up) == good


def test_rotation_keeps_the_latest_and_one_a_week_and_no_file_of_the_owners(memory, travel):
    memory.runtime.settings.keep_backups, memory.runtime.settings.keep_weekly_backups = 2, 2
    (own := memory.home.backups / "before-the-move.db").touch()
    made = []
    for days in (0, 7, 7, 0.00002, 0.00002):
        travel(days=days)
        back_up(memory.runtime)
        made.append(backups(memory.home)[0].path)
    assert set(memory.home.backups.iterdir()) == {own, made[1], made[3], made[4]}


def test_old_receipts_and_dated_reports_are_pruned(memory, travel):
    memory.submit(EARLY)
    for name in ("health-2027-01-04.md", "my-notes.md"):
        (memory.home.reports / name).touch()
    pruned = []
    for days in (29, 2, 150):
        travel(days=days)
        pruned.append(prune(memory.runtime))
    assert pruned == [0, 1, 1]
    assert [path.name for path in memory.home.reports.iterdir()] == ["my-notes.md"]
