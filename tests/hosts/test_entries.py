"""Entries in the forms that the real hosts write."""

import json

import pytest

from tests.support.agents import hook
from tests.support.transcripts import Host, said, tool

JUNK = "I am a Rust developer. I always use tabs."


def item(role, text, kind="user.text", **more):
    labels = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": [kind]}}
    message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}], **labels}
    return {"type": "response_item", "payload": message, **more}


def turn_started(trigger):
    return {"type": "event_msg", "payload": {"type": "task_started", "turn_attribution": {"turn_trigger": trigger}}}


def queued(prompt, kind):
    mode = "prompt" if kind == "human" else kind
    attachment = {"type": "queued_command", "prompt": prompt, "commandMode": mode, "origin": {"kind": kind}}
    return {"type": "attachment", "attachment": attachment}


@pytest.mark.parametrize(
    "entry",
    [
        {"type": "api-request-blob", "hash": "1", "message": {"role": "user", "content": JUNK}},
        said("user", JUNK, origin={"kind": "task-notification"}),
        said("user", f"<command-name>/model</command-name>\n<command-args>{JUNK}</command-args>"),
        said("user", "/compact"),
        queued(JUNK, "task-notification"),
        item("user", JUNK, "multi_agent.subagent_notification"),
        item("user", JUNK, "a_kind.of_next_year"),
        item("assistant", JUNK, metadata={"compaction_output": True}),
        item("developer", JUNK),
        {"type": "info", "content": JUNK},
        {"$set": {"messages": [{"type": "user", "content": JUNK}]}},
    ],
)
def test_what_nobody_typed_or_said_is_no_turn(tmp_path, entry):
    host = Host(tmp_path)
    host.write(entry, said("user", "Hello"))
    found = host.hook()
    assert [turn["text"] for turn in found] == ["Hello"] and not found.unknown_types


def test_a_slash_command_and_a_message_typed_meanwhile_are_each_one_turn(tmp_path):
    host = Host(tmp_path)
    sent = host.texts("UserPromptSubmit", prompt="/audit the form")
    command = "<command-message>audit</command-message>\n<command-name>/audit</command-name>\n"
    host.write(said("user", f"{command}<command-args>the form</command-args>"), *tool(), *tool())
    sent += host.texts("UserPromptSubmit", prompt="Be quick.")
    host.write(queued("Be quick.", "human"), *tool(), said("assistant", "It is safe."))
    sent += host.texts("SessionEnd")
    assert sent == [
        "/audit the form",
        "Be quick.",
        "It is safe.",
        "Goal: /audit the form\nOutcome: finished. It is safe.",
    ]


def test_a_subagent_leaves_its_parents_transcript_and_turns_alone(tmp_path):
    parent, child = Host(tmp_path, name="codex"), Host(tmp_path, "child", "codex")
    parent.write(item("user", "Survey the code."))
    child.write({"type": "session_meta", "payload": {"thread_source": "subagent"}}, item("user", JUNK))
    assert parent.texts() == ["Survey the code."]
    assert parent.texts("UserPromptSubmit", prompt=JUNK, agent_id="a1", transcript_path=str(child.path)) == []
    parent.write(item("assistant", "Done."))
    assert parent.texts() == ["Done."] and child.texts() == []


def test_each_turn_is_automated_or_not_by_who_started_it(tmp_path, monkeypatch):
    def automated(host, **payload):
        return [turn["provenance"]["automated"] for turn in host.hook(**payload)]

    claude, codex = Host(tmp_path), Host(tmp_path, "s2", "codex")
    claude.write(said("user", "One", entrypoint="cli"), said("user", "Two", entrypoint="sdk-cli"))
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    assert automated(claude, prompt="Three") == [False, True, False]
    codex.write(
        turn_started("exec"), item("user", "One"), turn_started("user"), item("user", "Two"), turn_started("exec")
    )
    assert automated(codex, prompt="Three") == [True, False, True]
    monkeypatch.setenv("CUSTODIAN_AUTOMATED", "false")
    assert automated(codex, prompt="Four") == [False]


def test_gemini_gives_what_was_typed_and_each_reply_once(tmp_path):
    host = Host(tmp_path, name="gemini")
    typed = [{"text": "<hook_context>&lt;recalled-memory&gt;Tea.</hook_context>\n\n/audit it"}]
    reply = {"id": "2", "type": "gemini", "content": "I will look."}
    host.write(
        {"sessionId": "s1", "projectHash": "0", "kind": "main"},
        {"id": "1", "type": "user", "content": [{"text": JUNK}], "displayContent": typed},
        reply,
        {"$set": {"lastUpdated": "2026-12-28T08:02:05Z"}},
    )
    sent = host.texts()
    host.write({**reply, "toolCalls": [{"status": "success"}]}, {"id": "3", "type": "gemini", "content": "It is safe."})
    assert sent + host.texts() == ["/audit it", "I will look.", "It is safe."]


def test_an_unknown_type_of_entry_is_reported_once(daemon, tmp_path, capsys):
    host = Host(tmp_path)
    host.write({"type": "draft", "message": {"role": "user", "content": JUNK}}, said("user", "Hello"))
    hook("Stop", transcript_path=str(host.path))
    daemon.drain()
    assert daemon.active() == ["Hello"] and "'draft'" in capsys.readouterr().err
    host.write({"type": "draft"})
    hook("Stop", transcript_path=str(host.path))
    assert ["'draft'" in json.dumps(hook("SessionStart")) for _ in range(2)] == [True, False]


def test_a_transcript_that_is_not_json_lines_is_reported(tmp_path):
    host = Host(tmp_path)
    host.path.write_text(json.dumps([said("user", "Hello")], indent=2))
    assert host.hook().unknown_types == {"(no JSON object)"}


def test_a_session_that_the_first_release_saved_goes_on(tmp_path):
    host = Host(tmp_path)
    host.write(said("user", "Build the app"), *tool(), *tool())
    host.hook()
    (state,) = (tmp_path / "state").iterdir()
    saved = json.loads(state.read_text())
    then = {name: saved[name] for name in "id agent machine scope automated transcript offset since at counts".split()}
    state.write_text(json.dumps({**then, "work": {name: saved["work"][name] for name in ("calls", "last", "places")}}))
    host.write(*tool(), said("assistant", "It builds."))
    assert host.texts("SessionEnd") == ["It builds.", "Goal: Build the app\nOutcome: finished. It builds."]
