"""The authority check: every rule in scope is looked at, however a search would rank it."""

from functools import lru_cache, partial

import numpy as np

from custodian import clock
from custodian.authority.rules import Check, decide, has_words_of
from custodian.domain.errors import CustodianError, ModelError
from custodian.domain.query import Query
from custodian.domain.record import Kind, Record
from custodian.inference.models import blaming
from custodian.inference.protocols import Vectors
from custodian.recall.search.searching import search
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime

# Longer than any command or request; what is longer still is refused, since reading half could miss the harm.
_LONGEST_ACTION = 100_000
_COMPARED_CHARACTERS = 400
_SEARCHED = 5
# Less alike than this, a search hit is not worth explaining.
_RELEVANT = 0.25


def check(call: Call, action: str, scope: str | None = None, keywords: bool = False) -> Check:
    """Whether an agent may do `action`, which is a sentence or a shell command. With `keywords` no model is loaded."""
    if not action.strip() or len(action) > _LONGEST_ACTION:
        raise CustodianError(f"The action is empty or too long. Describe it in at most {_LONGEST_ACTION:,} characters.")
    rules = [r for r in call.reader.records(scope=scope, statuses=(), kinds=[Kind.RULE]) if not r.purged]
    now, vector = clock.now().astimezone(call.runtime.settings.zone), partial(_vector, call.runtime)

    def likeness(one: str, other: str) -> float:
        return float(np.dot(vector(one[:_COMPARED_CHARACTERS]), vector(other[:_COMPARED_CHARACTERS])))

    try:
        if keywords:
            raise ModelError("The daemon did not answer.")
        found = _found(call, action, scope)
        relevant = [r for r in found if likeness(action, r.text) >= _RELEVANT or has_words_of(r, action)]
        result = decide(action, [*rules, *relevant], scope, now, likeness)
    except ModelError as error:
        result = decide(action, rules, scope, now, lambda *_: 0.0)
        warnings = [*result.warnings, f"Rules were matched by their words only. {error}"]
        result = result.model_copy(update={"warnings": warnings})
    if call.agent and result.rule:
        call.runtime.tally.used([result.rule.id])
    return result


def _found(call: Call, action: str, scope: str | None) -> list[Record]:
    """What an agent would find, and might take for permission. Looking here does not count as use."""
    query = Query(text=action[:_COMPARED_CHARACTERS], k=_SEARCHED, scope=scope, fast=True)
    return [hit for hit in search(Call(call.runtime, call.reader), query).hits if hit.kind is not Kind.RULE]


@lru_cache(maxsize=8192)
def _vector(runtime: Runtime, text: str) -> Vectors:
    """Kept, since the same rules are compared with every action."""
    with blaming("embedder"):
        vector: Vectors = runtime.models.embedder.embed([text])[0]
    return vector
