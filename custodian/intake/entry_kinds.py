"""Whether an entry of a memory file is a rule or a task. A heading only suggests it; the reading model decides."""

from collections.abc import Sequence
from typing import Any

from custodian import clock
from custodian.domain.reading import Reading, Role
from custodian.domain.record import Kind
from custodian.domain.statement import split
from custodian.domain.submission import read_submission
from custodian.inference.models import as_model_error
from custodian.runtime.process import Runtime

_ROLE_OF_KIND = {Kind.RULE: Role.RULE, Kind.TASK: Role.TASK}
# A guess stands unless the model gives it less than this in every statement of the entry.
_POSSIBLE = 0.15
# With no such guess, it takes this much to put an entry before the owner as a rule.
_SURE = 0.9


def read_kinds(runtime: Runtime, entries: list[tuple[dict[str, Any], Kind]]) -> list[Kind]:
    """Return the kind of each entry, as the reading model sees it.

    Each entry is a submission of a guessed kind, with the kind that it has if it is neither rule nor task.
    """
    records = [read_submission(fields, runtime.settings.zone).to_record(clock.now()) for fields, _ in entries]
    parts = [[text for _, text in split(record)] for record in records]
    with as_model_error("reading model"):
        readings = iter(runtime.models.reading.read([text for texts in parts for text in texts]))
    return [
        _kind(record.kind, otherwise, [next(readings) for _ in texts])
        for record, (_, otherwise), texts in zip(records, entries, parts, strict=True)
    ]


def _kind(guess: Kind, otherwise: Kind, readings: Sequence[Reading]) -> Kind:
    role = _ROLE_OF_KIND.get(guess)
    if not readings or (role and any(reading.chance(role) >= _POSSIBLE for reading in readings)):
        return guess
    is_rule = otherwise is Kind.FACT and readings[0].chance(Role.RULE) >= _SURE
    return Kind.RULE if is_rule else otherwise
