"""The authority check: every rule in scope is looked at, however a search would rank it."""

from datetime import datetime
from functools import lru_cache, partial

import numpy as np

from custodian import clock
from custodian.authority.rules import Check, decide, has_words_of, unlike
from custodian.domain.errors import CustodianError, ModelError, StoreError
from custodian.domain.query import Query
from custodian.domain.record import Kind, Record
from custodian.inference import downloads
from custodian.inference.compact import copy_folder
from custodian.inference.models import as_model_error
from custodian.inference.protocols import Vectors
from custodian.recall.search.operations import search
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime
from custodian.store.database import DatabaseError

_COMPARED_CHARACTERS = 400
_SEARCHED = 5
# A search hit that is less alike than this is not worth explaining.
_RELEVANT = 0.25


def check(call: Call, action: str, scope: str | None = None, keywords: bool = False) -> Check:
    """Return whether an agent may do `action`, which is a sentence or a shell command.

    With `keywords` no model is loaded.
    """
    if not action.strip():
        raise CustodianError("The action is empty. Describe it in a sentence, or give the command.")
    rules = [r for r in call.reader.records(scope=scope, statuses=(), kinds=[Kind.RULE]) if not r.purged]
    now = clock.now().astimezone(call.runtime.settings.zone)
    if keywords:
        result = _by_words(action, rules, scope, now, "The daemon did not answer.")
    elif _awaits_download(call.runtime.models.embedder.name):
        result = _by_words(action, rules, scope, now, "The embedder is not downloaded yet. `custodian run` fetches it.")
    else:
        try:
            result = _by_meaning(call, action, rules, scope, now)
        except ModelError as error:
            result = _by_words(action, rules, scope, now, str(error))
    if call.agent and result.rule:
        call.runtime.tally.used([result.rule.id])
    return result


def _awaits_download(embedder: str) -> bool:
    """Return whether the embedder has yet to be downloaded.

    An agent that asks whether it may act cannot wait for that.
    """
    if embedder not in downloads.PINNED or copy_folder(embedder, "embedder").is_dir():
        return False
    return bool(downloads.missing([embedder]))


def _by_meaning(call: Call, action: str, rules: list[Record], scope: str | None, now: datetime) -> Check:
    vector = partial(_vector, call.runtime)

    def likeness(one: str, other: str) -> float:
        return float(np.dot(vector(one[:_COMPARED_CHARACTERS]), vector(other[:_COMPARED_CHARACTERS])))

    try:
        found = _found(call, action, scope)
    except (StoreError, DatabaseError) as error:
        # The rules are read from the records themselves, so they govern whatever state the index is in.
        return _warned(decide(action, rules, scope, now, likeness), f"Other records could not be searched. {error}")
    relevant = [r for r in found if likeness(action, r.text) >= _RELEVANT or has_words_of(r, action)]
    return decide(action, [*rules, *relevant], scope, now, likeness)


def _by_words(action: str, rules: list[Record], scope: str | None, now: datetime, why: str) -> Check:
    return _warned(decide(action, rules, scope, now, unlike), f"Rules were matched by their words only. {why}")


def _warned(result: Check, warning: str) -> Check:
    return result.model_copy(update={"warnings": [*result.warnings, warning]})


def _found(call: Call, action: str, scope: str | None) -> list[Record]:
    """Return what an agent would find, and might take for permission. Looking here does not count as use."""
    query = Query(text=action[:_COMPARED_CHARACTERS], k=_SEARCHED, scope=scope, fast=True)
    return [hit for hit in search(Call(call.runtime, call.reader), query).hits if hit.kind is not Kind.RULE]


@lru_cache(maxsize=8192)
def _vector(runtime: Runtime, text: str) -> Vectors:
    """Return a text's vector, which is cached because the same rules are compared with every action."""
    with as_model_error("embedder"):
        vector: Vectors = runtime.models.embedder.embed([text])[0]
    return vector
