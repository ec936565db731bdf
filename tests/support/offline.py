"""Gives the real daemon a day's work under strace. Start it in a network namespace of its own, with a folder to use."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx

from custodian import Client
from custodian.runtime.status import last_status
from tests.support.agents import free_port
from tests.support.processes import Command, wait_for
from tests.support.receiver import receiving

SENDING_CALLS = "connect,sendto,sendmsg,sendmmsg"
# Libraries that report on their use do so from a thread, some seconds after they are loaded.
IDLE_SECONDS = 20


def main(folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with receiving() as receiver:
        ports = {name: free_port() for name in ("http_port", "ui_port", "metrics_port")}
        command = Command(folder / "home", real=True, ui=True, heartbeat_url=receiver.heartbeat_url, **ports)
        tracing = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", f"trace={SENDING_CALLS}", "-A", "-o", folder / "trace"]
        command.words = [*tracing, *command.words]
        command.run("init")
        daemon = subprocess.Popen([*command.words, "run"], env=command.env)
        status = wait_for(lambda: last_status(command.home) or daemon.poll() is not None, seconds=900)
        try:
            work(command, ports)
        finally:
            os.kill(status.pid, signal.SIGTERM)
            daemon.wait()
    print(json.dumps({"heartbeat_port": receiver.server_port}))


def work(command, ports):
    client = Client(command.home.path, agent="planner")
    for port in (5432, 5433):
        client.submit(f"Staging Postgres listens on port {port}.", wait=True)
    assert "5433" in client.search("Which port does staging Postgres use?")[0].text
    for port in ports.values():
        httpx.get(f"http://127.0.0.1:{port}/")
    for job in ("canary", "reflect", "backup", "score", "report"):
        command.run("job", "run", job)
    time.sleep(IDLE_SECONDS)
    command.run("job", "run", "health")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
