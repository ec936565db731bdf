"""Nothing leaves the machine unless the owner has configured it."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from custodian.inference import downloads
from tests.support.processes import ROOT

OWN_NETWORK = ["unshare", "--map-root-user", "--net"]
ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"')
# With systemd-resolved, a look-up goes through a local socket and not to port 53.
RESOLVER = re.compile(r'sun_path="([^"]*(?:resolve|avahi|mdns)[^"]*)"')
# What would quiet a library from outside, or lead it to a proxy, and so hide what the daemon does by itself.
QUIETING = re.compile("TELEMETRY|OFFLINE|DO_NOT_TRACK|PROXY", re.IGNORECASE)


def can_watch():
    has_tools = all(map(shutil.which, ("unshare", "ip", "strace")))
    return has_tools and not subprocess.run([*OWN_NETWORK, "strace", "true"], capture_output=True).returncode


@pytest.mark.models
def test_the_daemon_and_its_jobs_look_nothing_up_and_reach_only_the_heartbeat_address(tmp_path):
    """The heartbeat, which goes to a receiver on loopback, shows that the watch sees what is sent."""
    if not can_watch():
        pytest.skip("needs unshare, ip and strace, and the right to use them")
    for name in downloads.PINNED:
        downloads.folder_of(name)
    environment = {name: value for name, value in os.environ.items() if not QUIETING.search(name)}
    words = [*OWN_NETWORK, sys.executable, "-m", "tests.support.offline", tmp_path]
    done = subprocess.run(words, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    trace = (tmp_path / "trace").read_text(errors="replace")
    reached = {(host, int(port)) for port, host in ADDRESS.findall(trace)}
    assert reached == {("127.0.0.1", json.loads(done.stdout)["heartbeat_port"])}
    assert RESOLVER.findall(trace) == []
