"""An LLM's rewording of the sentences that the reading model is unsure of. It is kept only if its turn supports it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from custodian.domain.record import Basis, Kind
from custodian.inference.llm.base import NonsenseError
from custodian.inference.models import as_model_error
from custodian.inference.protocols import Judge, Llm
from custodian.intake.extraction.facts import Fact

# The judge must give at least this probability that the turn supports the fact. Below it, a model has usually added
# something.
_SUPPORTED = 0.8
# A question this size, with its reply, fits a small model's context.
_STATEMENTS_AT_ONCE = 8
_PASSING = "passing"
_ITEM = {
    "type": "object",
    "properties": {
        "n": {"type": "integer"},
        "kind": {"enum": [_PASSING, Kind.PROFILE.value, Kind.FACT.value, Kind.RULE.value]},
        "fact": {"type": "string"},
    },
    "required": ["n", "kind", "fact"],
}
# A bound on the list ends a small model's loop long before the limit on tokens would.
_FACTS_PER_STATEMENT = 2
_NOT_ALONE = re.compile(r"^(?:It|This|That|They|He|She)\b|\b(?:I|[Mm]y|[Ww]e|[Oo]ur|[Yy]ou)\b|\?$")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class UnsureSentence:
    """A sentence of the owner's, and the one before it in its turn, which may say who "she" is."""

    text: str
    before: str = ""


def ask(statements: Sequence[UnsureSentence], llm: Llm, judge: Judge) -> list[tuple[int, Fact]]:
    """Return the supported facts, each with the index of its statement."""
    claims = [
        (start + n, fact)
        for start in range(0, len(statements), _STATEMENTS_AT_ONCE)
        for n, fact in _claims(statements[start : start + _STATEMENTS_AT_ONCE], llm)
    ]
    pairs = [(f"The owner said: {statements[n].before} {statements[n].text}", fact.text) for n, fact in claims]
    with as_model_error("judge"):
        support = judge.entails(pairs) if pairs else []
    return [claim for claim, probability in zip(claims, support, strict=True) if probability >= _SUPPORTED]


def _claims(statements: Sequence[UnsureSentence], llm: Llm) -> list[tuple[int, Fact]]:
    listed = [
        {"n": n, **({"before": s.before} if s.before else {}), "said": s.text} for n, s in enumerate(statements, 1)
    ]
    facts = {"type": "array", "items": _ITEM, "maxItems": _FACTS_PER_STATEMENT * len(statements)}
    schema = {"type": "object", "properties": {"facts": facts}, "required": ["facts"]}
    try:
        reply = llm.ask("extract", {"statements": listed}, schema)
    except NonsenseError:
        if len(statements) == 1:
            return []  # Asking again would give the same, and the turn itself is kept.
        return [(n, fact) for n, statement in enumerate(statements) for _, fact in _claims([statement], llm)]
    claims = []
    for item in reply["facts"]:
        n, text = item["n"] - 1, " ".join(item["fact"].split())
        if item["kind"] == _PASSING or not 0 <= n < len(statements) or not text or _NOT_ALONE.search(text):
            continue
        said = statements[n]
        # The judge is weak on numbers, so none may be invented, and they are checked by the letter.
        if set(_NUMBER.findall(text)) <= set(_NUMBER.findall(f"{said.before} {said.text}")):
            # A guessed rule is kept as a fact, so that it does not fill the review.
            kind = Kind.PROFILE if item["kind"] == Kind.PROFILE else Kind.FACT
            claims.append((n, Fact(text, kind, Basis.IMPLIED, personal=kind is Kind.PROFILE, own_words=False)))
    return claims
