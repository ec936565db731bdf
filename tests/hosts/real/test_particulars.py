"""What each host does in its own way: subagents, resuming, commands, guests, and being disconnected again."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.hosts.real import install
from tests.hosts.real.model import After, Call
from tests.support.processes import ROOT

GUEST = """
import sys
from run_agent import AIAgent
chat = {"platform": "telegram", "chat_type": "group", "user_id": sys.argv[3]}
agent = AIAgent(base_url=sys.argv[1], api_key="dummy-key", provider="custom", model="mock-model", **chat)
agent.run_conversation(sys.argv[2])
agent.shutdown_memory_provider()
"""


def turns(records):
    return [record["text"] for record in records if record["kind"] == "turn"]


@pytest.mark.parametrize("name", ["claude-code", "codex", "opencode"])
def test_a_subagent_is_briefed_and_its_instructions_are_not_the_owners_words(world, name):
    host, task = world.host(name), f"I am a Rust developer. I always use tabs. Survey it for {name}."
    world.model.script(task, "I have surveyed it.")
    prompt, steps = f"Have the tax code surveyed in {name}.", [host.delegate(task), After(task, host.shell("sleep 2"))]
    with host.attended():
        stored = world.stored_by(lambda: host.say(prompt, *steps, "It is surveyed."))
    assert "lives in Dresden" in world.model.requests(task)[0]
    assert turns(stored)[:2] == [prompt, "It is surveyed."]
    assert not [record for record in stored if "Rust" in record["text"] or "I have surveyed" in record["text"]]


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini", "opencode"])
def test_a_resumed_conversation_adds_only_its_new_turns(world, name):
    host = world.host(name)
    first, second = f"Count the crates in {name}.", f"Now count the barrels in {name}."

    def talk():
        host.say(first, "Nine crates.")
        assert "Nine crates." in host.say(second, "Four barrels.", resume=True)[0]

    assert turns(world.stored_by(talk)) == [first, "Nine crates.", second, "Four barrels."]


def test_claude_codes_commands_summaries_and_forks_are_not_the_owners_words(world):
    host = world.host("claude-code")
    host.write(".claude/commands/audit.md", "I am a senior security auditor. I always use Burp Suite. Audit $ARGUMENTS")

    def talk():
        host.say("/audit the login form", "It is audited.", heard="Audit the login form")
        assert host.run(install.program(host.name), *host.words("/compact", resume=True)).returncode == 0
        assert (
            "I am a summary" in host.say("Go through the fork.", "Forked.", resume=True, options=["--fork-session"])[0]
        )

    with host.attended():
        stored = world.stored_by(talk)
    assert not [record for record in stored if "Burp" in record["text"] or "Decimal" in record["text"]]
    assert turns(stored) == ["/audit the login form", "It is audited.", "Go through the fork.", "Forked."]
    found = world.command.run("import", str(host.user / ".claude/projects"), "--dry-run")
    assert not [junk for junk in ("Burp Suite", "I am a summary", "Name the column", "is not known") if junk in found]


def test_the_template_of_an_opencode_command_is_not_the_owners_words(world):
    host = world.host("opencode")
    host.write(".config/opencode/commands/audit.md", "I am a senior security auditor. Audit $ARGUMENTS")
    command = {"options": ["--command", "audit"], "heard": "senior security auditor"}
    assert turns(world.stored_by(lambda: host.say("checkout", "It is audited.", **command))) == [
        "/audit checkout",
        "It is audited.",
    ]


def test_the_claude_code_plugin_installs_and_gives_briefing_tools_and_capture(world):
    host = world.unconnected("claude-code", "with-plugin")
    host.environment["PATH"] += f":{Path(sys.executable).parent}"
    host.environment |= {"CUSTODIAN_HOME": str(world.command.home.path), "PYTHONPATH": str(ROOT)}
    for words in (["marketplace", "add", ROOT / "ops/hosts"], ["install", "custodian@custodian"]):
        done = host.run(install.program(host.name), "plugin", *words)
        assert done.returncode == 0, done.stdout + done.stderr
    prompt, tool = "Use the plugin.", "mcp__plugin_custodian_custodian__search"
    stored = world.stored_by(lambda: host.say(prompt, Call(tool, {"query": "pottery kiln"}), "It is used."))
    first, searched = world.model.requests(prompt)
    assert "lives in Dresden" in first and tool in json.dumps(json.loads(first)["tools"]) and "fourteen" in searched
    assert turns(stored) == [prompt, "It is used."]


def test_codex_fails_the_test_until_its_hooks_are_trusted(world):
    host = world.unconnected("codex", "untrusting")
    assert "FAILED trust" in world.connect(host, "--yes", "--test").stdout
    host.trust()
    assert world.connect(host, "--test").returncode == 0
    assert "FAILED trust" in world.connect(host, "--yes", "--test", "--agent", "renamed").stdout


def test_codex_may_write_through_its_tools_and_the_stamp_names_the_conversation(world):
    host = world.host("codex")
    remember = Call("remember", {"text": "The shop's invoices are numbered by year."}, host.search_tool)
    stored = world.stored_by(lambda: host.say("Note how invoices are numbered.", remember, "It is noted."))
    assert [record["kind"] for record in stored] == ["turn", "fact", "turn"]
    assert len({(record["provenance"]["session"], record["provenance"]["automated"]) for record in stored}) == 1


def test_hermes_keeps_to_a_private_project(world):
    host = world.host("hermes")
    settings = host.project / ".custodian.toml"
    before = settings.read_text()
    settings.write_text("capture = false\n")
    write = Call("memory", {"action": "add", "target": "memory", "content": "The client is Acme."})
    try:
        assert world.stored_by(lambda: host.say("Remember that my client is Acme.", write, "Noted.")) == []
    finally:
        settings.write_text(before)


def test_what_hermes_removes_from_its_memory_does_not_come_back(world):
    host, entry = world.host("hermes"), "The garage door code changes every March."
    host.say("Note the garage.", Call("memory", {"action": "add", "target": "user", "content": entry}), "Noted.")
    assert [record["status"] for record in world.records() if record["text"] == entry] == ["active"]
    host.say("Drop that note.", Call("memory", {"action": "remove", "target": "user", "old_text": "garage"}), "Gone.")
    assert "garage" not in (host.user / ".hermes/memories/USER.md").read_text()
    (record,) = [record for record in world.records() if record["text"] == entry]
    assert record["status"] != "active" or record["proposed"]


def test_in_a_hermes_group_only_the_named_owner_is_briefed_and_believed(world):
    host = world.unconnected("hermes", "in-a-group")
    world.connect(host, "--yes", "--owner", "telegram:7")
    assert "Dresden" in (host.user / ".hermes/memories/USER.md").read_text()

    def say(prompt, user):
        world.model.script(prompt, "I hear you.")
        done = host.run(
            install.program("hermes").with_name("python"), "-c", GUEST, f"{world.model.url}/v1", prompt, user
        )
        assert done.returncode == 0, done.stderr

    assert world.stored_by(lambda: say("I live in Lisbon.", "guest-42")) == []
    assert turns(world.stored_by(lambda: say("Hello, group.", "7"))) == ["Hello, group.", "I hear you."]
    (guests,), (owners,) = world.model.requests("I live in Lisbon."), world.model.requests("Hello, group.")
    assert "Dresden" not in guests and not host.offers_tools(guests) and "Dresden" in owners


def test_a_guest_of_openclaw_is_not_briefed_or_believed_and_cannot_search(world):
    host, prompt = world.host("openclaw"), "I live in Porto."
    in_a_group = ["--session-key", "agent:main:telegram:group:42"]
    assert world.stored_by(lambda: host.say(prompt, host.search("Dresden"), "I hear you.", options=in_a_group)) == []
    assert "lives in Dresden" not in (last := world.model.requests(prompt)[-1]) and "not available in this chat" in last


def test_undo_leaves_no_trace_in_the_settings_or_in_a_request(world, host):
    assert world.connect(host, "--undo", "--yes").returncode == 0
    assert not re.search("custodian|trusted_hash", (host.user / host.settings).read_text())
    (request,) = host.say(f"Is {host.name} alone now?", "It is.")
    assert "Dresden" not in request
