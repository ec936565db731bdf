"""Relations in the shorthand of logs and memory files, which is seldom a full sentence.

"**Heron** (Rust): deployed to alder, alerts via Ntfy" states three. Each pattern asks for the types that make it safe.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from custodian.domain.names.occurrences import Occurrence
from custodian.text.names import lexicon

Triple = tuple[str, str, str]

_SOFTWARE = frozenset({"project", "tool", "agent", "other"})
_HOSTS = frozenset({"machine", "tool", "organisation"})
_ANY = _SOFTWARE | _HOSTS | {"person", "place"}
# Between two names, each of these verbs is the relation.
_DEEDS = re.compile(r" (deployed|implements|built|created|forked|published|maintains|reviewed|rewrote|configured):? ")
_ACCOUNT = re.compile(r"(?: [a-z]+)? (?:account|handle|user(?:name)?|login): ")
_AFTER_A_PREPOSITION = re.compile(r"\b(?:to|on|in|at|for|from|of|with|by|about|per) (?:the )?$")
_SENT = "published|released|pushed|uploaded|shipped|deployed"
# Each cue has the words just before a name, the relation that they give, and the types that this name may have.
_CUES = [
    (re.compile(rf"\b(?:{words})(?: the)? $"), kind, types)
    for words, kind, types in (
        ("(?:published|released|pushed|uploaded|shipped|available) (?:on|to)", "published_on", _HOSTS),
        ("(?:deployed|installed) (?:on|to)|(?:runs|running|hosted|lives?) on|served (?:from|by)", "runs_on", _HOSTS),
        ("via|using|uses?|(?:built|written) (?:in|with|on)|powered by|switched to|chose|adopted", "uses", _SOFTWARE),
        ("(?:waits|waiting|blocked|paused|queued) (?:on|by|for|behind|until)|awaiting", "waits_on", _ANY),
        ("depends on|requires", "depends_on", _SOFTWARE | _HOSTS),
        ("(?:connected|connects|wired) (?:to|into)|(?:integrated|integrates) (?:with|into)", "connects_to", _ANY),
        ("part of", "part_of", _ANY),
        ("fork of|forked from", "forked_from", _ANY),
        ("(?:built|derived|ported) from", "based_on", _SOFTWARE),
        ("building|developing|develops|working on|works on", "works_on", _SOFTWARE),
        ("(?:co-?)?founder of|creator of", "created", _SOFTWARE | {"organisation"}),
    )
]
_OF_A_PERSON = frozenset({"uses", "waits_on", "part_of", "works_on", "created"})
_OF_A_THING = frozenset(kind for _, kind, _ in _CUES) - {"works_on", "created"}
_DOUBT = re.compile(r"\b(?:not?|never|without|nor|if|or|instead|will|would|could|should|might|plan|want)\b|n['’]t|\?")
_MARKUP = re.compile(r"[*`\[\]\"“”]|\b(?:v?\d[\d.]*|is|are|was|now|still|also)\b")
_LISTS = re.compile(r" (repos|repositories|packages|projects|services|members)(?: created)? ?[:(] ?")
_IN_CHARGE = re.compile(
    r"[(,] ?(?:(?P<owns>owner|owned by)|(?P<maintains>maintainer|maintained by)|(?P<leads>lead|led by)):? $"
)
_BETWEEN_ITEMS = re.compile(r"(?:[\w.-]*(?:,| and| \+) ?)*")
# A cue this far from the name that leads the entry may well be about something else.
_REACH = 80
_ATTRIBUTE_WORDS = 3
_WELL_KNOWN = lexicon.TOOLS | lexicon.TOOLS_IF_CAPITAL | lexicon.REGISTRIES | lexicon.HOSTING | lexicon.HARDWARE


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
    if lead and lead.end < start and _is_a_bare_attribute(text, start, end, names):
        yield from _of_attributes(text, lead.key, names, types)


def _of_attributes(text: str, subject: str, names: Sequence[Occurrence], types: Mapping[str, str]) -> Iterator[Triple]:
    """Yield what bare names say about their entry's subject. After a site's name and a colon stands an account."""
    first, *others = names
    if others and first.key in lexicon.REGISTRIES and text[first.end : others[0].start] == ": ":
        if types[subject] == "person":
            yield subject, "has_account", others[0].key
            yield others[0].key, "account_on", first.key
        return
    for name in names:
        if types[name.key] in ("tool", "machine") or _is_well_known(name.key):
            yield subject, "uses" if types[subject] == "person" else _place_or_tool(name.key, types), name.key


def _is_a_bare_attribute(text: str, start: int, end: int, names: Sequence[Occurrence]) -> bool:
    """Return whether a statement is little more than names, as the last in "Heron: the archive. Postgres 16." is."""
    if not names or _bare(text[start : names[0].start]).strip():
        return False
    rest = text[names[0].end : end]
    return len(rest.split()) <= _ATTRIBUTE_WORDS and not re.search(r"(?<![\w-])(?!(?:on|and|v)\b)[a-z]+\b", rest)


def _is_well_known(key: str) -> bool:
    return not {key, key.partition(" ")[0]}.isdisjoint(_WELL_KNOWN)


def _is_a_host(key: str, types: Mapping[str, str]) -> bool:
    is_rented = key in lexicon.HOSTING or key.endswith(" cloud")
    return types[key] == "machine" or is_rented or not lexicon.HARDWARE.isdisjoint(key.split())


def _place_or_tool(key: str, types: Mapping[str, str]) -> str:
    """Return the relation of a program to a name that merely stands beside it."""
    return "published_on" if key in lexicon.REGISTRIES else "runs_on" if _is_a_host(key, types) else "uses"


def _bare(words: str) -> str:
    """Return the words in lower case, without markup, versions and auxiliary verbs."""
    return re.sub(r"\s+", " ", _MARKUP.sub("", words.lower()))


def _by_cue(
    subject: str, before: str, other: str, types: Mapping[str, str], *, alone: bool = False
) -> Iterator[Triple]:
    for cue, kind, fitting in _CUES:
        found = cue.search(before)
        fits_the_subject = kind in (_OF_A_PERSON if types[subject] == "person" else _OF_A_THING)
        if found and types[other] in fitting and fits_the_subject and not (alone and before[: found.start()].strip()):
            yield subject, kind, other
            return


def _of_neighbours(text: str, left: Occurrence, right: Occurrence, types: Mapping[str, str]) -> Iterator[Triple]:
    gap, ours, theirs = text[left.end : right.start], types[left.key], types[right.key]
    bare, before, after = _bare(gap), text[max(0, left.start - 20) : left.start], text[right.end : right.end + 40]
    # Otherwise the second name only describes a noun, as in "on Alder's disk" and "for Heron users".
    ends_its_phrase = not re.match(r"['’]s|[*`]* (?!(?:and|for|in|on|at|to|with|via|as|since|is|was)\b)[a-z]", after)
    # In "a message to Bo via Ntfy", it is not Bo who uses it.
    is_a_subject = not _AFTER_A_PREPOSITION.search(_bare(before))
    is_ours = ours in _SOFTWARE and not (_is_well_known(left.key) or _is_a_host(left.key, types))
    is_a_platform = _is_well_known(right.key) or theirs == "machine"
    if is_a_subject:
        yield from _by_cue(left.key, bare, right.key, types, alone=True)
    if theirs == "person" and ours in _SOFTWARE | {"machine"} and (role := _IN_CHARGE.search(bare[:_REACH])):
        yield right.key, next(kind for kind, word in role.groupdict().items() if word), left.key
    elif gap == "/" and _is_a_repository(text, left, right):
        yield left.key, "has_repository", right.key
    elif gap in ("'s ", "’s ") and theirs in _SOFTWARE | {"machine"} and ends_its_phrase:
        yield left.key, "uses" if ours == "person" and theirs == "tool" else "owns", right.key
    elif bare in (" to ", " on ") and (sent := re.search(rf"\b({_SENT}) $", _bare(before))) and theirs in _HOSTS:
        yield left.key, "runs_on" if sent[1] == "deployed" else "published_on", right.key
    elif bare == " ↔ " and {ours, theirs} <= _SOFTWARE | {"machine"}:
        yield left.key, "connects_to", right.key
    elif (deed := _DEEDS.fullmatch(bare)) and theirs in _SOFTWARE and is_a_subject and ends_its_phrase:
        yield left.key, deed[1], right.key
    elif _is_well_known(left.key) and _ACCOUNT.fullmatch(bare) and not _is_well_known(right.key):
        yield right.key, "account_on", left.key
    elif left.key in lexicon.REGISTRIES and bare == ": " and re.match(r" v?\d+\.\d", after):
        yield right.key, "published_on", left.key
    elif re.fullmatch(r"(?: \([^()]*\))? on ", bare) and ours in _SOFTWARE and ends_its_phrase:
        if (kind := _place_or_tool(right.key, types)) != "uses":
            yield left.key, kind, right.key
    elif bare == " (" and is_ours and is_a_platform and re.match(r"[^,/()'’]{0,24}\)", after):
        yield left.key, _place_or_tool(right.key, types), right.key


def _is_a_repository(text: str, owner: Occurrence, name: Occurrence) -> bool:
    """Return whether two names form a repository's path, as in `Fernway/heron` and unlike "Redis/Kafka" or a longer
    path.
    """
    before, spelt = text[owner.start - 1 : owner.start], text[name.start : name.end]
    is_marked = before in ("`", "@") or not text[owner.start : owner.end].islower()
    return before != "/" and is_marked and not _is_well_known(owner.key) and (spelt.islower() or "-" in spelt)


def _of_a_list(text: str, names: Sequence[Occurrence]) -> Iterator[Triple]:
    """Yield the relations of a list such as "Fernway repos: heron, egret"."""
    holder, noun = "", ""
    for left, right in pairwise(names):
        gap = _MARKUP.sub("", text[left.end : right.start])
        if opening := _LISTS.match(gap):
            # One name in brackets is a remark, and so is a clause.
            is_a_remark = opening.end() == len(gap) and not text.startswith(",", right.end)
            holder, noun, gap = "" if is_a_remark else left.key, opening[1], gap[opening.end() :]
        if not (holder and (opening or gap) and _BETWEEN_ITEMS.fullmatch(gap[:_REACH])):
            holder = ""
        elif holder in lexicon.REGISTRIES:
            yield right.key, "published_on", holder
        elif noun.startswith("repo"):
            yield holder, "has_repository", right.key
        else:
            yield right.key, "member_of" if noun == "members" else "part_of", holder
