"""The typed, directed relations that a record states: in sentences, in properties and tables, and by links."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from custodian.domain.names.occurrences import Occurrence
from custodian.domain.names.shorthand import relations_in_shorthand
from custodian.domain.names.sightings import LINK, title_of, whole_name
from custodian.domain.reading import Role
from custodian.domain.record import Record
from custodian.domain.statement import Statement, heading_of
from custodian.text.names import lexicon
from custodian.text.names.relations import relations_between
from custodian.text.names.spelling import MOST_CHARACTERS, name_key

# The reading model's relations count from this certainty, and only between things of fitting types.
LEAST_CERTAINTY = 0.85
# With more names than this in a statement, the model mostly relates the items of a list to each other.
MOST_NAMES_READ = 3
LINKS_TO = "links_to"

_SOFTWARE = frozenset({"project", "tool", "agent"})
_ACTORS = frozenset({"person", "agent", "organisation"})
# For each of its relations: the types of the subject, those of the object, and a word that the statement must have.
_FITTING = {
    "runs_on": (_SOFTWARE, {"machine"}, r"on|host\w*|runs?|running"),
    "uses": (_SOFTWARE | _ACTORS | {"machine"}, _SOFTWARE, r"uses|used|built (?:in|on|with)|written in|stores?|keeps?"),
    "depends_on": (_SOFTWARE, _SOFTWARE | {"machine"}, r"depends?|needs?|requires?|relies"),
    "part_of": (_SOFTWARE | {"machine", "organisation"}, _SOFTWARE | {"organisation"}, r"part|belongs|within|inside"),
    "works_on": (_ACTORS, {"project", "tool"}, r"work\w*|develops?|builds?|building|leads?|maintains?"),
    "owns": (_ACTORS, _SOFTWARE | {"machine", "organisation"}, r"own\w*|builds?|found\w+|runs|has"),
    "works_at": ({"person"}, {"organisation", "place"}, r"at|for|from|joined"),
    "reports_to": (_ACTORS, _ACTORS, r"reports?|manage\w*|boss|supervis\w+"),
    "lives_in": ({"person"}, {"place"}, r"liv\w+|based|moved|home"),
    "related_to": ({"person"}, {"person"}, "|".join(["married", "partner", *sorted(lexicon.RELATIVES)])),
    "replaces": (_SOFTWARE | {"machine"}, _SOFTWARE | {"machine"}, r"replac\w+|instead|supersed\w+"),
}
# These labels of properties and columns each give a relation. A type that begins with "<" points from the value to the
# subject.
_LABELS = {
    "runs_on": "host hosts server machine runs_on hosted_on deployed_on deployed_to hardware hosting",
    "uses": "uses stack tech_stack database db language languages framework tools model runtime built_with",
    "depends_on": "depends_on dependencies requires",
    "waits_on": "blocked_by waiting_on waiting_for",
    "part_of": "part_of parent",
    "works_on": "works_on projects",
    "works_at": "works_at company employer organisation organization",
    "reports_to": "reports_to manager",
    "lives_in": "lives_in",
    "located_in": "location city based_in",
    "replaces": "replaces supersedes",
    "<owns": "owner owned_by",
    "<leads": "lead led_by",
    "<maintains": "maintainer maintainers",
    "<works_on": "members contributors assignee",
}
_BY_LABEL = {label: kind for kind, labels in _LABELS.items() for label in lexicon.word_set(labels)} | {
    role: f"<{role}_of" for role in lexicon.RELATIVES
}
_LINE = re.compile(r"[^\n]+")
_WORD = re.compile(r"\w")
# After the name that an entry begins with, this shows that the rest is about it.
_LEADS_ON = re.compile(r"[*`\]]*+(?: v?\d[\d.]*)?[^\w\n,/→]{0,6}?[:—–(]| - | is (?:an?|the|our|my) ")
_CELL = re.compile(r"(?:^(?:- )?|; |: )[*_]*(?P<label>[^\W\d][\w -]{0,24}?)[*_]*::?[*_]* +(?=(?P<value>[^;\n]+))")


class Relation(NamedTuple):
    """A relation between the keys of two names. It ends when the span that states it is overtaken."""

    subject: str
    type: str
    object: str
    start: int
    end: int


class _Cell(NamedTuple):
    """A label and its value. `kind` is the relation that the label gives, if any."""

    kind: str
    names: list[Occurrence]
    is_one_name: bool


def relations_in(
    record: Record, statements: Sequence[Statement], names: Sequence[Occurrence], types: Mapping[str, str]
) -> list[Relation]:
    """Return the relations that a record states.

    The surest source decides for each pair. `types` has the type of every name that the record is tied to.
    """
    names = [name for name in names if name.key in types]
    asserted = [said for said in statements if said.reading.role is not Role.TASK and said.reading.supposed < 0.5]
    found = [
        *(_as_fits(one, types) for one in _labelled(record, statements, names)),
        *(relation for said in asserted for relation in _worded(record, said, names)),
    ]
    stated = {frozenset((relation.subject, relation.object)) for relation in found}
    less_sure = (
        *(one for said in asserted for one in _in_shorthand(record, said, names, types)),
        *(one for said in asserted for one in _by_model(said, names, types)),
        *_linked(record),
        *_numbered_parts(names, types),
    )
    for relation in less_sure:
        if (pair := frozenset((relation.subject, relation.object))) not in stated:
            stated.add(pair)
            found.append(relation)
    return [one for one in found if one.subject != one.object and one.subject in types and one.object in types]


def _as_fits(relation: Relation, types: Mapping[str, str]) -> Relation:
    """Take the "location" of a program for its host, unless that is a place."""
    is_a_host = types.get(relation.subject) in _SOFTWARE and types.get(relation.object) != "place"
    return relation._replace(type="runs_on") if relation.type == "located_in" and is_a_host else relation


def _within(names: Sequence[Occurrence], start: int, end: int) -> list[Occurrence]:
    return [name for name in names if start <= name.start and name.end <= end]


def _worded(record: Record, said: Statement, names: Sequence[Occurrence]) -> Iterator[Relation]:
    """Yield the relations that a statement puts in words.

    A clause such as "and lives in Graz" has its subject in the clause before, so the line so far is read.
    """
    if not (own := {name.key for name in _within(names, said.start, said.end)}):
        return
    begin = max(record.text.rfind("\n", 0, said.start) + 1, said.start - 300)
    named = [(name.start - begin, name.end - begin, name.key) for name in _within(names, begin, said.end)]
    for subject, kind, other, place in relations_between(record.text[begin : said.end], named):
        if place >= said.start - begin and own & {subject, other}:
            yield Relation(subject, kind, other, said.start, said.end)


def _in_shorthand(
    record: Record, said: Statement, names: Sequence[Occurrence], types: Mapping[str, str]
) -> Iterator[Relation]:
    if not _within(names, said.start, said.end):
        return
    line = max(record.text.rfind("\n", 0, said.start) + 1, heading_of(record).end)
    first = next(iter(_within(names, line, said.end)), None)
    leads = first and not _WORD.search(record.text, line, first.start) and _LEADS_ON.match(record.text, first.end)
    # Without a name of its own, an entry is about the one that is its heading.
    headed = [name for name in _within(names, 0, line) if name.end == heading_of(record).end]
    lead = first if leads else next((name for name in headed if _is_whole_heading(record.text, name)), None)
    own = _within(names, said.start, said.end)
    for triple in relations_in_shorthand(record.text, said.start, said.end, own, types, lead):
        yield Relation(*triple, said.start, said.end)


def _numbered_parts(names: Sequence[Occurrence], types: Mapping[str, str]) -> Iterator[Relation]:
    """Yield the relations between numbered parts and their wholes, such as M3-b and M3."""
    for name in names:
        whole, _, part = name.key.rpartition("-")
        if whole in types and 0 < len(part) <= 2 and re.search(r"\d", whole) and types[whole] == "project":
            yield Relation(name.key, "part_of", whole, name.start, name.end)


def _by_model(said: Statement, names: Sequence[Occurrence], types: Mapping[str, str]) -> Iterator[Relation]:
    def key_of(name: str) -> str:
        key = name_key(whole_name(name, said.text) or whole_name(name, said.context))
        longer = (one.key for one in _within(names, said.start, said.end) if one.key.startswith(f"{key} "))
        return next(longer, key)

    relations = said.reading.relations if len(said.reading.names) <= MOST_NAMES_READ else ()
    for relation in sorted(relations, key=lambda one: -one.certainty):
        subjects, objects, wording = _FITTING.get(relation.type, ((), (), ""))
        subject, other = key_of(relation.subject), key_of(relation.object)
        fits = types.get(subject) in subjects and types.get(other) in objects
        if relation.certainty >= LEAST_CERTAINTY and fits and re.search(rf"(?i)\b(?:{wording})\b", said.text):
            yield Relation(subject, relation.type, other, said.start, said.end)


def _labelled(record: Record, statements: Sequence[Statement], names: Sequence[Occurrence]) -> Iterator[Relation]:
    """Yield the relations that labels give.

    Properties are about the name in their heading, and a table's cells about the name that begins their row.
    """
    body = statements[0].start if statements else 0
    headed = [name.key for name in _within(names, 0, body) if _is_whole_heading(record.text, name)]
    for line in _LINE.finditer(record.text, body, MOST_CHARACTERS):
        cells = [_cell(record.text, line.start(), found, names) for found in _CELL.finditer(line[0])]
        is_a_row = len(cells) > 1 and "; " in line[0]
        subjects = _subject_of_a_row(cells) if is_a_row else headed[-1:]
        for subject, cell in product(subjects, cells):
            for name in cell.names if cell.kind else ():
                ends = (name.key, subject) if cell.kind.startswith("<") else (subject, name.key)
                yield Relation(ends[0], cell.kind.lstrip("<"), ends[1], name.start, name.end)


def _cell(text: str, offset: int, found: re.Match[str], names: Sequence[Occurrence]) -> _Cell:
    start, end = (offset + place for place in found.span("value"))
    listed = _names_of(text, names, start, end)
    is_one_name = len(listed) == 1 and not _WORD.search(re.sub(r"\([^()]*\)", "", text[listed[0].end : end]))
    return _Cell(_kind(found), listed, is_one_name)


def _subject_of_a_row(cells: list[_Cell]) -> list[str]:
    """Return the name that fills the first cell, or the second if the first holds the row's number."""
    first = next((cell for cell in cells[:2] if cell.names), None)
    is_the_subject = first and first.is_one_name and (first is cells[0] or not first.kind)
    return [first.names[0].key] if first and is_the_subject else []


