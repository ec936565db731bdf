"""A later statement overtakes a part of a record, and leaves the rest standing."""

import tarfile
from datetime import timedelta
from pathlib import Path

import pytest

from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.errors import ModelError
from custodian.domain.judging.findings import PairScores
from custodian.domain.reading import Name, Role
from custodian.intake.statements import queue
from custodian.recall.tasks import lapsed_tasks, open_tasks
from custodian.runtime.process import Runtime
from custodian.store import statements
from tests.support.fakes import fake_models
from tests.support.memory import submission

PARAGRAPH = "The relay runs on birch, listens on port 7000 and keeps its data in SQLite."
MOVED = "The relay now listens on port 7100."
STATE, UPGRADE = "The gateway runs version 4.1.", "Upgraded the gateway from version 4.1 to version 4.3."


@pytest.fixture
def judge(memory):
    judge = memory.runtime.models.statement_judge
    judge.tell("port 7000", "port 7100", "updates")
    judge.tell("runs version 4.1", "4.3", "updates")
    return judge


def marks(memory, result):
    return [(mark.text, mark.by_text) for mark in memory.record(result.record_id).marks_at(clock.now())]


def decisions(memory, outcome):
    return memory.read("records.log", outcome=outcome)


def agenda(memory, listing=lambda reader, *more: open_tasks(reader, None, *more)):
    with memory.runtime.reading() as reader:
        return listing(reader, clock.now(), memory.runtime.settings.zone)


def test_one_clause_is_marked_and_the_record_keeps_its_words_and_status(memory, judge):
    old = memory.submit(PARAGRAPH, days_ago=7)
    memory.submit(MOVED)

    assert marks(memory, old) == [("listens on port 7000", MOVED)]
    assert memory.active() == [PARAGRAPH, MOVED]
    (decision,) = decisions(memory, "overtaken")
    assert "overtakes 'listens on port 7000'" in decision["reason"]
    assert memory.problems() == []


@pytest.mark.parametrize("kind", ["event", "turn", "document"])
@pytest.mark.parametrize("together", [True, False])
def test_a_log_line_a_turn_and_a_document_show_the_mark_and_stay_active(memory, judge, kind, together):
    items = [submission(STATE, kind=kind, days_ago=7), submission(UPGRADE, kind="event")]
    old, _ = memory.feed(*items) if together else [memory.feed(item)[0] for item in items]

    assert marks(memory, old) == [(STATE, UPGRADE)]
    assert memory.active() == [STATE, UPGRADE]


def test_a_state_that_arrives_late_is_marked_and_marks_nothing(memory, judge):
    judge.tell("4.3", "4.1", "updates")
    new = memory.submit("The gateway runs version 4.3.", kind="event")
    old = memory.submit(STATE, kind="event", days_ago=7)

    assert (len(marks(memory, old)), marks(memory, new)) == (1, [])


def test_a_fact_is_superseded_once_all_of_it_is_overtaken_and_an_undo_brings_it_back(memory, judge):
    old = memory.submit(STATE, days_ago=7)
    memory.submit(UPGRADE, kind="event")
    assert memory.active() == [UPGRADE]

    memory.act("undo.undo", ids=[decisions(memory, "overtaken")[0]["id"]])
    memory.drain()

    assert (memory.active(), marks(memory, old), memory.problems()) == ([STATE, UPGRADE], [], [])


def test_the_mark_ends_the_conflict_that_intake_flagged(memory, judge):
    memory.judge.tell(PARAGRAPH, MOVED, "updates")
    old = memory.submit(PARAGRAPH, days_ago=7)

    assert memory.submit(MOVED).outcome == "conflict"
    assert memory.record(old.record_id).conflicts_with == []
    assert len(marks(memory, old)) == 1


def test_a_new_day_leaves_the_name_in_the_same_sentence_standing(memory, judge):
    before, after = "The bulletin goes out on Mondays through Postbird.", "the bulletin goes out on fridays now"
    memory.runtime.models.reading.tell("Postbird", names=(Name("Postbird", "tool"),))
    memory.runtime.settings.approval = "none"
    memory.judge.tell(before, after, "updates")
    judge.tell("Mondays", "fridays", "updates")
    old = memory.submit(before, days_ago=7)
    memory.submit(after)

    assert marks(memory, old) == [("on Mondays", after)]
    assert memory.active() == [before, after]
    memory.runtime.models.reranker.score = lambda _, texts: [5.0] * len(texts)
    given = memory.read("context.context", query="How is the bulletin sent?")["text"]
    assert given.index("fridays") < given.index("Postbird") < given.index("Mondays")


