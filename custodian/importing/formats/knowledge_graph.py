"""The file of the reference MCP memory server: entities with observations, and relations between them."""

from collections.abc import Iterator, Mapping
from typing import Any

from custodian.importing.source import Found, Source


def recognises(entry: Mapping[str, Any]) -> bool:
    return "entityType" in entry or "relationType" in entry


def read(source: Source, place: str, entry: Mapping[str, Any]) -> Iterator[Found]:
    if all(entry.get(name) for name in ("from", "relationType", "to")):
        text = " ".join(_words(entry[name]) for name in ("from", "relationType", "to")) + "."
        yield Found(place, source.submission(text, about=[_words(entry["from"]), _words(entry["to"])]))
        return
    observations = entry.get("observations") or []
    if not entry.get("name") or not isinstance(observations, list):
        yield Found(
            place, fault="It is neither an entity with a name and a list of observations, nor a whole relation."
        )
        return
    name, sort = _words(entry["name"]), _words(entry.get("entityType") or "")
    # An observation leaves out its subject: "Speaks fluent Spanish".
    texts = [str(o) if name.casefold() in str(o).casefold() else f"{name}: {o}" for o in observations if str(o).strip()]
    what = [f"{name} is {'an' if sort[0].lower() in 'aeiou' else 'a'} {sort}."] if sort else []
    yield from (Found(place, source.submission(text, about=[name])) for text in (*what, *texts))


def _words(name: object) -> str:
    return str(name).replace("_", " ").strip()
