"""Links an entity that has no relation to one that a record names with it. The link claims no more than that."""

from custodian.domain.decision import quote
from custodian.domain.record import Status
from custodian.store.entities import entity_index
from custodian.store.queries import reflection as store
from custodian.upkeep.reflection.night import Night, decided


def link_lone_entities(night: Night) -> None:
    for batch in night.changed("linking"):
        with night.runtime.writing() as writer:
            for record in writer.by_ids(record.id for record in batch).values():
                named = [entity_id for entity_id, _, _ in store.named_in(writer, record)]
                if record.status is not Status.ACTIVE or len(named) < 2:
                    continue
                # Each other name is linked with the first, which is usually the subject.
                first, *others = named
                lone = [other for other in others if store.is_lone(writer, other)]
                if not lone and store.is_lone(writer, first):
                    lone = others[:1]
                if lone and not store.overruled(writer, record.id, "linked"):
                    changes = [entity_index.link_change(first, other, record.id) for other in lone]
                    reason = f"Linked entities that are named together in {quote(record)}."
                    night.apply(writer, decided("linked", reason, record, changes, "named-together"))
