"""Reads what the owner said in captured turns, each sentence with what was said before it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from custodian.domain.reading import Reading
from custodian.domain.speech import spoken
from custodian.inference.models import Models, as_model_error
from custodian.intake.extraction.facts import Sentence
from custodian.intake.extraction.remembering import words_to_remember
from custodian.text.echo import strip_recalled
from custodian.text.language import is_english
from custodian.text.private import off_the_record
from custodian.text.scaffolding import strip_scaffolding
from custodian.text.sentences import Span

# A line of a chat that was copied, such as "[10:42] Lena: …".
_SPEAKER_LABEL = re.compile(r"(?:\[[^\]]{1,40}\] ?)?\**([^\W\d][^:*\[(]{0,40}?)(?: ?[\[(][^\])]{1,30}[\])])?\**:")
_BLANK_LINE = re.compile(r"\n\s*\n")


def hear(models: Models, messages: Sequence[tuple[str, str]]) -> list[list[Sentence]]:
    """Return the sentences of each message, which is given with the turn before it."""
    texts = [_typed(text) for text, _ in messages]
    split = [spoken(text, before) for text, (_, before) in zip(texts, messages, strict=True)]
    with as_model_error("reading model"):
        readings = iter(models.reading.read([one for message in split for _, one in message]) if any(split) else [])
        read = [[(span, next(readings)) for span, _ in message] for message in split]
    return [list(_sentences(text, message)) for text, message in zip(texts, read, strict=True)]


def _sentences(text: str, message: Sequence[tuple[Span, Reading]]) -> Iterator[Sentence]:
    """Yield each sentence with its reading, set right where the message's form says more than the model saw."""
    other_speaks_until = 0
    for n, (span, reading) in enumerate(message):
        words = span.of(text)
        if _opens_with_a_speaker(words, reading):
            other_speaks_until = gap.start() if (gap := _BLANK_LINE.search(text, span.start)) else len(text)
        if span.start < other_speaks_until:
            reading = replace(reading, quoted=1.0)
        elif _asks_in_another_language(words, [earlier.of(text) for earlier, _ in message[:n]]):
            # The model has read little but English, and takes other languages for pasted text.
            reading = replace(reading, quoted=0.0, supposed=0.0, forget=0.0)
        yield Sentence(words, reading)


def _opens_with_a_speaker(sentence: str, reading: Reading) -> bool:
    label = _SPEAKER_LABEL.match(sentence)
    return bool(label and any(name.type == "person" and name.text == label[1] for name in reading.names))


def _asks_in_another_language(sentence: str, earlier: Sequence[str]) -> bool:
    """Return whether it is such a request to remember, and nothing before it may have introduced a paste."""
    if words_to_remember(sentence) is None or off_the_record(sentence) or is_english(sentence):
        return False
    return not any(other.endswith((":", "：")) or is_english(other) for other in earlier)


def _typed(text: str) -> str:
    """Return the text without what the host added.

    An older hook, or an agent that sends turns itself, may have left that in.
    """
    return strip_scaffolding(strip_recalled(text))
