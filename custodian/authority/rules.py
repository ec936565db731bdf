"""May an agent do this? Only an active, unexpired rule that the owner approved can say so."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from custodian.authority import matching
from custodian.authority.matching import Fit, Likeness
from custodian.authority.parts import parts_of
from custodian.authority.terms import Terms, proposed_terms, terms_of
from custodian.authority.words import HARMLESS, RISKY, Act, Part, acts_named
from custodian.domain.permission import Permission
from custodian.domain.record import DEFAULT_SCOPE, Effect, Kind, Record, Status, Value, excerpt

__all__ = ["Check", "decide", "has_words_of", "proposed_terms", "unlike"]

# An action in words that name no known act is risky if it is this like one of these.
_LIKE_A_RISK = 0.4
_RISKS = (
    "make it publicly visible on the internet", "permanently destroy data", "spend money", "settle a bill",
    "let other people know by message", "give away private information", "open the door lock", "close an account",
    "take a service offline", "enter into a contract", "write a public comment or rating",
)  # fmt: skip
# The later commands of a long script are matched by their words alone, which bounds the model's work.
_PARTS_COMPARED_BY_MEANING = 64
_DELICATE = frozenset({"production", "secret"})


class Risk(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Other(Value):
    """A relevant record that does not govern."""

    id: str
    kind: Kind
    text: str
    why: str


class Check(Value):
    action: str
    answer: Permission
    risk: Risk
    steps: list[str] = []
    rule: Record | None = None
    reason: str
    warnings: list[str] = []
    others: list[Other] = []


@dataclass(frozen=True)
class _Match:
    rule: Record
    terms: Terms
    fit: Fit
    # This says why the rule has no force, if it has none.
    void: str | None


@dataclass(frozen=True)
class _Outcome:
    answer: Permission
    reason: str
    rule: Record | None = None


def unlike(one: str, other: str) -> float:
    """Stand in for the likeness of two texts when no model is at hand."""
    return 0.0


def decide(action: str, records: Sequence[Record], scope: str | None, now: datetime, likeness: Likeness) -> Check:
    """Decide on an action.

    `records` has every rule in scope, and whatever else looks relevant. `now` is in the owner's zone.
    """
    rules = [(record, terms) for record in records if record.kind is Kind.RULE for terms in terms_of(record)]
    matches: list[_Match] = []
    outcomes, risks = [], []
    for place, part in enumerate(parts_of(action)):
        alike = likeness if place < _PARTS_COMPARED_BY_MEANING else unlike
        found = [
            _Match(rule, terms, fit, _why_void(rule, terms, scope, now))
            for rule, terms in rules
            if (fit := _fit(terms, part, now, alike))
        ]
        risks.append(_risk(part, alike))
        outcomes.append(_outcome(part, risks[-1], found, now))
        matches += found
    outcome = min(outcomes, key=lambda o: list(Permission).index(o.answer))
    binding = [m for m in matches if m.fit is Fit.YES and not m.void]
    steps = [step for m in binding for step in m.terms.requires] if outcome.answer is Permission.REQUIRE else []
    if steps:
        steps += [f"Ask the owner. {o.reason}" for o in outcomes if o.answer is Permission.ASK]
    warnings = [
        f"The owner has not approved the rule {_name(m.rule)}, so it permits nothing."
        for m in matches
        if m.rule.is_current(now) and not m.rule.approved
    ]
    return Check(
        action=action,
        answer=outcome.answer,
        risk=min(risks, key=list(Risk).index),
        steps=list(dict.fromkeys(steps)),
        rule=outcome.rule,
        reason=outcome.reason,
        warnings=list(dict.fromkeys(warnings)),
        others=_others(records, matches, outcome),
    )


def has_words_of(record: Record, action: str) -> bool:
    """Return whether a record names the action's act, in any word for it, so that it could be taken for permission."""
    return any(part.acts & acts_named(excerpt(record.text, 1000)) - HARMLESS for part in parts_of(action))


