"""Marks for the functions that a client may call by name, and what a read is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from custodian.runtime.process import Runtime
from custodian.store.reader import Reader

F = TypeVar("F", bound=Callable[..., Any])

ACCESS: dict[Callable[..., Any], Literal["read", "owner"]] = {}


@dataclass(frozen=True)
class Call:
    """One read. `agent` is None when the owner or a job is looking, which does not count as use."""

    runtime: Runtime
    reader: Reader
    agent: str | None = None
    machine: str = ""


def read_operation(function: F) -> F:
    """Open to agents. The function takes a `Call`, then keyword arguments, which are checked against its types."""
    ACCESS[function] = "read"
    return function


def owner_operation(function: F) -> F:
    """The owner's alone. The function takes a `Runtime` that is the writer, then keyword arguments."""
    ACCESS[function] = "owner"
    return function
