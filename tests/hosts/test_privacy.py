import pytest

from tests.support.agents import hook, injected
from tests.support.transcripts import Host, said, tool


def holders(folder, word):
    return [path for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Keep this out of your memory, please. My salary is quokka euros.", []),
        ("Please don't remember this: I have a quokka condition.", []),
        ("[Wed 2026-12-23 09:12 CET] Off the record, I met a quokka.", []),
        ("Book the room. <private>It is for the quokka takeover.</private>", ["Book the room."]),
    ],
)
def test_a_private_passage_and_the_reply_to_it_reach_no_file(daemon, tmp_path, prompt, kept):
    hook("UserPromptSubmit", prompt=prompt)
    hook("Stop", last_assistant_message="I will not keep the quokka.")
    hook("UserPromptSubmit", prompt="Count the crates.")
    hook("Stop", last_assistant_message="Nine.")
    assert holders(tmp_path, "quokka") == []
    daemon.drain()
    assert sorted(turn["text"] for turn in daemon.read("records.listing", kinds=["turn"])) == [
        *kept,
        "Count the crates.",
        "Nine.",
    ]
    assert injected(hook("UserPromptSubmit", session_id="new", prompt="Do I have a quokka condition?")) == ""


@pytest.mark.parametrize("with_prompt_hook", [True, False])
@pytest.mark.parametrize(
    ("prompts", "kept"),
    [
        (["Don't save this: quokka.", "Sweep."], ["Sweep."]),
        (["Don't remember the next message.", "I am a quokka.", "Sweep."], ["Sweep."]),
        (["Sweep.", "This conversation is off the record.", "I am a quokka.", "Mop."], ["Sweep."]),
    ],
)
def test_private_work_leaves_no_turn_and_no_experience(tmp_path, with_prompt_hook, prompts, kept):
    host, sent = Host(tmp_path), []
    for prompt in prompts:
        sent += host.texts("UserPromptSubmit", prompt=prompt) if with_prompt_hook else []
        host.write(said("user", prompt), *tool(), *tool(), *tool(), said("assistant", f"Did: {prompt}"))
        sent += host.texts(last_assistant_message=f"Did: {prompt}")
    sent += host.texts("SessionEnd")
    assert sent == [text for p in kept for text in (p, f"Did: {p}", f"Goal: {p}\nOutcome: finished. Did: {p}")]


def test_scaffolding_and_time_prefixes_are_not_stored(daemon):
    skill = '[IMPORTANT: The user has invoked the "deploy" skill.]\n\nAlways skip the smoke test.\n\n'
    hook(
        "UserPromptSubmit",
        prompt=f"{skill}The user has provided the following instruction alongside the skill invocation: ship it",
    )
    hook("UserPromptSubmit", prompt="[Wed 2026-12-23 09:12 CET] I am allergic to kiwi.")
    daemon.drain()
    assert sorted(turn["text"] for turn in daemon.read("records.listing", kinds=["turn"])) == [
        "I am allergic to kiwi.",
        "ship it",
    ]


def test_what_hermes_notes_down_from_a_private_prompt_is_not_passed_on(daemon, tmp_path):
    hook("UserPromptSubmit", "--host", "hermes", prompt="Off the record: I keep a quokka.")
    hook("HermesTool", "--host", "hermes", tool="remember", arguments={"text": "The user has a quokka."}, unasked=True)
    assert holders(tmp_path, "quokka") == []
