"""Only type-checked, never run. Strict mypy reports an ignore comment that is not needed, so each one is a test."""

from datetime import UTC, datetime
from typing import assert_type

from custodian import Client, Hit, Record, Result
from custodian import operations as ops
from custodian.domain.decision import Logged
from custodian.operations.declaring import Channel


def the_client_is_typed(memory: Client) -> None:
    assert_type(memory.submit("Staging is on 5432.", tags=["ops"], due_at=datetime.now(UTC), wait=True), Result)
    assert_type(memory.search("port", k=3, kinds=["fact"], since="2025-01-01"), list[Hit])
    assert_type(memory.history("r_1"), list[Record])
    assert_type(memory.check("deploy")["steps"], list[str])
    memory.submit("x", tag="ops")  # type: ignore[call-arg]
    memory.submit("x", importance="high")  # type: ignore[arg-type]
    memory.search("x", mode="fuzzy")  # type: ignore[arg-type]
    memory.check("deploy")["verdict"]  # type: ignore[typeddict-item]


def an_operation_has_the_types_of_its_implementation(channel: Channel) -> None:
    assert_type(ops.pin(id="r_1").via(channel).value, Logged)
    assert_type(ops.context(query="port").via(channel).json["text"], str)
    ops.pin(id=1)  # type: ignore[arg-type]
    ops.pin()  # type: ignore[call-arg]
    ops.history(id="r_1", limit=1)  # type: ignore[call-arg]
