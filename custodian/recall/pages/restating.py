"""Where a log comes back to a matter, an earlier line about it may be stale, although no judge was sure of that.

Leaving it off a page hides nothing: search still finds it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime

import numpy as np

from custodian.domain.judging.guards import content_stems
from custodian.domain.judging.overtaking import is_dated
from custodian.recall.pages import cues
from custodian.recall.pages.likeness import RELATED, SAME_MATTER, TOUCHED, Likeness, likeness
from custodian.recall.pages.topics import Origin, Topic
from custodian.recall.pages.worth import Weighed
from custodian.text.names.spelling import is_ordinary
from custodian.text.sentences import sentences

_UNFINISHED = (Topic.BLOCKED, Topic.OPEN)
_OUTDATES = (Topic.STANDING, Topic.LATELY, *_UNFINISHED)
# From this likeness on, two headings are over the same matter.
_SAME_HEADING = 0.6
_SUBJECT = re.compile(r"[`~/]*([^\W\d][\w-]+)[`/]*(?::| [—–(-]| (?:is|was|has)\b)")
_VERSIONED = re.compile(
    r"(?<![\w-])([^\W\d][\w-]{2,40})`?[ @](?:v(?=\d)|(?=\d+\.\d+\.\d))(\d{1,4}(?:\.\d{1,4}){1,2})\b(?!\.\d)"
)


def mark_restated(weighed: Sequence[Weighed], alike: Likeness) -> None:
    """`alike` has a row and a column for each item."""
    for one, row in zip(weighed, alike, strict=True):
        if _can_be_outdated(one):
            _by_a_line(one, weighed, row)
    _by_a_section(weighed)
    _by_a_list(weighed, cues.LISTS_WHAT_IS_LEFT)
    _by_a_list(weighed, cues.HOLDS_UP)
    _by_a_version(weighed)
    _by_an_end(weighed)


def _can_be_outdated(one: Weighed) -> bool:
    return not (one.is_given or one.origin is Origin.SENT or one.due) and one.topic in _OUTDATES


def _by_a_line(one: Weighed, weighed: Sequence[Weighed], row: Likeness) -> None:
    near = np.flatnonzero(row >= (RELATED if one.topic is Topic.BLOCKED else SAME_MATTER)).tolist()
    if one.topic is Topic.BLOCKED:
        near += [n for n in np.flatnonzero(row >= TOUCHED).tolist() if cues.IS_CLEARED.search(weighed[n].item.text)]
    later = [weighed[n] for n in near if _may_outdate(weighed[n], one)]
    one.is_restated = bool(later)
    latest = max(later, key=_order, default=None)
    if latest and latest.topic is one.topic and not cues.IS_ROUTINE.search(latest.item.heading):
        latest.worth = max(latest.worth, (latest.worth + one.worth) / 2)


def _may_outdate(other: Weighed, one: Weighed) -> bool:
    new, old = other.item.record, one.item.record
    if one.topic in _UNFINISHED and other.topic in _UNFINISHED:
        return False  # Both say that it is still open.
    if not is_dated(new) or (new.provenance, other.item.heading) == (old.provenance, one.item.heading):
        return False
    if any(mark.by == new.id for mark in old.marks):
        return False  # The mark says what is out of date, and from when.
    if other.is_an_exception:
        return False
    if other.origin is Origin.SENT and one.topic is Topic.OPEN and one.origin is Origin.MEMORY_FILE:
        return content_stems(one.item.text) <= content_stems(other.item.text)
    if other.origin is Origin.SENT and not (one.is_passing or _is_all_about(other, one)):
        return False
    if not is_dated(old):
        return one.is_passing
    return _order(other) > _order(one)


def _is_all_about(sent: Weighed, one: Weighed) -> bool:
    """The judges have compared what was sent. It outdates a lasting line besides only if it takes up all of that."""
    text = one.item.text.removeprefix(f"{one.item.label}: ")
    if len(sentences(text)) > 1 or one.item.record.marks:
        return False
    (first, _, rest), said = text.partition(" "), content_stems(sent.item.text)
    # A name in common shows only that both are about one person or thing.
    plain = content_stems(" ".join(word for word in rest.split() if word.islower()))
    return content_stems(first) <= said and (not plain or not plain.isdisjoint(said))


def _by_a_section(weighed: Sequence[Weighed]) -> None:
    """A log's "Status" or "Next steps" gives way to the next of that name, and so does a passing line on any matter."""
    sections: dict[str, list[Weighed]] = defaultdict(list)
    for one in weighed:
        if one.origin is Origin.LOG and is_dated(one.item.record):
            sections[one.item.subject].append(one)
    sections.pop("", None)
    subjects, newest = list(sections), [max(section, key=_order) for section in sections.values()]
    for n, row in enumerate(likeness(subjects, by_rarity=False)):
        # A heading such as "Notes" names no matter.
        if not (cues.IS_A_SNAPSHOT.search(subjects[n]) or len(subjects[n].split()) > 1):
            continue
        last = max((newest[other] for other in (n, *np.flatnonzero(row >= _SAME_HEADING).tolist())), key=_order)
        for one in sections[subjects[n]]:
            is_earlier = one.item.record.current_as_of < last.item.record.current_as_of
            one.is_restated |= is_earlier and one.is_passing and _can_be_outdated(one)


