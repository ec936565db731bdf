"""From the judge's scores for a pair of statements to what may be done about them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum
from math import inf

from custodian.domain.errors import ModelError
from custodian.domain.judging.guards import says_more, share_little, why_not_duplicate, why_not_replace
from custodian.text.language import is_measured

# A conflict needs this certainty in an unmeasured language, or between notes with little in common. A lesser doubt is
# not worth the owner's time.
STRONG_CONFLICT = 0.85
# A statement with many words of its own is dropped as a duplicate only if the judge is at least this certain.
WORDY_DUPLICATE = 0.95
# Among many notes on one topic, the judge's false alarms are mostly between distant ones. So its certainty plus the
# cosine must reach the relation's EVIDENCE, and a wordy duplicate must reach WORDY_SIMILARITY.
DUPLICATE_EVIDENCE, CONFLICT_EVIDENCE, WORDY_SIMILARITY, ALL_BUT_CERTAIN = 1.35, 1.2, 0.7, 0.995
# An update needs such a sum too, unless the judge's certainty alone reaches SURE.
UPDATE_EVIDENCE, SURE = 1.4, 0.95
# Below this cosine statements hardly share a word. An implied correction may lie there, but no extension does.
FAR = 0.3
# The judge can take a value in other units for a new one. It then leaves at least this much chance of a duplicate.
MAY_BE_THE_SAME = 0.04
# A correction is nearly always about one record, so a second one is replaced only if the judge is this certain.
SECOND_UPDATE = 0.97


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    UPDATES = "updates"
    EXTENDS = "extends"
    CONFLICT = "conflict"
    NEW = "new"


_FROM_AFAR = {
    Relation.DUPLICATE: SURE,
    Relation.UPDATES: SURE,
    Relation.CONFLICT: STRONG_CONFLICT,
    Relation.EXTENDS: inf,
}


@dataclass(frozen=True)
class PairScores:
    """The judge's calibrated probabilities for one pair.

    `partial` means that the newer statement changes only one of several things in the older.
    """

    duplicate: float
    updates: float
    extends: float
    new: float
    partial: float = 0.0

    @property
    def change(self) -> float:
        """The probability that all or a part of the older statement is out of date."""
        return self.updates + self.partial


@dataclass(frozen=True)
class Thresholds:
    """The least probability at which each relation is acted on."""

    duplicate: float = 0.6
    updates: float = 0.82
    conflict: float = 0.5
    extends: float = 0.5


@dataclass(frozen=True)
class Finding:
    """How a newer statement relates to an older one.

    `why` is a clause for the owner, which never quotes either statement, so that it can outlive a purge.
    """

    relation: Relation
    certainty: float
    why: str


def checked(scores: list[PairScores], pairs: int) -> list[PairScores]:
    """Return a judge's scores, or raise `ModelError` unless there are valid probabilities for each pair."""
    # Rounding can take a probability a little past one.
    if len(scores) != pairs or not all(0 <= p <= 1.001 for one in scores for p in astuple(one)):
        raise ModelError("The judge returned scores that are not probabilities. Restart the daemon.")
    return scores


def relate(old: str, new: str, scores: PairScores, thresholds: Thresholds, similarity: float = 1.0) -> Finding:
    """Turn the judge's scores into a finding, by applying the thresholds, the guards and then the distance.

    Every caller goes through this function. `similarity` is the cosine, and is left out only for an LLM's verdict or
    for a pair that the owner has answered.
    """
    return _weigh_distance(old, new, _by_thresholds(old, new, scores, thresholds), similarity)


def _by_thresholds(old: str, new: str, scores: PairScores, thresholds: Thresholds) -> Finding:
    if scores.duplicate >= thresholds.duplicate and (scores.duplicate >= WORDY_DUPLICATE or not says_more(old, new)):
        doubt = _language_doubt(old, new) or why_not_duplicate(old, new)
        if doubt is None:
            return Finding(Relation.DUPLICATE, scores.duplicate, "it says the same")
        return Finding(Relation.CONFLICT, scores.duplicate, f"they read alike, but {doubt}")
    if scores.updates >= thresholds.updates:
        doubt = _language_doubt(old, new) or why_not_replace(old, new)
        if doubt is None and scores.duplicate >= MAY_BE_THE_SAME:
            doubt = "it may be the same value in other words"
        if doubt is None:
            return Finding(Relation.UPDATES, scores.updates, "same subject, newer value")
        return Finding(Relation.CONFLICT, scores.updates, f"it reads like a correction, but {doubt}")
    clash = scores.change
    if clash >= thresholds.conflict and (
        clash >= STRONG_CONFLICT or not (share_little(old, new) or _language_doubt(old, new))
    ):
        why = (
            "it changes only part of the older one" if scores.partial > scores.updates else "they may not both be true"
        )
        return Finding(Relation.CONFLICT, clash, why)
    # A likely duplicate that a guard has kept is linked to the older record as an extension.
    if (related := scores.extends + scores.duplicate) >= thresholds.extends:
        why = "it adds detail" if scores.extends >= scores.duplicate else "it may say the same, or a little more"
        return Finding(Relation.EXTENDS, related, why)
    return Finding(Relation.NEW, scores.new, "a separate fact")


def _weigh_distance(old: str, new: str, finding: Finding, similarity: float) -> Finding:
    """Ask more of the judge the further apart two statements are in meaning. Nearness never makes it bolder."""
    evidence = finding.certainty + similarity
    if finding.relation is Relation.UPDATES and finding.certainty < SURE and evidence < UPDATE_EVIDENCE:
        finding = Finding(Relation.CONFLICT, finding.certainty, "it reads like a correction, but they share little")
    if similarity < FAR and finding.relation is not Relation.NEW and finding.certainty < _FROM_AFAR[finding.relation]:
        return Finding(Relation.NEW, 1 - finding.certainty, "a separate fact")
    if finding.certainty >= ALL_BUT_CERTAIN:
        return finding
    if finding.relation is Relation.DUPLICATE and (
        (evidence < DUPLICATE_EVIDENCE and finding.certainty < WORDY_DUPLICATE)
        or (similarity < WORDY_SIMILARITY and says_more(old, new))
    ):
        return Finding(Relation.EXTENDS, finding.certainty, "it may say the same, or a little more")
    if finding.relation is Relation.CONFLICT and evidence < CONFLICT_EVIDENCE and finding.certainty < STRONG_CONFLICT:
        return Finding(Relation.NEW, 1 - finding.certainty, "a separate fact")
    return finding


def weigh_together(findings: Sequence[Finding]) -> list[Finding]:
    """Weigh one statement's findings against each other, and return them in the same order.

    An update that is not the most certain one may become a conflict.
    """
    updates = [finding for finding in findings if finding.relation is Relation.UPDATES]
    best = max(updates, key=lambda finding: finding.certainty, default=None)
    return [
        Finding(Relation.CONFLICT, finding.certainty, "it corrects another record, and may affect this one too")
        if finding in updates and finding is not best and finding.certainty < SECOND_UPDATE
        else finding
        for finding in findings
    ]


def _language_doubt(old: str, new: str) -> str | None:
    return None if is_measured(old) and is_measured(new) else "the judge was not measured on this language"