@pytest.mark.parametrize("answer", ["approve", "decline"])
def test_a_statement_about_a_person_is_marked_only_with_the_owners_approval(memory, judge, answer):
    before, after = "Ines Roth is a translator. She charges 60 francs an hour.", "Ines Roth charges 75 francs an hour."
    judge.tell("60", "75", "updates")
    old = memory.submit(before, days_ago=7)
    memory.submit(after)
    (waiting,) = memory.read("records.waiting")
    assert (waiting["action"], waiting["target_text"]) == ("overtake", "She charges 60 francs an hour.")
    assert marks(memory, old) == []

    memory.act(f"approvals.{answer}", ids=[waiting["id"]])

    assert len(marks(memory, old)) == (answer == "approve")
    assert (memory.active(), memory.read("records.waiting"), memory.problems()) == ([before, after], [], [])


@pytest.mark.parametrize("how", ["edit.forget", "purge.purge"])
def test_what_is_forgotten_or_purged_overtakes_nothing(memory, judge, how):
    old = memory.submit(PARAGRAPH, days_ago=7)
    memory.act(how, ids=[memory.submit(MOVED).record_id])

    assert (marks(memory, old), memory.problems()) == ([], [])


def test_a_purge_leaves_no_word_in_the_statements(memory, judge):
    old = memory.submit("Quillfeather has a relay. It listens on port 7000.", days_ago=7)
    memory.submit(MOVED)
    memory.act("purge.purge", ids=[old.record_id])

    assert memory.files_holding("Quillfeather") == []


def test_an_old_value_that_is_said_again_is_current_again(memory, judge):
    judge.tell("4.3", "4.1", "updates")
    memory.submit(STATE, kind="summary", days_ago=7)
    between = memory.submit("The gateway runs version 4.3.", kind="summary", days_ago=3)
    again = memory.submit(STATE, kind="summary")

    assert (again.outcome, marks(memory, again), len(marks(memory, between))) == ("stored", [], 1)


def test_a_line_dated_only_by_its_file_overtakes_nothing_and_yields_only_to_a_change(memory, judge):
    judge.tell("version 3.9", "4.1", "updates")
    logged = memory.submit("The gateway runs version 3.9.", kind="event", days_ago=9)
    copied = memory.submit(STATE, kind="document", tags=["undated"])
    memory.submit("The gateway runs version 4.3.", kind="event", days_ago=12)
    assert marks(memory, logged) == marks(memory, copied) == []

    memory.submit(UPGRADE, kind="event", days_ago=5)
    assert marks(memory, copied) == [(STATE, UPGRADE)]


@pytest.mark.parametrize("fields", [{"scope": "other"}, {"basis": "inferred"}, {"kind": "turn"}])
def test_another_scope_an_inference_and_a_turn_overtake_nothing(memory, judge, fields):
    old = memory.submit(PARAGRAPH, days_ago=7)
    memory.submit(MOVED, **fields)

    assert marks(memory, old) == []


def test_history_and_as_of_know_the_chain_of_statements(memory, judge, travel):
    judge.tell("port 7100", "port 7200", "updates")
    old = memory.submit(PARAGRAPH, days_ago=7)
    before = clock.now()
    travel(days=1)
    later = [MOVED, "The relay now listens on port 7200."]
    for text in later:
        last = memory.submit(text, kind="event")

    for result in (old, last):
        assert [record["text"] for record in memory.read("records.history", id=result.record_id)] == [PARAGRAPH, *later]
    with memory.runtime.reading() as reader:
        record = reader.get(old.record_id)
        assert [len(reader.marks_as_of([record], at)[0].marks) for at in (before, clock.now())] == [0, 1]


def test_undoing_an_import_takes_back_what_it_overtook(memory, judge):
    memory.submit(STATE, days_ago=7)
    memory.submit(UPGRADE, kind="event", batch="logs")
    memory.act("undo.undo_batch", batch="logs")

    assert (memory.active(), memory.problems()) == ([STATE], [])


STANDUP = "The standup is at 09:30."


