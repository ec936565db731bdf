"""What is true now, from intake to search, with the real models."""

import pytest

from custodian import clock
from custodian.recall.tasks import open_tasks
from tests.support.memory import submission

pytestmark = pytest.mark.models


@pytest.fixture
def memory(real_memory):
    real_memory.runtime.settings.approval = "none"
    return real_memory


def first_note(memory, question):
    return memory.read("search.search", query={"text": question})["hits"][0]["note"]


def overtaken(memory, result):
    record = memory.record(result.record_id)
    return [record.text] if record.superseded_by else [mark.text for mark in record.marks_at(clock.now())]


def agenda(memory):
    with memory.runtime.reading() as reader:
        return open_tasks(reader, None, clock.now(), memory.runtime.settings.zone)


@pytest.mark.parametrize(
    ("state", "change", "question"),
    [
        (
            "The gateway's fallback model is Sparrow.",
            "Removed Sparrow from the gateway.",
            "What is the gateway's fallback model?",
        ),
        (
            "The gateway runs version 4.1.",
            "Upgraded the gateway from 4.1 to 4.3.",
            "Which version does the gateway run?",
        ),
        (
            "The Heron deploy is blocked on a missing API token.",
            "Got the API token and deployed Heron.",
            "Is the Heron deploy blocked?",
        ),
    ],
)
def test_a_later_log_line_marks_the_earlier_and_leads_search(memory, state, change, question):
    old = memory.submit(state, kind="event", days_ago=14)
    memory.submit(change, kind="event", days_ago=7)

    assert overtaken(memory, old) == [state]
    assert memory.found(question)[0] == change


@pytest.mark.parametrize(
    ("old", "change", "answers"),
    [
        (
            "The bulletin goes out on Mondays through Mailjet.",
            "bulletin -> fridays from now on",
            {"On which day does the bulletin go out?": "fridays"},
        ),
        (
            "Ines Roth is a translator in Basel. She charges 60 francs an hour and works on Fridays.",
            "Ines now charges 75 francs an hour.",
            {"What does Ines charge?": "75", "Where does Ines Roth work as a translator?": "Basel"},
        ),
        (
            "Heron runs on alder, listens on port 7000 and stores its data in SQLite.",
            "Heron now listens on port 7100.",
            {"Which port does Heron listen on?": "7100", "Which database does Heron use?": "SQLite"},
        ),
    ],
)
def test_a_change_to_one_part_leaves_the_rest_standing(memory, old, change, answers):
    first = memory.submit(old, days_ago=7)
    memory.submit(change)

    assert memory.active() == [old, change]
    assert len(overtaken(memory, first)) == 1
    for question, answer in answers.items():
        assert answer in first_note(memory, question)


def test_of_several_corrections_only_the_last_stands(memory):
    texts = [
        "The retro is in room 4.",
        "Correction: the retro is in room 7.",
        "Correction again: the retro is in room 9.",
    ]
    for days_ago, text in zip((3, 2, 1), texts, strict=True):
        memory.submit(text, days_ago=days_ago)
    assert memory.active() == texts[-1:]


@pytest.mark.parametrize(
    "texts",
    [
        ["Maëlle parle le portugais.", "Maëlle parle le japonais."],
        ["The workshop's heater is switched on at 6 in winter.", "The workshop's heater is serviced in winter."],
        ["pi disk 88%", "nas disk 91%"],
        ["[ ] order gravel for the yard", "[ ] order gravel for the drive"],
    ],
)
def test_two_facts_that_look_alike_both_stand(memory, texts):
    results = [memory.submit(text, days_ago=days_ago) for days_ago, text in zip((2, 1), texts, strict=True)]
    assert memory.active() == texts
    assert overtaken(memory, results[0]) == []


def test_a_task_closes_when_it_is_done_and_a_commitment_gets_its_day(memory):
    memory.feed(
        submission("Send the signed lease to the landlord.", kind="task", days_ago=2),
        submission("Call Jonas Beck about the audit next Friday.", days_ago=0),
    )
    memory.submit("Sent the signed lease to the landlord this morning.")

    (task,) = agenda(memory)
    assert "Jonas" in task.text and task.due


def test_an_exception_and_a_change_to_come_leave_the_standing_fact(memory, travel):
    standup, rate = "The standup is at 09:30.", "The VAT rate is 19 percent."
    memory.feed(submission(standup, days_ago=7), submission(rate, days_ago=7))
    memory.submit("Tomorrow only, the standup is at 11:00.")
    memory.submit(f"From 1 July {clock.now().year + 2} the VAT rate is 21 percent.")

    travel(days=1)
    assert "11:00" in memory.found("When is the standup?")[0]
    travel(days=2)
    assert memory.found("When is the standup?")[0] == standup
    assert memory.found("What is the VAT rate?")[0] == rate


def test_a_long_automated_report_is_skipped_unless_one_sentence_tells_something(memory):
    text = (
        "Hourly heartbeat completed. I checked the inbox and found no new emails that need attention. The calendar has "
        "no upcoming events in the next two hours. All monitored services responded normally and no alerts were "
        "raised. The task queue is empty. There were no errors in the logs since the previous check. Nothing to "
        "report; I will check again at the next scheduled interval."
    )
    assert memory.submit(text, automated=True).outcome == "skipped"
    for news in ("The certificate expires in 3 days.", "Backup failed: disk full.", "Restarted nginx."):
        assert memory.submit(f"{text} {news}", automated=True).outcome != "skipped"


@pytest.mark.parametrize("together", [True, False])
def test_a_second_upgrade_overtakes_the_first(memory, together):
    texts = ["The wiki is on version 3.2.", "Upgraded the wiki to 4.0.", "Upgraded the wiki to 4.4."]
    sent = [submission(text, kind="event", days_ago=days) for days, text in zip((9, 6, 3), texts, strict=True)]
    results = memory.feed(*sent) if together else [memory.feed(one)[0] for one in sent]

    assert [overtaken(memory, result) for result in results] == [texts[:1], texts[1:2], []]
    assert memory.found("Which version is the wiki on?")[0] == texts[-1]
    assert "4.0" not in memory.read("context.context")["text"]


@pytest.mark.parametrize("tick", ["Done: ", "[x] ", "✅ "])
def test_a_ticked_box_closes_its_task_and_is_no_task_itself(memory, tick):
    tasks = ["Post the spare key to Runa", "Post the spare key to Edda"]
    memory.feed(*(submission(text, kind="task", days_ago=3) for text in tasks))
    memory.submit(tick + tasks[0], kind="event")

    assert [task.text for task in agenda(memory)] == tasks[1:]
