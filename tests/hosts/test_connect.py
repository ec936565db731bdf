import json
import os
import shutil
import socket
import tomllib

import pytest

from custodian import CustodianError
from custodian.hosts.connect import settings as json_settings
from custodian.hosts.connect.command import Request, connect
from custodian.hosts.known import connectable
from custodian.servers.http.tokens import TokenFile
from tests.support.agents import served, taking_in
from tests.support.host_settings import KEY, THEIRS, files, trust_codex
from tests.support.processes import ROOT


def test_connect_only_shows_until_it_is_told_to_go_ahead(user, memory, capsys):
    assert not connect(Request("claude-code"))
    assert connect(Request("claude-code", dry_run=True))
    shown = capsys.readouterr().out
    assert "hook SessionStart" in shown and KEY not in shown
    assert files(user) == THEIRS


def test_undo_keeps_what_the_owner_changed_since(user, memory):
    connect(Request("codex", yes=True, guard=True))
    hooks, config = user / ".codex/hooks.json", user / ".codex/config.toml"
    settings = json.loads(hooks.read_text())
    assert settings["hooks"]["Stop"][0]["hooks"][0]["command"] == "say done" and "PreToolUse" in settings["hooks"]
    settings["hooks"]["SessionStart"][0]["hooks"].append({"type": "command", "command": "date"})
    hooks.write_text(json.dumps(settings))
    config.write_text(config.read_text() + '\n# later\n[projects."/x"]\ntrust_level = "trusted"\n')
    connect(Request("codex", undo=True, yes=True))
    left = json.loads(hooks.read_text())["hooks"]
    assert [hook["command"] for groups in left.values() for g in groups for hook in g["hooks"]] == ["say done", "date"]
    assert "# mine" in config.read_text() and "# later" in config.read_text()
    assert list(tomllib.loads(config.read_text())["mcp_servers"]) == ["mail"]


def test_a_linked_settings_file_stays_a_link_with_its_permissions(user, memory):
    settings, real = user / ".claude/settings.json", user / "dotfiles.json"
    settings.rename(real).chmod(0o640)
    settings.symlink_to(real)
    connect(Request("claude-code", yes=True))
    assert settings.is_symlink() and "SessionStart" in real.read_text() and real.stat().st_mode & 0o777 == 0o640


def test_undo_leaves_a_settings_file_that_was_empty_and_removes_one_that_was_missing(user, memory):
    empty, missing = user / ".codex/config.toml", user / ".codex/hooks.json"
    empty.write_text("")
    missing.unlink()
    for request in (Request("codex", yes=True), Request("codex", yes=True, agent="other")):
        connect(request)
    connect(Request("codex", undo=True, yes=True))
    assert empty.read_text() == "" and not missing.exists()


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude-code", ".claude.json", "{broken"),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("codex", ".codex/config.toml", 'mcp_servers = { mail = { command = "mail" } }\n'),
        ("hermes", ".hermes/config.yaml", "memory: {provider: honcho}\n"),
    ],
)
def test_settings_that_are_not_understood_stop_every_change(user, memory, host, name, text):
    (user / name).write_text(text)
    with pytest.raises(CustodianError, match="Nothing was changed"):
        connect(Request(host, yes=True))
    assert files(user) == THEIRS | {name: text}


@pytest.mark.slow
def test_mcp_over_http_names_the_same_machine_as_the_hooks(user, memory, monkeypatch):
    monkeypatch.setenv("CUSTODIAN_TOKEN", TokenFile(memory.home).add("laptop"))
    with served(memory.runtime) as url:
        for host in ("claude-code", "codex"):
            connect(Request(host, url=url, yes=True))

    claude = json.loads((user / ".claude.json").read_text())["mcpServers"]["custodian"]["headers"]
    codex = tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]["custodian"]["http_headers"]
    assert claude["Custodian-Machine"] == codex["Custodian-Machine"] == socket.gethostname()


@pytest.mark.slow
def test_a_broken_command_fails_the_test_and_does_not_block_the_host(user, daemon, capsys):
    connect(Request("claude-code", yes=True))
    settings = user / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("-m custodian", "moved.pyz"))
    with taking_in(daemon.runtime):
        assert not connect(Request("claude-code", test=True))
    assert "FAILED hook" in capsys.readouterr().out
    command = json_settings.hook_commands(json.loads(settings.read_text()))["UserPromptSubmit"]
    assert os.waitstatus_to_exitcode(os.system(command)) == 1


