"""The models that one process uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError, ModelError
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

    @classmethod
    def configured(cls, settings: Settings) -> "Models":
        """The owner's models. None is loaded before it is used."""
        from custodian.inference.embedder import SentenceEmbedder
        from custodian.inference.judge.nli import NliJudge
        from custodian.inference.judge.statements import NliStatementJudge
        from custodian.inference.llm.base import open_llm
        from custodian.inference.loading import pick_device
        from custodian.inference.reading.model import EncoderReadingModel
        from custodian.inference.reranker import CrossReranker

        judge = NliJudge(settings.judge, settings.device, settings.careful_judge)
        return cls(
            SentenceEmbedder(settings.embedder, settings.device),
            CrossReranker(settings.reranker, settings.device),
            judge,
            EncoderReadingModel(settings.device),
            NliStatementJudge(judge),
            open_llm(settings),
            device=lambda: pick_device(settings.device),
        )

    def close(self) -> None:
        if self.llm:
            self.llm.close()


@contextmanager
def blaming(model: str) -> Iterator[None]:
    """Whatever goes wrong inside is the model's fault, so that it is never taken for a fault of the submission."""
    try:
        yield
    except CustodianError:
        raise
    except Exception as error:
        raise ModelError(f"The {model} failed: {type(error).__name__}: {str(error)[:200]}") from error
