"""The tunings that the judge has adopted."""

import json
from dataclasses import asdict
from datetime import datetime

from custodian import clock
from custodian.domain.judging.findings import Thresholds
from custodian.domain.judging.tuning import Tuning
from custodian.domain.record import Value
from custodian.store.database import insert, rows, scalar
from custodian.store.reader import Reader
from custodian.store.writer import Writer
from custodian.text.dates.times import utc_text


class Adoption(Value):
    n: int
    at: datetime
    summary: str
    active: bool


def current(reader: Reader, judge_version: str) -> Tuning:
    """Return the tuning in force. One that was fitted to another judge's scores does not apply."""
    sql = "SELECT n, parameters FROM tunings WHERE active AND judge = ? ORDER BY n DESC LIMIT 1"
    if not (row := reader.db.conn.execute(sql, [judge_version]).fetchone()):
        return Tuning()
    stored = json.loads(row[1])
    return Tuning(row[0], Thresholds(**stored["thresholds"]), stored["head"], stored["origins"])


def adopt(writer: Writer, tuning: Tuning, judge_version: str, last_answer: int, summary: str) -> int:
    parameters = {"thresholds": asdict(tuning.thresholds), "head": tuning.head, "origins": tuning.origins}
    row = {"at": utc_text(clock.now()), "judge": judge_version, "last_answer": last_answer, "summary": summary}
    return insert(writer.db, "tunings", {**row, "parameters": json.dumps(parameters), "active": True})


def retire(writer: Writer, number: int) -> None:
    writer.db.conn.execute("UPDATE tunings SET active = 0 WHERE n = ?", [number])


def last_answer_used(reader: Reader, judge_version: str) -> int:
    """Return the last answer that any tuning used.

    One that was rolled back counts too, so that the same answers never bring it back.
    """
    return int(scalar(reader.db, "SELECT coalesce(max(last_answer), 0) FROM tunings WHERE judge = ?", [judge_version]))


def adoptions(reader: Reader, limit: int) -> list[Adoption]:
    """Return the adopted tunings, the newest first."""
    sql = "SELECT n, at, summary, active FROM tunings ORDER BY n DESC LIMIT ?"
    return [Adoption(**row) for row in rows(reader.db, sql, [limit])]
