"""What is forgotten is not served through the turns in which it was said."""

import pytest

from tests.support.memory import submission

FACT = "The gym lokcer has the number zq41 and stands by the east door."
SAID, AGAIN, OTHER = "so yeah, mine is zq41", "zq41, same as ever", "lunch is soup"


@pytest.fixture
def corrected(memory):
    """The id of a fact that was said twice, in other words than its own, and then corrected."""
    results = memory.feed(
        submission(SAID, kind="turn", id="first"),
        submission(FACT, sources=["first"]),
        submission(AGAIN, kind="turn", id="second"),
        submission(FACT, sources=["second"]),
        submission(OTHER, kind="turn"),
    )
    edits = {"text": FACT.replace("lokcer", "locker")}
    return memory.act("edit.correct", id=results[1].record_id, edits=edits)["record_id"]


def test_the_turns_of_earlier_versions_and_of_repeats_leave_search_and_lists(memory, corrected):
    memory.act("edit.forget", ids=[corrected])
    assert memory.found("zq41 soup") == memory.active() == [OTHER]

    memory.act("edit.restore", ids=[corrected])
    assert {SAID, AGAIN} < set(memory.active())


def test_a_purge_offers_those_turns(memory, corrected):
    assert [turn["text"] for turn in memory.act("purge.related", ids=[corrected])["sources"]] == [SAID, AGAIN]


def test_naming_a_turn_of_another_scope_as_a_source_does_not_hide_it(memory):
    turn = memory.submit(OTHER, kind="turn", scope="home").record_id
    fact, _ = memory.feed(submission(FACT, scope="work"), submission(FACT, scope="work", sources=[turn]))
    memory.act("edit.forget", ids=[fact.record_id])

    assert memory.active() == [OTHER]


def test_a_purge_offers_a_version_that_was_declined(memory):
    old = memory.submit("The owner lives in Berlin.", kind="profile", days_ago=2).record_id
    declined = memory.submit("The owner lives in Berlin, at Torweg 4.", replaces=old).record_id
    memory.act("approvals.decline", ids=[declined])

    assert memory.act("purge.purge", ids=[old])["other_versions"] == [declined]
