"""The owner's merging and splitting of entities. Reasons give ids and no names, so that a purge leaves none behind."""

from collections.abc import Mapping
from typing import Any

from custodian.domain.changes import Regroup
from custodian.domain.decision import OWNER, Decision, Logged
from custodian.domain.entity import Entity, name_key
from custodian.domain.errors import NotFoundError, RefusedError
from custodian.domain.record import new_id
from custodian.owner.decisions import enact
from custodian.runtime.process import Runtime
from custodian.store.entities import entity_index, lookup


def merge(runtime: Runtime, name: str, into: str, scope: str | None = None) -> Logged:
    """Make one entity part of another. Its names become aliases, and its relations keep their direction."""
    with runtime.writing() as writer:
        part, whole = (lookup.find(writer, given, scope, every_status=True) for given in (name, into))
        if part.id == whole.id:
            raise RefusedError(f"{name!r} and {into!r} are one entity already.")
        if part.scope != whole.scope:
            raise RefusedError(
                f"{name!r} is in the scope {part.scope} and {into!r} in {whole.scope}. Entities stay inside a scope."
            )
        do, undo = {"entity": part.id, "into": whole.id}, {"entity": part.id, "into": None}
        reason = f"The owner merged the entity {part.id} into {whole.id}."
        return enact(writer, _decision("entities-merged", reason, whole, do, undo))


def split(
    runtime: Runtime, name: str, alias: str | None = None, records: list[str] | None = None, scope: str | None = None
) -> Logged:
    """Make a new entity of one alias, of the mentions in some records, or of that alias in those records."""
    with runtime.writing() as writer:
        whole = lookup.find(writer, name, scope, every_status=True)
        chosen = _choose(whole, lookup.mentions_of(writer, whole), alias, records or [])
        mentions = [[record_id, entity_index.name_digest(writer, key)] for record_id, key in chosen]
        part = new_id("e")
        do = {"entity": part, "into": None, "scope": whole.scope, "type": whole.type, "mentions": mentions}
        reason = f"The owner split {len(chosen)} mention(s) off the entity {whole.id}, as {part}."
        return enact(writer, _decision("entity-split", reason, whole, do, {"entity": part, "into": whole.id}))


def _choose(
    whole: Entity, mentions: list[tuple[str, str]], alias: str | None, records: list[str]
) -> list[tuple[str, str]]:
    if not alias and not records:
        raise RefusedError("Say what to split off: an alias with --alias, or records with --record.")
    chosen = [(record_id, key) for record_id, key in mentions if not alias or key == name_key(alias)]
    if not chosen:
        raise NotFoundError(f"{whole.name} is not called {alias!r}. `custodian entities show` lists its aliases.")
    if strangers := set(records) - {record_id for record_id, _ in chosen}:
        raise NotFoundError(f"{', '.join(sorted(strangers))}: no such record names {alias or whole.name}.")
    chosen = [(record_id, key) for record_id, key in chosen if not records or record_id in records]
    if len(chosen) == len(mentions):
        raise RefusedError(f"That is every mention of {whole.name}, so there is nothing to split it from.")
    return chosen


def _decision(outcome: str, reason: str, whole: Entity, do: Mapping[str, Any], undo: Mapping[str, Any]) -> Decision:
    change = Regroup(do=dict(do), undo=dict(undo))
    return Decision(outcome=outcome, reason=reason, actor=OWNER, method=OWNER, scope=whole.scope, changes=[change])
