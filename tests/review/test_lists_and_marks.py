"""The review of statements, of a file's rules and of lapsed tasks."""

import io
from itertools import permutations

import pytest

from custodian import clock
from custodian.cli import approvals, reading
from custodian.cli.terminal import ReviewSession
from custodian.domain.errors import RefusedError
from custodian.recall.tasks import open_tasks
from custodian.upkeep.report.weekly import report
from tests.support.memory import submission
from tests.support.review import answer, pair, queue, ref, updates

RATES = [f"Ines Roth charges {rate} francs an hour." for rate in (60, 75, 90)]
RELAY, MOVED = "The relay runs on birch. It listens on port 7000.", "The relay now listens on port 7100."
RULES, SETTING = [f"Never touch the {thing}." for thing in ("ledger", "vault", "mirror")], "Default model: falcon 3."


@pytest.fixture
def memory(memory):
    """Too small a review for random checks."""
    memory.runtime.settings.review_size = 5
    return memory


def rates(memory):
    for old, new in (("60", "75"), ("60", "90"), ("75", "90")):
        memory.runtime.models.statement_judge.tell(old, new, "updates")
    texts = [f"Ines Roth is a translator. {RATES[0]}", *RATES[1:]]
    return [memory.submit(text, kind="event", days_ago=9 - n).record_id for n, text in enumerate(texts)]


def marked(memory, record_ids):
    return [mark.text for name in record_ids for mark in memory.record(name).marks]


def relay(memory, certainty=1.0, **fields):
    memory.runtime.models.statement_judge.tell("port 7000", "port 7100", updates(certainty))
    old = memory.submit(RELAY, days_ago=7, **fields)
    memory.submit(MOVED, kind="event", scope=fields.get("scope"))
    return old.record_id


def imported(memory, *texts):
    items = [submission(text, kind="rule", tags=["curated"], at="2026-01-01") for text in texts]
    return [result.record_id for result in memory.feed(*items)]


def written_report(memory):
    report(memory.runtime)
    return [path.read_text() for path in sorted(memory.home.reports.glob("review-*"))]


def test_a_chain_of_waiting_marks_is_one_question_that_can_be_taken_back(memory):
    records = rates(memory)
    (item,) = queue(memory)
    assert (item["topic"], [s["text"] for s in (item["old"], *item["between"], item["new"])]) == ("update", RATES)
    assert "translator" in item["old"]["within"]

    answer(memory, ref(item), "agree")
    assert (marked(memory, records), queue(memory), memory.problems()) == (RATES[:2], [], [])
    memory.act("review.take_back")
    assert (marked(memory, records), queue(memory), memory.problems()) == ([], [item], [])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_waiting_marks_approved_in_any_order_leave_only_the_newest_unmarked(memory, order):
    records, waiting = rates(memory), memory.read("records.waiting")
    for place in order:
        memory.act("approvals.approve", ids=[waiting[place]["id"]])

    assert (marked(memory, records), memory.problems()) == (RATES[:2], [])


@pytest.mark.parametrize(("given", "outdated"), [("agree", RATES[1]), ("older", RATES[0])])
def test_a_statement_that_was_confirmed_later_is_marked_only_if_the_owner_picks_that(memory, given, outdated):
    memory.runtime.models.statement_judge.tell("60", "75", "updates")
    records = [memory.submit(text, kind="summary", days_ago=9 - n).record_id for n, text in enumerate(RATES[:2])]
    memory.submit(op="confirm", target=records[0])

    answer(memory, ref(queue(memory)[0]), given)

    assert (marked(memory, records), memory.problems()) == ([outdated], [])


def test_a_waiting_mark_rests_while_its_successor_is_forgotten(memory):
    first, *later = rates(memory)
    memory.act("edit.forget", ids=later)
    assert (queue(memory), memory.record(first).proposed) == ([], [])

    memory.act("edit.restore", ids=later[:1])
    assert [item["new"]["text"] for item in queue(memory)] == [RATES[1]]


def test_the_least_certain_marks_are_offered_and_overturning_one_lifts_it_for_good(memory):
    _, doubtful = (relay(memory, certainty, scope=str(certainty)) for certainty in (0.99, 0.9))
    item, _ = queue(memory)
    assert (item["topic"], item["old"]["id"], item["new"]["text"]) == ("mark", doubtful, MOVED)

    answer(memory, ref(item), "overturn")
    memory.drain()
    assert (marked(memory, [doubtful]), len(queue(memory))) == ([], 1)
    memory.act("review.take_back")
    assert (marked(memory, [doubtful]), memory.problems()) == (["It listens on port 7000."], [])


def test_the_commands_show_a_mark_with_its_successor(memory, monkeypatch, capsys):
    for module in (reading, approvals):
        monkeypatch.setattr(module, "read", memory.run)
    old, _ = relay(memory), rates(memory)

    for command in (reading.list_records, lambda: reading.show(old), lambda: reading.history(old)):
        command()
        assert "'It listens on port 7000.' overtaken from" in (printed := capsys.readouterr().out)
        assert f"by '{MOVED}'" in printed
    approvals.waiting()
    assert f"mark '{RATES[0]}' as overtaken by '{RATES[1]}'" in capsys.readouterr().out


