"""An edit changes only what was edited, wherever it is made."""

import pytest

from custodian.domain.errors import CustodianError
from custodian.text.respelling import is_respelling
from tests.support.review import NEW, OLD, answer, queue

DATES = {"occurred_at": "2026-01-05T09:30:15Z", "expires_at": "2999-01-01", "review_at": "2998-01-01"}
FILING = {"about": ["ledger"], "tags": ["ops"], "folder": "work", "importance": 0.9}
RECORDS = {
    "rule": ("Alwyas test the ledger first.", {"effect": "require", "governs": ["deploy"], "requires": ["Run tests"]}),
    "task": ("Alwyas sign the ledger.", {"due_at": "2997-01-01"}),
    "event": ("Alwyas Ltd audited the ledger.", {}),
}


def correct(memory, record_id, **edits):
    return memory.record(memory.act("edit.correct", id=record_id, edits=edits)["record_id"])


def in_the_review(memory, record_id, text):
    complaint = memory.submit(op="feedback", verdict="wrong", target=record_id)
    return memory.record(answer(memory, complaint.decision_id, "edit", text=text)["decisions"][-1]["record_id"])


def by_an_agent(memory, record_id, text):
    memory.runtime.settings.approval = "none"
    return memory.record(memory.submit(text, replaces=record_id).record_id)


@pytest.mark.parametrize("edit", [correct, in_the_review, by_an_agent])
@pytest.mark.parametrize("kind", RECORDS)
def test_mending_a_typo_keeps_the_dates_terms_and_filing(memory, kind, edit):
    text, fields = RECORDS[kind]
    old = memory.record(memory.submit(text, kind=kind, **DATES, **FILING, **fields).record_id)

    new = edit(memory, old.id, text=text.replace("Alwyas", "Always"))

    kept = {"kind", *DATES, *FILING, *fields} - ({"occurred_at"} if edit is by_an_agent and kind != "event" else set())
    assert new.model_dump(include=kept) == old.model_dump(include=kept)
    assert (memory.active(), new.parent, memory.problems()) == ([new.text], old.id, [])


def test_a_date_or_a_term_can_be_changed_or_cleared_alone(memory):
    text, terms = RECORDS["rule"]
    old = memory.submit(text, kind="rule", **DATES, **terms).record_id

    new = correct(memory, old, governs=["release"], expires_at="")

    assert (new.text, new.governs, new.expires_at, new.requires) == (text, ["release"], None, ["Run tests"])
    assert not new.approved


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"text": OLD}, "Nothing was changed"),
        ({"text": " "}, "text is missing"),
        ({"due_at": "soon"}, "due_at"),
        ({"effect": "allow"}, "only with kind rule"),
        ({"approved": True}, "cannot be edited"),
    ],
)
def test_a_bad_edit_is_explained_and_changes_nothing(memory, edits, message):
    with pytest.raises(CustodianError, match=message):
        correct(memory, memory.submit(OLD).record_id, **edits)
    assert len(memory.read("records.log")) == 1


def test_an_edit_is_masked_like_any_submission(memory):
    correct(memory, memory.submit(OLD).record_id, text="Staging is at postgres://app:Zq8vR2mXw4@db/app.")

    assert memory.files_holding("Zq8vR2mXw4") == []


def test_what_the_owner_restates_outdates_a_late_arrival_though_its_date_stays(memory):
    memory.judge.tell(OLD, NEW, "updates")
    correct(memory, memory.submit("Staging Postgres listens on port 1.", days_ago=9).record_id, text=NEW)

    assert (memory.submit(OLD, days_ago=3).outcome, memory.active()) == ("historical", [NEW])


def test_mending_a_typo_does_not_outdate_a_change_that_waits(memory):
    old = memory.submit("Teh owner lives in Berlin.", kind="profile", days_ago=9).record_id
    memory.submit("The owner lives in Paris.", replaces=old, days_ago=3)
    correct(memory, old, text="The owner lives in Berlin.")

    answer(memory, queue(memory)[0]["id"], "agree")
    assert memory.active() == ["The owner lives in Paris."]


def test_a_mark_stays_on_its_statement_through_an_edit_elsewhere(memory):
    memory.runtime.models.statement_judge.tell("port 7000", "port 7100", "updates")
    old = memory.submit("The rely runs on birch. It listens on port 7000.", days_ago=7).record_id
    memory.submit("The relay now listens on port 7100.")

    new = correct(memory, old, text="The relay runs on birch. It listens on port 7000.")

    assert ([mark.text for mark in new.marks], memory.problems()) == (["It listens on port 7000."], [])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Pay teh rent", "Pay the rent.", True),
        ("Renew the pasport", "Renew the passport", True),
        ("Call on Tuesday", "Call on Thursday", False),
        ("Use port 5432", "Use port 5433", False),
        ("Deploys are allowed", "Deploys are disallowed", False),
        ("The door is locked", "The door is unlocked", False),
        ("Push to main", "Never push to main", False),
    ],
)
def test_only_a_typo_counts_as_a_respelling(old, new, expected):
    assert is_respelling(old, new) == expected
