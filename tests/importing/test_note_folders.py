"""Folders of notes that the daemon follows."""

import os

import pytest

from custodian.config.settings import load_settings
from custodian.domain.errors import CustodianError
from custodian.domain.judging.overtaking import Said
from custodian.intake.note_folders import Follower
from custodian.intake.statements.queue import catch_up
from custodian.store import statements


@pytest.mark.parametrize("option", [["--scope", "work"], ["--agent", "ana"], ["--encoding", "cp1252"]])
def test_an_option_that_a_note_folder_would_ignore_is_refused(memory, run, tmp_path, option):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "Fees.md").write_text("The client pays 900 euros a day.")

    with pytest.raises(CustodianError, match=option[0]):
        run("import", tmp_path / "vault", "--notes", "truth", *option)

    assert memory.active() == []


@pytest.fixture
def vault(memory, bring, tmp_path):
    (tmp_path / "vault" / ".trash").mkdir(parents=True)
    (tmp_path / "vault" / ".trash" / "old.md").write_text("Thrown away.")
    bring("vault/People.md", "## Ana\nAna lives in Porto.\n## Bo\nBo likes tea.\n", "--dry-run")
    bring("vault", None, "--notes", "truth")
    return tmp_path / "vault"


def test_a_note_folder_follows_edits_and_removals_and_is_never_written_to(memory, vault):
    note, follower = vault / "People.md", Follower(memory.runtime)
    before, first = note.read_text(), memory.active()
    assert first == ["People > Ana\nAna lives in Porto.", "People > Bo\nBo likes tea."]
    assert load_settings(memory.home).note_folders == {str(vault): "truth"}
    assert not follower.look()
    note.write_text("## Ana\nAna lives in Graz.\n")
    assert follower.look() == {"replaced": 1, "retracted": 1}
    note.write_text(before)
    os.utime(note, (1e9, 1e9))
    follower.look()
    assert memory.active() == first
    note.unlink()
    follower.look()
    assert memory.active() == [] and list(vault.iterdir()) == [vault / ".trash"] and memory.problems() == []


def test_a_passage_that_the_owner_forgot_stays_out(memory, vault):
    memory.act("edit.forget", ids=[memory.read("records.listing")[0]["id"]])
    assert not Follower(memory.runtime).look()


def test_a_missing_note_folder_is_a_fault_until_the_owner_gives_it_up(memory, vault, bring):
    vault.rename(vault.with_name("elsewhere"))
    with pytest.raises(CustodianError, match="--notes off"):
        Follower(memory.runtime).look()
    assert len(memory.active()) == 2
    bring("vault", None, "--notes", "off")
    assert memory.active() == []


def test_a_setting_can_be_appended_after_a_note_folder_was_added(memory, vault):
    memory.home.config.write_text(memory.home.config.read_text() + "http_port = 8765\n")

    assert load_settings(memory.home).http_port == 8765


def test_a_table_with_a_password_column_stays_masked_and_still(memory, vault):
    (vault / "Net.md").write_text("The router is in the hall.\n\n| Site | Password |\n|-|-|\n| nas | Xk39vv!qLp2 |\n")
    assert Follower(memory.runtime).look() == {"stored": 1}
    assert not Follower(memory.runtime).look()
    assert memory.active()[-1].endswith("Password: [secret]")


def test_only_an_edit_that_the_daemon_sees_dates_a_note_and_only_the_lines_that_it_wrote(memory, vault):
    def dated():
        with memory.runtime.reading() as reader:
            record = reader.records()[0]
            return [Said(record, part).is_dated for part in statements.of(reader, [record])[record.id]]

    follower = Follower(memory.runtime)
    follower.look()
    assert dated() == [False]
    (vault / "People.md").write_text("## Ana\nAna lives in Porto.\n## Bo\nBo likes tea.\n\nBo works at Norvik.\n")
    follower.look()
    catch_up(memory.runtime)
    assert dated() == [False, True]
