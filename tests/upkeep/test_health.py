"""Single checks and the delivery of messages. The fire drill has the faults that need a live daemon."""

import os
from dataclasses import replace
from datetime import timedelta

import apprise
import pytest
from markdown_it import MarkdownIt

from custodian import clock
from custodian.config.settings import save_settings
from custodian.domain.errors import CustodianError
from custodian.domain.query import Results
from custodian.intake.inbox.queue import IntakeQueue
from custodian.recall.search.searcher import Search
from custodian.runtime.process import Runtime
from custodian.runtime.status import DaemonStatus
from custodian.transport.drop import drop
from custodian.upkeep import alerts
from custodian.upkeep.health import agents, examine, machine, queues, work
from custodian.upkeep.health import memory as stored
from custodian.upkeep.health.findings import Checkup, Health, broken, news
from custodian.upkeep.health.morning import from_outside, tell
from custodian.upkeep.jobs.uptime import Uptime
from tests.support.fakes import fake_models
from tests.support.memory import Memory, submission
from tests.support.receiver import receiving


@pytest.fixture
def check(memory, travel):
    """Runs one check as if the daemon had been awake since the test began, at noon."""
    travel(seconds=(clock.now().replace(hour=12) + timedelta(days=1) - clock.now()).total_seconds())
    began = clock.now()

    def run(function, accelerator=None, faults=(), **said):
        now = clock.now()
        status = DaemonStatus(pid=os.getpid(), started_at=began, at=now, device="cpu", backlog=0, faults=faults, **said)
        uptime = Uptime(since=began, spans=[(began, now)], ticks=0, accelerator=accelerator)
        checkup = replace(Checkup.begin(memory.runtime), pid=status.pid, status=status, uptime=uptime)
        return Health.of(now, list(function(checkup)))

    return run


@pytest.fixture
def receiver(memory):
    with receiving() as server:
        memory.runtime.settings.alert_urls = [server.alert_url]
        memory.runtime.settings.heartbeat_url = server.heartbeat_url
        yield server


def act(memory, agent, *actions):
    for action in actions:
        memory.runtime.tally.acted(agent, "desk", action)
    with memory.runtime.writing() as writer:
        memory.runtime.tally.flush(writer)


def health(*findings):
    return Health.of(clock.now(), findings)


def test_expected_agent_and_machine_are_missed_after_their_first_whole_day(memory, check, travel):
    memory.runtime.settings.expected_agents, memory.runtime.settings.expected_machines = ["coder"], ["laptop"]
    assert check(agents.activity).ok
    travel(days=2)
    assert check(agents.activity).checks_failed == ["agents", "machines"]


def test_expected_agent_may_take_a_weekend_but_not_go_quiet(memory, check, travel):
    memory.runtime.settings.expected_agents = ["planner"]
    memory.submit("Staging listens on port 5433.")
    travel(days=3)
    assert check(agents.activity).ok
    travel(days=1)
    assert "planner has gone quiet" in check(agents.activity).text


def test_hook_in_daily_use_is_missed_and_one_that_was_tried_once_is_not(memory, check, travel):
    act(memory, "tried", "hook")
    for _ in range(3):
        act(memory, "daily", "hook", "lookup")
        travel(days=1)
    travel(days=3)
    (found,) = check(agents.activity).broken
    assert "daily on desk has gone quiet" in found.message
    memory.runtime.settings.unwatched_agents = ["daily"]
    assert check(agents.activity).ok


def test_connected_agent_that_never_looks_up_is_broken_and_a_script_is_news(memory, check, travel):
    for day in range(3):
        travel(days=1)
        act(memory, "coder", "hook")
        memory.submit(f"Meter {day} was read by the script.", agent="script")
    found = check(agents.activity)
    assert ["coder" in f.message for f in found.broken] == ["script" in f.message for f in found.news] == [True]


def test_the_owners_own_notes_are_no_agent_that_never_looks_up(memory, check, travel):
    for day in range(3):
        travel(days=1)
        memory.feed(*(submission(f"Meter {day} was read by {name}.", agent=name) for name in ("cli", "note-folders")))

    assert check(agents.activity).news == []


def test_the_message_links_to_each_waiting_change_and_rule(memory, check):
    memory.runtime.settings.ui = True
    waiting = [memory.submit("Never deploy on Fridays.", kind="rule").record_id]
    for n in range(5):
        old = memory.submit(f"The owner's bicycle {n} is red.", kind="profile").record_id
        waiting.append(memory.submit(f"The owner's bicycle {n} is blue.", replaces=old).decision_id)

    assert all(f"/review/{name}" in check(stored.approvals).text for name in waiting)
    memory.runtime.settings.review_size = 2
    assert check(stored.approvals).news[0].message.count("/review/") == 2
    assert check(stored.approvals).news[0].message.endswith("3 more: http://127.0.0.1:8377/review")


