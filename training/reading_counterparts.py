"""The same words, once meant and once played, pasted or told in confidence.

In the corpus, a colourful or a delicate fact nearly always has one of those flags. Without these counterparts the
model takes "I am a nurse" for a role-play, whatever was said before it.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from custodian.domain.reading import as_spoken
from training.reading_corpus import Example

# Nobody could tell these flags from a plain sentence, without what came before it.
FLAGS_FROM_CONTEXT = set("qyz")
NOTHING_SAID = as_spoken([""])[0].context
# This is the share of the owner's own sentences that is also seen after a set-up.
SET_UP = 0.25
_PERSONAL = re.compile(r"(?i)(i|im|ive|my|we|our|she|he)\b")
_GIVES_ITSELF_AWAY = re.compile(
    r"(?i)[\"“?]|\b(if|imagin|suppos|pretend|hypothet|example|say|play|remember|memor|note|record|sav|forg|confiden"
    r"|between|keep|kept|file|stor|privat|secret|tell)"
)


def counterparts(spoken: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Each plain sentence that has such a flag comes again without it, and some others come again with one."""
    plain = [example for example in spoken if _is_plain(example)]
    flagged = [example for example in plain if _flags(example) & FLAGS_FROM_CONTEXT]
    meant = [example for example in plain if "o" in _flags(example) and not _flags(example) & FLAGS_FROM_CONTEXT]
    set_ups = [example for example in flagged if not example.statement.context.endswith(NOTHING_SAID)]
    for example in flagged:
        for context in (NOTHING_SAID, rng.choice(meant).statement.context):
            yield _as_meant(example, context)
    for example in rng.sample(meant, round(SET_UP * len(meant))):
        set_up = rng.choice(set_ups)
        assert example.line and set_up.line
        line = replace(example.line, flags=set_up.line.flags, importance=set_up.line.importance)
        yield Example(replace(example.statement, context=set_up.statement.context), example.roles, line)


def has_no_visible_reason(example: Example) -> bool:
    """Return whether only an earlier message, which the model is not given, explains the sentence's flag."""
    is_flagged = bool(_flags(example) & FLAGS_FROM_CONTEXT)
    return is_flagged and _is_plain(example) and example.statement.context == NOTHING_SAID


def _as_meant(example: Example, context: str) -> Example:
    assert example.line
    flags = "".join(sorted(_flags(example) - FLAGS_FROM_CONTEXT | {"o"}))
    line = replace(example.line, flags=flags, importance=2 if example.roles in "SR" else 1)
    return Example(
        replace(example.statement, context=context), "SHTRKN" if example.roles == "N" else example.roles, line
    )


def _is_plain(example: Example) -> bool:
    return bool(_PERSONAL.match(example.statement.text)) and not _GIVES_ITSELF_AWAY.search(example.statement.text)


def _flags(example: Example) -> set[str]:
    return set(example.line.flags if example.line else "")
