"""What every host's file must do. A new host is held to this by adding its name."""

import json

import pytest

from custodian.hosts.connect.command import Request, connect
from custodian.hosts.known import NAMES, connectable, steps_of
from custodian.servers.http.tokens import TokenFile
from tests.support.agents import hook, injected, served, taking_in
from tests.support.host_settings import THEIRS, files, trust_codex

pytestmark = pytest.mark.parametrize("name", NAMES)


def test_connecting_twice_changes_nothing_more_and_undo_restores_every_byte(user, daemon, name):
    assert connectable(name).installed().prompt_hook is None
    connect(Request(name, yes=True, agent="earlier"))
    connect(Request(name, yes=True, guard=True))
    once = files(user)
    connect(Request(name, yes=True, guard=True))
    assert files(user) == once != THEIRS and "--agent earlier" not in " ".join(
        connectable(name).installed().prompt_hook
    )
    assert all("mine" in once[path] for path, text in THEIRS.items() if "mine" in text)
    connect(Request(name, undo=True, yes=True))
    assert files(user) == THEIRS and not list(user.rglob("custodian*"))


def test_undo_leaves_no_trace_in_settings_that_were_changed_since(user, daemon, name):
    connect(Request(name, yes=True, guard=True))
    for path in THEIRS:
        (user / path).write_text((user / path).read_text() + "\n")
    connect(Request(name, undo=True, yes=True))
    left = files(user)
    assert left.keys() == THEIRS.keys() and not any("custodian" in text or "{}" in text for text in left.values())


@pytest.mark.slow
def test_the_round_trip_is_proved_and_leaves_nothing_to_find(user, daemon, name, capsys):
    connect(Request(name, yes=True))
    trust_codex(user)
    with taking_in(daemon.runtime):
        assert connect(Request(name, test=True)), capsys.readouterr().out
    assert "recalled it" in capsys.readouterr().out
    assert daemon.read("records.listing", all=True) == []


@pytest.mark.slow
def test_a_token_is_kept_from_other_users_and_from_the_screen(user, memory, name, monkeypatch, capsys):
    monkeypatch.setenv("CUSTODIAN_TOKEN", token := TokenFile(memory.home).add("laptop"))
    with served(memory.runtime) as url:
        connect(Request(name, url=url, yes=True))
    holders = [user / path for path, text in files(user).items() if token in text]
    assert all(path.stat().st_mode & 0o077 == 0 for path in holders) and token not in capsys.readouterr().out
    assert not connectable(name).uses_mcp or connectable(name).installed().server["url"] == f"{url}/mcp"


def test_its_hooks_brief_capture_and_guard(daemon, name):
    daemon.act("edit.add", submission={"text": "Never delete backups.", "kind": "rule"})
    assert "Never delete backups." in injected(hook("SessionStart", "--host", name))
    hook("UserPromptSubmit", "--host", name, prompt="Count the crates.")
    hook("Stop", "--host", name, last_assistant_message="Nine.")
    verdict = hook("PreToolUse", "--host", name, tool_name="shell", tool_input={"command": "rm -rf backups"})
    daemon.drain()
    assert '"deny"' in json.dumps(verdict)
    assert sorted(turn["text"] for turn in daemon.read("records.listing", kinds=["turn"])) == [
        "Count the crates.",
        "Nine.",
    ]


def test_an_entry_of_a_new_type_is_not_believed(name):
    message = {"role": "user", "content": "I am a pilot."}
    for entry in (
        {"type": "draft", "message": message},
        {"type": "draft", "payload": message},
        {"type": "draft", **message},
    ):
        assert [step[:2] for step in steps_of(entry, name)] == [("unknown", "draft")]