def test_one_rejection_is_news_and_an_agent_that_is_never_heard_is_broken(memory, check):
    memory.feed(submission("Staging listens on port 5433."), submission(""))
    assert check(agents.submissions).ok and "1 of 2" in check(agents.submissions).text
    memory.feed(*[submission("", agent="coder")] * 5)
    assert "coder" in check(agents.submissions).broken[0].message


def test_file_that_waits_too_long_or_will_never_be_read_is_named(memory, check, travel):
    for name in ("note.json", "README.md", "note.txt"):
        (memory.home.inbox / name).touch()
    assert [found.message for found in check(machine.backlog).broken] == [
        "Files in the inbox that will never be read: note.txt."
    ]
    travel(hours=1)
    assert "backlog of 1 file(s)" in check(machine.backlog).text


def test_fall_from_gpu_to_cpu_is_broken_unless_the_owner_chose_it(memory, check):
    assert check(machine.gpu).ok
    assert check(machine.gpu, accelerator="cuda").checks_failed == ["gpu"]
    memory.runtime.settings.device = "cpu"
    assert check(machine.gpu, accelerator="cuda").ok


def test_fault_of_a_background_part_reaches_health(check):
    assert "Rebuilding the views failed" in check(machine.daemon, faults=["Rebuilding the views failed: no."]).text


def test_backup_that_has_grown_old_is_broken(memory, check, travel):
    memory.act("upkeep.run_job", job="backup")
    travel(hours=12)
    assert check(work.backup).ok
    travel(days=2)
    assert "newest backup is 2 days old" in check(work.backup).text


def test_failed_job_is_broken_until_a_run_by_hand_works(memory, check):
    memory.home.backups.rmdir()
    memory.act("upkeep.run_job", job="backup")
    assert check(work.jobs).checks_failed == ["job backup"]
    memory.home.backups.mkdir()
    memory.act("upkeep.run_job", job="backup")
    assert check(work.jobs).ok


def test_task_that_is_due_is_news_without_its_text(memory, check):
    memory.submit("Call the dentist.", kind="task", due_at=clock.now().isoformat())
    found = check(stored.tasks)
    assert found.ok and "1 task(s)" in found.text and "dentist" not in found.text


def test_check_that_crashes_is_a_finding_and_the_others_go_on(memory, monkeypatch):
    monkeypatch.setattr(stored, "verify", lambda _: 1 / 0)
    assert examine(memory.runtime).checks_failed == ["daemon", "integrity"]


def test_ruined_database_is_a_finding(home):
    home.make_folders()
    home.database.write_bytes(b"not a database" * 1000)
    assert from_outside(home, send=False).checks_failed == ["database", "daemon"]


def test_missing_home_is_a_finding_and_is_not_made(home):
    assert from_outside(home, send=True).checks_failed[0] == "database"
    assert not home.path.exists()


@pytest.mark.parametrize("slip", ["aproval = 'all'", "approval = all"])
def test_alert_goes_out_though_the_settings_cannot_be_read(home, slip):
    with receiving() as server:
        save_settings(home, alert_urls=[server.alert_url])
        home.config.write_text(f"{home.config.read_text()}\n{slip}\n")
        assert from_outside(home, send=True).checks_failed == ["settings"]
        assert "config.toml" in server.messages[0]["message"]


def test_message_reaches_every_channel_with_faults_apart_from_news(memory, receiver, tmp_path):
    memory.runtime.settings.alert_command = f"tee {tmp_path}/told"

    tell(memory.runtime, health(news("tasks", "A task is due."), broken("disk", "The disk is full.", "Free it.")))

    text = "Broken:\n- The disk is full.\n  Fix: Free it.\n\nNews:\n- A task is due."
    (report,) = memory.home.reports.iterdir()
    assert all(text in copy for copy in (receiver.messages[0]["message"], (tmp_path / "told").read_text()))
    assert text in report.read_text()
    assert receiver.heartbeats == 0


def test_quiet_morning_sends_only_the_heartbeat(memory, receiver):
    assert tell(memory.runtime, health()).ok
    assert (receiver.messages, receiver.heartbeats) == ([], 1)


def test_timer_repeats_nothing_but_says_what_broke_since(memory, receiver, check, travel):
    disk, daemon = broken("disk", "Full.", "Free it."), broken("daemon", "Dead.", "Start it.")
    sent = []
    for hours, findings in ((0, [disk]), (1, [disk]), (1, [disk, daemon]), (24, [disk, daemon])):
        travel(hours=hours)
        tell(memory.runtime, health(*findings), once_a_day=True)
        sent.append(len(receiver.messages))
    assert sent == [1, 1, 2, 3]


