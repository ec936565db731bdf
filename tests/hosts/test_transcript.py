import json
import os
import random
import time

import pytest

from custodian.domain.submission import read_submission
from custodian.hosts.known import steps_of
from custodian.hosts.project import local_scope as scope_of
from custodian.text.echo import wrap
from tests.support.transcripts import Host, said, tool


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT", raising=False)
    return Host(tmp_path)


def test_turns_come_again_with_the_same_ids_until_they_are_committed(host):
    host.write(said("user", "yes"), said("assistant", "Done."), said("user", "yes"))
    first = host.hook(commit=False)
    assert len({turn["id"] for turn in first}) == 3
    assert host.hook() == first
    assert host.hook() == []


def test_only_what_was_said_becomes_a_turn(host):
    host.write(
        said("user", f"{wrap('The owner likes tea.')}\nFix it<system-reminder>Be brief</system-reminder>"),
        *tool("I am tool output"),
        *(said("user", "aside", **{flag: True}) for flag in ("isMeta", "isSidechain", "isCompactSummary")),
        said("user", "<local-command-stdout>42</local-command-stdout>"),
        said("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Fixed."}]),
    )
    assert host.texts() == ["Fix it", "Fixed."]


def test_a_prompt_sent_ahead_of_a_lagging_transcript_is_not_sent_twice(host):
    assert host.texts("UserPromptSubmit", prompt="Hello there") == ["Hello there"]
    host.write(said("user", "Hello there"))
    assert host.texts(last_assistant_message="Hi.") == ["Hi."]
    host.write(said("assistant", "Hi."), said("user", "Hello there"))
    assert host.texts("UserPromptSubmit", prompt="Hello there") == ["Hello there"]


def test_a_host_without_a_transcript_sends_messages(host):
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi."}]
    assert host.texts(transcript_path=None, messages=messages) == ["Hello", "Hi."]


def test_codex_entries_are_read():
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Build it"}]}
    items = [message, {"type": "function_call"}, {"type": "function_call_output", "output": "Exit code: 2"}]
    steps = [step for item in items for step in steps_of({"type": "response_item", "payload": item})]
    assert [step.kind for step in steps] == ["user", "tool", "error"]


def test_failed_work_leaves_one_experience_with_goal_outcome_and_cause(host):
    host.write(said("user", "Build the app"), *tool(), *tool(), *tool("step 1\nerror: no JDK 21", failed=True))
    host.write(said("assistant", "I couldn't finish the build."))
    host.hook()
    assert host.texts("SessionEnd") == [
        "Goal: Build the app\nOutcome: failed. I couldn't finish the build.\nLast error: error: no JDK 21"
    ]
    assert host.texts("SessionEnd") == []


def test_an_error_that_was_overcome_is_no_failure(host):
    host.write(said("user", "Build"), *tool("error", failed=True), *tool(), *tool(), said("assistant", "It builds."))
    assert host.texts("SessionEnd")[-1] == "Goal: Build\nOutcome: finished. It builds."


def test_a_question_and_its_answer_leave_no_experience(host):
    host.write(said("user", "Which port?"), *tool(), said("assistant", "5433."))
    assert {submission["kind"] for submission in host.hook("SessionEnd")} == {"turn"}


def test_the_next_session_finishes_one_that_crashed(host, tmp_path):
    host.hook("SessionStart")
    host.write(said("user", "Build the app"), *tool(), *tool(), *tool("Killed", failed=True))
    later = Host(tmp_path, "s2")
    assert later.hook("SessionStart") == []
    for path in (host.path, *(tmp_path / "state").iterdir()):
        os.utime(path, (time.time() - 7200,) * 2)
    turn, experience = later.hook("SessionStart")
    assert turn["provenance"]["session"] == "s1"
    assert "unfinished" in experience["text"] and "Killed" in experience["text"]
    assert later.hook("SessionStart") == []


def test_work_that_only_paused_still_leaves_its_real_outcome(host, tmp_path):
    host.write(said("user", "Build the app"), *tool(), *tool(), *tool())
    host.hook()
    for path in (host.path, *(tmp_path / "state").iterdir()):
        os.utime(path, (time.time() - 7200,) * 2)
    assert "unfinished" in Host(tmp_path, "s2").texts("SessionStart")[0]

    host.write(*tool("error: no JDK 21", failed=True), said("assistant", "I couldn't finish the build."))

    account = host.texts("SessionEnd")[-1]
    assert account.startswith("Goal: Build the app\nOutcome: failed.") and "no JDK 21" in account


def test_what_is_said_while_capture_is_off_stays_out(host, tmp_path):
    (tmp_path / ".custodian.toml").write_text("capture = false  # private\n")
    host.write(said("user", "Private"))
    assert host.hook(prompt="Private too") == []
    (tmp_path / ".custodian.toml").unlink()
    host.write(said("user", "Open", at="2999-01-01T00:00:00Z"))
    assert host.texts() == ["Open"]


def test_capture_can_be_switched_off_wholly(host, monkeypatch):
    monkeypatch.setenv("CUSTODIAN_CAPTURE", "false")
    assert host.hook(prompt="Hello") == []


def test_a_headless_run_is_marked(host):
    host.write(said("user", "Nightly report", entrypoint="sdk-cli"))
    assert host.hook()[0]["provenance"]["automated"]


def test_the_state_holds_no_text(host, tmp_path):
    host.write(said("user", "zebra"), *tool("zebra", failed=True))
    host.hook(last_assistant_message="zebra")
    assert not any("zebra" in path.read_text() for path in (tmp_path / "state").iterdir())


def test_every_clone_and_worktree_of_a_repository_has_one_scope(tmp_path):
    git, tree = tmp_path / "clone" / ".git", tmp_path / "tree"
    (git / "worktrees" / "tree").mkdir(parents=True)
    tree.mkdir()
    (tree / ".git").write_text(f"gitdir: {git}/worktrees/tree\n")
    assert (scope_of(tmp_path), scope_of(git.parent / "src"), scope_of(tree)) == ("default", "clone", "clone")
    (git / "config").write_text('[remote "origin"]\n\turl = git@example.com:me/web-shop.git\n')
    assert scope_of(tree) == "web-shop"
    (tree / ".custodian.toml").write_text('scope = "client a"')
    assert scope_of(tree) == "client a"


@pytest.mark.parametrize("seed", range(12))
def test_however_a_transcript_grows_each_turn_is_sent_once_and_in_order(host, seed):
    chance = random.Random(seed)
    odd = [None, 7, [], {}, "x", [None, 3], [{"type": "tool_result", "content": 5}], {"role": []}]
    lines, spoken = [], []
    for _ in range(25):
        text = "".join(chance.choices(["ja", "é", "語", "\u2028a", '"', "\\", "a\nb", "🙂"], k=2)).strip()
        noise = {name: chance.choice(odd) for name in chance.sample(["type", "message", "payload", "timestamp"], 3)}
        lines += [json.dumps(said("user", text), ensure_ascii=False), chance.choice([json.dumps(noise), '{"cut', ""])]
        spoken.append(text)
    data, sent = "\r\n".join(lines).encode(), []
    for end in [*sorted(chance.sample(range(len(data)), 6)), len(data)]:
        host.path.write_bytes(data[:end])
        sent += map(read_submission, host.hook())
    assert [turn.text for turn in sent] == spoken
    assert len({turn.id for turn in sent}) == len(spoken)