def test_all_connects_the_hosts_that_are_installed_and_offers_their_memory(user, daemon, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    shutil.rmtree(user / ".openclaw")
    (user / ".gemini/settings.json").write_text("{broken")
    (user / ".claude/CLAUDE.md").write_text("- The NAS stands in the cellar.\n")

    assert not connect(Request("all", yes=True, as_json=True))

    report = json.loads(capsys.readouterr().out)
    done = {each["host"]: each["ok"] for each in report["hosts"]}
    assert done == {"claude-code": True, "codex": True, "hermes": True, "gemini": False, "opencode": True}
    assert report["imports"] == [{"host": "claude-code", "path": str(user / ".claude/CLAUDE.md"), "state": "offered"}]
    assert daemon.active() == []


@pytest.mark.slow
def test_with_import_a_hosts_memory_is_brought_in(user, command):
    (user / ".codex/AGENTS.md").write_text("- The NAS stands in the cellar.\n")
    with command.daemon():
        assert connect(Request("codex", yes=True, importing=True))
    assert [record["text"] for record in command.json("list")] == ["The NAS stands in the cellar."]


def test_claude_code_has_the_tools_loaded_and_permitted_and_keeps_a_permission_that_was_there(user, memory):
    settings = user / ".claude/settings.json"
    connect(Request("claude-code", yes=True))
    assert json.loads(settings.read_text())["permissions"] == {"allow": ["mcp__custodian"]}
    assert json.loads((user / ".claude.json").read_text())["mcpServers"]["custodian"]["alwaysLoad"]
    connect(Request("claude-code", undo=True, yes=True))
    settings.write_text(theirs := '{"permissions": {"allow": ["mcp__custodian"]}}')
    connect(Request("claude-code", yes=True))
    connect(Request("claude-code", undo=True, yes=True))
    assert settings.read_text() == theirs


def test_codex_is_not_ready_until_it_trusts_these_very_hooks_and_undo_takes_the_trust_away(user, memory):
    codex = connectable("codex")
    connect(Request("codex", yes=True))
    assert "6 of 6 hooks are not trusted" in codex.obstacle()
    trust_codex(user)
    assert codex.obstacle() is None
    connect(Request("codex", yes=True, agent="renamed"))
    assert "not trusted" in codex.obstacle()
    connect(Request("codex", undo=True, yes=True))
    assert tomllib.loads((user / ".codex/config.toml").read_text()) == tomllib.loads(THEIRS[".codex/config.toml"])


@pytest.mark.parametrize(
    ("host", "name", "old", "new"),
    [
        ("claude-code", ".claude/settings.json", '"model"', '"disableAllHooks": true, "model"'),
        ("gemini", ".gemini/settings.json", '"ui"', '"hooksConfig": {"enabled": false}, "ui"'),
        ("openclaw", ".openclaw/openclaw.json", '"allowConversationAccess": true', '"allowConversationAccess": false'),
        ("hermes", ".hermes/config.yaml", "- custodian-hooks", "- other"),
    ],
)
def test_hooks_that_the_host_would_skip_are_an_obstacle(user, daemon, host, name, old, new):
    connect(Request(host, yes=True, guard=True))
    assert connectable(host).obstacle() is None
    (user / name).write_text((user / name).read_text().replace(old, new))
    assert connectable(host).obstacle()


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (Request("cursor"), "Name one of"),
        (Request("all", agent="coder"), "one host's agent"),
        (Request("codex", owners=["telegram:7"]), "Leave --owner out"),
        (Request("hermes", owners=["7"]), "PLATFORM:ID"),
    ],
)
def test_options_that_make_no_sense_are_explained(user, request_, cause):
    with pytest.raises(CustodianError, match=cause):
        connect(request_)


def test_the_claude_code_plugin_has_the_hooks_that_connect_writes(user, memory):
    connect(Request("claude-code", yes=True, guard=True))
    written = json.loads((user / ".claude/settings.json").read_text())["hooks"]
    plugin = json.loads((ROOT / "ops/hosts/claude-code/hooks/hooks.json").read_text())["hooks"]
    assert set(plugin) == set(written) and plugin["PreToolUse"][-1]["matcher"] == written["PreToolUse"][0]["matcher"]


def test_a_connection_of_the_first_release_is_found_and_upgraded_in_place(user, memory):
    old = "/old/python -P -m custodian --home /h hook {} --host claude-code --agent claude-code || exit 1"
    events = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
    hooks = {event: [{"hooks": [{"type": "command", "command": old.format(event), "timeout": 10}]}] for event in events}
    (settings := user / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    assert connectable("claude-code").installed().prompt_hook[0] == "/old/python"
    connect(Request("claude-code", yes=True))
    assert "/old/python" not in settings.read_text() and settings.read_text().count("hook Stop") == 1
