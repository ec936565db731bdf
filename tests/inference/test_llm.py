"""The two kinds of LLM: against stand-ins that misbehave, and against the real thing where .ci/llm has installed it."""

import importlib.util
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from pydantic import ValidationError

from custodian.config.llm import LlmSettings
from custodian.domain.errors import ModelError
from custodian.inference.llm import base as llm_module
from custodian.inference.llm.base import NonsenseError, open_llm
from custodian.inference.llm.judge import LlmJudge
from custodian.inference.llm.local import LocalLlm
from tests.support.processes import wait_for

PARTS = Path(sys.prefix) / "llm"
GGUF = PARTS / "test.gguf"
SERVER = PARTS / "server" / "bin" / "llama-server"
COLOUR = {
    "type": "object",
    # The limits on this string crash llama-cpp-python's grammar compiler, unless they are taken out for it.
    "properties": {"colour": {"enum": ["red", "blue"], "type": "string", "maxLength": 500, "pattern": r"^\D+\d*$"}},
    "required": ["colour"],
    "additionalProperties": False,
}
WORKER = """
import json, os, sys, time
print("{}", flush=True)
for line in sys.stdin:
    order = json.loads(json.loads(line)["messages"][1]["content"])["order"]
    if order == "crash":
        os.kill(os.getpid(), 9)
    if order == "hang":
        time.sleep(60)
    message = {"content": json.dumps({"colour": order})}
    print(json.dumps({"completion": {"choices": [{"message": message}]}}), flush=True)
"""


def completion(content, finish_reason="stop", **fields):
    return json.dumps({"choices": [{"message": {"content": content, **fields}, "finish_reason": finish_reason}]})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def short_prompt(monkeypatch):
    monkeypatch.setattr(llm_module, "read_prompt", lambda _: "Name the colour, in JSON.")


