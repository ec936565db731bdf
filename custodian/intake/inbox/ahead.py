"""Has the models read the next entries while those before them are written, which takes only one core."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from custodian import clock
from custodian.domain.record import VERBATIM
from custodian.domain.submission import Op, Submission
from custodian.intake.admit import Entry
from custodian.intake.statements import reading
from custodian.runtime.process import Runtime
from custodian.store.writer import Passages

# Entries are read in small parts, so that a batch which needs a model never queues behind all of them.
_PART = 12
# While one thread prepares a part, the other's is in the models.
_THREADS = 2


class ReadingAhead:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="reading ahead")
        self._begun: dict[str | None, Future[Passages]] = {}

    def advance(self, batch: Sequence[Entry], upcoming: Sequence[Entry]) -> Passages:
        """Begin on the upcoming entries, and return what was embedded for the batch, once that is done.

        If it failed, the batch runs the models itself, and meets the error there.
        """
        due = {self._begun[entry.delivery] for entry in batch if entry.delivery in self._begun}
        self._begun = {entry.delivery: work for entry in upcoming if (work := self._begun.get(entry.delivery))}
        added = [(entry.delivery, one) for entry in upcoming if (one := entry.submission) and one.op is Op.ADD]
        new = [(delivery, one) for delivery, one in added if delivery not in self._begun]
        for part in (dict(new[start : start + _PART]) for start in range(0, len(new), _PART)):
            self._begun |= dict.fromkeys(part, self._threads.submit(self._read, list(part.values())))
        return {text: found for work in due if not work.exception() for text, found in work.result().items()}

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _read(self, submissions: Sequence[Submission]) -> Passages:
        """Return what the batch will want embedded. The reading model keeps its latest readings itself."""
        judged = [one.to_record(clock.now()) for one in submissions if one.kind not in VERBATIM]
        return self._runtime.passages([*(one.text for one in submissions), *reading.wordings(self._runtime, judged)])
