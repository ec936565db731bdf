import gc
import os
import shutil
from datetime import timedelta

import pytest

from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.inference.models import Models
from custodian.runtime import logs
from custodian.runtime.process import Runtime
from custodian.store.database import open_for_writing
from tests.support import transactions
from tests.support.fakes import fake_models
from tests.support.memory import Memory
from tests.support.processes import Command

HOST_FOLDERS = """CLAUDE_CONFIG_DIR CODEX_HOME HERMES_HOME GEMINI_CLI_HOME XDG_CONFIG_HOME OPENCLAW_STATE_DIR
    OPENCLAW_CONFIG_PATH CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SESSION_ID""".split()

transactions.watch()


def pytest_collection_finish():
    """Keep the garbage collector from walking all that was imported, again and again, while the tests run."""
    gc.freeze()


@pytest.fixture(autouse=True)
def no_real_home(monkeypatch, tmp_path):
    """No test reads the settings or the memory of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("CUSTODIAN_") or name in HOST_FOLDERS]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CUSTODIAN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    logs.configure()


@pytest.fixture(autouse=True)
def no_model_runs_in_a_write_transaction():
    yield
    found, transactions.breaches[:] = list(transactions.breaches), []
    assert not found, found[0]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """A database with its tables and no rows. Copying it is far quicker than making one for each test."""
    path = tmp_path_factory.mktemp("empty") / "custodian.db"
    open_for_writing(path).close()
    return path


def _memory(home, models, empty_database):
    home.make_folders()
    if not home.database.exists():
        shutil.copy(empty_database, home.database)
    runtime = Runtime(home, Settings(timezone="UTC"), models)
    with runtime.as_writer("a test"):
        yield Memory(runtime)


@pytest.fixture
def memory(home, empty_database):
    """A new home with stand-in models. Settings can be assigned: memory.runtime.settings.approval = "none"."""
    yield from _memory(home, fake_models(), empty_database)


@pytest.fixture(scope="session")
def real_models():
    return Models.configured(Settings())


@pytest.fixture
def real_memory(home, real_models, empty_database):
    yield from _memory(home, real_models, empty_database)


@pytest.fixture
def command(home):
    """The real command on a new home, with stand-in models."""
    with Runtime(home).as_writer("a test"):
        pass
    return Command(home.path)


@pytest.fixture
def url(memory):
    """The address at which `memory` is served over HTTP."""
    from tests.support.agents import served  # This imports the MCP SDK, which most tests need not wait for.

    with served(memory.runtime) as address:
        yield address


@pytest.fixture
def tokens(memory):
    from custodian.servers.http.tokens import TokenFile

    return TokenFile(memory.home)


@pytest.fixture
def travel(monkeypatch):
    """travel(days=3) moves the clock on."""
    real, shift = clock.now, [timedelta()]
    monkeypatch.setattr(clock, "now", lambda: real() + shift[0])

    def move(**span):
        shift[0] += timedelta(**span)

    return move
