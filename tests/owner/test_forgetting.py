"""What is forgotten is not served through the turns in which it was said."""

import pytest

from custodian.upkeep import views
from tests.support.memory import submission

FACT = "The gym lokcer has the number zq41 and stands by the east door."
SAID, AGAIN, OTHER = "so yeah, mine is zq41", "zq41, same as ever", "lunch is soup"
LOCKER = "The pool locker is number 214."
ASKED, ANSWERED = "Please forget that the pool locker is 214.", "Done. I have forgotten that the pool locker is 214."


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


def turn(text, speaker, **fields):
    return submission(text, kind="turn", tags=["captured", speaker], **fields)


def withdraw(memory, how, record_id):
    if how == "retract":
        memory.submit(op="retract", target=record_id)
    else:
        memory.act("edit.forget", ids=[record_id])


@pytest.mark.parametrize("how", ["forget", "retract"])
def test_the_exchange_that_is_captured_after_the_forgetting_is_not_served(memory, how):
    fact = memory.submit(LOCKER, days_ago=9).record_id
    withdraw(memory, how, fact)
    memory.feed(turn(ASKED, "user"), turn(ANSWERED, "assistant"), turn(OTHER, "user"))
    memory.feed(turn("my pool locker is 214 btw", "user", agent="laptop", days_ago=3))

    assert memory.active() == [OTHER]
    memory.act("edit.restore", ids=[fact])
    assert ANSWERED in memory.active()


def test_what_is_said_anew_after_the_forgetting_is_served(memory, travel):
    withdraw(memory, "forget", memory.submit(LOCKER, days_ago=9).record_id)
    travel(minutes=1)
    memory.feed(turn("The pool locker is 214 after all.", "user"))
    travel(days=1)
    memory.feed(turn("I booked pool locker 214 for you.", "assistant"))

    assert len(memory.active()) == 2


def test_a_forgotten_fact_comes_back_only_if_it_is_said_afterwards(memory, travel):
    withdraw(memory, "forget", memory.submit(LOCKER, days_ago=9).record_id)

    assert (memory.submit(LOCKER, agent="laptop", days_ago=3).outcome, memory.active()) == ("historical", [])
    travel(minutes=1)
    assert (memory.submit(LOCKER).outcome, memory.active()) == ("stored", [LOCKER])


def test_a_task_that_is_forgotten_takes_its_turn_and_one_that_is_done_does_not(memory):
    for name, said in (("dropped", SAID), ("done", OTHER)):
        memory.feed(submission(said, kind="turn", id=f"{name} said"))
        memory.submit(f"See to the {name} matter.", kind="task", id=name, sources=[f"{name} said"])
    memory.feed(submission(op="retract", target="dropped"), submission(op="complete", target="done"))

    assert memory.active() == [OTHER]


def test_a_waiting_change_that_is_forgotten_takes_its_turn(memory):
    old = memory.submit("The owner lives in Berlin.", kind="profile", days_ago=2).record_id
    memory.submit(SAID, kind="turn", id="said")
    withdraw(memory, "forget", memory.submit("The owner lives in Paris.", replaces=old, sources=["said"]).record_id)

    assert memory.active() == ["The owner lives in Berlin."]


def test_an_entity_does_not_show_the_turns_of_a_forgotten_fact(memory):
    about = {"about": ["person:Ines Roth"]}
    memory.submit("Ines Roth is a translator.", **about)
    memory.submit(f"Ines Roth and Jonas Beck: {SAID}", kind="turn", id="said", about=[*about["about"], "Jonas Beck"])
    withdraw(memory, "forget", memory.submit(FACT, sources=["said"]).record_id)

    assert "zq41" not in str(memory.read("entities.show", name="Ines Roth"))
    assert [entity["name"] for entity in memory.read("entities.listing")] == ["Ines Roth"]


def test_the_views_lose_an_experience_that_repeats_a_forgotten_fact_and_get_it_back(memory):
    def showing():
        views.rebuild(memory.runtime)
        return {path.name for path in memory.files_holding("Wrote down") if path.suffix == ".md"}

    filing = {"folder": "sessions", "about": ["project:Atlas"], "days_ago": 3}
    memory.submit("Wrote down that the pool locker is 214, for Atlas.", kind="experience", **filing)
    memory.submit("Atlas has a logo.", **filing)
    fact, before = memory.submit(LOCKER).record_id, showing()
    assert before >= {"sessions.md", "atlas.md"}

    withdraw(memory, "forget", fact)
    assert showing() == set()
    memory.act("edit.restore", ids=[fact])
    assert showing() == before