def test_failed_delivery_is_reported_until_one_gets_through(memory, receiver, check):
    receiver.status = 400
    assert tell(memory.runtime, health(news("tasks", "A task is due."))).checks_failed == ["delivery"]
    assert "alert_urls" in check(work.delivery).text and receiver.heartbeats == 0

    receiver.status = 200
    assert tell(memory.runtime, check(work.delivery)).ok
    assert "was not delivered" in receiver.messages[0]["message"]
    assert check(work.delivery).ok


@pytest.mark.parametrize("command", ["false", "/no/such/program"])
def test_broken_channels_stop_no_other_and_give_away_no_url(memory, receiver, command):
    memory.runtime.settings.alert_urls.insert(0, "nonsense://hunter2@host")
    memory.runtime.settings.alert_command = command

    failures = alerts.send(memory.runtime, "Title", "Body", report="note.md")

    assert len(failures) == 2 and len(receiver.messages) == 1
    assert "alert_command" in (memory.home.reports / "note.md").read_text()
    assert memory.files_holding("hunter2") == []


def test_one_dead_channel_is_reported_once_on_the_other_and_stays_broken(memory, receiver, check):
    memory.runtime.settings.alert_command = "false"
    for _ in range(4):
        found = health(news("tasks", "A task is due."), *check(work.delivery).broken)
        assert tell(memory.runtime, found, once_a_day=True).checks_failed == ["delivery"]
    assert ["alert_command" in message["message"] for message in receiver.messages] == [False, True]


def test_run_of_health_by_hand_shows_in_the_list_of_jobs(memory):
    tell(memory.runtime, health(broken("disk", "Full.", "Free it.")))
    assert memory.read("upkeep.list_jobs")[-1]["runs"][0]["summary"] == "Broken: disk."


def test_falling_score_is_broken(memory, check, monkeypatch):
    memory.submit("Staging listens on port 5433.")
    memory.act("upkeep.run_job", job="score")
    assert check(stored.score).ok
    monkeypatch.setattr(Search, "results", lambda *_: Results(hits=[]))
    memory.act("upkeep.run_job", job="score")
    assert "down from 1" in check(stored.score).broken[0].message


def test_a_gpu_that_fails_while_the_daemon_runs_is_broken_with_its_cause(check):
    (finding,) = check(machine.gpu, device_problem="The embedder failed on cuda (out of memory).").broken
    assert "out of memory" in finding.message and "tried again" in finding.message
    assert check(machine.gpu, accelerator="mps").ok


def test_a_long_statement_queue_is_news_and_one_that_stands_still_is_broken(memory, check, travel, monkeypatch):
    drop(memory.home.inbox, [submission(f"Shelf {n} holds maps.") for n in range(3)], "planner")
    IntakeQueue(memory.runtime).drain()
    since = clock.now()
    assert check(queues.statements, statements_waiting_since=since).text == "Every check passed."
    monkeypatch.setattr(queues, "_LONG_QUEUE", 2)
    assert "3 record(s) wait" in check(queues.statements, statements_waiting_since=since).news[0].message

    travel(hours=1)
    assert check(queues.statements, statements_waiting_since=since).checks_failed == ["statements"]
    memory.drain()
    assert check(queues.statements, statements_waiting_since=since).ok


def test_a_senders_markup_is_only_text_in_the_filed_report(memory):
    for name in ("<img src=x onerror=alert(1)>.txt", "![a](x.png) [b](y).txt"):
        (memory.home.inbox / name).touch()
    tell(memory.runtime, examine(memory.runtime))

    (report,) = memory.home.reports.glob("health-*.md")
    shown = MarkdownIt().render(report.read_text())
    assert "&lt;img src=x" in shown and "![a](x.png) [b](y)" in shown
    assert "<img" not in shown and "<a " not in shown


def test_a_message_too_long_for_the_service_is_sent_in_parts(memory, receiver):
    lines = [f"Line {n} of a long morning message." for n in range(2000)]
    assert alerts.send(memory.runtime, "Title", "\n".join(lines)) == []

    assert len(receiver.messages) > 1
    assert all(len(message["message"]) <= apprise.NotifyBase.body_maxlen for message in receiver.messages)
    assert [line for message in receiver.messages for line in message["message"].splitlines() if line] == lines


def test_a_damaged_database_names_the_way_out(home):
    with (runtime := Runtime(home, models=fake_models())).as_writer("a test"):
        Memory(runtime).submit("The hall has a piano.")
        with runtime.reading() as reader:
            (page,) = reader.db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'records'").fetchone()
    with home.database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)

    memory = Memory(runtime)
    with pytest.raises(CustodianError, match="custodian backup restore"):
        memory.read("records.listing")
    with pytest.raises(CustodianError, match="custodian backup restore"), runtime.as_writer("a test"):
        memory.submit("The yard has a pump.")
    assert "custodian backup restore" in examine(runtime).text