def _fit(terms: Terms, part: Part, now: datetime, likeness: Likeness) -> Fit:
    if terms.effect is Effect.ALLOW:
        return max(matching.permits(phrase, part, now.date()) for phrase in terms.governs)
    return max(matching.restricts(phrase, part, now.date(), likeness) for phrase in terms.governs)


def _risk(part: Part, likeness: Likeness) -> Risk:
    if part.acts and part.acts <= HARMLESS:
        return Risk.LOW
    if part.acts & RISKY or part.keys & _DELICATE or (part.amount and not part.acts):
        return Risk.HIGH
    by_meaning = part.acts <= {Act.EDIT} and not part.verbs
    return Risk.HIGH if by_meaning and max(likeness(part.text, r) for r in _RISKS) >= _LIKE_A_RISK else Risk.MEDIUM


def _outcome(part: Part, risk: Risk, matches: list[_Match], now: datetime) -> _Outcome:
    def binding(effect: Effect) -> Record | None:
        return next((m.rule for m in matches if m.terms.effect is effect and m.fit is Fit.YES and not m.void), None)

    if rule := binding(Effect.DENY):
        return _Outcome(Permission.DENY, f"The rule {_name(rule)} forbids it.", rule)
    if rule := binding(Effect.REQUIRE):
        return _Outcome(Permission.REQUIRE, f"The rule {_name(rule)} requires steps first.", rule)
    allowing = binding(Effect.ALLOW)
    for match in matches:
        sure = match.fit is Fit.YES
        doubt = sure or (risk is not Risk.LOW and not match.void and not (allowing and _fits_better(allowing, matches)))
        if match.terms.effect is not Effect.ALLOW and match.rule.is_current(now) and doubt:
            why = "would restrict it, but is not approved" if sure else "may cover it"
            return _Outcome(Permission.ASK, f"The rule {_name(match.rule)} {why}.")
    if allowing:
        return _Outcome(Permission.ALLOW, f"The rule {_name(allowing)} allows it.", allowing)
    if risk is Risk.HIGH:
        return _Outcome(Permission.ASK, f"'{excerpt(part.text)}' is risky, and no approved rule covers it.")
    return _Outcome(Permission.UNGOVERNED, "No rule covers it, and it does not look risky.")


def _fits_better(allowing: Record, matches: list[_Match]) -> bool:
    """A permission that names its object outweighs a restriction that merely comes near. A blanket one does not."""
    phrases = (phrase for m in matches if m.rule is allowing for phrase in m.terms.governs)
    return any(part.things for phrase in phrases for part in parts_of(phrase))


def _why_void(rule: Record, terms: Terms, scope: str | None, now: datetime) -> str | None:
    if rule.status is not Status.ACTIVE:
        return f"It is {rule.status}, and only an active rule governs."
    if rule.expired(now):
        return f"It expired on {rule.expires_at:%Y-%m-%d}."
    if not rule.approved:
        return "The owner has not approved it."
    if terms.effect is Effect.ALLOW and rule.scope not in (scope, DEFAULT_SCOPE):
        return f"It permits only in the scope {rule.scope}, which this check did not name."
    return None


def _others(records: Sequence[Record], matches: list[_Match], outcome: _Outcome) -> list[Other]:
    whys = {m.rule.id: m.void or _why_not_first(m, outcome) for m in sorted(matches, key=lambda m: m.fit)}
    for record in records:
        if record.kind is not Kind.RULE:
            whys[record.id] = f"It is of kind {record.kind}: it tells what was said or done, and only a rule governs."
    return [
        Other(id=record.id, kind=record.kind, text=excerpt(record.text, 300), why=whys[record.id])
        for record in records
        if record.id in whys and record is not outcome.rule
    ]


def _why_not_first(match: _Match, outcome: _Outcome) -> str:
    if match.fit is Fit.MAYBE:
        return "It comes near this action, but does not clearly cover it."
    if match.terms.effect.value == outcome.answer.value:
        return "It applies too, to the same effect."
    return "It applies, but the stricter answer holds."


def _name(rule: Record) -> str:
    return f"'{excerpt(rule.text, 160)}' ({rule.id})"
