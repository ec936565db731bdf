"""An LLM behind an OpenAI-compatible server: llama-server, Ollama, LM Studio or vLLM."""

import json
import ssl
import time
from typing import Any
from urllib.parse import urlsplit

import httpx

from custodian.domain.errors import ModelError
from custodian.inference.llm.base import ChatLlm, NonsenseError

# Far above the longest reply that the token limit allows.
_MAX_REPLY_BYTES = 1 << 20
_REFUSALS = (httpx.codes.BAD_REQUEST, httpx.codes.UNPROCESSABLE_ENTITY)
_ADVICE = {
    401: "Check llm_api_key.",
    403: "Check llm_api_key.",
    404: "Check llm_url, and that the server has a model of that name.",
    503: "It may still be loading the model.",
}


class ServerLlm(ChatLlm):
    def __init__(self, url: str, model: str, api_key: str, timeout: float) -> None:
        base = url.rstrip("/").removesuffix("/chat/completions")
        self._base = base if urlsplit(base).path else f"{base}/v1"
        self._model = model
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key.strip() else {}
        self._timeout = timeout
        self._without_thinking = True

    @property
    def name(self) -> str:
        return f"{self._model} at {urlsplit(self._base).netloc}"

    def close(self) -> None:
        """Do nothing, since no connection outlives its question."""

    def _complete(self, request: dict[str, Any], schema: dict[str, Any]) -> Any:
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        try:
            status, body = self._ask({**request, "model": self._model, "response_format": shape})
        except (httpx.TimeoutException, TimeoutError):
            raise ModelError(
                f"The LLM {self.name} did not reply within {self._timeout:g} s. Raise llm_timeout_seconds."
            ) from None
        except (httpx.HTTPError, UnicodeError) as error:
            raise ModelError(
                f"The LLM {self.name} cannot be reached ({type(error).__name__}). Start its server, or check llm_url."
            ) from None
        if status == httpx.codes.BAD_REQUEST and b"context" in body:
            raise NonsenseError(f"A question is too long for the LLM {self.name}. Give its server a longer context.")
        if status != httpx.codes.OK:
            advice = _ADVICE.get(status, "Its own log should say why.")
            raise ModelError(f"The server of the LLM {self.name} answered with HTTP status {status}. {advice}")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise ModelError(f"{self._base} does not answer like an OpenAI-compatible server. Check llm_url.") from None

    def _ask(self, request: dict[str, Any]) -> tuple[int, bytes]:
        """Send a request, with thinking switched off if the server allows that.

        A thinking model would spend the whole reply on its thoughts.
        """
        if not self._without_thinking:
            return self._post(request)
        status, body = self._post({**request, "reasoning_effort": "none"})
        if status in _REFUSALS and b"context" not in body:
            status, body = self._post(request)
            self._without_thinking = status != httpx.codes.OK
        return status, body

    def _post(self, request: dict[str, Any]) -> tuple[int, bytes]:
        deadline = time.monotonic() + self._timeout
        verify = ssl.create_default_context()
        # Memory goes to the server that the owner named and nowhere else: through no proxy, after no redirect.
        with (
            httpx.Client(timeout=self._timeout, trust_env=False, verify=verify, headers=self._headers) as client,
            client.stream("POST", f"{self._base}/chat/completions", json=request) as response,
        ):
            body = b""
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _MAX_REPLY_BYTES:
                    raise self._nonsense("is far too long")
            return response.status_code, body
