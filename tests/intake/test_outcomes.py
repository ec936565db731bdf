"""What the judge's findings come to, and when the owner is asked."""

import pytest

from custodian.domain.errors import RefusedError
from custodian.intake.door import classifier
from tests.support.memory import submission

OLD, NEW, NEWER = (f"The build cache is on the {disk} disk." for disk in ("first", "second", "third"))
BREMEN, GRAZ, LINZ = (f"Henrike lives in {city}." for city in ("Bremen", "Graz", "Linz"))


@pytest.fixture(autouse=True)
def verdicts(memory):
    for versions in ((OLD, NEW, NEWER), (BREMEN, GRAZ, LINZ)):
        for one in versions:
            for other in set(versions) - {one}:
                memory.judge.tell(one, other, "updates")


def test_earlier_items_of_the_same_batch_are_judged_too(memory):
    results = memory.feed(submission(OLD), submission(NEW), submission(NEWER), submission(OLD))

    assert [result.outcome for result in results] == ["stored", "replaced", "replaced", "replaced"]
    assert [(r["text"], r["version"], r["root"]) for r in memory.read("records.listing")] == [
        (OLD, 4, results[0].record_id)
    ]


def test_a_decision_logs_its_candidates_and_its_model(memory):
    old, new = memory.submit(OLD), memory.submit(NEW)

    decision = memory.read("records.show", id=new.decision_id)
    (candidate,) = decision["candidates"]
    assert (candidate["record_id"], candidate["scores"]["updates"]) == (old.record_id, 1.0)
    assert decision["method"] == "scripted"


def test_the_time_of_the_fact_and_not_of_its_arrival_decides(memory):
    memory.submit(NEW, days_ago=1)

    assert memory.submit(OLD, days_ago=5).outcome == "historical"
    assert memory.active() == [NEW]


def test_doubt_keeps_both_and_marks_both_until_one_goes(memory):
    memory.judge.tell(OLD, NEW, "conflict")
    old, new = memory.submit(OLD), memory.submit(NEW)

    assert new.outcome == "conflict"
    assert memory.record(old.record_id).conflicts_with == [new.record_id]
    assert memory.record(new.record_id).conflicts_with == [old.record_id]
    memory.act("edit.forget", ids=[old.record_id])
    assert memory.record(new.record_id).conflicts_with == []


def test_an_extension_links_and_makes_no_new_version(memory):
    more = "The build cache on the first disk is capped at 200 GB."
    memory.judge.tell(OLD, more, "extends")
    old, new = memory.submit(OLD), memory.submit(more)

    record = memory.record(new.record_id)
    assert (new.outcome, record.extends, record.version) == ("extended", [old.record_id], 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"kind": "event"}, {"kind": "event"}),
        ({"kind": "turn"}, {}),
        ({}, {"kind": "document"}),
        ({}, {"kind": "summary"}),
        ({}, {"kind": "experience"}),
        ({"kind": "summary", "automated": True}, {"kind": "summary", "automated": True}),
        ({}, {"kind": "task"}),
        ({"kind": "rule"}, {}),
        ({}, {"basis": "inferred"}),
        ({"scope": "a"}, {"scope": "b"}),
    ],
)
@pytest.mark.parametrize("approval", ["none", "sensitive"])
def test_some_records_are_never_retired_by_judgement_alone(memory, old, new, approval):
    memory.runtime.settings.approval = approval
    memory.feed(submission(OLD, **old), submission(NEW, **new))

    assert OLD in memory.active()


def test_a_late_statement_is_not_hidden_behind_a_newer_inference(memory):
    memory.submit(NEW, basis="inferred")

    assert memory.submit(OLD, basis="stated", days_ago=2).outcome == "conflict"


@pytest.mark.parametrize(
    ("approval", "old", "new", "kind", "outcome"),
    [
        ("sensitive", BREMEN, GRAZ, "fact", "pending"),
        ("sensitive", OLD, NEW, "rule", "pending"),
        ("sensitive", OLD, NEW, "profile", "pending"),
        ("sensitive", OLD, NEW, "fact", "replaced"),
        ("all", OLD, NEW, "fact", "pending"),
        ("none", BREMEN, GRAZ, "fact", "replaced"),
    ],
)
def test_the_approval_setting_says_which_changes_wait(memory, approval, old, new, kind, outcome):
    memory.runtime.settings.approval = approval
    memory.submit(old, kind=kind)

    assert memory.submit(new, kind=kind).outcome == outcome