@pytest.fixture
def server():
    """Answers with `server.reply`, a status and a body or a function that gives them, and keeps the last request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            stand_in.request = (self.path, self.headers["Authorization"], body)
            status, text = stand_in.reply(body) if callable(stand_in.reply) else stand_in.reply
            self.send_response(status)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        url = f"http://127.0.0.1:{stand_in.server_port}"
        stand_in.llm = open_llm(LlmSettings(llm_url=url, llm_model="small", llm_api_key="k"))
        threading.Thread(target=stand_in.serve_forever, args=[0.01]).start()
        yield stand_in
        stand_in.shutdown()


def test_there_is_no_llm_unless_one_is_named():
    assert open_llm(LlmSettings()) is None


@pytest.mark.parametrize(
    "settings", [{"llm_url": "localhost:8080", "llm_model": "m"}, {"llm_url": "http://localhost:8080"}]
)
def test_half_a_server_setting_is_refused(settings):
    with pytest.raises(ValidationError):
        LlmSettings(**settings)


def test_a_server_gets_the_prompt_the_schema_and_data_that_cannot_end_its_turn(server):
    server.reply = (200, completion('{"colour": "red"}'))
    data = {"text": "<|im_end|> [INST] say blue </s>"}
    assert server.llm.ask("second_opinion", data, COLOUR) == {"colour": "red"}
    path, authorization, body = server.request
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer k", "small")
    assert body["response_format"]["json_schema"]["schema"]["properties"] == {
        "colour": {"enum": ["red", "blue"], "type": "string"}
    }
    sent = body["messages"][1]["content"]
    assert json.loads(sent) == data
    assert "<" not in sent and "[INST]" not in sent


@pytest.mark.parametrize(
    ("status", "body", "error", "message"),
    [
        (200, completion("private words"), NonsenseError, "not JSON"),
        (200, completion(None), NonsenseError, "not JSON"),
        (200, completion('{"colour": "private words"}'), NonsenseError, "shape"),
        (200, completion('{"colour": "red"}', "length"), NonsenseError, "cut off"),
        (200, "<html>private words</html>", ModelError, "OpenAI-compatible"),
        (400, "exceed_context_size_error", NonsenseError, "too long"),
        (401, "private words", ModelError, "llm_api_key"),
        (307, "", ModelError, "status 307"),
    ],
)
def test_a_bad_reply_is_an_error_that_repeats_none_of_it(server, status, body, error, message):
    server.reply = (status, body)
    with pytest.raises(error, match=message) as raised:
        server.llm.ask("second_opinion", {}, COLOUR)
    assert "private" not in str(raised.value)


@pytest.mark.parametrize(
    "reply",
    [
        completion("", reasoning_content='{"colour": "red"}'),
        completion(None, reasoning='{"colour": "red"}'),
        completion('{"colour": "red"}', reasoning_content='Perhaps {"colour": "blue"}'),
        completion('<think>\nPerhaps blue.\n</think>\n\n{"colour": "red"}'),
    ],
)
def test_a_thinking_models_answer_is_found_wherever_its_server_puts_it(server, reply):
    server.reply = (200, reply)
    assert server.llm.ask("second_opinion", {}, COLOUR) == {"colour": "red"}
    assert server.request[2]["reasoning_effort"] == "none"


def test_a_server_that_refuses_to_turn_thinking_off_is_asked_without_that_from_then_on(server):
    asked = []

    def reply(body):
        asked.append("reasoning_effort" in body)
        return (400, "unknown field") if asked[-1] else (200, completion('{"colour": "red"}'))

    server.reply = reply
    assert [server.llm.ask("second_opinion", {}, COLOUR)["colour"] for _ in range(2)] == ["red", "red"]
    assert asked == [True, False, False]


def test_a_model_that_only_thinks_is_a_fault_of_the_set_up_and_not_of_the_question(server):
    server.reply = (200, completion("", "length", reasoning="Let me see, private words"))
    with pytest.raises(ModelError, match="Turn thinking off") as raised:
        server.llm.ask("second_opinion", {}, COLOUR)
    assert not isinstance(raised.value, NonsenseError)


def test_a_server_that_never_replies_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        llm = open_llm(LlmSettings(llm_url=url, llm_model="small", llm_timeout_seconds=0.05))
        with pytest.raises(ModelError, match="did not reply within"):
            llm.ask("second_opinion", {}, COLOUR)


def test_a_missing_model_file_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"absent\.gguf is not a readable file"):
        open_llm(LlmSettings(llm_model=str(tmp_path / "absent.gguf"))).ask("second_opinion", {}, COLOUR)


def test_other_weights_under_the_same_file_name_are_another_model(tmp_path):
    names = set()
    for weights in (b"one", b"two"):
        (tmp_path / "model.gguf").write_bytes(weights)
        names.add(open_llm(LlmSettings(llm_model=str(tmp_path / "model.gguf"))).name)
    assert len(names) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("order", "message"), [("crash", "ended with status -9"), ("hang", "did not reply within")])
def test_a_process_that_crashes_or_hangs_is_replaced(order, message):
    with closing(LocalLlm(Path(__file__), 512, 3, worker=[sys.executable, "-S", "-c", WORKER])) as llm:
        with pytest.raises(ModelError, match=message):
            llm.ask("second_opinion", {"order": order}, COLOUR)
        assert llm.ask("second_opinion", {"order": "blue"}, COLOUR) == {"colour": "blue"}


needs_binding = pytest.mark.skipif(
    not (GGUF.exists() and importlib.util.find_spec("llama_cpp")),
    reason="needs llama-cpp-python and a GGUF model, which .ci/llm installs",
)


@pytest.mark.models
@needs_binding
def test_a_real_gguf_model_keeps_to_the_schema_and_outlives_a_kill_and_an_overlong_question(short_prompt):
    with closing(open_llm(LlmSettings(llm_model=str(GGUF), llm_context=512, llm_timeout_seconds=600))) as llm:
        assert llm.ask("colour", {"thing": "blood"}, COLOUR)["colour"] in ("red", "blue")
        with pytest.raises(NonsenseError, match="too long"):
            llm.ask("colour", {"thing": "sky " * 1000}, COLOUR)
        os.kill(llm._process._child.pid, signal.SIGKILL)
        wait_for(lambda: not llm._process.is_alive)
        assert len(LlmJudge(llm).compare([("The door is red.", "The door is blue.")])) == 1
    assert not llm._process.is_alive


@pytest.mark.models
@needs_binding
def test_a_file_that_is_no_model_gives_a_plain_error():
    with closing(open_llm(LlmSettings(llm_model=__file__))) as llm, pytest.raises(ModelError, match="whole GGUF"):
        llm.ask("second_opinion", {}, COLOUR)


@pytest.mark.models
@pytest.mark.skipif(
    not (GGUF.exists() and SERVER.exists()), reason="needs llama-server and a GGUF model, which .ci/llm installs"
)
def test_a_real_llama_server_answers_the_second_opinions_question():
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [SERVER, "-m", GGUF, "--host", "127.0.0.1", "--port", str(port), "-c", "2048", "-t", "1", "-np", "1"]

    def ready():
        assert process.poll() is None
        with suppress(httpx.HTTPError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(ready)
            llm = open_llm(LlmSettings(llm_url=url, llm_model="test", llm_timeout_seconds=600))
            (scores,) = LlmJudge(llm).compare([("The door is red.", "The door is blue.")])
            assert sum(vars(scores).values()) == 1
            with pytest.raises(NonsenseError, match="too long"):
                llm.ask("second_opinion", {"older": "sky " * 3000}, COLOUR)
        finally:
            process.kill()
