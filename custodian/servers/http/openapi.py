"""The OpenAPI document. `ContextRequest` and `CheckRequest` only describe requests, which their operations check."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from custodian.domain.query import Query, Results
from custodian.domain.receipt import Result
from custodian.domain.submission import Submission
from custodian.recall.context import Context
from custodian.servers.http.caller import READS
from custodian.servers.http.tokens import Grant

LONGEST_WAIT_SECONDS = 60

Json = dict[str, Any]


class Answer(BaseModel):
    file: str = Field(description="ask /v1/receipts/{file} for it again")
    queued: bool = Field(description="safe on the daemon's disk, and not decided yet")
    results: list[Result] = Field(description="one per submission, in order; empty while queued")


class Health(BaseModel):
    ok: bool
    backlog: int = Field(description="files that wait for intake")
    faults: list[str] = Field(description="left empty for a token that is confined to scopes")


class ContextRequest(BaseModel):
    query: str | None = Field(default=None, description="the prompt; leave it out at the start of a conversation")
    scope: str | None = None
    budget: int | None = Field(default=None, ge=0, description="characters")


class CheckRequest(BaseModel):
    action: str
    scope: str | None = None


class Failure(BaseModel):
    error: str = Field(description="the place, the cause and the way out")
    kind: str


_MODELS = (Submission, Answer, Query, Results, ContextRequest, Context, CheckRequest, Health, Grant, Failure)
_WAIT = {
    "name": "wait",
    "in": "query",
    "description": "Seconds to wait for the decision.",
    "schema": {"type": "number", "minimum": 0, "maximum": LONGEST_WAIT_SECONDS, "default": 0},
}
_OBJECT = {"type": "object"}


@cache
def document() -> Json:
    _, definitions = models_json_schema(
        [(model, "validation") for model in _MODELS], ref_template="#/components/schemas/{model}"
    )
    schemas = definitions["$defs"]
    # Over HTTP the token and the daemon fill the stamp in.
    del schemas["Submission"]["required"], schemas["Stamp"]["required"]
    return {
        "openapi": "3.1.0",
        "info": {"title": "Custodian", "version": version("custodian-memory")},
        "security": [{"token": []}],
        "paths": _paths(),
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _paths() -> Json:
    submissions = {"oneOf": [_ref(Submission), {"type": "array", "items": _ref(Submission)}]}
    queued = {"202": {"description": "Queued.", **_content(_ref(Answer))}}
    submit = _operation("submit", "Submit one or several, all or none.", submissions, _ref(Answer), [_WAIT])
    receipt = _operation("receipt", "Get a receipt.", None, _ref(Answer), [_in_path("file"), _WAIT])
    health = _operation("health", "See whether the daemon is well.", None, _ref(Health))
    client = _operation("client", "Download the one-file client.", None, {})
    submit["responses"] |= queued
    receipt["responses"] |= queued
    health["responses"]["503"] = {"description": "It has a fault.", **_content(_ref(Health))}
    client["responses"]["200"]["content"] = {"application/zip": {}}
    context = _operation("context", "Get text for a prompt.", _ref(ContextRequest), _ref(Context))
    check = _operation("check", "Ask whether the owner's rules permit an action.", _ref(CheckRequest), _OBJECT)
    read = _operation("read", "Run a read for Custodian's own clients.", _OBJECT, {}, [_in_path("operation", READS)])
    return {
        "/v1/submit": {"post": submit},
        "/v1/receipts/{file}": {"get": receipt},
        "/v1/search": {"post": _operation("search", "Search.", _ref(Query), _ref(Results))},
        "/v1/context": {"post": context},
        "/v1/check": {"post": check},
        "/v1/read/{operation}": {"post": read},
        "/v1/health": {"get": health},
        "/v1/token": {"get": _operation("token", "See what the token allows.", None, _ref(Grant))},
        "/v1/client": {"get": client},
    }


def _operation(name: str, summary: str, body: Json | None, reply: Json, parameters: list[Json] | None = None) -> Json:
    failures = "400 malformed, 401 no valid token, 403 not allowed, 404 not found, 413 too large, 429 too many."
    return {
        "operationId": name,
        "summary": summary,
        "parameters": parameters or [],
        **({"requestBody": {"required": True, **_content(body)}} if body else {}),
        "responses": {
            "200": {"description": "Done.", **_content(reply)},
            "default": {"description": failures, **_content(_ref(Failure))},
        },
    }


def _in_path(name: str, choices: tuple[str, ...] = ()) -> Json:
    schema = {"type": "string", **({"enum": list(choices)} if choices else {})}
    return {"name": name, "in": "path", "required": True, "schema": schema}


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _ref(model: type[BaseModel]) -> Json:
    return {"$ref": f"#/components/schemas/{model.__name__}"}