def test_while_a_change_waits_readers_get_the_record_with_the_proposed_value(memory):
    memory.feed(submission(BREMEN), submission(GRAZ), submission(GRAZ, agent="builder"))

    (hit,) = memory.read("search.search", query={"text": "Henrike lives in Graz"})["hits"]
    assert (hit["text"], [proposal["text"] for proposal in hit["proposed"]]) == (BREMEN, [GRAZ])
    assert "unconfirmed" in hit["note"].lower()


@pytest.mark.parametrize("name", ["record_id", "decision_id"])
def test_approving_makes_the_next_version(memory, name):
    old, new = memory.submit(BREMEN), memory.submit(GRAZ)
    memory.act("approvals.approve", ids=[getattr(new, name)])

    record = memory.record(new.record_id)
    assert (memory.active(), record.approved, record.parent) == ([GRAZ], True, old.record_id)
    assert memory.problems() == []


def test_declining_keeps_the_current_record_and_the_declined_one(memory):
    _, new = memory.submit(BREMEN), memory.submit(GRAZ)
    memory.act("approvals.decline", ids=[new.record_id])

    assert (memory.active(), memory.record(new.record_id).status) == ([BREMEN], "archived")
    assert memory.read("records.waiting") == []


def test_retracting_a_fact_about_a_person_waits(memory):
    memory.submit(BREMEN, id="a")
    retraction = memory.submit(op="retract", target="a")

    assert (retraction.outcome, memory.active()) == ("pending", [BREMEN])
    memory.act("approvals.approve", ids=[retraction.decision_id])
    assert memory.active() == []


def test_an_agent_can_withdraw_its_own_proposal_and_no_other(memory):
    _, new = memory.submit(BREMEN), memory.submit(GRAZ)

    assert memory.submit(op="retract", target=new.record_id, agent="builder").outcome == "noted"
    assert memory.submit(op="retract", target=new.record_id).outcome == "retracted"
    assert memory.read("records.waiting") == []


def test_a_correction_without_a_kind_cannot_turn_a_rule_into_a_fact(memory):
    memory.submit("Never deploy on Fridays.", kind="rule", id="a")
    result = memory.submit("Deploy on any day.", replaces="a")

    assert (result.outcome, memory.record(result.record_id).kind) == ("pending", "rule")


def test_a_stamp_that_claims_to_be_the_owner_approves_nothing(memory):
    memory.submit(BREMEN)

    assert memory.submit(GRAZ, agent="owner").outcome == "pending"
    assert memory.act("edit.add", submission={"text": LINZ})["outcome"] == "replaced"


def test_a_bulk_answer_is_all_or_none(memory):
    old, new = memory.submit(BREMEN), memory.submit(GRAZ)

    with pytest.raises(RefusedError):
        memory.act("approvals.decline", ids=[new.record_id, old.record_id])
    assert memory.record(new.record_id).status == "pending"


@pytest.mark.parametrize(("automated", "outcome"), [(False, "replaced"), (True, "skipped")])
def test_what_reads_like_junk_still_corrects_a_record(memory, monkeypatch, automated, outcome):
    memory.submit(OLD)
    monkeypatch.setattr(classifier, "reason_to_skip", lambda *args, **options: "It is passing status.")

    assert memory.submit(NEW, automated=automated).outcome == outcome
    assert memory.submit("The build cache is warming up.").outcome == "skipped"


def test_a_change_and_its_reversal_in_one_file_leave_one_value(memory):
    memory.submit(OLD)
    memory.feed(submission(NEW), submission(OLD))

    assert memory.active() == [OLD]


def test_correcting_a_withdrawn_proposal_is_no_way_round_the_owner(memory):
    *_, again = memory.feed(
        submission(BREMEN),
        submission(GRAZ, id="q"),
        submission(op="retract", target="q"),
        submission(GRAZ, replaces="q"),
    )

    assert (again.outcome, memory.active()) == ("pending", [BREMEN])


def test_correcting_an_archived_record_is_judged_like_any_statement(memory):
    memory.feed(submission(BREMEN), submission(OLD, id="a"), submission(op="retract", target="a"))

    assert memory.submit(GRAZ, replaces="a").outcome == "pending"


