"""Relations in the shorthand of logs and memory files, which is seldom a full sentence.

"**Heron** (Rust): deployed to alder, alerts via Ntfy" states three. Each pattern asks for the types that make it safe.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from custodian.domain.names.occurrences import Occurrence

Triple = tuple[str, str, str]

_SOFTWARE = frozenset({"project", "tool", "agent", "other"})
_HOSTS = frozenset({"machine", "tool", "organisation"})
_ANY = _SOFTWARE | _HOSTS | {"person", "place"}
_SENT = "published|released|pushed|uploaded|shipped|deployed"
# Each cue has the words just before a name, the relation that they give, and the types that this name may have.
_CUES = [
    (re.compile(rf"\b(?:{words})(?: the)? $"), kind, types)
    for words, kind, types in (
        ("(?:published|released|pushed|uploaded|shipped|live|available) (?:on|to)", "published_on", _HOSTS),
        ("(?:deployed|installed) (?:on|to)|(?:runs|running|hosted|lives) on", "runs_on", _HOSTS),
        ("via|using|uses?|(?:built|written) (?:in|with|on)|powered by|switched to|chose|adopted", "uses", _SOFTWARE),
        ("(?:waits|waiting|blocked) (?:on|by|for)|awaiting", "waits_on", _ANY),
        ("depends on|requires", "depends_on", _SOFTWARE | _HOSTS),
        ("(?:connected|connects|wired) (?:to|into)|(?:integrated|integrates) (?:with|into)", "connects_to", _ANY),
        ("part of", "part_of", _ANY),
        ("fork of|forked from", "forked_from", _ANY),
    )
]
_DOUBT = re.compile(r"\b(?:not?|never|without|nor|if|or|instead|will|would|could|should|might|plan|want)\b|n['’]t|\?")
_MARKUP = re.compile(r"[*`\[\]\"“”]|\b(?:v?\d[\d.]*|is|are|was|now|still|also)\b")
_LISTS = re.compile(r" (?:repos|repositories|packages|projects|services|members|tools)(?: [a-z]+)? ?[:(] ?")
_IN_CHARGE = re.compile(
    r"[(,] ?(?:(?P<owns>owner|owned by)|(?P<maintains>maintainer|maintained by)|(?P<leads>lead|led by)):? $"
)
_BETWEEN_ITEMS = re.compile(r"(?:[\w.-]*(?:,| and| \+) ?)*")
# A cue this far from the name that leads the entry may well be about something else.
_REACH = 80


def relations_in_shorthand(
    text: str, start: int, end: int, names: Sequence[Occurrence], types: Mapping[str, str], lead: Occurrence | None
) -> Iterator[Triple]:
    """Yield the relations of one statement.

    `names` are the names in it, and `lead` is the one that its entry begins with.
    """
    if _DOUBT.search(text[start:end].lower()):
        return
    for left, right in pairwise(names):
        yield from _of_neighbours(text, left, right, types)
    yield from _of_a_list(text, names)
    for before, name in zip([None, *names], names, strict=False):
        if lead and before in (None, lead) and 0 < name.start - max(lead.end, start - 1) <= _REACH:
            yield from _by_cue(lead.key, _bare(text[max(lead.end, start) : name.start]), name.key, types)
    for name in names[:1]:
        is_a_thing = types[name.key] in ("tool", "machine")
        if lead and lead.end < start and is_a_thing and _is_a_bare_attribute(text, start, end, name):
            is_a_host = types[name.key] == "machine" and types[lead.key] != "person"
            yield lead.key, "runs_on" if is_a_host else "uses", name.key


def _is_a_bare_attribute(text: str, start: int, end: int, name: Occurrence) -> bool:
    """Return whether a statement is little more than a name, as the last two in "Heron: the archive.

    Rust. Postgres 16." are.
    """
    rest = _bare(text[name.end : end])
    return not _bare(text[start : name.start]).strip() and len(rest.split()) <= 2 and not re.search(r"(?:s|ed)\b", rest)


def _bare(words: str) -> str:
    """Return the words in lower case, without markup, versions and auxiliary verbs."""
    return re.sub(r"\s+", " ", _MARKUP.sub("", words.lower()))


def _by_cue(
    subject: str, before: str, other: str, types: Mapping[str, str], *, alone: bool = False
) -> Iterator[Triple]:
    for cue, kind, fitting in _CUES:
        found = cue.search(before)
        may_be_a_person = kind in ("uses", "waits_on", "part_of") or types[subject] != "person"
        if found and types[other] in fitting and may_be_a_person and not (alone and before[: found.start()].strip()):
            yield subject, kind, other
            return


def _of_neighbours(text: str, left: Occurrence, right: Occurrence, types: Mapping[str, str]) -> Iterator[Triple]:
    gap, ours, theirs = text[left.end : right.start], types[left.key], types[right.key]
    bare, before, after = _bare(gap), text[max(0, left.start - 20) : left.start], text[right.end : right.end + 40]
    # Otherwise the second name only describes a noun, as in "on Alder's disk" and "for Heron users".
    ends_its_phrase = not re.match(r"['’]s|[*`]* (?!(?:and|for|in|on|at|to|with|via|as|since|is|was)\b)[a-z]", after)
    yield from _by_cue(left.key, bare, right.key, types, alone=True)
    if theirs == "person" and ours in _SOFTWARE | {"machine"} and (role := _IN_CHARGE.search(bare[:_REACH])):
        yield right.key, next(kind for kind, word in role.groupdict().items() if word), left.key
    elif gap == "/" and _is_a_repository(text, left, right):
        yield left.key, "owns", right.key
    elif gap in ("'s ", "’s ") and theirs in _SOFTWARE | {"machine"} and ends_its_phrase:
        yield left.key, "uses" if ours == "person" and theirs == "tool" else "owns", right.key
    elif bare in (" to ", " on ") and (sent := re.search(rf"\b({_SENT}) $", _bare(before))) and theirs in _HOSTS:
        yield left.key, "runs_on" if sent[1] == "deployed" else "published_on", right.key
    elif bare == " ↔ " and {ours, theirs} <= _SOFTWARE | {"machine"}:
        yield left.key, "connects_to", right.key
    elif bare in (" deployed ", " implements ", " built ") and theirs in _SOFTWARE and ends_its_phrase:
        yield left.key, "works_on", right.key
    elif bare == " on " and ours in _SOFTWARE and theirs in _HOSTS and ends_its_phrase:
        yield left.key, "runs_on", right.key
    elif bare == " (" and ours in _SOFTWARE and theirs in ("tool", "machine") and re.match(r"[^,/()'’]{0,24}\)", after):
        yield left.key, "runs_on" if theirs == "machine" else "uses", right.key


def _is_a_repository(text: str, owner: Occurrence, name: Occurrence) -> bool:
    """Return whether two names form a repository's path, as in `Fernway/heron` and unlike "Redis/Kafka" or a longer
    path.
    """
    before, spelt = text[owner.start - 1 : owner.start], text[name.start : name.end]
    is_marked = before in ("`", "@") or not text[owner.start : owner.end].islower()
    return before != "/" and is_marked and (spelt.islower() or "-" in spelt)


def _of_a_list(text: str, names: Sequence[Occurrence]) -> Iterator[Triple]:
    """Yield the relations between a holder and the names that it lists, as in "Fernway repos: heron, egret"."""
    holder = None
    for left, right in pairwise(names):
        gap = _MARKUP.sub("", text[left.end : right.start])
        opening = _LISTS.match(gap)
        # One name in brackets is a remark.
        if opening and not (opening.end() == len(gap) and text.startswith(")", right.end)):
            holder, gap = left, gap[opening.end() :]
        elif opening:
            holder = None
        if holder and (opening or gap) and _BETWEEN_ITEMS.fullmatch(gap[:_REACH]):
            yield right.key, "listed_under", holder.key
        else:
            holder = None
