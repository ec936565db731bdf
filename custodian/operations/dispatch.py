"""Runs operations by name: the same code answers the daemon's sockets, HTTP, and commands with no daemon."""

import importlib
import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic_core import to_jsonable_python

from custodian.domain.errors import CustodianError, RefusedError, StoreError
from custodian.runtime.access import ACCESS, Call
from custodian.runtime.background import attempt
from custodian.runtime.process import Runtime
from custodian.store.database import DatabaseError

# An operation's name is AREA.FUNCTION. Each area is imported when it is first called.
_AREAS = {
    "records": "custodian.recall.records",
    "search": "custodian.recall.search.searching",
    "context": "custodian.recall.context",
    "authority": "custodian.authority.check",
    "entities": "custodian.recall.entities",
    "approvals": "custodian.owner.approvals",
    "edit": "custodian.owner.edit",
    "undo": "custodian.owner.undo",
    "purge": "custodian.owner.purge",
    "reindex": "custodian.owner.reindex",
    "regroup": "custodian.owner.regroup",
    "transfer": "custodian.owner.transfer",
    "upkeep": "custodian.upkeep.operations",
    "views": "custodian.upkeep.views.operations",
    "review": "custodian.review.operations",
}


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
    function = _find(name)
    if ACCESS[function] != "read":
        raise RefusedError(f"Only the owner can call {name}.")
    if agent:
        runtime.tally.acted(agent, machine, "lookup")
    with runtime.demand.serving(), runtime.reading(scopes) as reader:
        return _run(function, Call(runtime, reader, agent, machine), arguments)


def act(runtime: Runtime, name: str, arguments: Mapping[str, Any]) -> Any:
    """Run one of the owner's operations. The caller has made sure that it is the owner who asks."""
    function = _find(name)
    if ACCESS[function] == "read":
        return read(runtime, name, arguments)
    if runtime.is_writer:
        return _run(function, runtime, arguments)
    from custodian.upkeep import views

    runtime.home.require()
    with runtime.as_writer(f"a command ({name})"):
        result = _run(function, runtime, arguments)
        # No daemon is there to see the change, and the views must not go on showing what was just retired.
        attempt(runtime, "Writing the views", partial(views.rebuild, runtime))
        return result


def _find(name: str) -> Callable[..., Any]:
    area, _, attribute = name.partition(".")
    function: Any = getattr(importlib.import_module(_AREAS[area]), attribute, None) if area in _AREAS else None
    if not inspect.isfunction(function) or function not in ACCESS:
        raise CustodianError(f"There is no operation {name!r}. If Custodian was just upgraded, restart the daemon.")
    return function


def _run(function: Callable[..., Any], context: object, arguments: Mapping[str, Any]) -> Any:
    try:
        checked = _arguments(function).model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors())
        raise CustodianError(" ".join(faults)) from error
    try:
        return to_jsonable_python(function(context, **dict(checked)))
    except DatabaseError as error:
        raise StoreError(f"The database failed: {error}. `custodian health` says more.") from error
    except (OverflowError, UnicodeEncodeError) as error:
        raise CustodianError(f"An argument is out of range, or is not valid text: {error}.") from error


@cache
def _arguments(function: Callable[..., Any]) -> type[BaseModel]:
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
