"""Splitting text into lines, sentences and clauses. Every part is given as offsets, so the text is never rewritten."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


_FENCE = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1[ \t]*$|\Z)")
_LINE = re.compile(r"[^\n]+")
_MARKER = re.compile(r"(?:\s*(?:[-*+•>]|\d{1,3}[.)]|#{1,6})\s)*\s*")
# Nothing inside brackets, quotation marks or code ends a sentence. The bounds keep the search linear.
_ENCLOSED = re.compile(r'`[^`]{1,200}`|\([^()]{1,200}\)|\[[^\[\]]{1,200}\]|"[^"]{1,300}"|“[^”]{1,300}”')
_SENTENCE_END = re.compile(r"(?<![.!?…])[.!?…]{1,6}[*_\"”’')]{0,3}\s+|[。！？]\s*")
_ABBREVIATION = re.compile(
    r"(?i)(?<![\w'’])(?:e\.g|i\.e|[ap]\.m|z\.b|vs|cf|approx|incl|ca|dr|mrs?|ms|prof|st|jr|fig|nr|[^\W\d_])\.$"
)
_LABELLED = re.compile(r"\s*[^:;\n]{1,40}: ")
# A second predicate of one subject, as in "runs on alder, listens on port 7000 and stores its data in SQLite".
_NEXT_PREDICATE = re.compile(
    r"(?:,? (?:and|but)|,) (?=(?:(?:also|now|still|only|never|always|it|she|he) )?"
    r"(?:(?:is|has|was|uses|runs|needs|costs|keeps|takes|prefers|likes|speaks|owns|serves|sends|stores|drives) "
    r"|[a-z]{3,}(?<![su])s (?:on|at|in|to|from|as|every|the|an?|its|his|her|their|\d)\b))"
)
# A clause with a subject of its own, as in "the port is 80 and the host is alder".
_NEXT_CLAUSE = re.compile(
    r",? (?:and|but|while) (?=(?:the|its|his|her|my|our|their) (?:[\w-]+ ){1,3}(?:is|are) |I [a-z])"
)
_HAS_PREDICATE = re.compile(r"\b(?:I|is|are|has|have|was|were|[a-z]{2,}s) \S")
_FEWEST_WORDS = 3
_NEXT_ITEM = re.compile(r"[,;]\s+(?:and )?|\s+(?:[|/·•+]|and)\s+")


def lines(text: str) -> list[Span]:
    """Return the lines without their bullet signs. A fenced block of code counts as one."""
    return [span for span, _ in _lines(text)]


def sentences(text: str) -> list[Span]:
    """Return the sentences of every line. A line of code or a table's row is one sentence."""
    return [part for span, is_code in _lines(text) for part in ([span] if is_code else _sentences(text, span))]


def clauses(text: str, sentence: Span) -> list[Span]:
    """Return the parts of a sentence that can be true or false alone. In doubt it stays whole."""
    hidden = _without_enclosed(sentence.of(text))
    if hidden.startswith(("|", "```", "~~~")) or _is_row(hidden):
        return [sentence]
    if " | " in hidden and all(_LABELLED.match(cell) for cell in hidden.split(" | ")):
        return between(sentence, re.finditer(r" \| ", hidden))
    ends = [match.span() for match in re.finditer(r";\s+", hidden)]
    joints = [match.span() for pattern in (_NEXT_PREDICATE, _NEXT_CLAUSE) for match in pattern.finditer(hidden)]
    parts, start = list[Span](), 0
    for end, resume in sorted([*ends, *joints]):
        before = hidden[start:end]
        # After a bare comma, "and" more likely ends a list.
        stands_alone = hidden[end] == ";" or (", " not in before and (parts or _HAS_PREDICATE.search(before)))
        if (
            stands_alone
            and _is_long_enough(before, bool(parts))
            and _is_long_enough(hidden[resume : resume + 80], True)
        ):
            parts.append(Span(sentence.start + start, sentence.start + end))
            start = resume
    return [*parts, Span(sentence.start + start, sentence.end)]


def listed(text: str, clause: Span) -> list[Span]:
    """Return the items of a clause, taking it for a list. They need not be able to stand alone."""
    return between(clause, _NEXT_ITEM.finditer(_without_enclosed(clause.of(text))))


def between(whole: Span, breaks: Iterator[re.Match[str]]) -> list[Span]:
    """Return the parts of a span between matches, whose offsets count from its start."""
    edges = [whole.start, *(whole.start + edge for match in breaks for edge in match.span()), whole.end]
    return [Span(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _lines(text: str) -> Iterator[tuple[Span, bool]]:
    position = 0
    for fence in (*_FENCE.finditer(text), None):
        for line in _LINE.finditer(text, position, fence.start() if fence else len(text)):
            marker = _MARKER.match(text, line.start(), line.end())
            start, end = marker.end() if marker else line.start(), line.start() + len(line[0].rstrip())
            if start < end:
                yield Span(start, end), text[start] == "|"
        if fence:
            yield Span(fence.start(1), fence.start() + len(fence[0].rstrip())), True
            position = fence.end()


def _sentences(text: str, line: Span) -> Iterator[Span]:
    hidden, start = _without_enclosed(line.of(text)), 0
    for stop in _SENTENCE_END.finditer(hidden):
        end = stop.start() + len(stop[0].rstrip())
        if stop.end() < len(hidden) and not _ABBREVIATION.search(hidden, max(end - 8, 0), end):
            yield Span(line.start + start, line.start + end)
            start = stop.end()
    yield Span(line.start + start, line.end)


def _without_enclosed(text: str) -> str:
    """Return the text at its own length, with what is enclosed blanked. A stop that closes a quotation stays."""

    def blank(match: re.Match[str]) -> str:
        ending = match[0][-2:] if match[0][-1] in '"”' and match[0][-2] in ".!?" else match[0][-1]
        return match[0][0] + "X" * (len(match[0]) - 1 - len(ending)) + ending

    return _ENCLOSED.sub(blank, text)


def _is_row(sentence: str) -> bool:
    """Return whether it is a table's row as the importer writes it: "Service: gateway; Port: 80"."""
    cells = sentence.split("; ")
    return len(cells) > 1 and all(_LABELLED.match(cell) for cell in cells[1:])


def _is_long_enough(part: str, shares_subject: bool) -> bool:
    return len(part.split()) >= _FEWEST_WORDS - shares_subject
