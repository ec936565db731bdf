import pytest

from custodian.domain.errors import RefusedError

FACT = "The spare key hangs by the boiler."
NOTE = "Shed\n- ok the hinge squeaks\n- ok the roof leaks"


def told(memory):
    return memory.read("context.context")["text"] + memory.read("views.page", name="memory")


def test_a_record_that_is_kept_out_is_still_found_and_comes_back_with_an_undo(memory):
    done = memory.act("briefing.choose_line", id=memory.submit(FACT).record_id, choice="keep-out")
    assert "spare key" not in told(memory) and memory.found("spare key") == [FACT]
    memory.act("undo.undo", ids=[done["id"]])
    assert "spare key" in told(memory) and memory.problems() == []


def test_an_agent_cannot_keep_a_record_out_by_repeating_it(memory):
    memory.submit(FACT)
    assert memory.submit(FACT, agent="other", tags=["kept-out"]).outcome == "duplicate"
    assert "spare key" in told(memory)


def test_one_line_of_a_note_is_pinned_in_and_released(memory):
    line = {"id": memory.submit(NOTE, kind="document", folder="Shed.md").record_id, "start": NOTE.index("ok the roof")}
    memory.act("briefing.choose_line", **line, choice="pin")
    assert "roof" in told(memory) and "hinge" not in told(memory)
    memory.act("briefing.choose_line", **line, choice="release")
    assert "roof" not in told(memory) and not memory.record(line["id"]).pinned


def test_a_choice_from_an_outdated_page_is_refused(memory):
    old = memory.submit(FACT).record_id
    memory.submit("The spare key hangs in the hall.", replaces=old)
    with pytest.raises(RefusedError, match="superseded"):
        memory.act("briefing.choose_line", id=old, choice="pin")
