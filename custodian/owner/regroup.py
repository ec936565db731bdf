"""The owner's changes to entities. Reasons give ids and no names, so that a purge leaves none behind."""

from collections.abc import Mapping
from typing import Any

from custodian.domain.changes import Regroup
from custodian.domain.decision import OWNER, Decision, Logged
from custodian.domain.entity import Entity, Subtype, name_key
from custodian.domain.errors import NotFoundError, RefusedError
from custodian.domain.record import new_id
from custodian.owner.decisions import enact
from custodian.runtime.process import Runtime
from custodian.store.entities import grouping, lookup
from custodian.store.writer import Writer
from custodian.text.secrets.masking import mask

LONGEST_NAME = 100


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
        mentions = [[record_id, grouping.name_digest(writer, key)] for record_id, key in chosen]
        part = new_id("e")
        do = {"entity": part, "into": None, "scope": whole.scope, "type": whole.subtype, "mentions": mentions}
        reason = f"The owner split {len(chosen)} mention(s) off the entity {whole.id}, as {part}."
        return enact(writer, _decision("entity-split", reason, whole, do, {"entity": part, "into": whole.id}))


def rename(runtime: Runtime, name: str, to: str, scope: str | None = None) -> Logged:
    """Show an entity under another name. The names that records use stay as its aliases."""
    to = " ".join(to.split())
    if not name_key(to) or len(to) > LONGEST_NAME or mask(to) != to or not to.isprintable():
        raise RefusedError(f"A name has 1 to {LONGEST_NAME} printable characters, and holds no secret.")
    with runtime.writing() as writer:
        entity = lookup.find(writer, name, scope, every_status=True)
        if to == entity.name:
            raise RefusedError(f"It is called {to!r} already.")
        label = grouping.keep_label(writer, entity.id, to)
        return _set(writer, "entity-renamed", f"The owner renamed the entity {entity.id}.", entity, label=label)


def retype(runtime: Runtime, name: str, to: Subtype, scope: str | None = None) -> Logged:
    """Say what an entity is. No later record changes that."""
    with runtime.writing() as writer:
        entity = lookup.find(writer, name, scope, every_status=True)
        reason = f"The owner changed the type of the entity {entity.id} from {entity.subtype} to {to}."
        return _set(writer, "entity-retyped", reason, entity, type=to, typed_by="owner")


def dismiss(runtime: Runtime, name: str, scope: str | None = None) -> Logged:
    """Say that a name is no entity, now or in later records. The records themselves stay."""
    with runtime.writing() as writer:
        entity = lookup.find(writer, name, scope, every_status=True)
        return _set(writer, "entity-dismissed", f"The owner dismissed the entity {entity.id}.", entity, dismissed=1)


def _set(writer: Writer, outcome: str, reason: str, entity: Entity, **fields: object) -> Logged:
    before = grouping.fields_of_members(writer, entity.id, list(fields))
    return enact(writer, _decision(outcome, reason, entity, {"set": dict.fromkeys(before, fields)}, {"set": before}))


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
