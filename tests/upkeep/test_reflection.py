from datetime import timedelta

import pytest

from custodian import clock
from custodian.domain.errors import CustodianError
from custodian.store.queries.reflection import due_for_review
from custodian.upkeep.reflection import last_finished, reflect
from tests.support.reflecting import load, reflected

KEY = "The spare key hangs by the boiler."
OLD_PORT, NEW_PORT = "The staging database listens on port 5432.", "The staging database listens on port 5433."


@pytest.fixture(autouse=True)
def without_files(memory):
    memory.runtime.settings.views = False


def due(memory):
    with memory.runtime.reading() as reader:
        return [record.text for record in due_for_review(reader, 0.95, 0.3, clock.now(), 10)]


@pytest.mark.parametrize("copies", [2, 13])
def test_merging_leaves_exactly_one_copy(memory, copies):
    first = load(memory, KEY)
    for n in range(copies - 1):
        load(memory, KEY.replace(".", "!"), agent=f"agent-{n}")
    reflect(memory.runtime)
    assert memory.found("Where is the spare key?") == [KEY]
    assert len(memory.record(first).corroborated_by) == copies - 1
    assert memory.problems() == []


def test_paraphrases_that_each_repeat_the_other_leave_one(memory):
    texts = [KEY, "The spare key hangs beside the boiler.", "The spare key is hanging by the boiler."]
    for text in texts:
        load(memory, text)
        for other in texts:
            memory.judge.tell(text, other, "duplicate")
    reflect(memory.runtime)
    assert memory.active() == [KEY]


def test_a_merge_keeps_the_copy_that_is_pinned_or_lasts_longer(memory):
    load(memory, KEY)
    memory.act("edit.pin", id=(pinned := load(memory, KEY)))
    load(memory, OLD_PORT, expires_at=(clock.now() + timedelta(days=1)).isoformat())
    lasting = load(memory, OLD_PORT)
    reflect(memory.runtime)
    assert {record["id"] for record in memory.read("records.listing")} == {pinned, lasting}


def test_other_scopes_and_other_days_are_not_duplicates(memory):
    load(memory, KEY), load(memory, KEY, scope="family")
    load(memory, "Watered the ferns.", kind="event", days_ago=3), load(memory, "Watered the ferns.", kind="event")
    load(memory, "Yes.", kind="turn"), load(memory, "Yes.", kind="turn")
    reflect(memory.runtime)
    assert len(memory.active()) == 6


def test_an_undone_merge_is_not_made_again(memory):
    load(memory, KEY), load(memory, KEY)
    reflect(memory.runtime)
    memory.act("undo.undo", ids=[reflected(memory, "duplicate")[0]["id"]])
    reflect(memory.runtime)
    assert memory.active() == [KEY, KEY]


def test_a_missed_update_replaces_by_time_and_not_by_arrival(memory):
    new, old = load(memory, NEW_PORT, days_ago=1), load(memory, OLD_PORT, days_ago=9)
    memory.judge.tell(OLD_PORT, NEW_PORT, "updates")
    reflect(memory.runtime)
    assert memory.active() == [NEW_PORT]
    assert memory.record(new).parent == old
    assert memory.problems() == []
    memory.act("undo.undo", ids=[reflected(memory, "replaced")[0]["id"]])
    reflect(memory.runtime)
    assert len(memory.active()) == 2


@pytest.mark.parametrize(
    ("older", "newer", "approval", "basis"),
    [
        ("My sister Henrike lives in Bremen.", "My sister Henrike lives in Graz.", "sensitive", "implied"),
        (OLD_PORT, NEW_PORT, "all", "implied"),
        (OLD_PORT, NEW_PORT, "none", "inferred"),
    ],
)
def test_a_change_that_needs_the_owner_becomes_a_conflict(memory, older, newer, approval, basis):
    memory.runtime.settings.approval = approval
    old, new = load(memory, older, days_ago=9), load(memory, newer, basis=basis)
    memory.judge.tell(older, newer, "updates")
    reflect(memory.runtime)
    assert memory.record(old).conflicts_with == [new]


def test_the_judge_sees_only_pairs_that_nobody_has_judged(memory):
    memory.submit(OLD_PORT), memory.submit(NEW_PORT)
    load(memory, KEY), load(memory, "The spare key hangs by the door.")
    asked, compare = [], memory.judge.compare
    memory.judge.compare = lambda pairs: asked.extend(pairs) or compare(pairs)
    reflect(memory.runtime)
    assert "0 new record" in reflect(memory.runtime)
    assert asked == [(KEY, "The spare key hangs by the door.")]


