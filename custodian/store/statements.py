"""The statements of records as the reading model read them, and the queue of records that wait to be compared."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from custodian.domain.reading import Reading
from custodian.domain.record import CANARY_SCOPE, Kind, Record
from custodian.domain.statement import Statement
from custodian.store.database import AMONG, get_meta, scalar, set_meta
from custodian.store.reader import Reader

# This key in `meta` names the models with which every record has been read or queued.
MODELS_KEY = "statement_models"

_READING = TypeAdapter(Reading)
_NOT_QUEUED = f"(kind = '{Kind.TURN}' OR scope = '{CANARY_SCOPE}' OR purged)"


class Embedded(NamedTuple):
    """A statement with its vector. `vector` is None for a statement that can neither overtake nor be overtaken."""

    statement: Statement
    vector: NDArray[np.float32] | None


class Readings(NamedTuple):
    """The statements of some records by their ids, and the version of the models that read them."""

    by_record: dict[str, list[Embedded]]
    models: str


def of(reader: Reader, records: Iterable[Record]) -> dict[str, list[Statement]]:
    """Return each record's statements in order, by its id.

    One that has not been read yet, such as most turns, has none.
    """
    return defaultdict(list, {name: [e.statement for e in found] for name, found in embedded(reader, records).items()})


def embedded(reader: Reader, records: Iterable[Record]) -> dict[str, list[Embedded]]:
    known = {record.n: record for record in records}
    sql = f"SELECT record_n, start, end, context, reading, vector FROM statements WHERE record_n {AMONG} ORDER BY 1, 2"
    found: dict[str, list[Embedded]] = defaultdict(list)
    for n, start, end, context, reading, vector in reader.db.conn.execute(sql, [json.dumps(list(known))]):
        statement = Statement(start, end, known[n].text[start:end], context, _READING.validate_json(reading))
        found[known[n].id].append(Embedded(statement, vector and _unpacked(vector)))
    return found


def unread(reader: Reader, records: Iterable[Record], models: str) -> list[Record]:
    """Return those of the records that these models have not read."""
    known = {record.n: record for record in records if not record.purged}
    sql = f"SELECT record_n FROM statement_readings WHERE record_n {AMONG} AND models = ?"
    read = {n for (n,) in reader.db.conn.execute(sql, [json.dumps(list(known)), models])}
    return [record for n, record in known.items() if n not in read]


def keep(writer: Reader, record: Record, statements: Sequence[Embedded], models: str) -> None:
    """Store the reading of a stored record, in place of an earlier one."""
    writer.db.conn.execute("DELETE FROM statements WHERE record_n = ?", [record.n])
    writer.db.conn.executemany(
        "INSERT INTO statements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                *(record.n, s.start, s.end, s.context),
                *(s.reading.role.value, s.reading.importance, s.reading.about_owner, _compact(s.reading)),
                None if vector is None else _packed(vector),
            )
            for s, vector in statements
        ],
    )
    writer.db.conn.execute("INSERT OR REPLACE INTO statement_readings VALUES (?, ?)", [record.n, models])


def remove(writer: Reader, record_n: int) -> None:
    for table in ("statements", "statement_readings", "statement_queue"):
        writer.db.conn.execute(f"DELETE FROM {table} WHERE record_n = ?", [record_n])


def read_again(writer: Reader) -> None:
    """Have every record read anew, as its vectors need after a change of embedder. The readings serve meanwhile."""
    writer.db.conn.execute("DELETE FROM statement_readings")
    set_meta(writer.db, MODELS_KEY, None)


def enqueue(writer: Reader, record_n: int) -> None:
    """Queue a record, unless it is a turn.

    A turn overtakes nothing, and is read only when a later statement comes near it.
    """
    sql = f"INSERT OR REPLACE INTO statement_queue SELECT n, 0 FROM records WHERE n = ? AND NOT {_NOT_QUEUED}"
    writer.db.conn.execute(sql, [record_n])


def is_queued_for(reader: Reader, models: str) -> bool:
    return get_meta(reader.db, MODELS_KEY) == models


def enqueue_unread(writer: Reader, models: str) -> None:
    """Queue, behind new records, all that these models have not read: after an upgrade, a restore or a new model."""
    sql = f"""
        INSERT OR IGNORE INTO statement_queue SELECT n, 1 FROM records
        WHERE NOT {_NOT_QUEUED} AND status IN ('active', 'pending')
            AND n NOT IN (SELECT record_n FROM statement_readings WHERE models = ?)
    """
    writer.db.conn.execute(sql, [models])
    set_meta(writer.db, MODELS_KEY, models)


def next_in_queue(reader: Reader, count: int) -> list[Record]:
    sql = "SELECT record_n FROM statement_queue ORDER BY backlog, record_n LIMIT ?"
    numbers = [n for (n,) in reader.db.conn.execute(sql, [count])]
    found = reader.by_numbers(numbers)
    return [found[n] for n in numbers if n in found]


def queued(reader: Reader, numbers: Collection[int]) -> set[int]:
    """Return those of these records that are in the queue."""
    sql = f"SELECT record_n FROM statement_queue WHERE record_n {AMONG}"
    return {n for (n,) in reader.db.conn.execute(sql, [json.dumps(list(numbers))])}


def queue_length(reader: Reader) -> int:
    return int(scalar(reader.db, "SELECT count(*) FROM statement_queue"))


def dequeue(writer: Reader, numbers: Collection[int]) -> None:
    writer.db.conn.execute(f"DELETE FROM statement_queue WHERE record_n {AMONG}", [json.dumps(list(numbers))])


def _compact(reading: Reading) -> str:
    """Write a reading as JSON, with probabilities to three places, which is finer than the model is calibrated."""
    rounded = json.loads(_READING.dump_json(reading), parse_float=lambda number: round(float(number), 3))
    return json.dumps(
        {name: value for name, value in rounded.items() if value or name == "importance"},
        separators=(",", ":"),
        ensure_ascii=False,
    )


def _packed(vector: NDArray[np.float32]) -> bytes:
    return bytes(np.rint(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes())


def _unpacked(blob: bytes) -> NDArray[np.float32]:
    vector = np.frombuffer(blob, np.int8).astype(np.float32)
    unit: NDArray[np.float32] = vector / np.linalg.norm(vector)
    return unit
