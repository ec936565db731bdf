"""What a person typed to an assistant, as the sentences that the reading model is given."""

import re
from collections.abc import Iterator
from itertools import islice

from custodian.domain.reading import InContext, as_spoken
from custodian.text.sentences import Span, sentences

# The tags of a turn that a host's hook or an import of a conversation sent.
CAPTURED, USER, ASSISTANT = "captured", "user", "assistant"
# The tag of a record that was drawn from a turn, and of one that is also in the owner's very words.
EXTRACTED, OWN_WORDS = "extracted", "own-words"
# The tag of a turn whose words the owner asked to keep out of memory.
WITHHELD = "withheld"

# People type short messages. The middle of a longer one is usually pasted, so only its two ends are read.
FIRST_SENTENCES, LAST_SENTENCES = 24, 8
LONGEST_SENTENCE = 280

_NOT_PROSE = re.compile(r"```|~~~|[|{}<$]|//|/\*|(?:ERROR|WARN|INFO|DEBUG|Traceback)\b")
_QUOTED_LINE = re.compile(r"(?m)^[ \t]*>.*$")
# A question often follows the fact that it rests on: "I ride a Brompton, can you suggest a lock?"
_BEFORE_A_QUESTION = re.compile(
    r"(?i)(?:[,;:]| [-–—]|,? (?:and|so|but))+ (?=(?:(?:can|could|would|will|do|did|should) (?:you|i|we)"
    r"|(?:is|are) there|what|how|which|where|why|any|i(?: was|'m| am) wondering)\b)"
)
_PAUSE = re.compile(r"[,;:] +| [-–—] | (?=(?:and|but|so|because) )")


def spoken(text: str, assistant_said: str = "") -> list[tuple[Span, InContext]]:
    """Return the sentences of a message, each in its context. Code and quoted lines are left out."""
    quoted = [Span(*line.span()) for line in _QUOTED_LINE.finditer(text)]
    prose = [
        span
        for span in sentences(text)
        if not _NOT_PROSE.match(text, span.start)
        and not any(line.start <= span.start < line.end for line in quoted[:200])
    ]
    if len(prose) > FIRST_SENTENCES + LAST_SENTENCES:
        prose = prose[:FIRST_SENTENCES] + prose[-LAST_SENTENCES:]
    spans = [part for span in prose for part in islice(_parts(text, span), LAST_SENTENCES)]
    return list(zip(spans, as_spoken([span.of(text) for span in spans], assistant_said), strict=True))


def _parts(text: str, sentence: Span) -> Iterator[Span]:
    """Cut a run-on sentence into pieces, and part a statement from the question that follows it."""
    start, end = sentence
    while end - start > LONGEST_SENTENCE:
        if not (pauses := list(_PAUSE.finditer(text, start + 1, start + LONGEST_SENTENCE))):
            return
        yield Span(start, pauses[-1].start())
        start = pauses[-1].end()
    joint = _BEFORE_A_QUESTION.search(text, start, end) if text.endswith("?", start, end) else None
    if joint and len(text[start : joint.start()].split()) > 3:
        yield Span(start, joint.start())
        start = joint.end()
    yield Span(start, end)
