import threading
from datetime import timedelta

import pytest

from custodian import clock
from custodian.domain.errors import CustodianError, NotFoundError, RefusedError
from custodian.store import jobs as history
from custodian.upkeep.jobs import runner, scheduler
from custodian.upkeep.jobs.registry import JOBS, Job
from custodian.upkeep.jobs.scheduler import Scheduler


def job(name, work=lambda _: "Done.", limit=timedelta(hours=1)):
    return Job(name, limit, work, lambda *_: True, "it left no mark")


def fails(_):
    raise CustodianError("The shelf is gone.")


def outcomes(memory, name):
    with memory.runtime.reading() as reader:
        return [run.outcome for run in reversed(history.history(reader, name))]


def started(memory, *jobs):
    jobs = Scheduler(memory.runtime, jobs)
    jobs.prepare()
    return jobs


@pytest.fixture(autouse=True)
def at_noon(travel):
    travel(seconds=(clock.now().replace(hour=12) - clock.now()).total_seconds())


def test_new_home_runs_nothing_before_its_time(memory):
    started(memory, job("backup")).look()
    assert outcomes(memory, "backup") == []


def test_runs_missed_in_downtime_are_made_up_once(memory, travel):
    started(memory, job("backup"))
    travel(days=5)
    for _ in range(2):
        started(memory, job("backup")).look()
        travel(hours=1)
    assert outcomes(memory, "backup") == ["ok"]


def test_job_that_is_off_never_runs(memory, travel):
    memory.runtime.settings.backup_at = "off"
    jobs = started(memory, job("backup"))
    travel(days=2)
    jobs.look()
    assert outcomes(memory, "backup") == []


def test_failing_job_is_tried_three_times_and_stops_no_other(memory, travel):
    jobs = started(memory, job("reflect", fails), job("backup"))
    travel(days=1)
    for _ in range(12):
        jobs.look()
        travel(minutes=11)
    assert outcomes(memory, "reflect") == ["failed"] * 3
    assert outcomes(memory, "backup") == ["ok"]


def test_slow_job_holds_up_neither_other_jobs_nor_intake(memory, travel, monkeypatch):
    monkeypatch.setattr(scheduler, "TURN_SECONDS", 0.01)
    release, backed_up = threading.Event(), threading.Event()
    slow = job("reflect", lambda _: str(release.wait()))
    jobs = started(memory, slow, job("backup", lambda _: str(backed_up.set())))
    travel(days=1)
    jobs.look()

    assert backed_up.wait(60)
    assert memory.submit("Staging listens on port 5433.").outcome == "stored"
    with pytest.raises(RefusedError, match="running already"):
        runner.run(memory.runtime, slow)
    release.set()
    memory.runtime.stopping.set()
    jobs.run()


def test_job_is_told_to_stop_at_its_limit_and_the_daemon_is_not(memory):
    told = threading.Event()
    endless = job("reflect", lambda own: str(own.stopping.wait() and told.set()), timedelta())

    assert runner.run(memory.runtime, endless).outcome == "timed out"
    assert told.wait(60) and not memory.runtime.stopping.is_set()


def test_run_cut_off_by_a_crash_is_marked_and_tried_again(memory, travel):
    started(memory)
    travel(days=1)
    with memory.runtime.writing() as writer:
        history.save(writer, history.JobRun(job="backup", scheduled=True, started_at=clock.now()))
    travel(minutes=30)
    started(memory, job("backup")).look()
    assert outcomes(memory, "backup") == ["interrupted", "ok"]


def test_clock_that_was_set_back_does_not_stall_the_jobs(memory, travel):
    jobs = started(memory, job("backup"))
    for days in (400, -400, 1):
        travel(days=days)
        jobs.look()
    assert outcomes(memory, "backup") == ["ok", "ok"]


def test_unforeseen_error_leaves_no_text_in_the_history(memory):
    run = runner.run(memory.runtime, job("backup", lambda _: {}["Ada's address"]))
    assert run.outcome == "failed" and "KeyError" in run.summary and "Ada" not in run.summary


@pytest.mark.parametrize("name", JOBS)
def test_every_job_is_caught_when_it_only_claims_success(memory, name):
    real = JOBS[name]
    idle = Job(name, real.limit, lambda _: "All done.", real.left_its_mark, real.missing_mark)
    assert runner.run(memory.runtime, idle).outcome == "did nothing"


def test_unknown_job_is_answered_with_the_known_ones(memory):
    with pytest.raises(NotFoundError, match="canary, reflect"):
        memory.act("upkeep.run_job", job="dust")


def test_job_runs_though_its_history_cannot_be_written_but_not_without_end(memory, travel, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    ran = []
    jobs = started(memory, job("health", lambda _: str(ran.append(1))))
    monkeypatch.setattr(history, "save", full)
    travel(days=1)
    for _ in range(12):
        jobs.look()
        travel(minutes=11)
    assert len(ran) == 3 and "No space" in str(memory.runtime.faults)
