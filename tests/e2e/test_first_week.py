"""What an owner meets in the first week of use."""

import os
import pty
import subprocess

import pytest
from typer.testing import CliRunner

from custodian.cli import agents, approvals, entities, reading
from custodian.domain.errors import NotFoundError
from custodian.text.names.finding import find_names, split_sentences
from custodian.upkeep.health import memory as stored
from custodian.upkeep.health.findings import Checkup
from tests.support.memory import submission

RULE = "Never force-push to main."
TASKS = ["Renew the passport.", "Repaint the fence."]


@pytest.fixture
def run(memory, monkeypatch):
    """Runs a command of one module against `memory`, and returns all that it printed."""

    def invoke(module, *words):
        monkeypatch.setattr(module, "read", memory.run)
        monkeypatch.setattr(module, "act", memory.run, raising=False)
        return CliRunner().invoke(module.app, words, catch_exceptions=False).output

    return invoke


@pytest.fixture
def tasks(memory):
    memory.feed(
        submission(TASKS[1], kind="task"),
        submission(TASKS[0], kind="task", importance=0.9),
        submission("Water the ferns.", kind="task", id="ferns"),
        submission(op="complete", target="ferns"),
        submission("Ship the cart.", kind="task", scope="shop", importance=0.1),
        submission("Celery runs the tasks of the shop."),
    )


@pytest.mark.parametrize(
    "question",
    ["What are my open tasks?", "what's on my to-do list", "Which tasks are still open?", "What do I need to do?"],
)
def test_asking_what_is_left_to_do_finds_the_open_tasks_first_and_once(memory, tasks, question):
    hits = memory.read("search.search", query={"text": question, "scope": "default"})["hits"]
    assert [(hit["text"], hit["tier"]) for hit in hits[:2]] == [(text, "strong") for text in TASKS]
    assert len({hit["id"] for hit in hits}) == len(hits)
    assert "Ship the cart." not in [hit["text"] for hit in hits]
    assert memory.found(question, k=1) == TASKS[:1]


def test_a_narrower_question_about_tasks_is_an_ordinary_search(memory, tasks):
    assert memory.found("What runs the tasks of the shop?", k=1) == ["Celery runs the tasks of the shop."]
    assert not set(TASKS) & set(memory.found("What are my open tasks?", kinds=["fact"]))


def test_a_prompt_is_given_words_that_were_said_many_times_once_at_their_latest(memory):
    said = "User: why is the checkout fixture failing?"
    results = memory.feed(*(submission(said, kind="turn", days_ago=days) for days in (3, 1, 2)))
    given = memory.read("context.context", query="checkout fixture failing")
    assert given["record_ids"] == [results[1].record_id]


def test_health_tells_of_a_new_rule_until_it_is_approved(memory):
    rule = memory.submit(RULE, kind="rule").record_id
    (finding,) = stored.approvals(Checkup.begin(memory.runtime))
    assert "1 new rule(s)" in finding.message
    memory.act("approvals.approve", ids=[rule])
    assert not list(stored.approvals(Checkup.begin(memory.runtime)))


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


def test_an_id_of_the_wrong_sort_is_explained(memory):
    result = memory.submit("The wiki is served from the host alder.")
    with pytest.raises(NotFoundError, match=f"custodian show {result.record_id}"):
        memory.act("undo.undo", ids=[result.record_id])
    with pytest.raises(NotFoundError, match=f"custodian show {result.decision_id}"):
        memory.act("edit.forget", ids=[result.decision_id])


@pytest.mark.parametrize("prompt", ["User: Refactor the cart.", "Rebase onto main.", "Proofread my letter."])
def test_the_verb_that_opens_a_prompt_is_not_a_name(prompt):
    assert [name for sentence in split_sentences(prompt) for name in find_names(sentence)] == []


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
