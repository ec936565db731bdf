"""Reads what the owner said in captured turns, each sentence with what was said before it."""

from collections.abc import Sequence

from custodian.domain.speech import spoken
from custodian.inference.models import Models, as_model_error
from custodian.intake.extraction.facts import Sentence
from custodian.text.echo import strip_recalled
from custodian.text.scaffolding import strip_scaffolding


def hear(models: Models, messages: Sequence[tuple[str, str]]) -> list[list[Sentence]]:
    """Return the sentences of each message, which is given with the turn before it."""
    split = [[sentence for _, sentence in spoken(_typed(text), before)] for text, before in messages]
    with as_model_error("reading model"):
        readings = iter(
            models.reading.read([sentence for message in split for sentence in message]) if any(split) else []
        )
        return [[Sentence(sentence.text, next(readings)) for sentence in message] for message in split]


def _typed(text: str) -> str:
    """Return the text without what the host added.

    An older hook, or an agent that sends turns itself, may have left that in.
    """
    return strip_scaffolding(strip_recalled(text))
