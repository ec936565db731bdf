"""A purge beyond the record itself: its versions and sources, the write-ahead log, drafts and backups."""

import os
import pty
import subprocess

import pytest

from custodian import Client
from custodian.owner import traces
from custodian.store import backup as copies
from custodian.upkeep.backup import back_up, backups
from custodian.upkeep.health import examine
from tests.support.memory import submission
from tests.support.processes import wait_for

SAID = "So the zygomorphic visit, that is the 4th, I think."
OLD, NEW = "The zygomorphic visit is on the fourth.", "The zygomorphic visit is on the fifth."
OTHER = "The hall has a piano."


@pytest.fixture
def corrected(memory):
    """The ids of a turn, the fact drawn from it, and that fact's correction."""
    memory.runtime.settings.approval = "none"
    results = memory.feed(
        submission(SAID, kind="turn", id="t"),
        submission(OLD, sources=["t"], id="a"),
        submission(NEW, replaces="a"),
        submission(OTHER),
    )
    return [result.record_id for result in results[:3]]


def test_a_purge_names_the_earlier_version_and_can_take_it_afterwards(memory, corrected):
    turn, old, new = corrected
    assert memory.act("purge.purge", ids=[new])["other_versions"] == [old]

    again = memory.act("purge.purge", ids=[new], versions=True)
    assert (again["records"], again["other_versions"], again["still_in_records"]) == ([old], [], [turn])


def test_with_versions_and_sources_no_byte_is_left(memory, corrected):
    related = memory.act("purge.related", ids=corrected[2:])
    assert [[record["text"] for record in related[name]] for name in ("versions", "sources")] == [[OLD], [SAID]]

    memory.act("purge.purge", ids=corrected[2:], versions=True, sources=True)
    assert memory.files_holding("ygomorph") == []
    assert (memory.active(), memory.problems()) == ([OTHER], [])


def test_a_record_and_the_version_that_waits_to_replace_it_are_purged_together(memory):
    memory.runtime.settings.approval = "all"
    old, new = memory.feed(submission(OLD, id="a"), submission(NEW, replaces="a"))
    assert new.outcome == "pending"

    memory.act("purge.purge", ids=[old.record_id], versions=True)
    assert (memory.files_holding("ygomorph"), memory.read("records.waiting"), memory.problems()) == ([], [], [])


def test_purging_a_turn_names_the_fact_drawn_from_it(memory, corrected):
    assert memory.act("purge.purge", ids=corrected[:1])["still_in_records"] == corrected[1:2]


def test_under_a_long_read_intake_goes_on_and_the_log_is_emptied_later(memory, monkeypatch):
    monkeypatch.setattr(traces, "RETRY_SECONDS", 0.01)
    stored = memory.submit(OLD)
    with traces.emptying_wal(memory.runtime):
        with memory.runtime.reading() as reader:
            reader.get(stored.record_id)
            assert memory.act("purge.purge", ids=[stored.record_id])["warnings"] == [traces.WAL_BUSY]
            assert "purge" in [finding.check for finding in examine(memory.runtime).news]
            assert memory.submit(OTHER).outcome == "stored"
            assert memory.files_holding("ygomorph")
        wait_for(lambda: not memory.home.wal_to_empty.exists())
    assert memory.files_holding("ygomorph") == []


def test_the_drafts_of_a_killed_backup_or_restore_go_too(memory):
    stored, home = memory.submit(OLD), memory.home
    for draft in (home.backups / ".draft.tmp", home.backups / ".draft.tmp-journal", home.path / ".restoring.tmp"):
        draft.write_text(OLD)

    memory.act("purge.purge", ids=[stored.record_id])
    assert memory.files_holding("ygomorph") == []


@pytest.mark.parametrize("step", ["copy", "problems"])
def test_a_backup_that_was_under_way_does_not_keep_what_was_purged(memory, monkeypatch, step):
    waiting, real = [memory.submit(OLD).record_id], getattr(copies, step)
    memory.submit(OTHER)

    def then_purge(*arguments):
        result = real(*arguments)
        if waiting:
            memory.act("purge.purge", ids=[waiting.pop()])
        return result

    monkeypatch.setattr(copies, step, then_purge)
    back_up(memory.runtime)
    traces.empty_wal(memory.runtime)

    assert memory.files_holding("ygomorph") == []
    assert OTHER.encode() in backups(memory.home)[0].path.read_bytes()


def test_backups_lose_the_purged_text_and_keep_the_rest(memory, travel):
    stored = memory.feed(submission(OLD), submission(OTHER))[0]
    for _ in range(2):
        back_up(memory.runtime)
        travel(days=1)
    made = [backup.at for backup in backups(memory.home)]
    (ruined := memory.home.backups / "unproved.db").write_text("not a database")
    memory.act("purge.purge", ids=[stored.record_id])

    cleared = memory.act("purge.backups")

    assert memory.files_holding("ygomorph") == []
    assert cleared["still_in_backups"] == [str(ruined)] and "Delete it" in cleared["warnings"][0]
    assert [backup.at for backup in backups(memory.home)] == made
    for backup in backups(memory.home):
        assert backup.is_intact() and copies.problems(backup.path) == []
        assert OTHER.encode() in backup.path.read_bytes()
    assert memory.act("purge.backups")["purged_backups"] == []


@pytest.mark.slow
def test_at_a_terminal_versions_and_sources_are_shown_and_offered(command):

    items = [{"text": SAID, "kind": "turn", "id": "t"}, {"text": OLD, "sources": ["t"], "id": "a"}]
    client = Client(command.home.path, agent="planner")
    client.submit_many([*items, {"text": NEW, "replaces": "a"}])
    command.run("run", "--once")
    (new,) = (record["id"] for record in command.json("list", "--all") if record["text"] == NEW)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\nn\ny\n")
    words = [*command.words, "purge", new]
    done = subprocess.run(words, env=command.env, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE, text=True)
    os.close(terminal), os.close(keyboard)

    assert done.returncode == 0 and OLD in done.stderr and SAID in done.stderr
    assert [record["text"] for record in command.json("list", "--all") if record["text"]] == [SAID]
