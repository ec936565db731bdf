"""Embeds a long file's next turns while those before them are written, which takes only one core."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial

from custodian.domain.record import VERBATIM
from custodian.intake.admit import Entry
from custodian.runtime.background import in_background
from custodian.runtime.process import Runtime
from custodian.store.writer import Passages


class EmbeddingAhead:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._work: Future[Passages] | None = None

    def begin(self, entries: Sequence[Entry]) -> None:
        """Judged entries are left out. Their statements are compared meanwhile, which keeps the cores busy."""
        texts = [one.submission.text for one in entries if one.submission and one.submission.kind in VERBATIM]
        if texts:
            self._work = in_background("embedding ahead", partial(self._runtime.passages, texts))

    def collect(self) -> Passages:
        """Wait for what was begun. If that failed, the batch embeds its texts itself, and meets the error there."""
        work, self._work = self._work, None
        return work.result() if work and not work.exception() else {}
