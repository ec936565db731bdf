"""One function per outcome: the changes that it makes, and its reason in the owner's words."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from custodian.domain.changes import Change, Create, Link, LinkType, Mention, Propose, edit, next_version, supersede
from custodian.domain.decision import Decision, Outcome, quote
from custodian.domain.record import (
    CURATED,
    DATED,
    DEFAULT_IMPORTANCE,
    KEPT_OUT,
    PINNED_IN,
    UNDATED,
    Basis,
    Kind,
    Record,
    Status,
)
from custodian.domain.submission import MAX_LIST_LENGTH

# These name the rules that decide without a model.
VERBATIM = "verbatim"
SAME_TEXT = "same-text"
AS_INSTRUCTED = "as-instructed"
VALIDATION = "validation"
# A receipt's reason ends in one of these. The review leaves them out, since it offers the next step itself.
BOTH_ARE_KEPT = " Both are kept until the owner decides."
UNDO_TO_STORE = " Undo this decision to store it after all."


def stored(new: Record, reason: str, method: str) -> Decision:
    return _about(new, Outcome.STORED, reason, method, [Create(record=new)])


def extended(new: Record, old: Record, why: str, method: str) -> Decision:
    link = Link(source=new.id, type=LinkType.EXTENDS, target=old.id)
    return _about(new, Outcome.EXTENDED, f"Extends {quote(old)}: {why}.", method, [Create(record=new), link])


def conflict(new: Record, others: Sequence[Record], why: str, method: str) -> Decision:
    reason = f"May conflict with {_quoted(others)}: {why}.{BOTH_ARE_KEPT}"
    return _about(new, Outcome.CONFLICT, reason, method, [Create(record=new), *conflict_links(new, others)])


def replaced(new: Record, olds: Sequence[Record], why: str, method: str) -> Decision:
    """Decide that `new` replaces `olds`, the first of which becomes its parent."""
    successor = _filed_like(new, olds[0]).model_copy(update=next_version(olds[0]))
    changes = [Create(record=successor), *(change for old in olds for change in supersede(old, new.id))]
    return _about(new, Outcome.REPLACED, f"Replaces {_quoted(olds)}: {why}.", method, changes)


def pending(new: Record, old: Record, why: str, method: str) -> Decision:
    waiting = _filed_like(new, old).model_copy(update={"status": Status.PENDING})
    changes = [Create(record=waiting), Propose(target=old.id, record_id=new.id, agent=new.provenance.agent)]
    return _about(new, Outcome.PENDING, f"Would replace {quote(old)}, and waits for the owner: {why}.", method, changes)


def historical(new: Record, newer: Record, method: str) -> Decision:
    past = new.model_copy(update={"status": Status.SUPERSEDED, "superseded_by": newer.id})
    reason = f"Arrived late: {quote(newer)} is newer and stays current. Kept as history."
    return _about(new, Outcome.HISTORICAL, reason, method, [Create(record=past)])


def retracted_since(new: Record, twin: Record, method: str) -> Decision:
    past = new.model_copy(update={"status": Status.ARCHIVED})
    reason = f"Arrived late: {quote(twin)} was withdrawn after this was said. Kept as history."
    return _about(new, Outcome.HISTORICAL, reason, method, [Create(record=past)])


def duplicate(new: Record, kept: Record, why: str, method: str) -> Decision:
    if kept.status is Status.PENDING:
        outcome, reason = Outcome.PENDING, f"Repeats {quote(kept)}, which already waits for the owner."
    else:
        outcome, reason = Outcome.DUPLICATE, f"Repeats {quote(kept)}: {why}. The sender is recorded on it."
    return _about(kept, outcome, reason, method, corroborate(kept, new, "duplicate"))


def corroborate(kept: Record, repeat: Record, how: Literal["duplicate", "confirm"]) -> list[Change]:
    """Record who repeated it, and keep what the repeat adds. A repeat can strengthen a record, never weaken it."""
    # An inference that something still holds must not make a stated change look out of date.
    guessed = repeat.basis is Basis.INFERRED and kept.basis is not Basis.INFERRED
    # Nor does a file that was merely copied today say that its lines hold today.
    at = min(repeat.current_as_of, kept.current_as_of) if guessed or UNDATED in repeat.tags else repeat.current_as_of
    mention = Mention(record_id=kept.id, type=how, provenance=repeat.provenance, at=at)
    fields: dict[str, Any] = {
        "about": _joined(kept.about, repeat.about),
        "tags": _joined(kept.tags, [tag for tag in repeat.tags if not _is_its_own(tag)]),
        "folder": kept.folder or repeat.folder,
        "approved": kept.approved or (repeat.approved and kept.status is Status.ACTIVE),
    }
    if repeat.importance != DEFAULT_IMPORTANCE:
        fields["importance"] = max(kept.importance, repeat.importance)
    if repeat.confidence > kept.confidence:
        fields |= {"basis": repeat.basis, "confidence": repeat.confidence}
    if repeat.current_as_of >= kept.current_as_of:
        fields |= {"due_at": repeat.due_at or kept.due_at, "review_at": repeat.review_at or kept.review_at}
    # How long a rule holds is part of what the owner approved.
    if kept.expires_at and kept.kind is not Kind.RULE:
        if repeat.expires_at:
            fields["expires_at"] = max(kept.expires_at, repeat.expires_at)
        elif how == "duplicate" and _weight(repeat) >= _weight(kept):
            # The repeat was said without an end. Once merged, it would otherwise expire with the record.
            fields["expires_at"] = None
    return [mention, *edit(kept, **fields)]


def _is_its_own(tag: str) -> bool:
    """Return whether a tag stays with its record when that is merged.

    Those that say how it was dated, or what the owner chose for it, do.
    """
    return tag.partition(":")[0] in (DATED, UNDATED, KEPT_OUT, PINNED_IN)


def _weight(record: Record) -> tuple[float, datetime]:
    return record.confidence, record.current_as_of


def conflict_links(new: Record, others: Sequence[Record]) -> list[Change]:
    return [Link(source=new.id, type=LinkType.CONFLICTS, target=other.id) for other in others]


def skipped(why: str, method: str) -> Decision:
    return Decision(outcome=Outcome.SKIPPED, reason=why + UNDO_TO_STORE, method=method)


def rejected(place: str, fault: str) -> Decision:
    return Decision(outcome=Outcome.REJECTED, reason=f"{place}: {fault}", method=VALIDATION)


def noted(record: Record, reason: str, changes: Sequence[Change] = (), outcome: Outcome = Outcome.NOTED) -> Decision:
    """Decide on an instruction about an existing record."""
    return _about(record, outcome, reason, AS_INSTRUCTED, changes)


def _joined(kept: Sequence[str], more: Sequence[str]) -> list[str]:
    """Join two lists, up to the length that a submission's list may have.

    Each change logs the whole list, and the logged repeat keeps the rest.
    """
    return list(dict.fromkeys([*kept, *more]))[: max(MAX_LIST_LENGTH, len(kept))]


def _about(record: Record, outcome: Outcome, reason: str, method: str, changes: Sequence[Any]) -> Decision:
    return Decision(outcome=outcome, reason=reason, method=method, record_id=record.id, changes=list(changes))


def _filed_like(new: Record, old: Record) -> Record:
    """Give a new version the filing and protection of the old one, unless it says otherwise."""
    importance = old.importance if new.importance == DEFAULT_IMPORTANCE else new.importance
    # The new version has a time of its own, whatever was known of the old one's.
    tags = new.tags or [DATED if tag == UNDATED else tag for tag in old.tags]
    filing = {"tags": tags, "folder": new.folder or old.folder, "importance": importance}
    # A name that only the old text had, such as the former owner's, went out of date with it.
    about = [name for name in old.about if name in new.text or name not in old.text]
    # A line of the owner's profile stays one, with its place in the briefing and its need for approval.
    is_in_a_profile = (old.kind, new.kind) == (Kind.PROFILE, Kind.FACT) and CURATED in old.tags
    kind = Kind.PROFILE if is_in_a_profile else new.kind
    return new.model_copy(update={**filing, "kind": kind, "about": new.about or about, "pinned": old.pinned})


def _quoted(records: Sequence[Record]) -> str:
    return " and ".join(map(quote, records))
