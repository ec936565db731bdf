"""Runs an operation that arrives by its wire name: on a socket, over HTTP, or from a command with no daemon."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic_core import to_jsonable_python

from custodian.domain.errors import CustodianError, RefusedError, StoreError
from custodian.operations.declaring import DECLARED, Operation
from custodian.runtime.access import Call
from custodian.runtime.background import attempt
from custodian.runtime.process import Runtime
from custodian.store.database import DatabaseError
from custodian.store.failures import explain


def read(
    runtime: Runtime,
    name: str,
    arguments: Mapping[str, Any],
    *,
    agent: str | None = None,
    machine: str = "",
    scopes: Collection[str] | None = None,
) -> Any:
    """Run a read for an agent, and return its result as JSON values. The owner's operations are refused."""
    operation = _find(name)
    if operation.callers == "owner":
        raise RefusedError(f"Only the owner can call {name}.")
    if agent:
        runtime.tally.acted(agent, machine, "lookup")
    with runtime.demand.serving(name), runtime.reading(scopes) as reader:
        return _run(operation.implementation(), Call(runtime, reader, agent, machine), arguments)


def act(runtime: Runtime, name: str, arguments: Mapping[str, Any]) -> Any:
    """Run one of the owner's operations. The caller has made sure that it is the owner who asks."""
    operation = _find(name)
    if operation.callers != "owner":
        return read(runtime, name, arguments)
    if runtime.is_writer:
        return _run(operation.implementation(), runtime, arguments)
    from custodian.upkeep import views

    runtime.home.require()
    with runtime.as_writer(f"a command ({name})"):
        result = _run(operation.implementation(), runtime, arguments)
        # No daemon is there to see the change, and the views must not go on showing what was just retired.
        attempt(runtime, "Writing the views", partial(views.rebuild, runtime))
        return result


def _find(name: str) -> Operation[..., Any, Any]:
    if name not in DECLARED:
        raise CustodianError(f"There is no operation {name!r}. If Custodian was just upgraded, restart the daemon.")
    return DECLARED[name]


def _run(function: Callable[..., Any], context: object, arguments: Mapping[str, Any]) -> Any:
    try:
        checked = _arguments(function).model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors())
        raise CustodianError(" ".join(faults)) from error
    try:
        return to_jsonable_python(function(context, **dict(checked)))
    except DatabaseError as error:
        raise StoreError(explain(error)) from error
    except (OverflowError, UnicodeEncodeError) as error:
        raise CustodianError(f"An argument is out of range, or is not valid text: {error}.") from error


@cache
def _arguments(function: Callable[..., Any]) -> type[BaseModel]:
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
