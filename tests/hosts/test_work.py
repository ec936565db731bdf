import pytest

from tests.support.transcripts import Host, said, tool

WORK = [*tool(), *tool(), *tool()]


@pytest.fixture
def experiences(tmp_path):
    def of(*entries):
        host = Host(tmp_path)
        host.write(*entries)
        return [found["text"] for found in host.hook("SessionEnd") if found["kind"] == "experience"]

    return of


def test_each_piece_of_work_has_its_own_goal_and_outcome(experiences):
    assert experiences(
        *(said("user", "Fix the rounding."), *WORK, said("assistant", "It rounds.")),
        *(said("user", "Which port is it?"), *tool(), said("assistant", "5433.")),
        *(said("user", "Tidy the invoices."), *WORK, said("assistant", "They are tidy.")),
        *(said("user", "Remove the garage note."), said("assistant", "Removed it.")),
    ) == [
        "Goal: Fix the rounding.\nOutcome: finished. It rounds.",
        "Goal: Tidy the invoices.\nOutcome: finished. They are tidy.",
    ]


def test_agreeing_and_thanking_start_no_new_work(experiences):
    assert experiences(
        *(said("user", "Migrate the shop."), said("assistant", "Shall I start with the tables?")),
        *(said("user", "Yes, go ahead!"), *WORK, said("assistant", "It is migrated.")),
        *(said("user", "thanks"), said("assistant", "You are welcome.")),
    ) == ["Goal: Migrate the shop.\nOutcome: finished. It is migrated."]


def test_interrupted_work_does_not_take_the_next_outcome(experiences):
    stopped, done = experiences(
        *(said("user", "Build the app."), *WORK, said("user", "[Request interrupted by user]")),
        *(said("user", "Write the changelog instead."), *WORK, said("assistant", "It is written.")),
    )
    assert "unfinished" in stopped and done == "Goal: Write the changelog instead.\nOutcome: finished. It is written."


def test_a_host_without_a_transcript_sends_its_history_and_gets_each_experience_once(tmp_path):
    def work(goal):
        calls = [{"role": "assistant", "tool_calls": [{}, {}, {}]}, {"role": "tool", "content": "ok"}]
        return [{"role": "user", "content": goal}, *calls, {"role": "assistant", "content": f"Did: {goal}"}]

    host, history = Host(tmp_path, name="hermes"), work("Sweep.") + work("Mop.")
    sent = host.hook(transcript_path=None, history=history[:4]) + host.hook(transcript_path=None, history=history)
    assert [found["text"] for found in sent] == [f"Goal: {g}\nOutcome: finished. Did: {g}" for g in ("Sweep.", "Mop.")]
    at_the_end = host.hook("SessionEnd", transcript_path=None, messages=history)
    assert [found["id"] for found in at_the_end] == [found["id"] for found in sent]
