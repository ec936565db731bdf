import pytest

from custodian.servers import sockets
from tests.support.host_settings import THEIRS
from tests.support.processes import ROOT

# These drive the real hosts, and only `make test-hosts` runs them.
collect_ignore = ["real"]


@pytest.fixture
def daemon(memory):
    with sockets.serving(memory.runtime):
        yield memory


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A user's folder that holds each host's settings."""
    folder = tmp_path / "a user"
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name, text in THEIRS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
