"""The public surface as a set of lines. Whatever a release had, later code must have."""

import asyncio
import inspect

import typer
from pydantic import BaseModel

import custodian
from custodian.cli.app import build
from custodian.config.settings import Settings
from custodian.domain.receipt import Receipt
from custodian.domain.submission import Submission
from custodian.servers.http.openapi import document
from custodian.servers.mcp import server

# Fields under these are data or diagnostics, and no promise.
OPEN = {"explain", "changes", "scores", "submission"}


def commands(command=None, words=()):
    """Each command's words, with its Click object."""
    command = command or typer.main.get_command(build())
    yield words, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, name))


def surface():
    return {*_command_line(), *_python(), *_http(), *_mcp(), *_files()}


def json_fields(value, path):
    """The path of every field in a JSON value."""
    if isinstance(value, list):
        for item in value:
            yield from json_fields(item, f"{path}[]")
    elif isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            yield from () if name in OPEN else json_fields(item, f"{path}.{name}")


def _command_line():
    for words, command in commands():
        name = " ".join(["command custodian", *words])
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        yield f"{name}: needs {sum(p.required for p in command.params)}"
        yield from (f"{name}: argument {n}" for n, _ in enumerate(arguments, 1))
        options = [p for p in command.params if p not in arguments]
        yield from (f"{name} {flag}" for p in options for flag in (*p.opts, *p.secondary_opts))


def _python():
    for name in custodian.__all__:
        public = getattr(custodian, name)
        yield f"python {name}"
        if issubclass(public, BaseModel):
            yield from _schema(public.model_json_schema(mode="serialization"), f"python {name}", inward=False)
    for name, method in inspect.getmembers(custodian.Client, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            for n, p in enumerate(inspect.signature(method).parameters.values()):
                place = f" at {n}" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
                yield f"python Client.{name}({p.name}{'' if p.default is p.empty else f'={p.default!r}'}){place}"


def _http():
    api = document()
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            yield f"http {method.upper()} {path}"
            yield from (f"http {method.upper()} {path} {p['name']}" for p in operation.get("parameters", []))
    for name, schema in api["components"]["schemas"].items():
        yield from _schema(schema, f"http {name}", inward=False)


def _mcp():
    served = server.build(lambda name: None)
    for tool in asyncio.run(served.list_tools()):
        yield from _schema(tool.input_schema, f"mcp {tool.name}", inward=True)
        yield from _schema(tool.output_schema or {}, f"mcp {tool.name} gives", inward=False)
    yield from (f"mcp resource {resource.uri}" for resource in asyncio.run(served.list_resources()))


def _files():
    yield from _schema(Submission.model_json_schema(), "submission", inward=True)
    yield from _schema(Receipt.model_json_schema(), "receipt", inward=False)
    yield from (f"setting {name}" for name in Settings.model_fields)


def _schema(schema, name, inward):
    """What comes inward may gain no required field, so their list is a line too."""
    yield from (f"{name}.{field}" for field in schema.get("properties", {}))
    yield from (f"{name} = {value}" for value in schema.get("enum", []))
    if inward:
        yield f"{name} needs [{', '.join(sorted(schema.get('required', [])))}]"
    for part, definition in schema.get("$defs", {}).items():
        yield from _schema(definition, f"{name} {part}", inward)
