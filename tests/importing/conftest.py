import json

import pytest
from typer.testing import CliRunner

from custodian.cli import calls, transfer
from custodian.client.local import Local


@pytest.fixture
def run(memory, monkeypatch):
    """The command, in this process, on the test's memory."""
    monkeypatch.setattr(Local, "_runtime", memory.runtime)
    monkeypatch.setattr(calls, "runtime", lambda: memory.runtime)
    return lambda *words: CliRunner().invoke(transfer.app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture
def bring(run, tmp_path):
    def bring(name, content=None, *options):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return json.loads(run("import", tmp_path / name, "--json", *options))

    return bring
