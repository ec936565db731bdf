"""A month in which nothing is wrong raises no alarm."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from custodian import clock
from custodian.store.jobs import RunOutcome, history
from custodian.upkeep.backup import backups
from custodian.upkeep.jobs.registry import JOBS
from tests.support.household import SPRING, household

pytestmark = pytest.mark.slow

AUTUMN = datetime(2027, 10, 27, 10, 0, tzinfo=UTC)
FRIDAY = 4


def work(house, day):
    house.hook()
    house.submit(f"Build {day} of the billing service went out to region {day * 7}.")
    house.submit(f"Invoice {day} has to be sent.", kind="task", due_at=(clock.now() + timedelta(days=1)).isoformat())


def runs(house):
    with house.runtime.reading() as reader:
        return {name: history(reader, name) for name in JOBS}


def test_month_with_a_clock_change_a_weekend_asleep_and_no_review_raises_no_alarm(home, monkeypatch, travel):
    # Reflection is set in the hour that the change of the clocks skips.
    settings = {"expected_agents": ["planner"], "expected_machines": ["desk"], "reflect_at": "02:30"}
    with household(home, monkeypatch, travel, **settings) as house:
        (rule,) = house.submit("Never deploy on Fridays.", kind="rule")
        assert house.submit("Deploy on any day.", replaces=rule.record_id)[0].outcome == "pending"
        while (day := (clock.now() - SPRING).days) < 31:
            if clock.now().weekday() <= FRIDAY:
                work(house, day)
            if day == 9:
                house.sleep_for(days=3)
                # The timer fires on waking, before the daemon has made anything up.
                assert house.command("job", "run", "health", "--once-a-day")[1]["broken"] == []
            else:
                house.run_for(days=1)
                assert house.command("job", "run", "health", "--once-a-day")[1]["broken"] == []

        done, messages = runs(house), house.receiver.messages
        assert {run.outcome for own in done.values() for run in own} == {RunOutcome.OK}
        # The three nights of the weekend are made up by one run.
        expected = {"canary": 29, "reflect": 29, "backup": 29, "health": 29, "score": 4, "report": 4}
        assert {name: len(own) for name, own in done.items()} == expected
        assert all(message["type"] == "info" for message in messages)
        mornings = [message for message in messages if message["title"] == "Custodian is well"]
        assert len(mornings) == 29
        assert all("1 change(s) wait for your approval" in message["message"] for message in mornings)
        assert house.receiver.heartbeats >= 29
        assert 7 < len(backups(home)) <= 7 + 4


def test_hour_that_autumn_repeats_runs_a_job_once(home, monkeypatch, travel):
    with household(home, monkeypatch, travel, start=AUTUMN, backup_at="02:30") as house:
        house.run_for(days=5)

        days = Counter(run.started_at.astimezone(house.runtime.settings.zone).day for run in runs(house)["backup"])
        assert days == {28: 1, 29: 1, 30: 1, 31: 1, 1: 1}
        assert house.health()["broken"] == []
