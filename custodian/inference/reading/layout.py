"""What the reading model's inputs and outputs mean. The model and its training both follow this."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from custodian.domain.reading import InContext, NameType, Role
from custodian.inference.original import without_surrogates

TEXT_TOKENS, CONTEXT_TOKENS = 120, 72
# This is far more than those tokens can cover. It spares the tokenizer the rest of a very long text.
MOST_CHARACTERS = 2000

ROLES = tuple(Role)
FLAGS = ("about_owner", "about_person", "blocker", "temporary", "quoted", "supposed", "private", "forget")
NAME_TYPES: tuple[NameType, ...] = get_args(NameType)
# The first stands for no relation.
RELATIONS = (
    *("", "runs_on", "uses", "depends_on", "part_of", "works_on", "owns"),
    *("works_at", "reports_to", "lives_in", "related_to", "replaces"),
)
OUTSIDE, BEGINS, CONTINUES = range(3)

# The columns of the output, which has a row for each token. Those up to FLAG are the same in every row.
ROLE, IMPORTANCE, FLAG = slice(0, 6), 6, slice(7, 15)
BOUNDARY, NAME_TYPE = slice(15, 18), slice(18, 25)
# A relation's score is the product of its own part of the subject's columns and of the object's.
RELATION_WIDTH = 8
SUBJECT, OBJECT = slice(25, 121), slice(121, 217)

# The base model sees neither capitals, nor spaces, nor emoji. A token's shape gives them back.
CASES, UNKNOWN_SHAPES = 5, 61
SHAPES = 2 * CASES + UNKNOWN_SHAPES
# A token's part is odd in the statement and even in its context, and 2 higher if the statement was spoken.
PARTS = 4


@dataclass(frozen=True)
class Tokens:
    """One statement's input.

    `spans` are offsets into the context or into the text, as `parts` says. A marker's span is empty.
    """

    ids: list[int]
    shapes: list[int]
    parts: list[int]
    spans: list[tuple[int, int]]


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # Stored text is data: a "[SEP]" in it does not end the statement.
        self._start, self._end, self._unknown = map(tokenizer.token_to_id, ("[CLS]", "[SEP]", "[UNK]"))

    def tokens(self, statement: InContext) -> Tokens:
        """Return the tokens of the context and then of the text. Of a long context, both ends are kept."""
        context = self._read(statement.context)
        if len(context) > CONTEXT_TOKENS:
            context = context[: CONTEXT_TOKENS // 2] + context[-CONTEXT_TOKENS // 2 :]
        start, end = (self._start, 0, (0, 0)), (self._end, 0, (0, 0))
        before, within = [start, *context, end], [*self._read(statement.text)[:TEXT_TOKENS], end]
        part = 2 * statement.spoken
        ids, shapes, spans = zip(*before, *within, strict=True)
        return Tokens(list(ids), list(shapes), [part] * len(before) + [part + 1] * len(within), list(spans))

    def _read(self, text: str) -> list[tuple[int, int, tuple[int, int]]]:
        text = without_surrogates(text[:MOST_CHARACTERS])
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        return [
            (token, _shape(text, *span, is_known=token != self._unknown), span)
            for token, span in zip(encoded.ids, encoded.offsets, strict=True)
        ]


def _shape(text: str, start: int, end: int, *, is_known: bool) -> int:
    piece = text[start:end]
    if not is_known:
        return 2 * CASES + ord(piece[0]) % UNKNOWN_SHAPES
    if piece.islower():
        case = 0
    elif piece.isupper() and len(piece) > 1:
        case = 1
    elif piece.istitle():
        case = 2
    else:
        case = 3 if piece.isalpha() else 4
    follows_closely = start > 0 and not text[start - 1].isspace()
    return case + CASES * follows_closely
