"""Agents as they really come: each a process of its own, around one daemon."""

import json
import subprocess
import sys

import httpx
import mcp
import pytest

from custodian import Client, CustodianError
from custodian.config.settings import save_settings
from custodian.transport import local_socket
from tests.support.agents import blocking, free_port, injected
from tests.support.processes import Command, wait_for

OLD, NEW = "The staging database listens on port 5432.", "The staging database listens on port 5433."
QUESTION = "Which port does the staging database listen on?"


@pytest.fixture
def url(command):
    save_settings(command.home, http_port=(port := free_port()), http_requests_per_minute=100_000)
    return f"http://127.0.0.1:{port}"


def share_one_memory(command, url, judged):
    """With `judged`, the hook's agent only says the new value. Stand-in models cannot judge, so then it is told to."""
    token = command.json("token", "add", "laptop")["token"]
    laptop = Client(url=url, token=token)
    server = mcp.StdioServerParameters(command=sys.executable, args=[*command.words[1:], "mcp"], env=command.env)

    def prompt(text):
        payload = json.dumps({"session_id": "s-2", "prompt": text})
        return injected(json.loads(command.run("hook", "UserPromptSubmit", "--agent", "coder", stdin=payload) or "{}"))

    with blocking(mcp.Client(server, client_info=mcp.Implementation(name="planner", version="1"))) as planner:
        with command.daemon() as daemon:
            learned = planner.call("remember", text=OLD)
            assert [hit.text for hit in laptop.search(QUESTION)] == [OLD]
            assert f"{OLD} (from planner)" in prompt(QUESTION)
            daemon.kill()

        assert laptop.submit("The laptop builds the installer.", id="once").outcome == "queued"
        if judged:
            prompt(f"Remember that t{NEW[1:]}")
        else:
            command.run("submit", NEW, "--replaces", learned["record_id"], "--agent", "coder")

        with command.daemon():
            wait_for(lambda: any("5433" in hit.text for hit in laptop.search(QUESTION, kinds=["fact"], fast=True)))
            (hit,) = [hit for hit in laptop.search(QUESTION, kinds=["fact"]) if "staging" in hit.text]
            assert "5433" in hit.text and (hit.provenance.agent, hit.previously) == ("coder", OLD)
            assert laptop.search(QUESTION)[0].id == hit.id
            assert [version.provenance.agent for version in laptop.history(hit.id)] == ["planner", "coder"]
            wait_for(lambda: command.json("log", "--agent", "laptop"))
            assert laptop.submit("The laptop builds the installer.", id="once", wait=True).replay
            assert len(command.json("log", "--agent", "laptop")) == 1
            none_acts_as_the_owner(command, planner, url, token, hit.id)
    command.run("verify")


def none_acts_as_the_owner(command, planner, url, token, record_id):
    rule = planner.call("remember", text="Agents may deploy the shop.", kind="rule")
    remote = {**command.env, "CUSTODIAN_URL": url, "CUSTODIAN_TOKEN": token}
    headers = {"Authorization": f"Bearer {token}"}
    for verb, operation, target in [
        ("approve", "approvals.approve", rule["record_id"]),
        ("undo", "undo.undo", rule["decision_id"]),
        ("purge", "purge.purge", record_id),
    ]:
        assert verb not in planner.tools() and planner.attempt(verb, id=target).is_error
        assert command.run("hook", verb, stdin=json.dumps({"id": target})) == ""
        with pytest.raises(CustodianError, match="Only the owner"):
            local_socket.call(command.home.read_socket, operation, {"id": target}, agent="coder")
        for path, body, status in [
            (f"read/{operation}", {"id": target}, 403),
            ("submit", {"op": verb, "target": target}, 400),
        ]:
            assert httpx.post(f"{url}/v1/{path}", json=body, headers=headers, trust_env=False).status_code == status
        assert subprocess.run([*command.words, verb, target], env=remote, input=b"y\n", capture_output=True).returncode
    shown = command.json("show", rule["record_id"])
    assert (shown["approved"], shown["status"]) == (False, "active")
    assert "5433" in command.json("show", record_id)["text"]
    assert command.call("check", "deploy the shop").returncode == 1


@pytest.mark.slow
def test_three_agents_share_one_memory_through_an_outage(command, url):
    share_one_memory(command, url, judged=False)


@pytest.mark.models
def test_a_correction_said_in_a_prompt_is_all_that_the_third_agent_gets(command, url):
    share_one_memory(Command(command.home.path, real=True), url, judged=True)


@pytest.mark.slow
def test_a_laptop_needs_one_file_and_no_package(command, url, tmp_path):
    user, client = tmp_path / "laptop", tmp_path / "custodian.pyz"
    token = command.json("token", "add", "laptop")["token"]
    command.run("token", "client", str(client))
    env = {"HOME": str(user), "CUSTODIAN_URL": url, "CUSTODIAN_TOKEN": token}

    def run(*words, stdin=""):
        bare = [sys.executable, "-I", "-S", client, *words]
        done = subprocess.run(bare, env=env, cwd=tmp_path, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0 and "failed" not in done.stderr, done.stdout + done.stderr
        return done.stdout

    assert run("submit", OLD, "--id", "port").startswith("queued")
    with command.daemon():
        assert run("submit", NEW, "--replaces", "port", "--wait").startswith("replaced")
        run("connect", "codex", "--yes")
        for host in ("claude-code", "hermes", "gemini", "opencode", "openclaw"):
            shown = run("connect", host, "--yes", "--test")
            assert "recalled it" in shown and token not in shown
        assert "5433" in run("search", QUESTION) and "5433" in run("hook", "SessionStart", stdin="{}")
        assert run("check", "read the changelog").startswith("ungoverned")
    assert "5433" in run("hook", "SessionStart", stdin="{}")
    action = json.dumps({"tool_name": "Bash", "tool_input": {"command": "git push --force"}})
    assert "the guard could not check" in json.loads(run("hook", "PreToolUse", stdin=action))["systemMessage"]
    holders = [path for path in user.rglob("*") if path.is_file() and token.encode() in path.read_bytes()]
    assert holders and all(path.stat().st_mode & 0o077 == 0 for path in holders)
    run("connect", "all", "--undo", "--yes")
    assert not any(path.exists() and token in path.read_text() for path in holders)
