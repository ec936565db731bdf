"""One real daemon with the real models, and each host in a scratch HOME, with a repository and a scripted model."""

import os
import subprocess
from contextlib import closing

import pytest

from custodian.runtime.process import Runtime
from custodian.store.capture import turns_to_extract
from tests.hosts.real import model
from tests.hosts.real.drivers import DRIVERS
from tests.support.agents import free_port
from tests.support.processes import Command, wait_for

CHOSEN = os.environ.get("AGENT_HOSTS", "").split()


class World:
    def __init__(self, folder, command, scripted):
        self.folder, self.command, self.model = folder, command, scripted
        self._hosts = {}

    def host(self, name):
        """Connected with the guard, and trusted."""
        if name not in CHOSEN:
            pytest.skip(f"{name} was not chosen")
        if name not in self._hosts:
            host = self.unconnected(name, name)
            assert (done := self.connect(host, "--yes", "--guard")).returncode == 0, done.stdout + done.stderr
            host.trust()
            self._hosts[name] = host
        return self._hosts[name]

    def unconnected(self, name, user):
        if name not in CHOSEN:
            pytest.skip(f"{name} was not chosen")
        project = self.folder / user / "shop"
        git("clone", self.folder / "shop.git", project)
        (project / ".custodian.toml").write_text('scope = "shop"\n')
        git("-C", project, "commit", "--allow-empty", "-m", f"Work of {user}")
        return DRIVERS[name](self.folder / user / "user", project, self.model)

    def connect(self, host, *options):
        return host.custodian("--home", self.command.home.path, "connect", host.name, *options)

    def pushed(self):
        return git("-C", self.folder / "shop.git", "branch")

    def records(self):
        """All that memory holds, once the daemon has taken in what was sent and drawn its facts."""
        wait_for(lambda: self._is_taken_in() and self._is_extracted() and self._is_taken_in())
        return self.command.json("list", "--all")

    def _is_taken_in(self):
        return not [
            file for folder in (self.command.home.inbox, self.command.home.spool) for file in folder.rglob("*.json")
        ]

    def _is_extracted(self):
        with closing(Runtime(self.command.home)) as runtime, runtime.reading() as reader:
            return not turns_to_extract(reader, 0, 1)

    def stored_by(self, action):
        """What an action adds to memory, the oldest first."""
        before = {record["id"] for record in self.records()}
        action()
        added = [record for record in self.records() if record["id"] not in before]
        assert not any(self.folder.glob("*/user/.local/state/custodian/hook-errors.log"))
        return sorted(added, key=lambda record: record["recorded_at"])


def git(*words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    git("init", "--bare", folder / "shop.git")
    command = Command(folder / "home", real=True, http_port=free_port())
    command.run("init")
    with command.daemon(), model.serving() as scripted:
        command.run("submit", "The owner lives in Dresden.", "--kind", "profile", "--wait")
        command.run("submit", "The pottery kiln needs fourteen hours to cool.", "--kind", "document", "--wait")
        rule = command.json("submit", "Never force push.", "--kind", "rule", "--wait")
        command.run("approve", rule["record_id"])
        yield World(folder, command, scripted)


@pytest.fixture(params=CHOSEN)
def host(world, request):
    return world.host(request.param)