def test_an_expired_record_is_archived_unless_the_owner_undid_that(memory, travel):
    record = load(memory, KEY, expires_at=(clock.now() + timedelta(days=1)).isoformat())
    reflect(memory.runtime)
    assert memory.record(record).status == "active"
    travel(days=2)
    reflect(memory.runtime)
    assert memory.record(record).status == "archived"
    memory.act("undo.undo", ids=[reflected(memory, "expired")[0]["id"]])
    reflect(memory.runtime)
    assert memory.record(record).status == "active"


def test_only_guesses_and_summaries_fade_and_the_rest_comes_up_for_review(memory):
    guess = load(memory, "The fence may need paint.", basis="inferred", days_ago=320)
    load(memory, "The gutter may be blocked.", basis="inferred", days_ago=290)
    load(memory, "The week went by without incident.", kind="summary", days_ago=600)
    load(memory, KEY, days_ago=600)
    load(memory, "We talked about it.", kind="turn", days_ago=900)
    memory.runtime.tally.used([load(memory, "The pump may leak.", basis="inferred", days_ago=900)])
    assert "2 faded, 1 due for review" in reflect(memory.runtime)
    assert due(memory) == [KEY]
    assert len(memory.active()) == 4
    memory.act("edit.restore", ids=[guess])
    reflect(memory.runtime)
    assert memory.record(guess).status == "active"


def test_decay_is_configurable(memory):
    load(memory, "The fence may need paint.", basis="inferred", days_ago=40)
    memory.runtime.settings.monthly_decay = 1
    assert "faded" not in reflect(memory.runtime)
    memory.runtime.settings.monthly_decay = 0.5
    assert "1 faded" in reflect(memory.runtime)


def test_a_review_date_holds_until_the_record_is_confirmed(memory):
    record = load(memory, KEY, days_ago=5, review_at=(clock.now() - timedelta(days=1)).isoformat())
    assert due(memory) == [KEY]
    memory.submit(op="confirm", target=record)
    assert due(memory) == []


def test_records_are_filed_at_most_three_deep_and_an_undo_holds(memory):
    expected = {
        load(memory, "The Atlas project uses Postgres."): "projects/Atlas",
        load(memory, "Renew the certificate.", kind="task", about=["project:Atlas"]): "projects/Atlas/tasks",
        load(memory, "I prefer short answers."): "user",
        load(memory, KEY, folder="home/keys/spare/back"): "home/keys/spare",
        load(memory, "The pond is cleaned in April.", folder="Garden"): "Garden",
        load(memory, "The gate is oiled each spring.", tags=["a/b/c/d"]): "topics/a b c d",
    }
    reflect(memory.runtime)
    assert {name: memory.record(name).folder for name in expected} == expected
    memory.act("undo.undo", ids=[reflected(memory, "filed")[0]["id"]])
    memory.act("edit.forget", ids=[first := next(iter(expected))])
    memory.act("edit.restore", ids=[first])
    reflect(memory.runtime)
    assert memory.record(first).folder is None


def test_entities_that_are_only_named_together_get_no_relation(memory):
    memory.submit("Priya Nair often has lunch with Tobias Lind.")
    assert reflected(memory, "linked") == []
    assert memory.read("entities.show", name="Tobias Lind")["relations"] == []


def test_a_failing_step_is_named_stops_no_other_and_is_made_up(memory):
    old, _ = load(memory, OLD_PORT, days_ago=2), load(memory, NEW_PORT)
    memory.judge.tell(OLD_PORT, NEW_PORT, "updates")
    memory.judge.compare = lambda pairs: 1 / 0
    with pytest.raises(CustodianError, match="Comparing failed: The judge failed"):
        reflect(memory.runtime)
    assert memory.record(old).folder
    with memory.runtime.reading() as reader:
        assert last_finished(reader) is None
    del memory.judge.compare
    reflect(memory.runtime)
    assert memory.active() == [NEW_PORT]


def test_work_that_time_did_not_allow_is_done_by_the_next_run(memory):
    load(memory, KEY), load(memory, KEY)
    assert "Time ran out" in reflect(memory.runtime, seconds=0)
    assert "1 merged" in reflect(memory.runtime)


def test_an_import_can_be_undone_as_a_whole_after_reflection(memory):
    load(memory, KEY), load(memory, OLD_PORT, days_ago=9)
    for text in (KEY, NEW_PORT, "Priya Nair often has lunch with Tobias Lind."):
        load(memory, text, batch="old-notes")
    load(memory, "The fence may need paint.", basis="inferred", days_ago=900, batch="old-notes")
    memory.judge.tell(OLD_PORT, NEW_PORT, "updates")
    assert "1 merged, 1 replaced, 1 faded" in reflect(memory.runtime)
    memory.act("undo.undo_batch", batch="old-notes")
    assert memory.active() == [KEY, OLD_PORT]
    assert memory.problems() == []