@pytest.mark.parametrize(
    ("exception", "expires"), [("Tomorrow only, the standup is at 11:00.", None), ("The standup is at 11:00.", 2)]
)
def test_an_exception_covers_the_standing_fact_and_gives_it_back(memory, travel, exception, expires):
    memory.judge.tell(STANDUP, exception, "updates")
    old = memory.submit(STANDUP, days_ago=7)
    memory.submit(exception, expires_at=expires and (clock.now() + timedelta(expires)).isoformat())
    assert len(marks(memory, old)) == bool(expires)

    travel(days=1)
    assert marks(memory, old) == [(STANDUP, exception)]
    travel(days=2)
    memory.act("upkeep.run_job", job="reflect")
    assert (marks(memory, old), memory.active()) == ([], [STANDUP])


def test_a_stand_in_during_an_absence_retires_nothing(memory):
    old, cover = "The rota is kept by Ana.", "Ana is on leave until next week; Bo keeps the rota until then."
    memory.runtime.settings.approval = "none"
    memory.judge.tell(old, cover, "updates")
    first = memory.submit(old, days_ago=7)
    memory.submit(cover)

    assert [mark.how for mark in memory.record(first.record_id).marks] == ["covered"]


@pytest.mark.parametrize(
    ("change", "ahead"), [("From next month the standup is at 10:15.", None), ("It is at 10:15.", 20)]
)
def test_a_future_change_waits_for_its_day(memory, travel, change, ahead):
    memory.judge.tell(STANDUP, change, "updates")
    old = memory.submit(STANDUP, days_ago=7)
    memory.submit(change, occurred_at=(clock.now() + timedelta(ahead or 0)).isoformat())
    memory.act("upkeep.run_job", job="reflect")
    assert (marks(memory, old), memory.active()) == ([], [STANDUP, change])

    travel(days=32)
    assert marks(memory, old) == [(STANDUP, change)]
    memory.act("upkeep.run_job", job="reflect")
    assert (memory.active(), memory.problems()) == ([change], [])


@pytest.mark.parametrize("kind", ["task", "event"])
def test_a_task_closes_when_a_later_statement_says_that_it_is_done(memory, judge, kind):
    judge.tell("Send the signed lease", "Sent the signed lease", "updates")
    task = memory.submit("Send the signed lease to the landlord.", kind=kind, days_ago=2)
    assert len(agenda(memory)) == 1

    memory.submit("Sent the signed lease to the landlord this morning.")

    assert agenda(memory) == []
    assert bool(memory.record(task.record_id).completed_at) == (kind == "task")


@pytest.mark.parametrize(("done", "closes"), [("Renewed the van insurance.", True), ("Renewed the insurance.", False)])
def test_a_happening_with_every_word_of_a_task_needs_a_less_certain_judge(memory, judge, done, closes):
    memory.runtime.models.reading.tell("Renewed", roles={Role.HAPPENING: 1.0})
    judge.tell("Renew the", "Renewed", PairScores(duplicate=0, updates=0.68, extends=0, new=0.32))
    memory.submit("Renew the van insurance.", kind="task", days_ago=3)
    memory.submit(done)

    assert bool(agenda(memory)) is not closes


def test_a_dated_commitment_is_a_task_and_a_remark_under_a_tasks_heading_is_none(memory):
    memory.submit("The audit is in January. Call the notary about it tomorrow.", kind="event")
    memory.submit("Checked the board, nothing urgent", kind="task", tags=["curated"])

    (task,) = agenda(memory)
    assert (task.text, task.due.date()) == ("Call the notary about it tomorrow.", clock.now().date() + timedelta(1))


def test_an_undated_task_lapses_after_days_in_use_and_not_after_a_holiday(memory):
    memory.submit("Order a second thermocouple.", kind="event", days_ago=90)
    assert len(agenda(memory)) == 1

    memory.feed(*(submission(f"Kiln firing {day} reached cone 6.", kind="event", days_ago=day) for day in range(1, 9)))

    assert (len(agenda(memory)), len(agenda(memory, lapsed_tasks))) == (0, 1)


def test_a_failing_judge_holds_up_no_receipt_and_loses_no_work(memory, judge, monkeypatch):
    old = memory.submit(PARAGRAPH, days_ago=7)
    with monkeypatch.context() as patch, pytest.raises(ModelError):
        patch.setattr(judge, "compare", lambda pairs: 1 / 0)
        memory.submit(MOVED)
    assert memory.receipt("batch-1.json")[0].outcome == "stored"

    memory.drain()
    assert len(marks(memory, old)) == 1


