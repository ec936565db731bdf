"""Where one record gives reason to take some words for a name. One sighting proves little: evidence.py weighs them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import islice, pairwise
from typing import NamedTuple

from custodian.domain.entity import SUBTYPES
from custodian.domain.reading import Name
from custodian.domain.record import CURATED, Kind, Record
from custodian.domain.statement import Statement, heading_of
from custodian.text.names import lexicon
from custodian.text.names.spelling import (
    MOST_CHARACTERS,
    can_be_a_name,
    is_abbreviation,
    is_coined,
    is_mid_sentence,
    is_ordinary,
    name_key,
    prose,
    words_of,
)
from custodian.text.owner import is_owner

# A list of hundreds of names says little about any one of them.
MOST_NAMES = 64

LINK = re.compile(r"(?<!!)\[\[(?:[^\[\]|#\n]*/)?(?P<name>[^\[\]|#/\n]+)(?:[|#][^\[\]\n]*)?\]\]")
_PROPERTY = re.compile(r"(?im)^(?:- )?(?P<label>alias(?:es)?|aka|type|kind|category)::? +(?P<values>.+)$")
_HOST = re.compile(rf"(?im)^ ?(?:- )?(?:host|server|machine)::? +{LINK.pattern} *$")
# These few words say outright what the name after them is.
_TYPE_BY_LABEL = {"project": "project", "host": "machine", "hostname": "machine"} | dict.fromkeys(
    lexicon.RELATIVES, "person"
)
_TYPE_BY_FOLDER = {"people": "person", "persons": "person", "hosts": "machine", "servers": "machine"} | {
    f"{subtype}s": subtype for subtype in SUBTYPES if subtype != "other"
}
# A number belongs to the name before it, unless it counts what follows, as in "gave Heron 3 days".
_NUMBER = re.compile(r" (?:\d{1,3}|[A-HJ-Z])(?![\w%]|[.,:/-]\w)(?! (?!(?:i|wa|ha|doe|run|use|need|a)s\b)[a-z]+s\b)")
# A version is a state of the thing, and no part of its name.
_VERSION = re.compile(r" (?:v\d[\d.]*|\d+(?:\.\d+)+)$")
# With a number, these only count the parts of something.
_COUNTED = lexicon.word_set("step phase stage tier level layer round day week session part batch option table section")
_THE_PROJECT = re.compile(r"\b[Tt]he ([A-Z][a-z]{2,30}) project\b")
_NOT_A_PERSON = re.compile(r"[A-Z][A-Z-]{2,}|[a-z]+ [A-Z].*|[\w-]{2,}(?:\.[\w-]{2,})+|.*(?:_| is | of | the ).*")
# A function's path, a host's address or an environment variable.
_IDENTIFIER = re.compile(
    r"(?=.*_)(?=.*\w\.[a-z_]).*|[a-z\d-]+(?:\.[a-z-]+){2,}|[A-Z_]+_(?:KEY|TOKEN|URL|PATH|DIR|HOME|SECRET|ID)"
)
_AS_AN_ADJECTIVE = re.compile(r"-(?:based|native|only|compatible|style|backed|powered|ready|specific|like|side)$")
# A memory file's entry that defines a name, as "**Heron** — the archive" does.
_DEFINED = re.compile(r" ?\*\*(?P<name>[^*\n]{2,40})\*\*[^\w\n]{0,4} [—–-] ")
_ABBREVIATED = re.compile(r"(?P<words>(?:[A-Z][a-z]+ ){2,5})\((?P<short>[A-Z]{2,5})\)")
_CODE = re.compile(r"[A-Z][A-Za-z]*-?\d[\w-]*")
_RUN = re.compile(r"(?<![\w.-])[A-Z]\w{1,30}+(?: [A-Z]\w{1,30}+)++(?![.-]\w)")
_KNOWN_IF_CAPITAL = lexicon.TOOLS_IF_CAPITAL | lexicon.AI_MODELS


class Source(StrEnum):
    ABOUT = "about"  # The sender declared it.
    LABEL = "label"  # It has a label, as in "Project Heron", "the host alder", or a note's `type`.
    LINK = "link"  # It is a wiki link, a note's alias, or the title of a note that has properties.
    TITLE = "title"  # It is a note's title.
    DEFINED = "defined"  # "**Heron** — the archive", or "Mail Relay Service (MRS)".
    MODEL = "model"
    SHAPE = "shape"  # It is spelt like a name.


DECLARED = (Source.ABOUT, Source.LABEL, Source.LINK, Source.TITLE, Source.DEFINED)
# A type from these sources is stated, not guessed.
STATED = (Source.ABOUT, Source.LABEL)


class Sighting(NamedTuple):
    """One reason to take some words for a name. `type` is one of `SUBTYPES`, or empty if the source does not tell."""

    name: str
    source: Source
    type: str = ""
    certainty: float = 1.0
    alias_of: str = ""

    @property
    def key(self) -> str:
        return name_key(self.name)


def declared_in(record: Record) -> list[Sighting]:
    """Return the names that the sender or the note's author declares. This needs no model."""
    body = record.text[heading_of(record).end : MOST_CHARACTERS]
    declared = [*_about(record.about), *_of_a_note(record), *_linked(record.text), *_labelled(body)]
    return _distinct(_with_first_names([*declared, *_defined(record, body)]))