def _is_whole_heading(text: str, name: Occurrence) -> bool:
    opens = name.start == 0 or text[: name.start].lower().endswith((" > ", " / ", ": ", "project "))
    return opens and text.startswith((" > ", " / ", ":", "\n", " (", " — ", " - "), name.end)


def _kind(cell: re.Match[str]) -> str:
    """Return the relation that a cell's label gives.

    A label that is not known names the relation itself, if its value is a link.
    """
    label = " ".join(re.split(r"[\s_-]+", cell["label"].lower().strip()))
    is_own = cell["value"].startswith("[[") and not label.startswith(("see", "relat", "alias", "tag", "link"))
    return _BY_LABEL.get(label, f"has_{label.replace(' ', '_')}" if is_own else "")


def _names_of(text: str, names: Sequence[Occurrence], start: int, end: int) -> list[Occurrence]:
    """Return the names that a value lists at its start. A name further on in a sentence is not part of the value."""
    listed = []
    for name in _within(names, start, end):
        if not re.fullmatch(r"(?:[\s,+&*`\[\]]|and|v?\d[\d.]*|\([^()]*\))*+", text[start : name.start]):
            break
        listed.append(name)
        start = name.end
    return listed


def _linked(record: Record) -> Iterator[Relation]:
    if title := title_of(record):
        for link in LINK.finditer(record.text[:MOST_CHARACTERS]):
            yield Relation(name_key(title), LINKS_TO, name_key(link["name"]), *link.span())