def test_a_home_of_format_1_opens_with_no_decision_and_is_read_in_resumable_steps(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[1] / "compatibility/0.1.0/home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    models = fake_models()
    models.embedder.name, models.embedder.size = Settings().embedder, 384
    runtime = Runtime(Home(tmp_path / "home"), Settings(timezone="UTC"), models)

    def progress():
        with runtime.reading() as reader:
            return reader.last_decision(), len(statements.of(reader, reader.records())), statements.queue_length(reader)

    logged, read, _ = progress()
    assert read == 0
    monkeypatch.setattr(queue, "_RECORDS_AT_ONCE", 2)
    with runtime.as_writer("a test"):
        queue.catch_up(runtime, iter([True, False]).__next__)
    assert progress()[1] == 2 and progress()[2] > 0
    with runtime.as_writer("a test"):
        queue.catch_up(runtime)
    assert progress()[0] == logged and progress()[1] > 2 and progress()[2] == 0


def test_a_change_to_one_clause_marks_no_part_of_the_next(memory, judge):
    judge.tell("keeps its data", "port 7100", "conflict")
    old = memory.submit("The relay listens on port 7000 and keeps its data on disk 2 in SQLite.", days_ago=7)
    memory.submit(MOVED)

    assert marks(memory, old) == [("The relay listens on port 7000", MOVED)]


def test_a_change_to_the_first_words_of_an_entry_marks_no_later_statement_that_is_read_under_them(memory, judge):
    judge.tell("keeps its data", "port 7100", PairScores(duplicate=0, updates=0.85, extends=0, new=0.15))
    old = memory.submit("The relay listens on port 7000 and keeps its data on disk 2.", kind="event", days_ago=7)
    memory.submit(MOVED, kind="event")

    assert marks(memory, old) == [("The relay listens on port 7000", MOVED)]


def test_an_undated_line_yields_to_what_is_said_after_it_was_stored(memory, judge, travel):
    judge.tell("02:00", "03:30", "updates")
    copied = memory.submit("Backup time: 02:00", kind="document", tags=["undated"])
    travel(hours=1)
    memory.submit("Backup time is now 03:30.")

    assert marks(memory, copied) == [("Backup time: 02:00", "Backup time is now 03:30.")]


def test_lines_that_share_only_their_heading_are_not_judged(memory, judge):
    filed = {"kind": "event", "tags": ["curated", "dated"], "folder": "log/Night shift status report"}
    memory.submit("Night shift status report: Queue is empty.", days_ago=7, **filed)
    memory.submit("Night shift status report: Disk is full.", days_ago=3, **filed)
    assert judge.seen == []

    memory.submit("Night shift status report: Disk is cleared.", **filed)
    assert [(old.text, new.text) for old, new in judge.seen] == [("Disk is full.", "Disk is cleared.")]


@pytest.mark.parametrize(("state", "closes"), [("The van is booked.", True), ("The van is blue.", False)])
def test_a_state_closes_a_task_only_if_it_has_the_tasks_verb(memory, judge, state, closes):
    judge.tell("Book the van", "The van", "updates")
    memory.submit("Book the van.", kind="task", days_ago=2)
    memory.submit(state)

    assert (agenda(memory) == []) is closes


def test_the_correction_of_an_undated_line_has_a_date(memory):
    memory.judge.tell("Backup time: 02:00", "Backup time: 03:30", "updates")
    memory.submit("Backup time: 02:00", tags=["ops", "undated"], days_ago=2)

    assert memory.record(memory.submit("Backup time: 03:30").record_id).tags == ["ops", "dated"]


@pytest.mark.parametrize(("fields", "count"), [({}, 1), ({"tags": ["curated", "dated"]}, 0)])
def test_what_was_sent_also_marks_on_the_pair_judges_word_and_a_line_of_a_file_does_not(memory, judge, fields, count):
    before, after = "The disk is 91% full.", "The disk is 40% full."
    judge.tell(before, after, PairScores(duplicate=0, updates=0.4, extends=0, new=0.6))
    memory.judge.tell(before, after, "updates")
    old = memory.submit(before, kind="event", days_ago=7)
    memory.submit(after, kind="event", **fields)

    assert len(marks(memory, old)) == count


def test_each_labelled_cell_of_a_status_line_is_a_statement(memory, judge):
    judge.tell("Scheduler is", "running", "updates")
    old = memory.submit("Gateway: v2.4 | State: Scheduler is paused", kind="event", days_ago=7)
    memory.submit("State: Scheduler is running", kind="event")

    assert marks(memory, old) == [("State: Scheduler is paused", "State: Scheduler is running")]