def read_in(record: Record, statements: Sequence[Statement]) -> list[Sighting]:
    """Return the names that the reading model found, and the words that are spelt like names.

    In a heading every word may have a capital, so only a spelling such as "InkWell" or "Phase D" counts there.
    """
    if not statements:
        return []
    by_model = (found for said in statements for name in said.reading.names for found in _by_model(name, said.text))
    text, start = prose(record.text), statements[0].start
    in_headings = (one for one in _by_shape(text[:start]) if is_coined(one.name))
    surest_first = sorted(by_model, key=lambda one: -one.certainty)
    return _distinct([*_with_first_names(surest_first), *_by_shape(text[start:]), *_runs(text[start:]), *in_headings])


def whole_name(name: str, text: str) -> str:
    """Widen a name that the model found to what the text has: the whole of an identifier that it cut, and a number that
    follows.
    """
    found = re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text)
    words = [word for word in words_of(text) if found and word.start < found.end() and found.start() < word.end]
    return text[words[0].start : words[-1].end] if words else ""


def is_a_known_tool(name: str) -> bool:
    return name.lower() in lexicon.TOOLS or (name.lower() in _KNOWN_IF_CAPITAL and not name.islower())


def title_of(record: Record) -> str:
    """Return the title of the note that this is a passage of, or nothing."""
    is_a_note = record.kind is Kind.DOCUMENT
    return heading_of(record).of(record.text).partition(" > ")[0] if is_a_note else ""


def _distinct(sightings: Iterable[Sighting]) -> list[Sighting]:
    first: dict[tuple[str, Source], Sighting] = {}
    for sighting in sightings:
        if len(first) < 2 * MOST_NAMES and sighting.key and not is_owner(sighting.name):
            first.setdefault((sighting.key, sighting.source), sighting)
    return list(first.values())


def _with_first_names(sightings: list[Sighting]) -> list[Sighting]:
    """Add the first name of each full name, so that "Runa" is sought once Runa Eklund is known."""
    full = [one for one in sightings if one.type == "person" and " " in one.key]
    firsts = [one.name.split()[-len(one.key.split())] for one in full if len(one.name.split()) >= len(one.key.split())]
    return [*sightings, *(Sighting(first, Source.SHAPE) for first in firsts if can_be_a_name(first))]


def _about(about: Sequence[str]) -> Iterator[Sighting]:
    """Yield the names in a record's `about`. An entry may give its type, as in "machine:alder"."""
    for entry in about[:MOST_NAMES]:
        label, _, rest = entry.partition(":")
        kind = label.strip().lower() if rest and label.strip().lower() in SUBTYPES else ""
        if "[secret]" not in entry:
            yield Sighting(" ".join((rest if kind else entry).split()), Source.ABOUT, kind)


def _of_a_note(record: Record) -> Iterator[Sighting]:
    if not _is_worded_like_a_name(title := title_of(record)):
        return
    folders = reversed((record.folder or "").lower().split("/")[:-1])
    filed_as = next(filter(None, map(_TYPE_BY_FOLDER.get, folders)), "")
    yield Sighting(title, Source.TITLE)
    if filed_as:
        yield Sighting(title, Source.LABEL, filed_as)
    if re.search(r"(?m)^(?:- )?[\w ]{1,24}::? +\[\[", record.text[:MOST_CHARACTERS]):
        yield Sighting(title, Source.LINK)
    for found in _PROPERTY.finditer(record.text[:MOST_CHARACTERS]):
        values = [value.strip(" []\"'") for value in found["values"].split(",")]
        if not found["label"].lower().startswith("a"):
            yield from (Sighting(title, Source.LABEL, value.lower()) for value in values if value.lower() in SUBTYPES)
            continue
        yield Sighting(title, Source.LINK)
        yield from (Sighting(value, Source.LINK, alias_of=name_key(title)) for value in values if can_be_a_name(value))


def _linked(text: str) -> Iterator[Sighting]:
    names = (link["name"].strip() for link in islice(LINK.finditer(text[:MOST_CHARACTERS]), MOST_NAMES))
    return (Sighting(name, Source.LINK) for name in names if _is_worded_like_a_name(name))


def _is_worded_like_a_name(title: str) -> bool:
    """Return whether a title could be a name, as "How to prune", "meeting_notes" and "2026-03-02 standup" could not."""
    parts = [part for part in title.split() if part not in lexicon.PARTICLES]
    is_one_word = len(parts) == 1 and "_" not in title and title.count("-") < 2
    has_capitals = len(parts) > 1 and not any(part[0].islower() for part in parts)
    return can_be_a_name(title) and title[0].isalpha() and (is_one_word or has_capitals)