def test_approving_a_new_rule_never_approves_its_retraction(memory):
    rule, _ = memory.feed(submission(OLD, kind="rule", id="a"), submission(op="retract", target="a"))

    with pytest.raises(RefusedError, match=rule.decision_id):
        memory.act("approvals.approve", ids=[rule.record_id])
    memory.act("approvals.approve", ids=[rule.decision_id])
    assert (memory.active(), memory.record(rule.record_id).approved) == ([OLD], True)


@pytest.mark.parametrize(("approved", "shown"), [(1, [LINZ]), (2, [])])
def test_after_one_approval_readers_still_get_a_newer_proposal(memory, approved, shown):
    results = memory.feed(submission(BREMEN, days_ago=3), submission(GRAZ, days_ago=2), submission(LINZ, days_ago=1))
    memory.act("approvals.approve", ids=[results[approved].record_id])

    assert [proposal.text for proposal in memory.record(results[approved].record_id).proposed] == shown


def test_an_inference_neither_times_out_a_statement_nor_makes_one_late(memory):
    guess = memory.submit(OLD, basis="inferred", expires_at="2999-01-01", days_ago=9)
    memory.feed(submission(OLD, basis="stated", days_ago=8), submission(OLD, basis="inferred", days_ago=1))

    assert memory.record(guess.record_id).expires_at is None
    assert memory.submit(NEW, days_ago=2).outcome == "replaced"


def test_a_stated_correction_of_an_inference_is_never_late(memory):
    memory.submit(OLD, id="a", basis="inferred")

    assert memory.submit(NEW, replaces="a", days_ago=30).outcome == "replaced"


def test_a_new_version_stays_pinned(memory):
    memory.act("edit.pin", id=memory.submit(OLD).record_id)
    memory.act("approvals.approve", ids=[memory.submit(NEW).record_id])

    assert memory.submit(NEWER).outcome == "pending"


def test_what_has_expired_retires_nothing(memory):
    memory.feed(submission(OLD), submission(NEW, expires_at="2020-01-01"))

    assert memory.active() == [OLD]


def test_a_proposal_that_two_agents_share_outlives_one_of_them(memory):
    _, first, second = memory.feed(submission(BREMEN), submission(GRAZ), submission(GRAZ, agent="builder"))

    assert memory.submit(op="retract", target=first.record_id).outcome == "noted"
    memory.act("undo.undo", ids=[second.decision_id])
    assert (memory.active(), len(memory.read("records.waiting"))) == ([BREMEN], 1)


@pytest.mark.parametrize(("basis", "outcome"), [("implied", "noted"), ("inferred", "pending")])
def test_a_task_is_not_completed_on_a_guess(memory, basis, outcome):
    memory.submit("Send my sister the photos.", kind="task", id="t")

    assert memory.submit(op="complete", target="t", basis=basis).outcome == outcome


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        (["staging"], ["production"], "conflict"),
        (["ci", "runner-01"], ["ci", "runner-02"], "conflict"),
        (["staging"], [], "replaced"),
        (["staging"], ["Staging", "ci"], "replaced"),
        (["project:atlas"], ["Atlas backend"], "replaced"),
        (["first disk"], ["second disk"], "replaced"),
    ],
)
def test_a_statement_about_one_thing_does_not_replace_one_about_another(memory, old, new, outcome):
    memory.runtime.settings.approval = "none"
    memory.submit(OLD, about=old)

    assert memory.submit(NEW, about=new).outcome == outcome


def test_the_same_task_with_another_due_date_loses_neither_date(memory):
    task = "Pay the office rent."
    memory.judge.tell(task, task, "duplicate")
    _, second = memory.feed(*(submission(task, kind="task", due_at=f"2999-0{month}-01") for month in (1, 2)))

    assert (second.outcome, memory.active()) == ("conflict", [task, task])
    assert "due at different times" in second.reason


def test_a_correction_stamped_only_with_the_day_is_not_hidden_as_late(memory):
    memory.submit(OLD, at="2026-03-10T09:00:00Z")

    assert memory.submit(NEW, at="2026-03-10").outcome == "conflict"


@pytest.mark.parametrize(("tags", "kind"), [(["curated"], "profile"), ([], "fact")])
def test_the_correction_of_a_line_of_an_imported_profile_stays_in_the_profile(memory, tags, kind):
    memory.runtime.settings.approval = "none"
    memory.judge.tell("Phone: Pixel 7", "Got a Pixel 10.", "updates")
    memory.submit("Phone: Pixel 7", kind="profile", tags=tags, days_ago=9)

    assert memory.record(memory.submit("Got a Pixel 10.").record_id).kind == kind
