"""What one record may do to another, and when the owner must be asked."""

from collections.abc import Callable, Sequence
from datetime import datetime, time, timedelta
from typing import Literal

from custodian.domain.errors import RefusedError
from custodian.domain.judging.findings import Relation
from custodian.domain.record import CURATED, DEFAULT_SCOPE, FILE_TAG, UNDATED, Basis, Kind, Record
from custodian.text.names.mentions import names_another

Approval = Literal["sensitive", "all", "none"]

# Where no correction is possible, a pair is judged only if it is near enough to be a repeat.
_ONLY_A_REPEAT = 0.8
_FACTS = frozenset({Kind.FACT, Kind.PROFILE})
# For each kind of older record, these are the kinds of newer record that may retire it.
_RETIRED_BY = {
    Kind.FACT: {*_FACTS, Kind.EVENT, Kind.RULE},
    Kind.PROFILE: {*_FACTS, Kind.EVENT, Kind.RULE},
    Kind.EXPERIENCE: {Kind.EXPERIENCE},
    Kind.SUMMARY: {*_FACTS, Kind.SUMMARY},
    Kind.RULE: {Kind.RULE},
    Kind.TASK: {Kind.TASK},
}


def why_owner_decides(old: Record, basis: Basis, approval: Approval, is_personal: Callable[[], bool]) -> str | None:
    """Return why replacing or retracting `old` on this basis must wait for the owner, or None if it need not."""
    if basis is Basis.INFERRED and old.basis is not Basis.INFERRED:
        return "an inference does not overrule what was said"
    if old.pinned:
        return "the owner pinned that record"
    if approval == "none":
        return None
    if old.kind is Kind.RULE:
        return "it changes a rule"
    if old.kind is Kind.PROFILE:
        return "it changes a fact about a person"
    if approval == "all":
        return "every change waits for approval"
    return "it may change a fact about a person" if is_personal() else None


def surely_before(record: Record, moment: datetime) -> bool:
    """Return whether a record was last held true before `moment`.

    A bare date stands for its whole day, and a time without a fraction for its whole second.
    """
    held = record.current_as_of
    span = timedelta(days=1) if held.time() == time() else timedelta(seconds=0 if held.microsecond else 1)
    return held < moment and held + span <= moment


def comes_too_late(new: Record, old: Record) -> bool:
    """Return whether a correction that names `old` is itself the older statement, and so only history."""
    outranks = old.basis is Basis.INFERRED and new.basis is not Basis.INFERRED
    # An event's date is part of what it says, so a correction may move it back.
    redates = old.kind is Kind.EVENT and new.provenance.at >= min(old.provenance.at, old.recorded_at)
    return surely_before(new, old.current_as_of) and not outranks and not redates


def why_distinct(one: Record, other: Record) -> str | None:
    """Return a clause that says how their fields tell two records apart, if they do.

    The judge reads only the words, and cannot see this.
    """
    if differ_in_subject(one, other):
        return "they read alike, but each is about something that the other is not"
    if one.due_at and other.due_at and one.due_at != other.due_at:
        return "they are due at different times"
    return None


def differ_in_subject(one: Record, other: Record) -> bool:
    return all(a.about and names_another(a.text, a.about, b.text, b.about) for a, b in ((one, other), (other, one)))


def may_merge(kept: Record, repeat: Record) -> bool:
    """Return whether `repeat` may be dropped as a duplicate of `kept`, given that its words add nothing."""
    if why_distinct(kept, repeat):
        return False
    if kept.kind in _FACTS:
        return repeat.kind in _FACTS or repeat.kind is Kind.SUMMARY
    if kept.kind is not repeat.kind:
        return False
    if kept.kind is Kind.EVENT:
        # The same words on another day are another event.
        return kept.occurred_at.date() == repeat.occurred_at.astimezone(kept.occurred_at.tzinfo).date()
    terms = ((repeat.effect, kept.effect), (repeat.governs, kept.governs), (repeat.requires, kept.requires))
    return all(not given or given == held for given, held in terms)


def permitted(relation: Relation, old: Record, new: Record) -> Relation:
    """Return the judge's finding, weakened to what records of these kinds may do to each other."""
    if relation is Relation.DUPLICATE and not may_merge(old, new):
        other_terms = old.kind is new.kind and old.kind in (Kind.RULE, Kind.TASK) and not differ_in_subject(old, new)
        return Relation.CONFLICT if other_terms else Relation.NEW
    if relation in (Relation.DUPLICATE, Relation.UPDATES, Relation.CONFLICT) and of_one_file(old, new):
        # Both stay. Only an entry with a later date of its own is worth a question to the owner.
        at_odds = relation is not Relation.DUPLICATE and old.provenance.at != new.provenance.at
        return Relation.CONFLICT if at_odds else Relation.NEW
    if relation not in (Relation.UPDATES, Relation.CONFLICT):
        return relation
    # A scheduled job's summary is about its own run.
    if old.kind is new.kind is Kind.SUMMARY and old.provenance.automated:
        return Relation.NEW
    # What happened stays true whatever happens next, and a task is neither true nor false.
    if old.kind is Kind.EVENT or (old.kind is Kind.TASK) != (new.kind is Kind.TASK):
        return Relation.NEW
    # The time at which a file was copied does not show that its line is the newer.
    retires = new.kind in _RETIRED_BY.get(old.kind, ()) and not differ_in_subject(old, new) and UNDATED not in new.tags
    return relation if retires else Relation.CONFLICT


def is_worth_judging(old: Record, new: Record, similarity: float) -> bool:
    """Return whether the judge's finding on two whole records could change anything.

    Judging is the slowest step of intake.
    """
    # Entries of Markdown files lean on their headings and hold several things each, so their statements are compared.
    are_entries = all(CURATED in record.tags and record.folder for record in (old, new))
    if not are_entries and permitted(Relation.UPDATES, old, new) is not Relation.NEW:
        return True
    return similarity >= _ONLY_A_REPEAT and permitted(Relation.DUPLICATE, old, new) is not Relation.NEW


def of_one_file(old: Record, new: Record) -> bool:
    """Return whether someone kept the two side by side in a file that was imported."""
    shared = set(old.tags) & set(new.tags)
    return CURATED in shared and (old.provenance == new.provenance or any(tag.startswith(FILE_TAG) for tag in shared))


def scope_to_write(named: str | None, allowed: Sequence[str] | None) -> str:
    """The scope of a submission from a token that may write only to `allowed`, or anywhere if that is None.

    `named` is the scope of the submission or of its target. Without one, the default scope is taken if the token
    has it, and otherwise the token's first scope.
    """
    scope = named or (allowed[0] if allowed and DEFAULT_SCOPE not in allowed else DEFAULT_SCOPE)
    if allowed is not None and scope not in allowed:
        raise RefusedError(f"Nothing was submitted. This token writes to {', '.join(allowed)}, and not to {scope}.")
    return scope
