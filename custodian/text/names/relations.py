"""Directed relations between the names of one sentence, read from the words between them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from custodian.text.names import lexicon
from custodian.text.names.finding import Sentence, split_sentences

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


def relations_in(sentence: Sentence, names: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    if not _NOT_ASSERTED.isdisjoint(sentence.lower):
        return
    places = list(_locate(sentence, names))
    last: tuple[str, str, bool] | None = None
    for (start, gap_start, left), (gap_end, end, right) in pairwise(places):
        gap = sentence.lower[gap_start:gap_end]
        if last and gap in (["and"], [","], [",", "and"]) and sentence.at(end) in ("", ".", ",", "and"):
            subject, kind, reverse = last  # "A uses B and C"
        elif last and gap[:1] == ["and"] and (read := _read_gap(gap[1:], sentence.lower[end : end + 3])):
            subject, (kind, reverse) = last[0], read  # "A works at B and lives in C"
        elif last and gap == ["to"] and last[1] == "moved_from":
            subject, kind, reverse = last[0], "moved_to", False
        elif _is_subject(sentence, start, gap) and (read := _read_gap(gap, sentence.lower[end : end + 3])):
            subject, (kind, reverse) = left, read
        else:
            last = None
            continue
        last = (subject, kind, reverse)
        if subject != right:
            yield (right, kind, subject) if reverse else (subject, kind, right)


def _is_subject(sentence: Sentence, start: int, gap: list[str]) -> bool:
    """In "the sister of A lives in B", A lives nowhere."""
    return gap[:1] == [","] or sentence.at(start - 1) not in _PREPOSITIONS


def _locate(sentence: Sentence, names: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Start, end and name of each occurrence, preferring the longer name."""
    present = set(sentence.lower)
    candidates = [name for name in names if name.lower().split()[0].rstrip(".") in present]
    spelt = [([word for part in split_sentences(name) for word in part.lower], name) for name in candidates]
    spelt.sort(key=lambda entry: -len(entry[0]))
    index = 0
    while index < len(sentence.lower):
        for words, name in spelt:
            if words and sentence.lower[index : index + len(words)] == words:
                yield index, index + len(words), name
                index += len(words) - 1
                break
        index += 1


def _read_gap(gap: list[str], after: list[str]) -> tuple[str, bool] | None:
    """The type that these words give, and whether it points from the later name to the earlier."""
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
