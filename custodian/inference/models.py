"""The models that one process uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError, ModelError
from custodian.domain.reading import InContext
from custodian.inference.downloads import MINILM, is_copy_of
from custodian.inference.protocols import Embedder, Judge, Llm, ReadingModel, Reranker, StatementJudge


@dataclass
class Models:
    embedder: Embedder
    reranker: Reranker
    judge: Judge
    reading: ReadingModel
    statement_judge: StatementJudge
    llm: Llm | None = None
    device: Callable[[], str] = lambda: "cpu"
    device_problem: Callable[[], str] = lambda: ""  # Why the models have fallen back to the CPU, if they have.

    @classmethod
    def configured(cls, settings: Settings) -> "Models":
        """Return the owner's models. None is loaded before it is used."""
        from custodian.inference.devices import device_named
        from custodian.inference.embedder import SentenceEmbedder
        from custodian.inference.judge.nli import NliJudge
        from custodian.inference.judge.statements import NliStatementJudge
        from custodian.inference.llm.base import open_llm
        from custodian.inference.reading.model import EncoderReadingModel
        from custodian.inference.reranker import CrossReranker

        device = device_named(settings.device)
        statement_judge = NliStatementJudge(settings.judge, device, settings.careful_judge)
        return cls(
            SentenceEmbedder(settings.embedder, device),
            CrossReranker(settings.reranker, device),
            NliJudge(settings.judge, device, settings.careful_judge, second=statement_judge),
            EncoderReadingModel(reading_base(settings), device),
            statement_judge,
            open_llm(settings),
            device=lambda: device.in_use,
            device_problem=lambda: device.problem,
        )

    def load(self) -> None:
        """Use each model once, so that no submission or search waits for it to load."""
        ready = InContext("It is ready.")
        with as_model_error("embedder"):
            self.embedder.embed_query(ready.text)
        with as_model_error("reranker"):
            self.reranker.score(ready.text, [ready.text])
        with as_model_error("judge"):
            self.judge.compare([(ready.text, ready.text)])
        with as_model_error("reading model"):
            self.reading.read([ready])
        with as_model_error("statement judge"):
            self.statement_judge.compare([(ready, InContext("It is no longer ready."))])

    def close(self) -> None:
        if self.llm:
            self.llm.close()


def reading_base(settings: Settings) -> str:
    """Return the base of the reading model.

    An owner who keeps the default embedder in a folder need not name that folder twice.
    """
    return settings.embedder if is_copy_of(settings.embedder, MINILM) else settings.reading_model


@contextmanager
def as_model_error(model: str) -> Iterator[None]:
    """Raise any error from inside the block as a `ModelError`, so that it is never taken for a fault of
    the submission.
    """
    try:
        yield
    except CustodianError:
        raise
    except Exception as error:
        raise ModelError(f"The {model} failed: {type(error).__name__}: {str(error)[:200]}") from error
