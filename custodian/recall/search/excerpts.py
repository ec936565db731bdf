"""Which words of a long record bear on the question. The reranker reads those, and the note leads with them."""

from collections.abc import Iterator, Mapping

from custodian.domain.record import Kind, Record
from custodian.domain.statement import heading_of
from custodian.recall.search.candidate import Candidate
from custodian.text.sentences import Span, clauses, sentences
from custodian.text.stems import stem
from custodian.text.words import words

# These count characters. A record of up to `WHOLE` is read and shown whole. Short statements are joined up to
# `EXCERPT`.
WHOLE, EXCERPT, LONGEST = 320, 220, 900
# This far around the best passage is searched too, since an entry's passages are cut with no regard to its sense.
AROUND = 1500
MOST_EXCERPTS = 4


def choose(candidate: Candidate, shares: Mapping[str, float]) -> list[Span]:
    """Return the excerpts with most of the question's keywords, best first."""
    record, passage, body = candidate.record, candidate.passage, body_of(candidate.record)
    # A turn is understood only as a whole, and half of a rule may say the opposite of it.
    if record.kind in (Kind.TURN, Kind.RULE) or body.end - body.start <= WHOLE:
        return [body if body.end - body.start <= WHOLE else Span(max(passage.start, body.start), passage.end)]

    def bearing(span: Span) -> tuple[float, bool]:
        return overlap(span.of(record.text), shares), passage.start < span.end and span.start < passage.end

    near = Span(max(passage.start - AROUND, body.start), min(passage.end + AROUND, body.end))
    found = sorted(_readable(record.text, statements_in(record, near)), key=bearing, reverse=True)
    return [span for span in found if any(bearing(span))][:MOST_EXCERPTS] or [passage]


def body_of(record: Record) -> Span:
    """Return the text after the headings with which an import or a note folder began it."""
    heading = heading_of(record).end
    rest = record.text[heading + 1 :].lstrip() if heading else record.text
    return Span(len(record.text) - len(rest), len(record.text))


def statements_in(record: Record, within: Span) -> list[Span]:
    """Return the whole statements of the record's body that reach into a span."""
    body = body_of(record)
    # Splitting begins and ends at a line, or well outside the span, so that no statement in it is cut.
    start = max(record.text.rfind("\n", 0, within.start) + 1, within.start - LONGEST, body.start)
    text = record.text[start : within.end + LONGEST]
    parts = (clause for sentence in sentences(text) for clause in clauses(text, sentence))
    spans = (Span(start + part.start, start + part.end) for part in parts)
    return [span for span in spans if span.start < within.end and within.start < span.end]


def overlap(text: str, shares: Mapping[str, float]) -> float:
    """Return the share of the question's keywords that a text holds."""
    stems = set(map(stem, words(text)))
    return sum(share for word, share in shares.items() if stem(word) in stems)


def _readable(text: str, statements: list[Span]) -> Iterator[Span]:
    """A short statement is joined to the next on its line. One that is too long to be read at once is cut."""
    run: Span | None = None
    for statement in statements:
        for start in range(statement.start, statement.end, LONGEST):
            piece = Span(start, min(start + LONGEST, statement.end))
            if run and (piece.end - run.start > EXCERPT or "\n" in text[run.end : piece.start]):
                yield run
                run = None
            run = Span(run.start if run else piece.start, piece.end)
    if run:
        yield run
