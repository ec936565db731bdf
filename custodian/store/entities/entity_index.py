"""Keeps entities and relations in step with records.

A record's sightings are stored with it, and it is tied to the names that are believed by then. `advance` later weighs
the names whose evidence has grown, and goes back to the records that hold a newly believed one.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from custodian.domain import entity
from custodian.domain.names import evidence
from custodian.domain.names.occurrences import occurrences
from custodian.domain.names.relations import Relation, relations_in
from custodian.domain.names.sightings import DECLARED, MOST_NAMES, STATED, Sighting, Source, declared_in, read_in
from custodian.domain.owner import Owner
from custodian.domain.record import Record
from custodian.domain.statement import Statement
from custodian.store import statements
from custodian.store.database import get_meta, scalar, set_meta
from custodian.store.entities import grouping, mentions, names
from custodian.store.reader import Reader
from custodian.text.names.spelling import folded, words_of

# Format 1 related entities that were merely named together. Such rows stay for undo, and are shown nowhere.
NAMED_TOGETHER = "mentioned_with"

_EDITION = "entities_edition"
# A step is this small so that it does not keep the writer from the inbox.
_NAMES_AT_ONCE, _RECORDS_AT_ONCE = 32, 48


def add(writer: Reader, record: Record) -> None:
    """Tie a record to its entities. This is for a new record, or one whose `about` has changed."""
    _note_and_link(writer, record, statements.of(writer, [record])[record.id])


def add_reading(writer: Reader, record: Record, read: Sequence[Statement]) -> None:
    _note_and_link(writer, record, read)
    sighted = {one.key for one in names.sighted_in(writer, record)}
    held = {folded(word.text) for word in words_of(record.text)} | mentions.of_record(writer, record.n).keys()
    names.count_as_seen(writer, record.scope, held - sighted)


def remove(writer: Reader, record: Record) -> None:
    """Untie a record, and erase the names that only it stated."""
    mentions.untie(writer, record.n, mentions.of_record(writer, record.n))
    names.note(writer, record, [], list(Source))


def advance(writer: Reader, owner: Owner) -> None:
    """Do a little of what `names.has_work` reports."""
    names.adopt_earlier(writer)
    if due := names.due(writer, _NAMES_AT_ONCE):
        for name in due:
            _weigh(writer, name, owner)
    else:
        records = [record for record in names.take_from_queue(writer, _RECORDS_AT_ONCE) if not record.purged]
        read = statements.of(writer, records)
        for record in records:
            _note_and_link(writer, record, read[record.id])
        for scope in {record.scope for record in records}:
            _join_the_owners_names(writer, scope, owner)
    set_meta(writer.db, _EDITION, str(edition(writer) + 1))


def edition(reader: Reader) -> int:
    """Return a number that grows whenever entities may have changed without a decision."""
    return int(get_meta(reader.db, _EDITION) or 0)


def known_types(reader: Reader, record: Record) -> dict[str, str]:
    """Return the type of each entity that a stored record names, by casefolded name."""
    sql = """
        SELECT name.name, kin.type FROM records r
        JOIN entity_mentions m ON m.record_n = r.n
        JOIN entity_names name ON name.entity_n = m.entity_n AND name.key = m.key
        JOIN entities e ON e.n = m.entity_n JOIN entities kin ON kin.root = e.root
        WHERE r.id = ?
    """
    types: dict[str, list[str]] = {}
    for name, kind in reader.db.conn.execute(sql, [record.id]):
        types.setdefault(name.casefold(), []).append(kind)
    return {name: entity.best_type(kinds) for name, kinds in types.items()}


def records_naming(reader: Reader, name: str) -> list[int]:
    """Return the numbers of the records, of any scope and status, that name an entity by this or any other of its
    names.
    """
    sql = """
        SELECT DISTINCT record_n FROM entity_mentions WHERE entity_n IN (
            SELECT n FROM entities WHERE root IN (
                SELECT root FROM entities WHERE id = :id
                UNION SELECT root FROM entity_names JOIN entities ON n = entity_n WHERE first = :first AND key = :key
                UNION SELECT root FROM entity_labels JOIN entities ON n = entity_n AND label = digest WHERE key = :key
            )
        )
    """
    key = entity.name_key(name)
    return [n for (n,) in reader.db.conn.execute(sql, {"id": name, "first": key.partition(" ")[0], "key": key})]


def _note_and_link(writer: Reader, record: Record, read: Sequence[Statement]) -> None:
    """Note a record's names, and tie it to their entities.

    Without a reading, as after a reindex, the record keeps what an earlier one found.
    """
    sources = list(Source) if read else DECLARED
    names.note(writer, record, [*declared_in(record), *read_in(record, read)], sources)
    sightings = [one for one in names.sighted_in(writer, record) if one.source is not Source.SHAPE]
    believed = partial(names.believed, writer, record.scope)
    found = occurrences(
        record.text, partial(names.first_words, writer, record.scope), believed, {one.key for one in sightings}
    )
    declared = [one.key for one in sightings if one.source is Source.ABOUT]
    keys = list(dict.fromkeys([*declared, *(one.key for one in found), *(one.key for one in sightings)]))
    tied = _tie(writer, record, keys, sightings)
    _join_aliases(writer, sightings, tied)
    if read:
        types = {key: grouping.subtype(writer, n) for key, n in tied.items()}
        _relate(writer, record, relations_in(record, read, found, types))


def _tie(writer: Reader, record: Record, keys: list[str], sightings: list[Sighting]) -> dict[str, int]:
    """Tie the record to those keys that are believed, and return the entity of each. Earlier ties stay as they are."""
    tied = mentions.of_record(writer, record.n)
    known = names.believed(writer, record.scope, [*keys, *tied])
    gone = (tied.keys() & known.keys()) - set(keys)
    mentions.untie(writer, record.n, [key for key in gone if not grouping.is_split_off(writer, tied[key])])
    stated = {one.key: one.type for one in sightings if one.source in STATED and one.type}
    guessed = {one.key: one.type for one in sightings if one.source is Source.MODEL}
    wanted = [key for key in keys if key in known][:MOST_NAMES]
    shared = {key: len(mentions.named(writer, record.scope, key)) > 1 for key in wanted if key not in tied}
    # Full names and those that mean only one entity come first, because they help to tell whom the others mean.
    for key in sorted(shared, key=lambda key: (shared[key], " " not in key)):
        guess = (shared[key] and guessed.get(key)) or known[key].type
        tied[key] = mentions.resolve(writer, record.scope, key, stated.get(key, ""), guess, set(tied.values()))
        mentions.tie(writer, record.n, key, known[key].name, tied[key])
    return {key: tied[key] for key in wanted}


def _join_aliases(writer: Reader, sightings: list[Sighting], tied: Mapping[str, int]) -> None:
    for one in sightings:
        alias, title = tied.get(one.key), tied.get(one.alias_of)
        if alias and title and alias != title and not grouping.is_the_owners(writer, alias):
            grouping.point(writer, alias, title)


def _join_the_owners_names(writer: Reader, scope: str, owner: Owner) -> None:
    """Merge the entities of the owner's names.

    Their first name is left to the usual rule, since someone else may share it.
    """
    spelt = filter(None, (owner.name, *owner.aliases))
    found = [one for name in spelt for one in mentions.named(writer, scope, entity.name_key(name))[:1]]
    for one in found:
        mentions.state_type(writer, one, "person")
        if one.n != found[0].n and not grouping.is_the_owners(writer, one.n):
            grouping.point(writer, one.n, found[0].n)


def _relate(writer: Reader, record: Record, relations: Sequence[Relation]) -> None:
    writer.db.conn.execute("DELETE FROM entity_relations WHERE record_n = ? AND type != ?", [record.n, NAMED_TOGETHER])
    rows = [(record.n, *relation) for relation in relations]
    writer.db.conn.executemany("INSERT OR REPLACE INTO entity_relations VALUES (?, ?, ?, ?, ?, ?)", rows)


def _weigh(writer: Reader, name: names.Name, owner: Owner) -> None:
    sightings = names.sightings_of(writer, name)
    if owner.is_called(name.name):
        sightings.append(Sighting(name.name, Source.LABEL, "person"))
    begins_a_name = bool(names.full_names(writer, name.scope, name.key))
    spelt = evidence.usual_spelling(name.name, sightings)
    usage = evidence.usage_of(spelt, names.excerpts(writer, name))
    verdict = evidence.weigh(spelt, sightings, usage, believed=name.believed, begins_a_name=begins_a_name)
    entities = mentions.named(writer, name.scope, name.key)
    if any(grouping.is_the_owners(writer, one.n) for one in entities):
        verdict = verdict._replace(believed=True)
    names.settle(writer, name, verdict)
    for one in entities:
        _follow(writer, name, one, verdict)
    if verdict.believed and not (name.believed and name.weighed and name.type == verdict.type):
        names.queue_holders(writer, name)
        if verdict.type == "person" and " " in name.key:
            names.make_due(writer, name.scope, name.key.partition(" ")[0])


def _follow(writer: Reader, name: names.Name, one: entity.Known, verdict: evidence.Verdict) -> None:
    """Bring an entity that has this name into line with the verdict."""
    dismissed = scalar(writer.db, "SELECT dismissed FROM entities WHERE n = ?", [one.n])
    mentions.set_hidden(writer, one.n, name.key, hidden=dismissed or not verdict.believed)
    if not verdict.believed:
        return
    sql = "UPDATE entity_names SET name = ? WHERE entity_n = ? AND key = ?"
    writer.db.conn.execute(sql, [verdict.name, one.n, name.key])
    kind = one.type
    if not one.typed_by:
        # Only its own records vote, so that a project called Juno does not make a project of the niece.
        for_a_person = evidence.FULL_NAME_VOTES if names.full_names(writer, name.scope, name.key) else 0
        kind = evidence.type_of(names.sightings_for(writer, one.n), for_a_person) or verdict.type or kind
        writer.db.conn.execute("UPDATE entities SET type = ? WHERE n = ?", [kind, one.n])
    if not dismissed and not grouping.is_the_owners(writer, one.n):
        other = mentions.same_as(writer, name.scope, name.key, kind)
        if other and other.root != one.root and not other.split_off and (other.n < one.n or " " not in name.key):
            grouping.point(writer, one.n, other.n)
