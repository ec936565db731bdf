import importlib.util
import json
import os
import socket
import sys
import tomllib
import types

import pytest

from custodian import CustodianError
from custodian.hosts.connect import settings as json_settings
from custodian.hosts.connect import yaml_text
from custodian.hosts.connect.command import Request, connect
from custodian.hosts.hooks.hermes_files import SEPARATOR
from custodian.servers import sockets
from custodian.servers.http.tokens import Tokens
from tests.support.agents import served, taking_in
from tests.support.memory import submission
from tests.support.processes import ROOT

KEY = "sk-ant-" + "api03-" + "a1B2" * 12
THEIR_HOOKS = json.dumps(
    {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
)
THEIRS = {
    ".claude/settings.json": THEIR_HOOKS,
    ".claude.json": json.dumps({"mcpServers": {"mail": {"command": "mail", "env": {"KEY": KEY}}}}, indent="\t"),
    ".codex/hooks.json": THEIR_HOOKS,
    ".codex/config.toml": '# mine\nmodel = "o9"\n\n[mcp_servers.mail]\ncommand = "mail"',
    ".hermes/config.yaml": "model: big # mine\nmemory:\n    provider: 'honcho'\n    user_char_limit: 400\ntools: []\n",
}


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A user's folder that holds each host's settings."""
    folder = tmp_path / "a user"
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, text in THEIRS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def daemon(memory):
    with sockets.serving(memory.runtime):
        yield memory


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(path.relative_to(folder)): path.read_text() for path in found}


def test_connect_only_shows_until_it_is_told_to_go_ahead(user, memory, capsys):
    assert not connect(Request("claude-code"))
    assert connect(Request("claude-code", dry_run=True))
    shown = capsys.readouterr().out
    assert "hook SessionStart" in shown and KEY not in shown
    assert files(user) == THEIRS


@pytest.mark.parametrize("host", ["claude-code", "codex", "hermes"])
def test_connecting_twice_changes_nothing_more_and_undo_restores_every_byte(user, daemon, host):
    connect(Request(host, yes=True, agent="first"))
    connect(Request(host, yes=True))
    once = files(user)
    connect(Request(host, yes=True))
    assert files(user) == once != THEIRS
    assert "first" not in once[".claude/settings.json"] + once[".codex/config.toml"]
    connect(Request(host, undo=True, yes=True))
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


@pytest.mark.parametrize(
    "text",
    [
        "",
        "model: big\n",
        "memory:\n  a: 1\nb:\n  provider: x\n",
        "memory:\r\n  provider: ''\r\n",
        THEIRS[".hermes/config.yaml"],
    ],
)
def test_the_provider_can_be_set_and_taken_out_of_any_block(text):
    assert yaml_text.memory_setting(yaml_text.with_provider(text), "provider") == "custodian"
    assert yaml_text.without_provider(yaml_text.with_provider(text)) == text


@pytest.mark.slow
def test_mcp_over_http_names_the_same_machine_as_the_hooks(user, memory, monkeypatch):
    monkeypatch.setenv("CUSTODIAN_TOKEN", Tokens(memory.home).add("laptop"))
    with served(memory.runtime) as url:
        for host in ("claude-code", "codex"):
            connect(Request(host, url=url, yes=True))

    claude = json.loads((user / ".claude.json").read_text())["mcpServers"]["custodian"]["headers"]
    codex = tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]["custodian"]["http_headers"]
    assert claude["Custodian-Machine"] == codex["Custodian-Machine"] == socket.gethostname()


def test_hermes_files_keep_their_limits_and_hermes_own_current_entries(user, daemon):
    daemon.feed(*(submission(f"Rack {n} holds switch {n * 3} of the lab.") for n in range(40)))
    daemon.feed(*(submission(f"The user owns bicycle number {n}.", kind="profile") for n in range(9)))
    old = daemon.submit("Staging Postgres listens on port 5432.")
    daemon.submit("Staging Postgres listens on port 5433.", replaces=old.record_id, importance=0.9)
    notes, profile = user / ".hermes/memories/MEMORY.md", user / ".hermes/memories/USER.md"
    notes.parent.mkdir()
    notes.write_text(f"Only Hermes\nknows this.{SEPARATOR}Staging Postgres listens on port 5432.")
    connect(Request("hermes", yes=True))
    assert notes.read_text().startswith(f"Only Hermes\nknows this.{SEPARATOR}")
    assert "5433" in notes.read_text() and "port 5432" not in notes.read_text() and "bicycle" in profile.read_text()
    assert 1500 < len(notes.read_text()) < 2200 and len(profile.read_text()) < 400
    connect(Request("hermes", undo=True, yes=True))
    assert notes.read_text() == "Only Hermes\nknows this."


@pytest.mark.slow
@pytest.mark.parametrize("host", ["claude-code", "hermes"])
def test_the_round_trip_is_proved_and_leaves_nothing_to_find(user, daemon, host, capsys):
    with taking_in(daemon.runtime):
        assert connect(Request(host, yes=True, test=True)), capsys.readouterr().out
    assert "recalled it" in capsys.readouterr().out
    assert daemon.read("records.listing", all=True) == []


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


@pytest.fixture
def provider(user, daemon, monkeypatch):
    """The installed plugin, loaded as Hermes loads it, over a stand-in for Hermes's base class."""
    connect(Request("hermes", yes=True))
    monkeypatch.chdir(user)
    monkeypatch.setitem(sys.modules, "agent.memory_provider", types.SimpleNamespace(MemoryProvider=object))
    spec = importlib.util.spec_from_file_location("plugin", user / ".hermes/plugins/custodian/__init__.py")
    plugin, registered = importlib.util.module_from_spec(spec), []
    spec.loader.exec_module(plugin)
    plugin.register(types.SimpleNamespace(register_memory_provider=registered.append))
    return registered[0]


@pytest.mark.slow
def test_the_hermes_provider_recalls_captures_and_corrects(provider, daemon, user):
    old = daemon.submit("Staging Postgres listens on port 5432.", scope="shop")
    assert provider.is_available()
    provider.initialize("h-1", hermes_home=str(user / ".hermes"), platform="cli")
    daemon.submit("Staging Postgres keeps its data on the port side disk.")
    notes = provider.prefetch("staging Postgres port")
    assert "5432" in provider.system_prompt_block() and "port side" in notes and "5432" not in notes
    with taking_in(daemon.runtime):
        provider.sync_turn("staging Postgres port", "It is 5432.", session_id="h-1")
        provider.on_memory_write("add", "user", "The user cycles to work.")
        correction = {"text": "Staging Postgres listens on port 5433.", "replaces": old.record_id}
        assert json.loads(provider.handle_tool_call("custodian_remember", correction))["outcome"] == "replaced"
        assert "no record" in json.loads(provider.handle_tool_call("custodian_retract", {"id": "r_0"}))["error"]
        provider.on_session_end([])
        provider.shutdown()
    daemon.drain()
    assert "5433" in provider.handle_tool_call("custodian_search", {"query": "Postgres"})
    turns = daemon.read("records.listing", kinds=["turn"])
    assert sorted(turn["text"] for turn in turns) == ["It is 5432.", "staging Postgres port"]
    assert "The user cycles to work." in daemon.active()


@pytest.mark.slow
def test_a_scheduled_hermes_run_is_not_captured(provider, daemon):
    provider.initialize("h-2", agent_context="cron")
    provider.prefetch("Check the feeds and report.")
    provider.sync_turn("Check the feeds and report.", "Nothing new.")
    provider.shutdown()
    daemon.drain()
    assert daemon.active() == []


def test_hermes_keeps_its_own_entries_when_their_import_is_undone(user, daemon):
    kept, untrue = "The NAS stands in the cellar.", "The printer is on floor 2."
    notes = user / ".hermes/memories/MEMORY.md"
    notes.parent.mkdir()
    notes.write_text(f"{kept}{SEPARATOR}{untrue}")
    daemon.submit(kept, batch="import-1")
    daemon.submit(op="retract", target=daemon.submit(untrue).record_id)
    daemon.act("undo.undo_batch", batch="import-1")

    connect(Request("hermes", yes=True))

    assert notes.read_text() == kept