def _by_a_list(weighed: Sequence[Weighed], cue: re.Pattern[str]) -> None:
    """A log's list of what is left or blocked gives way to a later day's, whatever either is called."""
    in_logs = (one for one in weighed if one.origin is Origin.LOG and is_dated(one.item.record))
    listed = [one for one in in_logs if one.topic in _UNFINISHED and cue.search(one.item.subject)]
    last = max((one.day for one in listed), default=date.min)
    for one in listed:
        one.is_restated |= one.day < last and _can_be_outdated(one)


def _by_a_version(weighed: Sequence[Weighed]) -> None:
    """News of a version is old once a later line has a higher, and so is a section under such a heading."""
    versions = [
        (name, version, one)
        for one in sorted(weighed, key=_order)
        if is_dated(one.item.record)
        for name, version in _versions_in(one)
    ]
    highest: dict[str, tuple[int, ...]] = {}
    outdated: set[tuple[str, str]] = set()
    for name, version, one in reversed(versions):
        highest[name] = max(highest.get(name, version), version)
        if version < highest[name] and _can_be_outdated(one):
            one.is_restated = True
            outdated.add((one.item.record.provenance.session, one.item.heading))
    for one in (one for one in weighed if _VERSIONED.search(one.item.heading.lower()) and _can_be_outdated(one)):
        one.is_restated |= (one.item.record.provenance.session, one.item.heading) in outdated


def _by_an_end(weighed: Sequence[Weighed]) -> None:
    """Once a line says that its subject was given up, the earlier ones that begin with that subject are history."""
    ends = [one for one in weighed if is_dated(one.item.record) and cues.IS_GIVEN_UP.search(one.item.text)]
    latest = {_subject_of(one): one for one in sorted(ends, key=_order)}
    latest.pop("", None)
    for one in weighed if latest else ():
        end = latest.get(_subject_of(one))
        if end and one.topic in (Topic.OWNER, Topic.STANDING) and not (one.is_given or one.origin is Origin.SENT):
            one.is_restated |= one is not end and (not is_dated(one.item.record) or _order(one) < _order(end))


def _subject_of(one: Weighed) -> str:
    """The single name that a line begins with, as in "Heron: …" and "~/heron was …"."""
    found = _SUBJECT.match(one.item.text)
    return found[1].lower() if found and not is_ordinary(found[1]) else ""


def _versions_in(one: Weighed) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Return the highest version of each name, since "from Heron 1.1 to Heron 1.2" is news of the second."""
    found = _VERSIONED.findall(f"{one.item.heading} {one.item.text}".lower())
    return iter(dict(sorted((name, tuple(map(int, version.split(".")))) for name, version in found)).items())


def _order(one: Weighed) -> tuple[datetime, int]:
    return one.item.record.current_as_of, one.item.record.n
