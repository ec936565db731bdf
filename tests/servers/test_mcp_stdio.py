import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from custodian.servers import sockets
from custodian.servers.mcp.greeting import HANDSHAKE_VERSIONS, STATELESS_VERSION
from tests.support.agents import taking_in
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow

PORT = "Staging Postgres listens on port 5433."
LISTS = ("tools/list", "resources/list", "resources/templates/list", "prompts/list")
OURS = ("-m", "custodian", "mcp")


class Client:
    def __init__(self, process, version, name):
        self.process, self.number, client = process, 0, {"name": name, "version": "1"}
        stated = {"protocolVersion": version, "clientInfo": client, "clientCapabilities": {}}
        self.meta = {f"io.modelcontextprotocol/{key}": value for key, value in stated.items()}
        if version == STATELESS_VERSION:
            self.greeting = self.ask("server/discover")
        else:
            self.meta = {}
            self.greeting = self.ask("initialize", protocolVersion=version, capabilities={}, clientInfo=client)
            self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, meta=(), **params):
        self.number += 1
        self.send(id=self.number, method=method, params={**params, "_meta": self.meta | dict(meta)})
        reply = json.loads(self.process.stdout.readline())
        assert reply["id"] == self.number
        return reply.get("result", reply)


@contextmanager
def client(*words, version=HANDSHAKE_VERSIONS[-1], name="test", cwd="/", **variables):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": cwd}
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **variables}
    with subprocess.Popen([sys.executable, *(words or OURS)], env=environment, **options) as process:
        yield Client(process, version, name)
        assert process.communicate(timeout=60)[0] == "" and process.returncode == 0


@pytest.mark.parametrize(("version", "read_only"), [(HANDSHAKE_VERSIONS[0], True), (STATELESS_VERSION, False)])
def test_the_quick_greeting_is_the_sdks_own(version, read_only):
    sdk = (
        "from custodian.servers.mcp.server import stdio_server as s;"
        f"s(agent=None, read_only={read_only}, scope=None, project=None).run()"
    )
    answers = []
    for words in ([*OURS, *["--read-only"] * read_only], ["-c", sdk]):
        with client(*words, version=version) as server:
            offered = sorted(server.greeting.pop("capabilities"))
            answers.append([offered, server.greeting, *map(server.ask, LISTS)])
    assert answers[0] == answers[1]


def test_the_greeting_needs_no_package_and_names_the_project(memory, tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    with client("-S", *OURS, cwd=tmp_path / "shop") as server:
        assert "'shop'" in server.greeting["instructions"] and len(server.ask("tools/list")["tools"]) == 10


def test_a_version_that_the_greeting_does_not_know_is_left_to_the_sdk():
    with client(version="2099-01-01") as server:
        assert server.greeting["protocolVersion"] in HANDSHAKE_VERSIONS


@pytest.mark.parametrize(
    ("version", "name", "meta", "variables"),
    [
        ("2025-11-25", "claude-code", {}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli", "CLAUDE_CODE_SESSION_ID": "s-7"}),
        (STATELESS_VERSION, "codex-cli", {"x-codex-turn-metadata": {"session_id": "s-7", "turn_trigger": "exec"}}, {}),
    ],
)
def test_the_sdk_takes_over_and_stamps_a_call_with_its_conversation(memory, version, name, meta, variables):
    with sockets.serving(memory.runtime), taking_in(memory.runtime):  # noqa: SIM117
        with client(version=version, name=name, **variables) as server:
            stored = server.ask("tools/call", meta, name="remember", arguments={"text": PORT})["structuredContent"]
            missing = server.ask("resources/read", uri="custodian://views/wiki/Nobody")
    stamp = memory.record(stored["record_id"]).provenance
    assert (stamp.agent, stamp.session, stamp.automated) == (name, "s-7", True)
    assert missing["error"]["code"] == -32602
