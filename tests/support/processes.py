"""The real command and the real daemon, as processes."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from custodian.config.home import Home
from custodian.runtime.status import last_status

ROOT = Path(__file__).parents[2]


def wait_for(condition, seconds=120):
    """The condition's first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return value


class Command:
    """`custodian` on one home, with stand-in models unless `real`. Settings are given as keywords."""

    def __init__(self, path, real=False, **settings):
        self.home = Home(path)
        self.words = [sys.executable, "-m", "custodian" if real else "tests.support.fake_cli"]
        overrides = {f"CUSTODIAN_{key.upper()}": str(value) for key, value in settings.items()}
        self.env = {**os.environ, "CUSTODIAN_HOME": str(path), "PYTHONPATH": str(ROOT), **overrides}

    def call(self, *words, stdin=""):
        return subprocess.run([*self.words, *words], env=self.env, input=stdin, capture_output=True, text=True)

    def run(self, *words, stdin=""):
        done = self.call(*words, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))

    def start(self):
        """Start the daemon and wait until it is ready. Its log goes to a file beside the home."""
        log = self.home.path.with_suffix(".log")
        with log.open("a") as file:
            process = subprocess.Popen([*self.words, "run"], env=self.env, stderr=file)

        def ready():
            assert process.poll() is None, log.read_text()
            return (status := last_status(self.home)) and status.pid == process.pid

        try:
            wait_for(ready, seconds=600)
        except BaseException:
            process.kill()
            raise
        return process

    @contextmanager
    def daemon(self):
        process = self.start()
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()
