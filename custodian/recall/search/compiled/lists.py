"""Questions that ask for all there is of one sort: the owner's projects or machines, or what needs their approval."""

import re
from collections.abc import Iterator

from custodian.domain.entity import Entity
from custodian.domain.query import Hit
from custodian.domain.reading import Role
from custodian.domain.record import Effect, Kind, Record, excerpt
from custodian.recall.notes import day_text, render_note
from custodian.recall.search.compiled.hit import Line, compiled_hit, fitting
from custodian.recall.search.searcher import Search
from custodian.store import statements
from custodian.store.entities import lookup
from custodian.text.words import FUNCTION_MARK, words

MOST_ENTITIES = 20
RECORDS_READ = 30  # This many of each entity's newest records are read.
LINE_LENGTH = 110

_NOUNS = {
    "project": "projects",
    "machine": "machines computers servers hosts devices",
    "person": "people contacts",
    "tool": "tools",
    "agent": "agents",
    "organisation": "organisations organizations companies",
}
_TYPE_OF_NOUN = {noun: kind for kind, nouns in _NOUNS.items() for noun in nouns.split()}
# These words may stand beside the noun without narrowing it.
_GENERAL = frozenset(words("list name show give tell please every know own use work working got currently current now"))
_APPROVAL = re.compile(
    r"(?:what|which|when|list|show)\b.*\b(?:(?:needs?|needing|requires?|requiring|waits?|waiting|awaits?|awaiting)"
    r"(?: for| on)? (?:my|the owner's) (?:approval|permission|confirmation|consent|sign-?off|ok(?:ay)?)(?: first)?"
    r"|(?:ask|check with) (?:me|the owner)(?: about| for)?(?: first| before(?: doing| acting| they act| you act)?))",
    re.IGNORECASE,
)
_ASKS_FIRST = re.compile(
    r"(?i)\b(?:ask(?:s|ing)?|approv\w+|permission|confirm\w*|consent|sign-?off|go-ahead|check with)\b"
)


def list_hit(search: Search, asked: str) -> Hit | None:
    if _APPROVAL.fullmatch(asked):
        title, lines = "What needs the owner's approval", list(_needing_approval(search))
        total = len(lines)
    elif kind := _type_asked(asked):
        entities = [e for e in lookup.listing(search.reader, search.query.scope) if e.type == kind]
        title, total = f"{_NOUNS[kind].split()[0].title()} in memory", len(entities)
        lines = [line for entity in entities[:MOST_ENTITIES] if (line := _described(search, entity))]
    else:
        return None
    shown = fitting(lines)
    return compiled_hit(search, "list", title, shown, total - len(shown)) if shown else None


def _type_asked(asked: str) -> str | None:
    """Return the type of entity, if the question names one in the plural and nothing else."""
    said = re.findall(r"\w+", asked.casefold())
    rest = words(" ".join(word for word in said if word not in _TYPE_OF_NOUN))
    kinds = {_TYPE_OF_NOUN[word] for word in said if word in _TYPE_OF_NOUN}
    is_general = all(word.endswith(FUNCTION_MARK) or word in _GENERAL for word in rest)
    return kinds.pop() if rest and is_general and len(kinds) == 1 else None


def _described(search: Search, entity: Entity) -> Line | None:
    """Return an entity's name, with the weightiest recent statement about it that still holds."""
    newest = lookup.records_of(search.reader, entity)[:RECORDS_READ]
    records = [record for record in newest if record.is_current(search.now) and record.kind is not Kind.TURN]
    read, names = statements.of(search.reader, records), [name.casefold() for name in (entity.name, *entity.aliases)]
    about = [
        (statement.reading.importance * (1 + statement.reading.chance(Role.STATE)), statement.text, record)
        for record in records
        for statement in read[record.id]
        if any(name in statement.text.casefold() for name in names)
        and not any(mark.touches(*statement.span) for mark in record.marks_at(search.now))
    ]
    if not about:
        return Line(entity.name, records[0]) if records else None
    _, text, record = max(about, key=lambda one: one[0])
    return Line(f"{entity.name} ({excerpt(text, LINE_LENGTH)})", record)


def _needing_approval(search: Search) -> Iterator[Line]:
    """Return the rules that make an agent ask first, then the changes and other rules that wait for the owner."""
    reader, zone = search.reader, search.settings.zone
    rules = reader.records(scope=search.query.scope, kinds=[Kind.RULE], unexpired_at=search.now)
    for rule in sorted(filter(_asks_first, rules), key=lambda rule: (not rule.approved, rule.n)):
        yield Line(render_note(rule, zone), rule)
    scopes, proposals = reader.visible(search.query.scope), reader.proposals()
    targets = reader.by_ids(proposal.target for proposal in proposals)
    for proposal in proposals:
        if (target := targets.get(proposal.target)) and (scopes is None or target.scope in scopes):
            change = f'become "{excerpt(proposal.text, LINE_LENGTH)}"' if proposal.text else "be retracted"
            old = excerpt(proposal.target_text, LINE_LENGTH)
            yield Line(f'Waiting since {day_text(proposal.at, zone)}: "{old}" would {change}', target)
    if others := [rule for rule in rules if not (rule.approved or _asks_first(rule))]:
        yield Line(f"Other rules that are not approved yet, which `custodian waiting` lists: {len(others)}", others[0])


def _asks_first(rule: Record) -> bool:
    return rule.effect is Effect.REQUIRE or bool(_ASKS_FIRST.search(rule.text))
