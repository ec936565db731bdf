"""From the reading model's output, a row of numbers for each token, to a `Reading`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from custodian.domain.reading import InContext, Name, NameRelation, Reading
from custodian.inference.original import Output, softmax
from custodian.inference.reading import layout
from custodian.inference.reading.layout import Tokens

# Below these probabilities a word is no name, and a relation is not reported.
LEAST_NAME, LEAST_RELATION = 0.5, 0.4
# A list of many names states no relation between them, and would cost the square of their number.
MOST_RELATED_NAMES = 12


@dataclass(frozen=True)
class _Mention:
    name: Name
    first_token: int
    in_text: bool


def decode(statement: InContext, tokens: Tokens, output: Output) -> Reading:
    """Turn the model's output into a reading.

    Its names are those in the text, and those in its headings that it relates to one of them.
    """
    whole = output[0]
    mentions = {mention.name.text.lower(): mention for mention in _mentions(statement, tokens, output)}
    relations = tuple(_relations(list(mentions.values())[-MOST_RELATED_NAMES:], output))
    related = {name for relation in relations for name in (relation.subject, relation.object)}
    in_order = sorted(mentions.values(), key=lambda mention: mention.first_token)
    return Reading(
        roles=dict(zip(layout.ROLES, softmax(whole[layout.ROLE]).tolist(), strict=True)),
        importance=float(_sigmoid(whole[layout.IMPORTANCE])),
        names=tuple(mention.name for mention in in_order if mention.in_text or mention.name.text in related),
        relations=relations,
        **dict(zip(layout.FLAGS, _sigmoid(whole[layout.FLAG]).tolist(), strict=True)),
    )


def _mentions(statement: InContext, tokens: Tokens, output: Output) -> Iterator[_Mention]:
    boundaries = softmax(output[:, layout.BOUNDARY])
    for run in _runs(statement, tokens, boundaries):
        in_text = tokens.parts[run[0]] % 2 == 1
        text = (statement.text if in_text else statement.context)[tokens.spans[run[0]][0] : tokens.spans[run[-1]][1]]
        if any(map(str.isalpha, text)):
            kind = layout.NAME_TYPES[int(output[run, layout.NAME_TYPE].sum(0).argmax())]
            certainty = 1 - float(boundaries[run, layout.OUTSIDE].mean())
            yield _Mention(Name(text.strip("-_/,.:*`("), kind, certainty), run[0], in_text)


def _runs(statement: InContext, tokens: Tokens, boundaries: Output) -> list[list[int]]:
    """Return the tokens of each name. A word is in a name whole or not at all."""
    runs: list[list[int]] = []
    outside = boundaries[:, layout.OUTSIDE].tolist()
    for word in _words(statement, tokens):
        if sum(outside[token] for token in word) / len(word) > 1 - LEAST_NAME:
            continue
        continues = boundaries[word[0], layout.CONTINUES] > boundaries[word[0], layout.BEGINS]
        if continues and runs and runs[-1][-1] == word[0] - 1:
            runs[-1] += word
        else:
            runs.append(word)
    return runs


def _words(statement: InContext, tokens: Tokens) -> list[list[int]]:
    """Group tokens into runs of letters and digits.

    What was said before is left out, since the model was never trained on names there.
    """
    words: list[list[int]] = []
    for index, ((start, end), part) in enumerate(zip(tokens.spans, tokens.parts, strict=True)):
        if start == end or (statement.spoken and part % 2 == 0):
            continue
        text = statement.text if part % 2 else statement.context
        if start > 0 and tokens.spans[index - 1][1] == start and text[start - 1 : start + 1].isalnum():
            words[-1].append(index)
        else:
            words.append([index])
    return words


def _relations(mentions: list[_Mention], output: Output) -> Iterator[NameRelation]:
    for subject, other in permutations(mentions, 2):
        products = output[subject.first_token, layout.SUBJECT] * output[other.first_token, layout.OBJECT]
        chances = softmax(products.reshape(-1, layout.RELATION_WIDTH).sum(-1))
        best = int(chances.argmax())
        if best and chances[best] >= LEAST_RELATION and (subject.in_text or other.in_text):
            yield NameRelation(subject.name.text, layout.RELATIONS[best], other.name.text, float(chances[best]))


def _sigmoid(logits: Output) -> Output:
    chances: Output = (1 + np.tanh(logits / 2)) / 2
    return chances
