"""Scores how well a text answers a question, with a cross-encoder."""

from collections.abc import Sequence

from custodian.inference.devices import Device
from custodian.inference.downloads import RERANKER
from custodian.inference.original import Original, without_surrogates
from custodian.inference.text_model import LOADING_OPTIONS, TextModel, as_original

DEFAULT_RERANKER = RERANKER.name
MOST_TOKENS = 384  # A whole passage and a long question; the cost grows faster than the length.


class CrossReranker:
    """Loads on first use, and may be shared between threads."""

    def __init__(self, name: str = DEFAULT_RERANKER, device: str | Device = "auto") -> None:
        self._model = TextModel(name, "reranker", device, _open)

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        logits = self._model.run([(without_surrogates(query), without_surrogates(text)) for text in texts])
        return [float(row[-1]) for row in logits]


def _open(source: str, local_files_only: bool) -> Original:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=local_files_only)
    model = AutoModelForSequenceClassification.from_pretrained(
        source, local_files_only=local_files_only, **LOADING_OPTIONS
    )
    model = model.float().eval()
    limit = min(tokenizer.model_max_length, MOST_TOKENS)
    return as_original(model, tokenizer, lambda inputs: model(**inputs).logits, max_tokens=limit)
