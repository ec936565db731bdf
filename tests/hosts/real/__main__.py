"""python -m tests.hosts.real [HOST...] [PYTEST OPTION...]: install the hosts, and test them without a network."""

import os
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path

from tests.hosts.real import install
from tests.support.processes import Command

named = list(takewhile(lambda word: not word.startswith("-"), sys.argv[1:]))
if unknown := set(named) - set(install.PINNED):
    sys.exit(f"{', '.join(unknown)}: name any of {', '.join(install.PINNED)}.")
hosts = named or list(install.PINNED)
for host in hosts:
    install.install(host)
# The models are fetched while there still is a network.
with tempfile.TemporaryDirectory() as folder:
    Command(Path(folder) / "home", real=True).run("init")

isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
pytest = [sys.executable, "-m", "pytest", str(Path(__file__).parent), *sys.argv[1 + len(named) :]]
environment = {**os.environ, "AGENT_HOSTS": " ".join(hosts), "HF_HUB_OFFLINE": "1"}
sys.exit(subprocess.run([*isolated, *pytest], env=environment).returncode)
