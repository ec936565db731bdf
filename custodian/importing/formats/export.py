"""Custodian's own export, when it joins a memory that is not empty: its records, without their decisions."""

from collections.abc import Iterator, Mapping
from typing import Any

from custodian.domain.record import CANARY_SCOPE, Status
from custodian.domain.submission import Submission
from custodian.importing.source import Found, Source
from custodian.owner.export_file import read_export

_CARRIED = Submission.model_fields.keys() - {"id"}


def read(source: Source) -> Iterator[Found]:
    yield Found("the log and the approvals", left_out="They are restored only into an empty home.")
    for line, row in read_export(source.path):
        if row["type"] == "records" and not row["purged"] and row["scope"] != CANARY_SCOPE:
            yield _found(source, f"line {line}", row)


def _found(source: Source, place: str, row: Mapping[str, Any]) -> Found:
    fields = {name: value for name, value in row.items() if name in _CARRIED and value is not None}
    if row["status"] == Status.PENDING:
        return Found(place, fields, left_out="It was still waiting for approval.")
    fields |= {"id": row["submission_id"], "scope": source.options.scope or row["scope"]}
    return Found(place, fields, row["id"], replaced_by=row["superseded_by"], outdated=row["status"] != Status.ACTIVE)