def test_the_report_names_the_truth_note_that_is_out_of_date(memory):
    relay(memory, kind="document", tags=["truth", "dated"], folder="vault/Relay.md")

    for written in written_report(memory):
        assert "1 note of yours out of date" in written
        section = written.partition("your notes that are out of date")[2].partition("Learned")[0]
        assert all(words in section for words in ("vault/Relay.md", "7000", "7100"))


def test_the_report_gives_the_shares_that_have_been_measured(memory):
    pair(memory, "updates", *(f"Heron listens on port {port}." for port in (7000, 7100)), about=["project:Heron"])
    assert "known stale answer" not in written_report(memory)[1]

    memory.act("upkeep.run_job", job="score")

    for written in written_report(memory):
        assert "of the entities have a real relation" in written and "known stale answer" in written


def test_the_reports_numbers_are_those_of_its_lists(memory):
    memory.feed(*(submission(f"Kiln firing {n} reached cone 6.", kind="event") for n in range(12)))
    pair(memory, "updates", kind="profile")
    memory.act("approvals.approve_all")

    html, markdown = written_report(memory)

    assert "12 learned, 1 replaced" in html and "10 of 12" in html
    assert "## Learned (10 of 12)" in markdown and "## Replaced (1)" in markdown


def test_the_rules_of_a_file_are_one_item_and_an_answer_can_be_for_some(memory, monkeypatch):
    rules = imported(memory, *RULES)
    pair(memory, "conflict")
    item, conflict = queue(memory)
    assert ([part["new"]["text"] for part in item["parts"]], conflict["topic"]) == (RULES, "conflict")
    assert all(RULES[2] in written for written in written_report(memory))
    with pytest.raises(RefusedError, match="Choose the entries"):
        answer(memory, ref(item), "agree", only=[])

    monkeypatch.setattr("sys.stdin", io.StringIO("x\n9\nx\n1, 3\na\no\nq\n"))
    ReviewSession(lambda name, arguments: memory.act(name, **arguments), more=False).run()

    assert [(memory.record(name).approved, memory.record(name).status) for name in rules] == [
        (True, "active"), (False, "archived"), (True, "active"),
    ]  # fmt: skip


def test_an_answer_to_a_list_reaches_no_entry_that_was_added_since(memory):
    imported(memory, *RULES[:2])
    (item,) = queue(memory)
    imported(memory, RULES[2])

    assert answer(memory, item["id"], "agree")["decisions"] == []


@pytest.mark.parametrize("in_the_review", [True, False])
def test_declining_a_rule_that_is_really_a_setting_keeps_the_fact(memory, in_the_review):
    rules = imported(memory, RULES[0], SETTING)
    if in_the_review:
        answer(memory, ref(queue(memory)[0]), "overturn")
    else:
        memory.act("approvals.decline", ids=rules)

    assert [(record["kind"], record["text"]) for record in memory.read("records.listing")] == [("fact", SETTING)]
    assert (SETTING in memory.found("default model"), queue(memory), memory.problems()) == (True, [], [])


def test_no_kind_of_item_takes_more_than_half_while_others_wait(memory):
    memory.runtime.settings.review_size = 10
    memory.feed(*(submission(RULES[0], kind="rule", scope=str(n)) for n in range(12)))
    for n in range(6):
        pair(memory, "conflict", scope=f"c{n}")

    topics = [item["topic"] for item in queue(memory) if not item["random"]]
    assert topics.count("rule") == 5 and topics.count("conflict") >= 4


def test_lapsed_tasks_are_one_item_and_each_is_closed_or_renewed(memory):
    tasks = ["Order a second thermocouple.", "Book the kiln service.", "Renew the studio lease."]
    memory.submit(f"The kiln is cold. {tasks[0]}", kind="event", days_ago=91)
    memory.submit(tasks[1], kind="event", days_ago=92)
    sent = memory.submit(tasks[2], kind="task", days_ago=93)
    memory.feed(*(submission(f"Firing {day} reached cone 6.", kind="event", days_ago=day) for day in range(1, 33)))
    (item,) = queue(memory)
    assert [part["old"]["text"] for part in item["parts"]] == tasks

    answer(memory, ref(item), "agree", only=[item["parts"][1]["id"]])
    answer(memory, ref(queue(memory)[0]), "overturn")

    with memory.runtime.reading() as reader:
        assert [task.text for task in open_tasks(reader, None, clock.now(), memory.runtime.settings.zone)] == [tasks[1]]
    (mark,) = memory.record(item["parts"][0]["old"]["id"]).marks
    assert (mark.how, mark.by, mark.text) == ("closed", None, tasks[0])
    assert (bool(memory.record(sent.record_id).completed_at), queue(memory), memory.problems()) == (True, [], [])
    memory.act("review.take_back")
    assert len(queue(memory)[0]["parts"]) == 2
