"""Scores how well a text answers a question, with a cross-encoder."""

from collections.abc import Sequence

from custodian.inference.backends import LazyModel, readable
from custodian.inference.compact import Original

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MOST_TOKENS = 384  # A whole passage and a long question; the cost grows faster than the length.


class CrossReranker:
    """Loads on first use, and may be shared between threads."""

    def __init__(self, name: str = DEFAULT_RERANKER, device: str = "auto") -> None:
        self._name = name
        self._model = LazyModel(name, "reranker", device, self._open)

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        logits = self._model.run([(readable(query), readable(text)) for text in texts])
        return [float(row[-1]) for row in logits]

    def _open(self, local_files_only: bool) -> Original:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(self._name, local_files_only=local_files_only)
        model = AutoModelForSequenceClassification.from_pretrained(self._name, local_files_only=local_files_only)
        model = model.float().eval()
        facts = {"max_tokens": min(tokenizer.model_max_length, MOST_TOKENS)}
        return Original(model, tokenizer, lambda inputs: model(**inputs).logits, facts)
