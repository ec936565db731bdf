"""What the commands tell the owner, and when they ask first."""

import os
import pty
import subprocess

import pytest
from typer.testing import CliRunner

from custodian.cli import agents, approvals, entities, reading

RULE = "Never force-push to main."


@pytest.fixture
def run(memory, monkeypatch):
    """Runs a command of one module against `memory`, and returns all that it printed."""

    def invoke(module, *words):
        monkeypatch.setattr(module, "read", memory.run)
        monkeypatch.setattr(module, "act", memory.run, raising=False)
        return CliRunner().invoke(module.app, words, catch_exceptions=False).output

    return invoke


def test_waiting_says_how_to_answer_only_when_something_waits(memory, run):
    assert "custodian approve" not in run(approvals, "waiting")
    memory.submit(RULE, kind="rule")
    assert "custodian approve ID" in run(approvals, "waiting")


@pytest.mark.parametrize("answer", ["approve", "decline"])
def test_answering_all_says_that_new_rules_still_wait(memory, run, answer):
    memory.submit(RULE, kind="rule")
    printed = run(approvals, answer, "--all")
    assert "No change waits" in printed and "1 new rule(s) still wait" in printed


def test_check_does_not_list_a_rule_again_after_warning_of_it(memory, run):
    memory.submit(RULE, kind="rule")
    printed = run(agents, "check", "git push --force origin main")
    assert "has not approved" in printed and "Does not govern" not in printed


def test_an_entitys_records_show_the_change_that_waits(memory, run):
    old = memory.submit("Marta lives in Lisbon.").record_id
    assert memory.submit("Marta lives in Madrid.", replaces=old).outcome == "pending"
    assert "(unconfirmed: Marta lives in Madrid.)" in run(entities, "entities", "show", "Marta")


def test_a_misspelt_outcome_is_not_taken_for_an_empty_log(run):
    assert "skipped" in run(reading, "log", "--outcome", "skiped")
    assert "misspelt" not in run(reading, "log", "--outcome", "skipped")


@pytest.mark.slow
def test_at_a_terminal_a_restore_of_no_named_backup_asks_first(command):
    command.run("job", "run", "backup")
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"n\n")
        words = [*command.words, "backup", "restore"]
        asked = subprocess.run(words, env=command.env, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert asked.returncode == 1 and b"Go back to the newest backup" in asked.stderr
    assert not list(command.home.backups.glob("replaced-*"))
    assert "only in that file" in command.run("backup", "restore")


@pytest.mark.slow
def test_a_terminal_that_lacks_a_character_gets_an_escape(command):
    command.run("submit", "Meet in 東京.", "--kind", "turn")
    command.run("run", "--once")
    command.env["PYTHONIOENCODING"] = "ascii"
    assert "\\u6771\\u4eac" in command.run("list")


@pytest.mark.slow
def test_an_empty_name_does_not_import_the_current_folder(command):
    done = command.call("import", "", "--dry-run")
    assert done.returncode and "empty" in done.stderr
