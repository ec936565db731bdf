import json
import os
import subprocess
import sys

import pytest

from custodian.hosts import hooks
from custodian.hosts.hooks.guard import action_of, is_own_tool
from custodian.servers.http.tokens import TokenFile
from custodian.transport.device import state_folder
from tests.support.agents import hook, injected, served
from tests.support.processes import ROOT

PORT = "Staging Postgres listens on port 5433."


def activity(memory):
    with memory.runtime.writing() as writer:
        memory.runtime.tally.flush(writer)
        return dict(writer.db.execute("SELECT action, count FROM activity WHERE agent = 'claude-code'").fetchall())


def test_a_prompt_gets_its_repositorys_notes_and_is_captured_there(daemon, tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    daemon.submit(PORT, scope="shop")
    daemon.submit("Staging Postgres listens on port 6000.", scope="blog")
    reply = hook("UserPromptSubmit", prompt="staging Postgres port", cwd=str(tmp_path / "shop"))
    assert reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert "5433" in injected(reply) and "6000" not in injected(reply)
    daemon.drain()
    (turn,) = daemon.read("records.listing", kinds=["turn"])
    assert (turn["text"], turn["scope"]) == ("staging Postgres port", "shop")
    assert activity(daemon)["hook"] == 1


def test_the_briefing_stays_under_the_hosts_limit(daemon):
    daemon.runtime.settings.start_budget = daemon.runtime.settings.memory_budget = 50_000
    for n in range(22):
        daemon.submit(f"Rack {n} holds switch {n * 3}. " + "It is cabled in blue and grey. " * 15)
    assert 5000 < len(injected(hook("SessionStart"))) <= 10_000


def test_a_failure_is_shown_at_the_start_and_reported_with_the_next_heartbeat(daemon, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("custodian.transport.local_socket.call", lambda *_, **__: 1 / 0)
        assert "ZeroDivisionError" in hook("SessionStart")["systemMessage"]
    assert "ZeroDivisionError" in (state_folder() / "hook-errors.log").read_text()
    hook("SessionStart")
    hook("SessionStart")
    assert activity(daemon) | {"lookup": 0} == {"hook": 2, "hook failed": 1, "lookup": 0}


def test_the_pre_tool_hook_denies_or_asks_and_never_allows(daemon):
    for rule in ("Never delete backups.", "You may restart nginx."):
        daemon.act("edit.add", submission={"text": rule, "kind": "rule"})

    def decision(command):
        reply = hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        return reply["hookSpecificOutput"]["permissionDecision"] if reply else None

    assert daemon.read("authority.check", action="systemctl restart nginx")["answer"] == "allow"
    commands = ["rm -rf backups", "npm publish", "systemctl restart nginx", "ls"]
    assert [decision(command) for command in commands] == ["deny", "ask", None, None]


@pytest.mark.parametrize(
    ("tool", "given", "action"),
    [
        ("Write", {"file_path": "notes.md", "content": "deploy everything"}, "edit notes.md"),
        ("mcp__mail__send_message", {"to": "Mara", "body": "hello"}, "send message mail Mara"),
        ("apply_patch", {"command": "*** Delete File: a.py\n*** Update File: b.py\n+rm"}, "delete a.py\nedit b.py"),
        ("write", {"filePath": "notes.md", "content": "deploy"}, "edit notes.md"),
        ("apply_patch", {"patchText": "*** Delete File: a.py"}, "delete a.py"),
        ("shell", {"command": ["git", "push"]}, "git push"),
    ],
)
def test_a_tool_call_is_checked_by_what_it_does_and_not_by_what_it_writes(tool, given, action):
    assert action_of({"tool_name": tool, "tool_input": given}) == action


@pytest.mark.slow
def test_a_device_keeps_its_last_notes_for_an_outage_until_its_token_is_revoked(memory, monkeypatch):
    memory.submit(PORT)
    memory.submit("The office plant is watered on Fridays.")
    monkeypatch.setenv("CUSTODIAN_TOKEN", TokenFile(memory.home).add("laptop"))
    with served(memory.runtime) as url:
        monkeypatch.setenv("CUSTODIAN_URL", url)
        assert "outdated" not in injected(hook("SessionStart"))
    briefing, notes = injected(hook("SessionStart")), injected(hook("UserPromptSubmit", prompt="Which Postgres port?"))
    assert "may be outdated" in briefing and "5433" in briefing and "plant" in briefing
    assert "may be outdated" in notes and "5433" in notes and "plant" not in notes
    with served(memory.runtime):
        hook("SessionStart")
        TokenFile(memory.home).revoke("laptop")
        assert "revoked" in hook("SessionStart")["systemMessage"]
    memory.drain()
    assert "Which Postgres port?" in memory.active()
    assert injected(hook("SessionStart")) == ""


@pytest.mark.slow
def test_a_hook_that_hangs_gives_up(monkeypatch, capsys):
    monkeypatch.setattr(hooks, "DEADLINE_SECONDS", 1)
    reading, writing = os.pipe()
    with os.fdopen(reading) as never_closed, os.fdopen(writing, "w"):
        monkeypatch.setattr("sys.stdin", never_closed)
        hooks.run_hook(["UserPromptSubmit"])
    assert "gave up" in capsys.readouterr().err


def process(*words, stdin, flags=()):
    command = [sys.executable, *flags, "-m", "custodian", "hook", *words]
    return subprocess.run(command, input=stdin, capture_output=True, cwd=ROOT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "stdin"),
    [
        ([], b"{}"),
        (["UserPromptSubmit", "--what"], b"{}"),
        (["Unheard"], b"{}"),
        (["UserPromptSubmit"], b"\xff\x00 not json"),
        (["UserPromptSubmit"], b'{"prompt": ["odd"], "cwd": 3}'),
        (["Stop", "--connection", "missing.json"], b"{}"),
    ],
)
def test_a_hook_that_cannot_work_says_why_and_exits_0(words, stdin):
    done = process(*words, stdin=stdin)
    assert (done.returncode, done.stdout) == (0, b"")
    assert done.stderr and b"Traceback" not in done.stderr


@pytest.mark.slow
def test_with_the_daemon_up_a_hook_needs_no_package(daemon):
    daemon.submit(PORT)
    asked = json.dumps({"session_id": "s", "prompt": "staging Postgres port"}).encode()
    done = process("UserPromptSubmit", "--plain", stdin=asked, flags=["-S"])
    assert b"5433" in done.stdout and done.stderr == b""
    assert len(list(daemon.home.inbox.glob("*.json"))) == 1


@pytest.mark.slow
def test_with_the_daemon_down_a_hook_uses_keywords_and_no_model(command):
    command.run("submit", PORT)
    command.run("run", "--once")
    done = process("UserPromptSubmit", stdin=b'{"prompt": "staging Postgres port"}', flags=["-X", "importtime"])
    text = injected(json.loads(done.stdout))
    assert "5433" in text and "keywords only" in text
    assert b" torch\n" not in done.stderr and b" onnxruntime\n" not in done.stderr


@pytest.mark.slow
def test_switching_capture_off_reaches_other_devices(memory, monkeypatch):
    memory.runtime.settings.capture = False
    monkeypatch.setenv("CUSTODIAN_TOKEN", TokenFile(memory.home).add("laptop"))
    with served(memory.runtime) as url:
        monkeypatch.setenv("CUSTODIAN_URL", url)
        hook("UserPromptSubmit", prompt="Keep this between us.")
        memory.runtime.settings.capture = True
        hook("UserPromptSubmit", prompt="This may be kept.")
    memory.drain()
    assert memory.active() == ["This may be kept."]


@pytest.mark.parametrize("host", ["codex", "opencode", "hermes"])
def test_a_host_that_cannot_ask_has_the_tool_stopped(daemon, monkeypatch, host):
    monkeypatch.setenv("HERMES_YOLO_MODE", "1")
    daemon.act("edit.add", submission={"text": "Show me a preview before deploying.", "kind": "rule"})

    def reply(command):
        return hook("PreToolUse", "--host", host, tool_name="Bash", tool_input={"command": command})

    for command in ("npm publish", "make deploy"):
        given = reply(command)["hookSpecificOutput"]
        assert given["permissionDecision"] == "deny" and "the user can run it" in given["permissionDecisionReason"]
    assert reply("ls") == {}


def test_only_our_own_tools_pass_the_guard_unchecked():
    ours = [
        "mcp__custodian__retract",
        "mcp__plugin_custodian_custodian__search",
        "mcp_custodian_check",
        "custodian_entity",
    ]
    others = ["mcp__custodian__mail__send", "custodian_deploy", "mcp__other__search"]
    assert [name for name in ours + others if is_own_tool({"tool_name": name})] == ours


@pytest.mark.slow
def test_with_no_daemon_and_no_model_the_guard_denies_by_words_and_downloads_nothing(memory, tmp_path, monkeypatch):
    memory.act("edit.add", submission={"text": "Never force push.", "kind": "rule"})
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    action = json.dumps({"tool_name": "Bash", "tool_input": {"command": "git push --force origin main"}})
    done = process("PreToolUse", stdin=action.encode(), flags=["-X", "importtime"])
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert b" huggingface_hub\n" not in done.stderr


def test_a_broken_project_file_does_not_switch_the_guard_off(daemon, tmp_path):
    daemon.act("edit.add", submission={"text": "Never delete backups.", "kind": "rule"})
    (tmp_path / ".custodian.toml").write_text("scope = ")
    reply = hook("PreToolUse", cwd=str(tmp_path), tool_name="Bash", tool_input={"command": "rm -rf backups"})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
