"""What it takes to declare an operation and to call one. Standard library only, since hooks import it."""

import importlib
import importlib.util
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Concatenate, Generic, Literal, ParamSpec, TypeVar, cast, get_type_hints

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from custodian.runtime.access import Call
    from custodian.runtime.process import Runtime

P = ParamSpec("P")
Value = TypeVar("Value")
Json = TypeVar("Json")
Shape = TypeVar("Shape")

# "local" is any process that can open the read socket. "agents" means those, and also the holders of tokens.
Callers = Literal["owner", "local", "agents"]
# A channel is a transport's `read` or `act`. It takes a wire name and arguments, and returns the result as JSON values.
Channel = Callable[[str, Mapping[str, Any]], Any]

DECLARED: "dict[str, Operation[..., Any, Any]]" = {}


class Operation(Generic[P, Value, Json]):
    """A declared operation.

    It takes its argument and result types from the function that implements it, which is imported on first use.
    """

    def __init__(self, name: str, implementation: Callable[[], Callable[..., Value]], callers: Callers) -> None:
        if DECLARED.setdefault(name, self) is not self:
            raise ValueError(f"the operation {name} is declared twice")
        self.name, self.implementation, self.callers = name, implementation, callers

    def __call__(self, *positional: P.args, **arguments: P.kwargs) -> "Invocation[Value, Json]":
        if positional:
            raise TypeError(f"{self.name} takes its arguments by keyword")
        return self.unchecked(arguments)

    def unchecked(self, arguments: Mapping[str, Any]) -> "Invocation[Value, Json]":
        """Prepare a call with arguments whose types mypy cannot know.

        Like all others, they are validated when it runs.
        """
        return Invocation(self, {name: _sendable(value) for name, value in arguments.items()})

    def shaped(self, _: type[Shape]) -> "Operation[P, Value, Shape]":
        """Name the type of the result's JSON, for callers that cannot afford to import the result's class."""
        return cast("Operation[P, Value, Shape]", self)


class Invocation(Generic[Value, Json]):
    """An operation with its arguments, not yet sent."""

    def __init__(self, operation: Operation[..., Value, Json], arguments: Mapping[str, Any]) -> None:
        self.operation, self.arguments = operation, arguments

    def via(self, channel: Channel) -> "Returned[Value, Json]":
        return Returned(self.operation, channel(self.operation.name, self.arguments))


class Returned(Generic[Value, Json]):
    def __init__(self, operation: Operation[..., Value, Json], json: Json) -> None:
        self._operation, self.json = operation, json

    @cached_property
    def value(self) -> Value:
        """The result as the implementation returned it. This imports the implementation, which `json` does not."""
        return cast(Value, _result_adapter(self._operation).validate_python(self.json))


def read(
    name: str, implementation: "Callable[[], Callable[Concatenate[Call, P], Value]]", callers: Callers = "local"
) -> Operation[P, Value, Any]:
    """Declare a read. Open it to "agents" only once a test shows that it keeps to a token's scopes."""
    return Operation(name, implementation, callers)


def owners(
    name: str, implementation: "Callable[[], Callable[Concatenate[Runtime, P], Value]]"
) -> Operation[P, Value, Any]:
    """Declare an operation that only the owner may call. It runs in the process that is the writer."""
    return Operation(name, implementation, "owner")


def as_typed(value: object) -> Any:
    """Hide from mypy an argument that is still as a person typed it.

    The operation validates it, and says what is wrong.
    """
    return value


class LazyPackage:
    """A stand-in for a package, which imports each of its modules when that is first named."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        module, inner = importlib.import_module(self.__name), f"{self.__name}.{attribute}"
        if hasattr(module, "__path__") and importlib.util.find_spec(inner):
            return LazyPackage(inner)
        return getattr(module, attribute)


@cache
def _result_adapter(operation: Operation[..., Any, Any]) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(get_type_hints(operation.implementation())["return"])


def _sendable(value: Any) -> Any:
    if isinstance(value, list):
        return [_sendable(item) for item in value]
    return value.model_dump(mode="json", exclude_unset=True) if hasattr(value, "model_dump") else value
