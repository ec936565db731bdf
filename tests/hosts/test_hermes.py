import importlib.util
import json
import sys
import types

import pytest

from custodian.hosts.connect.command import Request, connect
from custodian.hosts.hooks.hermes_files import SEPARATOR
from tests.support.agents import hook, taking_in
from tests.support.memory import submission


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


@pytest.mark.slow
def test_hermes_follows_its_projects_scope_and_privacy(provider, daemon, user):
    for session, settings in (("h-3", 'scope = "client-a"\ncapture = false'), ("h-4", 'scope = "client-a"')):
        (user / ".custodian.toml").write_text(settings)
        with taking_in(daemon.runtime):
            provider.initialize(session)
            provider.sync_turn(f"Look at {session}.", "")
            provider.on_memory_write("add", "memory", f"The client's build is {session}.")
            provider.shutdown()
    daemon.drain()
    kept = {(record["text"], record["scope"]) for record in daemon.read("records.listing", all=True)}
    assert kept == {("Look at h-4.", "client-a"), ("The client's build is h-4.", "client-a")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "who",
    [
        {"user_id": "guest-42", "chat_type": "group"},
        {"user_id": "guest-42", "chat_type": "dm"},
        {"user_id": "7", "chat_type": "thread", "gateway_session_key": "agent:main:telegram:thread:1:2"},
    ],
)
def test_a_guest_is_told_nothing_and_not_believed(provider, daemon, who):
    daemon.submit("The owner lives in Dresden.", kind="profile")
    connect(Request("hermes", yes=True, owners=["telegram:7"]))
    provider.initialize("h-5", platform="telegram", **who)
    told = provider.system_prompt_block() + provider.prefetch("The owner lives in?")
    told += provider.handle_tool_call("custodian_search", {"query": "lives in"})
    provider.sync_turn("I live in Lisbon.", "Nice.")
    provider.on_memory_write("add", "user", "The user lives in Lisbon.")
    provider.shutdown()
    daemon.drain()
    assert "Dresden" not in told and daemon.active() == ["The owner lives in Dresden."]
    provider.initialize("h-6", platform="telegram", user_id="7", chat_type="group")
    assert "Dresden" in provider.system_prompt_block()


@pytest.mark.slow
def test_what_hermes_removes_stays_out_of_its_file_and_only_its_own_record_is_retracted(provider, daemon, user):
    own, others = "The garage door code changes every March.", "The NAS stands in the cellar."
    daemon.submit(others)
    notes = user / ".hermes/memories/MEMORY.md"
    with taking_in(daemon.runtime):
        provider.initialize("h-7", hermes_home=str(user / ".hermes"))
        provider.on_memory_write("add", "memory", own)
        provider.shutdown()
        assert others in notes.read_text() and own in daemon.active()
        notes.write_text("")
        for words in ("garage", "NAS"):
            provider.on_memory_write("remove", "memory", "", {"old_text": words})
        provider.on_session_end([])
        provider.shutdown()
    assert notes.read_text() == "" and daemon.active() == [others]


def test_an_entry_that_hermes_removed_and_that_is_still_active_is_not_written_back(user, daemon):
    entry = "The user keeps the garage code in a drawer."
    daemon.submit(entry, kind="profile")
    hook("HermesTool", "--host", "hermes", tool="removed", arguments={"entry": entry})
    daemon.submit("The user cycles to work.", kind="profile")
    hook("HermesFiles", "--host", "hermes", hermes_home=str(user / ".hermes"))
    written = (user / ".hermes/memories/USER.md").read_text()
    assert "cycles" in written and "garage" not in written
