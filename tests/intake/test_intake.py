"""Submissions that need no judge: repeats, replays, corrections and late arrivals."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from custodian import clock
from custodian.text.echo import wrap
from tests.support.memory import submission

OLD, NEW, NEWER = (f"Staging Postgres listens on port {port}." for port in (5432, 5433, 5434))


def test_a_file_gets_a_record_a_decision_and_a_receipt_and_then_goes(memory):
    (result,) = memory.drop("laptop/note.json", json.dumps(submission(OLD, id="a", basis="stated")))

    record = memory.read("records.show", id=result.record_id)
    (decision,) = record["decisions"]
    assert (result.outcome, result.submission_id, result.decision_id) == ("stored", "a", decision["id"])
    assert (record["text"], record["status"], record["confidence"]) == (OLD, "active", 1.0)
    assert (decision["seen"]["channel"], decision["seen"]["file"]) == ("inbox", "laptop/note.json")
    assert [path for path in memory.home.inbox.rglob("*") if path.is_file()] == []
    assert memory.found("Postgres port") == [OLD]


def test_a_second_sender_is_recorded_on_the_first_record(memory):
    first, second = memory.feed(
        submission(OLD, basis="inferred"), submission(f"  {OLD[:-1]}!", agent="builder", basis="stated", tags=["db"])
    )

    record = memory.record(first.record_id)
    assert (second.outcome, second.record_id) == ("duplicate", first.record_id)
    assert [stamp.agent for stamp in record.corroborated_by] == ["builder"]
    assert (record.confidence, record.tags) == (1.0, ["db"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"scope": "a"}, {"scope": "b"}),
        ({"kind": "turn"}, {"kind": "turn"}),
        ({"kind": "event", "days_ago": 2}, {"kind": "event"}),
        ({"kind": "fact"}, {"kind": "rule"}),
        ({"expires_at": "2020-01-01"}, {}),
        ({"about": ["machine:alder"]}, {"about": ["machine:birch"]}),
    ],
)
def test_the_same_words_are_not_always_a_duplicate(memory, one, other):
    memory.submit(OLD, **one)

    assert memory.submit(OLD, **other).outcome == "stored"


def test_a_repeat_cannot_make_a_record_expire(memory):
    first = memory.submit(OLD)
    memory.submit(OLD, expires_at="2020-01-01")

    assert memory.record(first.record_id).expires_at is None


@pytest.mark.parametrize(("repeat", "lasts"), [({}, True), ({"basis": "inferred"}, False), ({"days_ago": 5}, False)])
def test_a_repeat_without_an_end_does_not_expire_with_the_record(memory, repeat, lasts):
    first = memory.submit(OLD, expires_at="2999-01-01", days_ago=2)
    memory.submit(OLD, **repeat)

    assert (memory.record(first.record_id).expires_at is None) is lasts


def test_an_expired_record_is_renewed_by_replacing_it_and_not_by_confirming_it(memory):
    memory.submit(OLD, id="a", expires_at="2020-01-01")

    assert "has expired" in memory.submit(op="confirm", target="a").reason
    assert memory.submit(OLD, replaces="a").outcome == "replaced"
    assert memory.active() == [OLD]


@pytest.mark.parametrize(
    ("at", "outcome"),
    [("2026-03-10", "replaced"), ("2026-03-10T09:00:00Z", "replaced"), ("2026-03-09", "historical")],
)
def test_a_coarse_stamp_does_not_make_a_correction_late(memory, at, outcome):
    memory.submit(OLD, id="a", at="2026-03-10T09:00:00.4Z")

    assert memory.submit(NEW, replaces="a", at=at).outcome == outcome


def test_an_event_can_be_corrected_to_an_earlier_date(memory):
    memory.submit("The roof was repaired.", id="a", kind="event", occurred_at="2026-03-10")
    memory.submit("The roof was repaired.", replaces="a", occurred_at="2026-03-03")

    assert [record["occurred_at"][:10] for record in memory.read("records.listing")] == ["2026-03-03"]


@pytest.mark.parametrize("fields", [{}, {"id": "a"}])
def test_a_replay_gets_the_first_answer_and_no_second_decision(memory, fields):
    item = submission(OLD, **fields)
    (first,) = memory.feed(item)
    (again,) = memory.drop("note.sync-conflict-20261201-093000-ABCDEFG.json", json.dumps(item))

    assert again == first.model_copy(update={"replay": True})
    assert len(memory.read("records.log")) == 1


def test_an_id_is_the_agents_own_and_cannot_be_reused_for_other_content(memory):
    results = memory.feed(
        submission(OLD, id="a"),
        submission(OLD, id="a", days_ago=1),
        submission(NEW, id="a"),
        submission(NEW, id="a", agent="builder"),
    )

    assert [(r.outcome, r.replay) for r in results] == [
        ("stored", False),
        ("stored", True),
        ("rejected", False),
        ("stored", False),
    ]


def test_a_rejection_uses_up_no_id(memory):
    assert memory.submit(NEW, id="a", replaces="missing").outcome == "rejected"
    assert memory.submit(NEW, id="a").outcome == "stored"


def test_a_replaced_record_leaves_search_and_points_to_its_successor(memory):
    old, new = memory.feed(submission(OLD, id="a", folder="infra"), submission(NEW, replaces="a"))

    record = memory.record(new.record_id)
    assert new.outcome == "replaced"
    assert OLD in new.reason
    assert memory.found("Postgres port") == [NEW]
    assert memory.record(old.record_id).superseded_by == new.record_id
    assert (record.version, record.parent, record.previously, record.folder) == (2, old.record_id, OLD, "infra")
    assert [r["text"] for r in memory.read("records.history", id=old.record_id)] == [OLD, NEW]


def test_correcting_an_outdated_version_replaces_the_current_one(memory):
    first = memory.submit(OLD)
    memory.submit(NEW, replaces=first.record_id)

    assert memory.submit(NEW, replaces=first.record_id, agent="builder").outcome == "duplicate"
    assert memory.submit(NEWER, replaces=first.record_id, agent="builder").outcome == "replaced"
    assert memory.active() == [NEWER]
    assert memory.problems() == []


def test_a_correction_that_is_already_stored_is_not_stored_twice(memory):
    old, new = memory.feed(submission(OLD), submission(NEW))

    assert memory.submit(NEW, replaces=old.record_id).record_id == new.record_id
    assert memory.active() == [NEW]


def test_a_fact_may_return_to_an_earlier_value(memory):
    memory.feed(submission(OLD, id="a"), submission(NEW, id="b", replaces="a"), submission(OLD, replaces="b"))

    assert [(r["text"], r["version"]) for r in memory.read("records.listing")] == [(OLD, 3)]


def test_late_arrival_does_not_replace_a_newer_fact(memory):
    memory.feed(submission(OLD, id="a", days_ago=9), submission(NEWER, replaces="a", days_ago=1))

    assert memory.submit(NEW, replaces="a", days_ago=5).outcome == "historical"
    assert memory.submit(OLD, agent="laptop", days_ago=4).outcome == "historical"
    assert memory.active() == [NEWER]
    assert memory.problems() == []


def test_a_confirmation_outweighs_a_retraction_made_before_it(memory):
    memory.feed(submission(OLD, id="a", days_ago=9), submission(op="confirm", target="a", days_ago=1))

    assert memory.submit(op="retract", target="a", days_ago=5).outcome == "historical"
    assert memory.active() == [OLD]


def test_a_future_time_does_not_shield_a_record_from_correction(memory):
    memory.submit(OLD, id="a", at=clock.now() + timedelta(days=400))

    assert memory.submit(NEW, replaces="a").outcome == "replaced"


def test_a_correction_dated_today_is_not_late_for_this_mornings_fact(memory):
    memory.submit(OLD, id="a", at="2026-03-10T09:00:00Z")

    assert memory.submit(NEW, replaces="a", at="2026-03-10T15:00:00Z", occurred_at="2026-03-10").outcome == "replaced"


def test_a_retracted_fact_is_kept_and_a_late_copy_does_not_revive_it(memory):
    stored = memory.submit(OLD, id="a", days_ago=3)

    assert memory.submit(op="retract", target="a", days_ago=1).outcome == "retracted"
    assert memory.submit(OLD, agent="laptop", days_ago=2).outcome == "historical"
    assert memory.record(stored.record_id).status == "archived"
    assert memory.found("Postgres port") == []
    assert memory.submit(OLD).outcome == "stored"


@pytest.mark.parametrize("fields", [{"agent": "builder"}, {"scope": "other"}])
def test_a_target_is_the_agents_own_and_stays_inside_its_scope(memory, fields):
    memory.submit(OLD, id="a")

    assert memory.submit(op="retract", target="a", **fields).outcome == "rejected"
    assert memory.active() == [OLD]


def test_only_a_task_can_be_completed(memory):
    task, _ = memory.feed(submission("Renew the domain.", kind="task", id="t"), submission(OLD, id="a"))

    assert memory.submit(op="complete", target="a").outcome == "rejected"
    assert memory.submit(op="complete", target="t").outcome == "noted"
    assert memory.record(task.record_id).completed_at is not None
    assert memory.active() == [OLD]


def test_an_echo_of_recalled_notes_adds_no_record_and_no_confidence(memory):
    fact = "The kiln needs twelve hours to cool."
    stored = memory.submit(fact)
    echoes = memory.feed(*(submission(wrap(f"- {fact}"), basis="stated", id=str(n)) for n in range(5)))
    mixed = memory.submit(f"{wrap(fact)}\nThe kiln's shelves are made of cordierite.")

    record = memory.record(stored.record_id)
    assert {result.outcome for result in echoes} == {"skipped"}
    assert (record.confidence, record.corroborated_by) == (0.8, [])
    assert memory.record(mixed.record_id).text == "The kiln's shelves are made of cordierite."


def test_the_senders_offset_is_kept_so_the_day_does_not_move(memory):
    result = memory.submit("The piano was tuned this evening.", at="2026-03-10T21:30:00-07:00")

    assert memory.read("records.show", id=result.record_id)["occurred_at"] == "2026-03-10T21:30:00-07:00"
    assert memory.record(result.record_id).occurred_at == datetime(2026, 3, 11, 4, 30, tzinfo=UTC)


def test_a_secret_ends_up_nowhere(memory):
    secret = "-".join(["FAKE", "plum", "7731", "otter"])
    text = f"The label printer's admin password is {secret}."
    memory.runtime.settings.incomplete_file_seconds = 0

    stored, *_ = memory.feed(
        submission(text, tags=[f"password={secret}"]),
        submission(text, knd="fact"),
        submission("The printer is upstairs.", password=secret),
        submission("The printer is new.", occurred_at=f"password: {secret}"),
    )
    memory.drop("broken.json", json.dumps(submission(text))[:-9])
    memory.drop("wide.json", ("{" + json.dumps(submission(text))).encode("utf-16"))

    assert memory.record(stored.record_id).text == "The label printer's admin password is [secret]."
    assert memory.files_holding(secret) == []
    assert len(list(memory.home.rejected.glob("*.json"))) == 3


def test_an_open_read_transaction_blocks_no_write(memory):
    memory.submit("The hall seats eighty people.")
    with memory.runtime.reading() as reader:
        before = reader.records()
        assert memory.submit("The hall has a piano.").outcome == "stored"
        assert reader.records() == before
