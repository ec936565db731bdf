"""Reads the statements of records with the reading model, and keeps what it says."""

from collections.abc import Sequence

from custodian.domain.errors import ModelError
from custodian.domain.judging.overtaking import Said
from custodian.domain.record import Record
from custodian.domain.statement import Statement, minding_a_tick, split
from custodian.inference.models import as_model_error
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.store.statements import Embedded, Readings
from custodian.store.writer import Passages


def models_in_use(runtime: Runtime) -> str:
    """Return the reading model's version. A stored reading is good for as long as this stays the same."""
    return runtime.models.reading.version


def read(runtime: Runtime, records: Sequence[Record], passages: Passages | None = None) -> Readings:
    """Return the statements of each record. What is in `passages` is not embedded again."""
    found = _statements(runtime, records)
    known = runtime.passages(_wordings(found), passages)
    result: dict[str, list[Embedded]] = {record.id: [] for record in records}
    for said in found:
        vector = known[_wording(said)][0].vector if _wording(said) in known else None
        result[said.record.id].append(Embedded(said.statement, vector))
    return Readings(result, models_in_use(runtime))


def wordings(runtime: Runtime, records: Sequence[Record]) -> list[str]:
    """Return the texts that `read` embeds for these records."""
    return _wordings(_statements(runtime, records))


def read_stored(runtime: Runtime, records: Sequence[Record]) -> None:
    """Read and keep the statements of those stored records that have none from the models in use."""
    with runtime.reading() as reader:
        unread = statements.unread(reader, records, models_in_use(runtime))
    if not unread:
        return
    readings = read(runtime, unread)
    with runtime.writing() as writer:
        # A record may have been purged while the model read it.
        for record in writer.by_ids(readings.by_record).values():
            if not record.purged:
                writer.keep_statements(record, readings.by_record[record.id], readings.models)


def _statements(runtime: Runtime, records: Sequence[Record]) -> list[Said]:
    parts = [(record, span, text) for record in records for span, text in split(record)]
    with as_model_error("reading model"):
        readings = runtime.models.reading.read([text for *_, text in parts]) if parts else []
    if len(readings) != len(parts):
        raise ModelError("The reading model left statements unread. Restart the daemon.")
    return [
        Said(record, Statement(*span, text.text, "" if text.spoken else text.context, minding_a_tick(text.text, one)))
        for (record, span, text), one in zip(parts, readings, strict=True)
    ]


def _wordings(found: Sequence[Said]) -> list[str]:
    """Only statements that may be compared need a vector."""
    return sorted({_wording(said) for said in found if said.can_overtake or said.can_be_overtaken})


def _wording(said: Said) -> str:
    """Return a statement with its context, as it is embedded.

    For an entry of one statement this is the record's own text.
    """
    return ": ".join(filter(None, [said.statement.context, said.statement.text]))
