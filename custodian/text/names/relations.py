"""Directed relations between the names of one sentence, read from the words between them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from custodian.text.names import lexicon

# The words between subject and object, for each type.
_ACTIVE = {
    "works_at": r"(?:works|working|employed)(?: as an? \w+(?: \w+)?)? (?:at|for|by)|joined",
    "works_on": r"(?:works|working) on|contributes to",
    "works_with": r"(?:works|working|pairs) with",
    "lives_in": r"(?:lives|living|settled) in",
    "located_in": r"(?:located|based|headquartered) in",
    "moved_to": r"(?:moved|relocated|migrated|switched)(?: from \S+(?: \S+)?)? to",
    "born_in": r"born in",
    "reports_to": r"reports to",
    "married_to": r"married(?: to)?",
    "member_of": r"(?:a )?member of",
    "part_of": r"part of|belongs to",
    "runs_on": r"(?:runs|running|hosted|deployed|installed) (?:on|to)|lives on",
    "depends_on": r"depends on|relies on|requires|needs",
    "uses": r"uses|using|(?:written|built) (?:in|with|on)|runs",
    "backs_up_to": r"(?:backs|backed) up to|replicates to",
    "connects_to": r"connects to|talks to|calls",
    "likes": r"likes|loves|prefers|enjoys",
    "knows": r"knows|met",
    "created": r"created|wrote|founded|built",
}
# Verbs that name their own type, with the participle that turns the direction round when "by" follows.
_PASSIVES = {
    "managed": "manages",
    "owned": "owns",
    "maintained": "maintains",
    "led": "leads",
    "mentored": "mentors",
    "monitored": "monitors",
    "replaced": "replaces",
    "taught": "teaches",
    "hosted": "hosts",
    "used": "uses",
    "written": "created",
    "created": "created",
    "founded": "created",
    "built": "created",
    "owed": "owes",
}
_FILLER = r"(?:(?:,|who|which|is|are|was|has|been|now|still|also|currently|mainly|just|recently) )*"
_LABEL = r"(?: (?:the|a|an|our))?(?: (?:host|server|machine|project|repo|service|tool|dr|mr|mrs|ms))?(?: [.`\"])?"
_OWN_LABEL = r"(?:[`\"] )?(?:(?:project|service|server|repo|app|team|\d[\d.]*) )?"
_BETWEEN = re.compile(rf"{_OWN_LABEL}{_FILLER}(.+?){_LABEL}")
_PATTERNS = [(kind, re.compile(words)) for kind, words in _ACTIVE.items()]
_NOT_ASSERTED = lexicon.word_set("? if whether unless might maybe perhaps suppose wish false doubt rumour rumor")
_PREPOSITIONS = lexicon.word_set("of from in at for with on to nor")
_ROLES = lexicon.RELATIVES | lexicon.ROLES | {"owner", "maintainer", "capital"}
# Names further apart than this are in different clauses.
_MAX_GAP = 10
_NEARBY = 60
_TOKEN = re.compile(r"'s\b|\w+(?:(?:[.-]|'(?!s\b))\w+)*|[^\w\s*`\[\]]")


def relations_between(text: str, names: Sequence[tuple[int, int, str]]) -> Iterator[tuple[str, str, str, int]]:
    """Yield each subject, type and object that the text asserts, with the offset of the later name.

    `names` gives the start, end and name of each occurrence in order. Denials, plans and questions give no relation.
    """
    if len(names) < 2 or not _NOT_ASSERTED.isdisjoint(_tokens(text)):
        return
    last: tuple[str, str, bool] | None = None
    for (start, gap_start, left), (gap_end, end, right) in pairwise(names):
        gap, after = _tokens(text[gap_start:gap_end]), _tokens(text[end : end + _NEARBY])[:3]
        if last and gap in (["and"], [","], [",", "and"]) and after[:1] in ([], ["."], [","], ["and"]):
            subject, kind, reverse = last  # "A uses B and C"
        elif last and gap[:1] == ["and"] and (read := _read_gap(gap[1:], after)):
            subject, (kind, reverse) = last[0], read  # "A works at B and lives in C"
        elif last and gap == ["to"] and last[1] == "moved_from":
            subject, kind, reverse = last[0], "moved_to", False
        elif _is_subject(text[max(0, start - _NEARBY) : start], gap) and (read := _read_gap(gap, after)):
            subject, (kind, reverse) = left, read
        else:
            last = None
            continue
        last = (subject, kind, reverse)
        if subject != right:
            yield (right, kind, subject, gap_end) if reverse else (subject, kind, right, gap_end)


def _tokens(text: str) -> list[str]:
    """Return the words in lower case, and without Markdown's marks."""
    return _TOKEN.findall(text.replace("’", "'").lower())


def _is_subject(before: str, gap: list[str]) -> bool:
    """Return whether a name is the subject of what follows it, as A is not in "the sister of A lives in B"."""
    return gap[:1] == [","] or _PREPOSITIONS.isdisjoint(_tokens(before)[-1:])


def _read_gap(gap: list[str], after: list[str]) -> tuple[str, bool] | None:
    """Return the type that these words give, and whether it points from the later name to the earlier."""
    if len(gap) > _MAX_GAP:
        return None
    if after[:1] == ["'s"]:  # "A is B's sister"; in "A manages B's calendar" the object is not B
        role = next((word for word in after[1:] if word in _ROLES), None)
        return (f"{role}_of", False) if role and gap in (["is"], [","], ["is", "now"]) else None
    if len(gap) > 1 and gap[0] == "'s" and gap[1] in _ROLES and set(gap[2:]) <= {"is", "now", ",", "called", "named"}:
        return f"{gap[1]}_of", True
    if not (between := _BETWEEN.fullmatch(" ".join(gap))):
        return None
    words = between[1]
    if words in _PASSIVES.values() and words not in _ACTIVE:
        return words, False
    if words.endswith(" by") and words.removesuffix(" by") in _PASSIVES:
        return _PASSIVES[words.removesuffix(" by")], True
    if (title := re.fullmatch(r"(?:the|an?) (\S+) (?:of|for|on)", words)) and title[1] in _ROLES:
        return f"{title[1]}_of", False
    if re.fullmatch("(?:moved|relocated|migrated|switched) from", words):
        return "moved_from", False
    return next(((kind, False) for kind, pattern in _PATTERNS if pattern.fullmatch(words)), None)
