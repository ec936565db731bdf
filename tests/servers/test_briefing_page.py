import pytest

from tests.servers.test_web import owner, stranger  # noqa: F401
from tests.support.review import MARKUP

pytestmark = pytest.mark.slow


def test_the_page_says_why_a_line_is_told_and_keeps_it_out_and_lets_it_back_in(owner, memory):  # noqa: F811
    record = memory.submit(f"The spare key hangs by the boiler. {MARKUP}", importance=0.9).record_id
    shown = owner.get("/briefing").text
    assert "spare key" in shown and "importance 0.9" in shown and MARKUP not in shown

    after = owner.submit("/briefing", record=record, start="", choice="keep-out").text
    assert "spare key" in after.partition("<h2>Kept out")[2] and memory.read("context.context")["text"] == ""

    owner.submit("/briefing", record=record, start="", choice="release")
    assert "spare key" in memory.read("context.context")["text"]
    assert owner.submit("/briefing", record=record, start="x", choice="pin").status_code == 400
