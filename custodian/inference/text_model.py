"""Any model of the owner's choice that transformers can load, and that gives one row for a text or a pair of texts."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from custodian.inference import downloads
from custodian.inference.backends import LazyModel
from custodian.inference.devices import Device
from custodian.inference.original import PROBES, Feed, Opener, Original, Output

INPUT_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}

# Written out, attention makes a shorter and quicker 8-bit copy than torch's own operator does.
LOADING_OPTIONS = {"attn_implementation": "eager"}

Text = str | tuple[str, str]


class TextModel:
    """`open_original(source, local_files_only)` loads the torch model, and describes it with `as_original`.

    Like an `Opener`, it is sent to another process.
    """

    def __init__(
        self, name: str, role: str, device: str | Device, open_original: Callable[[str, bool], Original]
    ) -> None:
        def find() -> Opener:
            return partial(_open_local_first, name, downloads.source_of(name), open_original)

        self._model = LazyModel(name, role, device, find)

    @cached_property
    def facts(self) -> Mapping[str, Any]:
        return self._model.loaded.facts

    def new_tokenizer(self) -> Any:
        """The model's tokenizer, without its limit."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self._model.loaded.tokenizer_json)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    def run(self, texts: Sequence[Text]) -> Output:
        return np.stack(self._model.run([self._feed(text) for text in texts]))

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = self.new_tokenizer()
        tokenizer.enable_truncation(self.facts["max_tokens"])
        return tokenizer

    def _feed(self, text: Text) -> Feed:
        encoded = self._tokenizer.encode(*((text,) if isinstance(text, str) else text))
        names = self.facts.get("inputs", INPUT_FIELDS)
        return {name: np.array(getattr(encoded, INPUT_FIELDS[name]), dtype=np.int64) for name in names}


def as_original(module: Any, tokenizer: Any, forward: Callable[[dict[str, Any]], Any], **facts: Any) -> Original:
    """`facts` must give `max_tokens`."""
    encoded = [tokenizer(*pair) for pair in PROBES]
    inputs = [name for name in INPUT_FIELDS if name in encoded[0]]
    probes = [{name: np.array(probe[name], dtype=np.int64) for name in inputs} for probe in encoded]
    return Original(module, forward, probes, {**facts, "inputs": inputs}, tokenizer.backend_tokenizer.to_str())


def _open_local_first(name: str, source: str, open_original: Callable[[str, bool], Original]) -> Original:
    """The copy on disk comes first, so that only the first start needs a network."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        return open_original(source, True)
    except Exception:
        try:
            return open_original(source, False)
        except Exception as error:
            raise downloads.not_fetched(name, error) from error
