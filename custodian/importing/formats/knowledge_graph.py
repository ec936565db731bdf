"""Graphs: the reference MCP memory server's entities and relations, and the relations that mem0 lists."""

from collections.abc import Iterator, Mapping
from typing import Any

from custodian.domain.entity import SUBTYPES
from custodian.importing.source import Found, Source, with_subject

# The names of a relation's three parts. mem0 has two words for the last.
_RELATIONS = (
    ("from", "relationType", "to"),
    ("source", "relationship", "target"),
    ("source", "relationship", "destination"),
)
# An entity's type is free text. These are the usual words for Custodian's types.
_TYPE_OF = {name: name for name in SUBTYPES if name != "other"} | {
    "organization": "organisation",
    "company": "organisation",
    "location": "place",
    "city": "place",
    "server": "machine",
    "host": "machine",
    "software": "tool",
    "technology": "tool",
}


def recognises(entry: Mapping[str, Any]) -> bool:
    is_bare_relation = "text" not in entry and any(entry.keys() >= set(names) for names in _RELATIONS)
    return is_bare_relation or "entityType" in entry or "relationType" in entry


def read(source: Source, place: str, entry: Mapping[str, Any]) -> Iterator[Found]:
    def found(text: str, *about: str) -> Found:
        return Found(place, source.submission(text, about=list(about), tags=source.kept_together))

    if names := next((names for names in _RELATIONS if all(map(entry.get, names))), None):
        subject, relation, other = (_words(entry[name]) for name in names)
        yield found(f"{subject} {relation.lower() if relation.isupper() else relation} {other}.", subject, other)
        return
    observations = entry.get("observations") or []
    if not entry.get("name") or not isinstance(observations, list):
        fault = "It is neither an entity with a name and a list of observations, nor a whole relation."
        yield Found(place, fault=fault)
        return
    name, sort = _words(entry["name"]), _words(entry.get("entityType") or "")
    if sort:
        declared = _TYPE_OF.get(sort.lower())
        about = f"{declared}:{name}" if declared else name
        yield found(f"{name} is {'an' if sort[0].lower() in 'aeiou' else 'a'} {sort}.", about)
    yield from (found(with_subject(str(said), name), name) for said in observations if str(said).strip())


def _words(name: object) -> str:
    return " ".join(str(name).replace("_", " ").split())
