"""A scripted model server that speaks the four APIs of the six hosts, and keeps every request."""

import json
import re
import secrets
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.processes import wait_for

_RECALLED = re.compile(r"(?:<|&lt;)recalled-memory(?:>|&gt;).*?(?:<|&lt;)/recalled-memory", re.DOTALL)
_COMPACTING = "Respond with plain text only"


@dataclass(frozen=True)
class Call:
    """A step in which the model calls a tool. Any other step is the text that it says."""

    name: str
    arguments: dict
    namespace: str = ""
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(8)}")


@dataclass(frozen=True)
class After:
    """A step that is held back until another prompt has reached the model."""

    prompt: str
    step: Call | str


class Model:
    def __init__(self, url):
        self.url = url
        self._scripts, self._requests = {}, {}

    def script(self, prompt, *steps):
        """What to answer, step by step, to the requests whose latest known prompt is this one."""
        self._scripts[prompt], self._requests[prompt] = list(steps), []

    def requests(self, prompt):
        """The requests that the script answered, each as its JSON text."""
        return self._requests[prompt]

    def step(self, request):
        messages = request.get("messages") or request.get("input") or request.get("contents") or []
        said = [_typed(message) for message in messages if message.get("role") == "user"]
        prompt = next((key for text in reversed(said) for key in self._scripts if key in text), None)
        # Any other request asks for a title or a summary.
        if prompt is None or not request.get("tools") or _COMPACTING in said[-1]:
            return "<summary>I am a summary. I always use Decimal for prices.</summary>"
        self._requests[prompt].append(json.dumps(request, ensure_ascii=False))
        step = self._scripts[prompt].pop(0) if self._scripts[prompt] else "Nothing more."
        if isinstance(step, After):
            wait_for(lambda: self._requests[step.prompt])
            return step.step
        return step


def _typed(message):
    """Without tool results and recalled notes, which may quote the prompts of other scripts."""
    content = message.get("content") or message.get("parts") or ""
    texts = [content] if isinstance(content, str) else [part.get("text") or "" for part in content]
    return _RECALLED.sub("", "\n".join(texts))


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.model = Model(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.model
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = next((api for end, api in _APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if not speak:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(self.server.model.step(request)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if speak is _chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def _anthropic(step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": step.id, "name": step.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{secrets.token_hex(8)}", "type": "message", "role": "assistant", "model": "mock-model"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(step):
    if isinstance(step, Call):
        item = {"type": "function_call", "call_id": step.id, "name": step.name, "arguments": json.dumps(step.arguments)}
        item |= {"namespace": step.namespace} if step.namespace else {}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    response = {"id": f"resp_{secrets.token_hex(8)}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _chat(step):
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": step.id, "type": "function", "function": function}]}
    else:
        delta = {"content": step}
    chunk = {"id": f"chat_{secrets.token_hex(8)}", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]}
    reason = "tool_calls" if isinstance(step, Call) else "stop"
    usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def _gemini(step):
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if isinstance(step, Call) else {"text": step}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


_APIS = {"/messages": _anthropic, "/responses": _responses, "/completions": _chat, ":streamGenerateContent": _gemini}
