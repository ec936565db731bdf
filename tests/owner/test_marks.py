"""Marks on statements through corrections, undo, purge and export."""

import pytest

from custodian.config.home import Home
from custodian.importing import exporting
from custodian.owner import transfer
from custodian.runtime.process import Runtime
from custodian.upkeep import views
from custodian.upkeep.report.weekly import report
from tests.support.memory import Memory
from tests.support.review import queue, updates

STALE, FRESH = "It listens on port 7000.", "The zygomorphic relay now listens on port 7100."
RELAY, LOG = f"The rely runs on birch. {STALE}", f"The shed has a grene roof and two new gutters since spring. {FRESH}"
TYPOS = {"rely": "relay", "grene": "green"}


@pytest.fixture
def records(memory):
    """The ids of a fact, and of the later log that has marked one of its statements."""
    memory.runtime.models.statement_judge.tell("port 7000", "port 7100", updates(0.9))
    return [memory.submit(RELAY, days_ago=7).record_id, memory.submit(LOG, kind="event", days_ago=1).record_id]


def correct(memory, record_id, old, new):
    done = memory.act("edit.correct", id=record_id, edits={"text": memory.record(record_id).text.replace(old, new)})
    memory.drain()
    return done


def undo(memory, decision_id):
    (done,) = memory.act("undo.undo", ids=[decision_id])
    memory.drain()
    return done["id"]


def served_marks(memory):
    assert memory.problems() == []
    return [(mark["text"], mark["by_text"]) for record in memory.read("records.listing") for mark in record["marks"]]


def mend_typos(memory, records):
    for record_id, typo in zip(records, TYPOS.items(), strict=True):
        correct(memory, record_id, *typo)


def test_a_mark_follows_both_records_through_corrections_and_its_own_decision_still_undoes_it(memory, records):
    decision_id = memory.record(records[0]).marks[0].decision_id
    memory.runtime.models.statement_judge.script.clear()
    mend_typos(memory, records)
    assert served_marks(memory) == [(STALE, FRESH)]

    undone = undo(memory, decision_id)
    assert served_marks(memory) == []
    undo(memory, undone)
    assert served_marks(memory) == [(STALE, FRESH)]


def test_a_typo_can_be_mended_inside_a_marked_statement(memory):
    memory.runtime.models.statement_judge.tell("port 7000", "port 7100", "updates")
    old = memory.submit(RELAY.replace("It listens", "The relay listens olny"), days_ago=7).record_id
    memory.submit(LOG, kind="event")
    memory.runtime.models.statement_judge.script.clear()
    correct(memory, old, "olny", "only")

    assert served_marks(memory) == [("The relay listens only on port 7000.", FRESH)]


def test_a_successor_that_the_owner_corrects_is_not_served_in_its_old_words(memory, records):
    memory.runtime.models.statement_judge.tell("port 7000", "port 7200", "updates")
    done = correct(memory, records[1], "7100", "7200")
    assert served_marks(memory) == [(STALE, FRESH.replace("7100", "7200"))]

    undo(memory, done["id"])
    assert served_marks(memory) == [(STALE, FRESH)]


def test_a_successor_that_is_corrected_and_then_forgotten_overtakes_nothing(memory, records):
    memory.act("edit.forget", ids=[correct(memory, records[1], "grene", "green")["record_id"]])

    assert served_marks(memory) == []


def test_undoing_a_correction_does_not_bring_back_a_mark_that_was_undone_since(memory, records):
    decision_id = memory.record(records[0]).marks[0].decision_id
    done = correct(memory, records[1], "grene", "green")
    undo(memory, decision_id)
    undo(memory, done["id"])

    assert served_marks(memory) == []


def test_a_mark_that_the_owner_lifted_does_not_come_back_with_an_edit(memory, records):
    undo(memory, memory.record(records[0]).marks[0].decision_id)
    mend_typos(memory, records)

    assert served_marks(memory) == []


def test_a_mark_that_the_owner_declined_is_not_proposed_again_after_an_edit(memory, request):
    memory.runtime.settings.approval = "all"
    old, _ = request.getfixturevalue("records")
    memory.act("approvals.decline_all")
    correct(memory, old, "rely", "relay")

    assert (memory.read("records.waiting"), served_marks(memory)) == ([], [])


def test_an_edit_elsewhere_leaves_the_question_about_a_statement_open(memory, request):
    memory.runtime.settings.approval = "all"
    memory.runtime.models.statement_judge.tell("port 7100", "port 7000", "updates")
    old, _ = request.getfixturevalue("records")
    correct(memory, old, "birch", "alder")

    assert [(p["target_text"], p["text"]) for p in memory.read("records.waiting")] == [(STALE, FRESH)]
    assert served_marks(memory) == []


@pytest.mark.parametrize("purged", [0, 1])
def test_a_purge_with_versions_names_the_other_side_of_a_mark_and_spares_it(memory, records, purged):
    done = memory.act("purge.purge", ids=[records[purged]], versions=True)

    assert (done["records"], done["still_in_records"]) == ([records[purged]], [records[1 - purged]])
    assert (memory.active(), served_marks(memory)) == ([(LOG, RELAY)[purged]], [])


def test_a_purge_with_versions_spares_the_log_that_retired_a_fact(memory):
    memory.runtime.models.statement_judge.tell("port 7000", "port 7100", "updates")
    old = memory.submit("The relay listens on port 7000.", days_ago=7).record_id
    log = memory.submit(LOG, kind="event").record_id
    assert memory.record(old).superseded_by == log

    assert memory.act("purge.purge", ids=[old], versions=True)["records"] == [old]


@pytest.mark.parametrize(("purged", "word"), [(0, "port 7000"), (1, "zygomorphic")])
def test_a_purge_takes_the_files_that_show_one_statement_of_the_record(memory, records, purged, word):
    views.rebuild(memory.runtime)
    report(memory.runtime)
    memory.act("purge.purge", ids=[records[purged]])

    assert (memory.files_holding(word), [item for item in queue(memory) if item["topic"] == "mark"]) == ([], [])


@pytest.mark.parametrize("lifted", [False, True])
def test_an_export_keeps_a_mark_and_that_it_was_lifted(memory, records, tmp_path, lifted):
    if lifted:
        undo(memory, memory.record(records[0]).marks[0].decision_id)
    exporting.to_file(memory.runtime, tmp_path / "export.jsonl")

    other = Memory(Runtime(Home(tmp_path / "other"), memory.runtime.settings, memory.runtime.models))
    with other.runtime.as_writer("a test"):
        transfer.restore(other.runtime, tmp_path / "export.jsonl")
        other.drain()
        assert served_marks(other) == ([] if lifted else [(STALE, FRESH)])
        assert other.read("records.log") == memory.read("records.log")
