"""The real daemon in a thread, under a clock that a test moves, with its alerts going to a local receiver."""

import json
import os
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from typer.testing import CliRunner

from custodian import clock, daemon
from custodian.cli.app import build
from custodian.config.settings import save_settings
from custodian.inference.models import Models
from custodian.runtime.process import Runtime
from custodian.runtime.status import last_status
from custodian.transport import local_socket
from custodian.transport.drop import await_receipt, drop
from custodian.upkeep.jobs import scheduler
from custodian.upkeep.jobs.registry import HEALTH, JOBS
from custodian.upkeep.jobs.uptime import LONGEST_GAP
from tests.support.fake_cli import configured
from tests.support.memory import submission
from tests.support.processes import wait_for
from tests.support.receiver import receiving

# A Wednesday, eighteen days before Berlin's clocks go forward.
SPRING = datetime(2027, 3, 10, 11, 0, tzinfo=UTC)
_STEP = LONGEST_GAP - timedelta(minutes=1)


class Household:
    def __init__(self, runtime, receiver, travel):
        self.runtime, self.home, self.receiver, self._travel = runtime, runtime.home, receiver, travel
        self.scheduler = scheduler.Scheduler(runtime)

    def run_for(self, **span):
        """Let time pass with the machine awake."""
        end = clock.now() + timedelta(**span)
        while (left := end - clock.now()) > timedelta():
            before = clock.now()
            self._travel(seconds=min(_STEP, left).total_seconds())
            if (morning := JOBS[HEALTH].timetable(self.runtime.settings)) and morning.following(before) <= clock.now():
                self.tick()
            self.scheduler.look()
        self.tick()

    def sleep_for(self, **span):
        self._travel(**span)

    def tick(self):
        """Wait until the daemon has written its status anew, as it does every few seconds."""
        for _ in range(2):
            now = clock.now()
            wait_for(lambda now=now: (status := last_status(self.home)) and status.at > now)

    def submit(self, *texts, **fields):
        name = drop(self.home.inbox, [submission(text, **fields) for text in texts], "planner")
        return await_receipt(self.home.receipts / name, 120).results

    def hook(self, agent="planner", looks_up=True):
        self.runtime.tally.acted(agent, "desk", "hook")
        if looks_up:
            local_socket.call(
                self.home.read_socket, "search.search", {"query": {"text": "port"}}, agent=agent, machine="desk"
            )
        self.tick()

    def command(self, *words):
        """The exit code and JSON of a command."""
        done = CliRunner().invoke(build(words[0]), [*words, "--json"], catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout)

    def health(self):
        self.tick()
        return self.command("health")[1]


@contextmanager
def household(home, monkeypatch, travel, start=SPRING, **settings):
    travel(seconds=(start - clock.now()).total_seconds())
    monkeypatch.setattr(Models, "configured", configured)
    monkeypatch.setattr(daemon, "TICK_SECONDS", 0.05)
    # Waiting for the disk at each of a month's thousands of looks would take minutes.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    # The test calls `look` itself, at the pace of its own clock.
    monkeypatch.setattr(scheduler.Scheduler, "run", lambda _: None)
    with receiving() as receiver:
        channels = {"alert_urls": [receiver.alert_url], "heartbeat_url": receiver.heartbeat_url}
        save_settings(home, **{"timezone": "Europe/Berlin", "device": "cpu", **channels, **settings})
        runtime = Runtime(home)
        running = daemon.Daemon(runtime)
        thread = threading.Thread(target=running.run, daemon=True)
        thread.start()
        try:
            wait_for(lambda: last_status(home) or not thread.is_alive())
            assert thread.is_alive(), "the daemon did not start"
            yield Household(runtime, receiver, travel)
        finally:
            running.stop()
            thread.join()