def _by_model(name: Name, text: str) -> Iterator[Sighting]:
    whole = whole_name(name.text, text).removeprefix("Project ")
    whole = _AS_AN_ADJECTIVE.sub("", _VERSION.sub("", whole))
    if name.type in ("project", "machine", "agent") and whole and not whole[-1].isdigit():
        whole += _number_after(text, text.find(whole) + len(whole))
    if can_be_a_name(whole) and not _IDENTIFIER.fullmatch(whole):
        yield Sighting(whole, Source.MODEL, _checked_type(whole, name.type), name.certainty)


def _checked_type(name: str, kind: str) -> str:
    """Return the model's type for a name, unless the name is well known or its spelling speaks against that."""
    if is_a_known_tool(name) and not (kind == "person" and name.lower() in lexicon.GIVEN_NAMES):
        return "tool"
    if not lexicon.HARDWARE.isdisjoint(name.lower().split()):
        return "machine"
    if kind in ("person", "organisation", "place") and _CODE.fullmatch(name.replace(" ", "")):
        return "project"
    return "project" if kind == "person" and _NOT_A_PERSON.fullmatch(name) else kind


def _defined(record: Record, body: str) -> Iterator[Sighting]:
    """Find the name that an entry of a memory file defines, and the abbreviations that any text explains."""
    found = _DEFINED.match(body.removeprefix(":")) if CURATED in record.tags and record.kind is Kind.FACT else None
    if found and _is_worded_like_a_name(found["name"]) and not is_ordinary(found["name"]):
        yield Sighting(found["name"], Source.DEFINED)
    for found in islice(_ABBREVIATED.finditer(body), MOST_NAMES):
        short = found["short"]
        words = found["words"].split()[-len(short) :]
        if "".join(word[0] for word in words) == short and short.lower() not in lexicon.JARGON:
            yield Sighting(short, Source.DEFINED)
            yield Sighting(" ".join(words), Source.DEFINED, alias_of=name_key(short))


def _number_after(text: str, end: int) -> str:
    return number[0] if (number := _NUMBER.match(text, end)) else ""


def _labelled(text: str) -> Iterator[Sighting]:
    hosts = (found["name"].strip() for found in islice(_HOST.finditer(text), MOST_NAMES))
    yield from (Sighting(host, Source.LABEL, "machine") for host in hosts if _can_be_a_machine(host))
    yield from (Sighting(found[1], Source.LABEL, "project") for found in _THE_PROJECT.finditer(text))
    words = words_of(text)
    for index, (label, word) in enumerate(pairwise(words)):
        kind = _TYPE_BY_LABEL.get(label.text.lower())
        if not kind or text[label.end : word.start] not in (" ", " `") or not can_be_a_name(word.text):
            continue
        follows = words[index + 2].text if index + 2 < len(words) and text[word.end] == " " else ""
        if kind == "machine":
            is_named = index > 0 and words[index - 1].text.lower() in ("the", "on") and not is_ordinary(word.text)
        else:
            is_a_heading = label.text.istitle() and is_ordinary(word.text) and not follows.islower()
            is_named = word.text.istitle() and not follows.istitle() and not is_a_heading
        if is_named and "-" not in word.text.strip("0123456789-"):
            number = _number_after(text, word.end) if kind != "person" else ""
            yield Sighting(word.text + number, Source.LABEL, kind)


def _can_be_a_machine(name: str) -> bool:
    return _is_worded_like_a_name(name) and name.lower() not in lexicon.HOSTING and not is_a_known_tool(name)


def _by_shape(text: str) -> Iterator[Sighting]:
    """Yield codes such as "M2" and "Phase D", abbreviations, known tools, and words with a needless capital."""
    for word in words_of(text):
        number = _number_after(text, word.end) if word.text.istitle() and word.text.isalpha() else ""
        is_capital = not word.text.islower() and not word.text.isupper() and is_mid_sentence(text, word.start)
        stands_out = is_capital or is_coined(word.text) or is_abbreviation(word.text)
        is_spelt_so = number or _CODE.fullmatch(word.text) or (stands_out and not is_ordinary(word.text))
        if is_a_known_tool(word.text) and not number:
            yield Sighting(word.text, Source.SHAPE, "tool", 0.5)
        elif is_spelt_so and can_be_a_name(word.text) and not (number[1:].isdigit() and word.text.lower() in _COUNTED):
            yield Sighting(word.text + number, Source.SHAPE)


def _runs(text: str) -> Iterator[Sighting]:
    """Yield runs of capitalised words in the middle of a sentence, such as "Night Ferry"."""
    for found in _RUN.finditer(text):
        if is_mid_sentence(text, found.start()) and not found[0].isupper() and can_be_a_name(found[0]):
            yield Sighting(found[0], Source.SHAPE, "tool" if is_a_known_tool(found[0]) else "", 0.5)
