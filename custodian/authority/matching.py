"""Whether a phrase of a rule covers one part of an action."""

import re
from collections.abc import Callable
from datetime import date
from enum import IntEnum
from functools import lru_cache

from custodian.authority.parts import command_in
from custodian.authority.words import HARMLESS, RISKY, Act, Part, amount_in, key_of, read_prose, things_in
from custodian.text.dates.calendar import WEEKDAY_PATTERN, WEEKDAYS

# This gives the cosine of two texts' embeddings. It is always 0 when no model is at hand.
Likeness = Callable[[str, str], float]

# Two words this alike name the same thing, and two phrases the same action.
_SAME_WORD = 0.68
_SAME_PHRASE = 0.75
# From this likeness on, a rule is worth a question to the owner.
_RELATED_PHRASE = 0.55
# This many words on each side are compared by meaning, which bounds the model's work on a long script.
_WORDS_COMPARED = 24

_DAY = re.compile(rf"(?i)\b({WEEKDAY_PATTERN}|weekend|weekday)s?\b")
_LIMIT = re.compile(
    r"(?i)\b(?:(?P<under>under|below|less than|up to|at most|cheaper than)|over|above|more than|exceeding|at least)"
    r" (?P<sum>[$€£] ?\d[\d,.]*k?|\d[\d,.]*k? ?(?:[$€£]|(?:dollar|euro|pound|usd|eur|gbp)s?))"
)
_EXCEPTION = re.compile(r"(?i),? \(?(?:except(?: for)?|other than|apart from|outside(?: of)?|excluding) ")
_EVERYTHING = re.compile(r"(?i)\b(?:any|every)thing\b|\b(?:actions?|commands?|changes)\b|^(?:\*|all|any)$")
_RIVALS = [
    {key_of(word) for word in words.split()}
    for words in ("production staging development local sandbox", "main feature", "internal external")
]
_OUTWEIGHS = {key_of(word) for word in ("production", "main", "external")}
# Beside a more exact word these add nothing: "customer data", "the main branch".
_VAGUE_WORDS = "data file folder page site branch environment server record code system module project app service"
_VAGUE = {key_of(word) for word in _VAGUE_WORDS.split()}
# A restriction on the left also restricts the acts on the right.
_ALSO = {
    Act.EDIT: set(Act) - HARMLESS - {Act.SEND, Act.SHARE, Act.PAY, Act.PROMISE},
    Act.PUSH: {Act.FORCE},
    Act.SHARE: {Act.SEND, Act.PUBLISH},
    Act.SEND: {Act.SHARE},
}
_PERHAPS = [
    {Act.PUBLISH, Act.PUSH, Act.SHARE},
    {Act.PUSH, Act.MERGE},
    {Act.DELETE, Act.CANCEL},
    {Act.STOP, Act.ACCESS},
    {Act.PUBLISH, Act.SEND},
]
# A restriction on one of these verbs is about that channel or deed, not about its whole family.
_NARROW = {key_of(word) for word in "email text call phone tweet sell book hire fire sign schedule rotate".split()}
_ANY_CHANNEL = {key_of(word) for word in "send contact message reply respond forward notify".split()}


class Fit(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


def restricts(phrase: str, part: Part, today: date, likeness: Likeness) -> Fit:
    """Match a restriction generously: it holds for whatever means the same, and may hold for whatever comes near."""
    phrase, *exceptions = _EXCEPTION.split(phrase)
    if any(_all_named(things_in(exception), part) for exception in exceptions):
        return Fit.NO
    phrase, circumstances = _circumstances(phrase, part, today)
    return min(circumstances, max(_restricts(rule, part, likeness) for rule in _alternatives(phrase)))


def permits(phrase: str, part: Part, today: date) -> Fit:
    """Match a permission strictly: it holds only for the acts and the very things that it names."""
    phrase, *exceptions = _EXCEPTION.split(phrase)
    if any(things_in(exception).keys() & part.keys for exception in exceptions):
        return Fit.NO
    phrase, circumstances = _circumstances(phrase, part, today)
    rules = _alternatives(phrase)
    named = {key for rule in rules for key in rule.keys}
    if (part.keys & _OUTWEIGHS) - named:
        return Fit.NO
    for rule in rules:
        same_act = part.acts <= rule.acts if part.acts else not rule.acts
        same_verb = not rule.verbs <= _NARROW or not rule.verbs or bool(rule.verbs & part.keys)
        whole_topic = not rule.acts and part.acts <= HARMLESS | {Act.EDIT}
        same_things = _all_named(rule.things, part) if rule.things else bool(rule.acts)
        if (same_act or whole_topic) and same_verb and same_things:
            return Fit.MAYBE if _names_more(rule, part, named) else circumstances
    return Fit.NO


def _names_more(rule: Part, part: Part, named: set[str]) -> bool:
    """Return whether something else rides along with what is permitted: `rm tmp/a ~/thesis`, "the logs and the
    backups".
    """
    if not rule.things or part.acts <= HARMLESS:
        return False
    if ".." in part.text:
        return True
    words = part.text.split()
    objects = [w for w in words[1:] if w[0] != "-"] if words[0] == "rm" else re.split(r" and |, | plus ", part.text)
    return any(things_in(piece) and not things_in(piece).keys() & (named - _VAGUE or named) for piece in objects)


@lru_cache(maxsize=1024)
def _alternatives(phrase: str) -> list[Part]:
    """Split "Delete logs or backups" into one reading for each thing. One that lacks a verb or a thing borrows it."""
    if command := command_in(phrase):
        return [command]
    main, _, topic = phrase.partition(" (")
    pieces = [read_prose(piece) for piece in re.split(r"(?i),? (?:or|and|nor) |, ", main) if piece.strip()]
    context, readings = read_prose(topic), []
    for n, piece in enumerate(pieces):
        lender = next((p for p in (*pieces[n::-1], context) if p.acts), piece)
        things = piece.things or next((p.things for p in pieces[n:] if p.things), {})
        readings.append(Part(phrase, lender.acts, lender.verbs, {**things, **context.things}))
    return readings or [context]


def _restricts(rule: Part, part: Part, likeness: Likeness) -> Fit:
    if any(rule.keys & rivals and part.keys & rivals and not rule.keys & part.keys & rivals for rivals in _RIVALS):
        return Fit.NO
    act, things = _same_act(rule, part), _exact(rule.things)
    if not rule.acts and not things:
        # "Ask before doing anything" covers all that is more than a look. "Don't do that" covers nothing.
        return Fit.YES if _EVERYTHING.search(rule.text) and not (part.acts and part.acts <= HARMLESS) else Fit.NO
    if act is Fit.NO and part.acts:
        return Fit.NO
    missing = [word for key, word in things.items() if key not in part.keys]
    words = list(part.things.values())[:_WORDS_COMPARED]
    missing = [w for w in missing[:_WORDS_COMPARED] if all(likeness(w, other) < _SAME_WORD for other in words)]
    if not missing and act:
        return act
    alike = likeness(rule.text, part.text)
    if alike >= _SAME_PHRASE and not (rule.acts and missing):
        return Fit.YES
    # `make deploy` does not say where to, so it may be the place that the rule protects.
    protects = rule.keys & _OUTWEIGHS and part.acts & RISKY and not part.keys & set().union(*_RIVALS)
    unnamed = bool(rule.acts) and (protects or not part.things.keys() - _VAGUE)
    partly = len(missing) < len(things) and bool(rule.acts or not missing or part.acts - HARMLESS)
    return Fit.MAYBE if (act and unnamed) or partly or alike >= _RELATED_PHRASE else Fit.NO


def _same_act(rule: Part, part: Part) -> Fit:
    if not rule.acts:
        only_looks = part.acts and part.acts <= HARMLESS and not rule.things.keys() & part.verbs
        return Fit.NO if only_looks else Fit.YES
    if part.acts & rule.acts.union(*(_ALSO.get(act, ()) for act in rule.acts)):
        if rule.verbs and rule.verbs <= _NARROW and not rule.verbs & part.keys:
            return (
                Fit.YES
                if part.verbs & _ANY_CHANNEL and not part.keys & _NARROW and "email" in rule.verbs
                else Fit.MAYBE
            )
        return Fit.YES
    if Act.READ in rule.acts and rule.things and part.acts:
        return Fit.YES  # What may not be looked at may not be handled either.
    return Fit.MAYBE if any(rule.acts & near and part.acts & near for near in _PERHAPS) else Fit.NO


def _circumstances(phrase: str, part: Part, today: date) -> tuple[str, Fit]:
    """Return the phrase without its days and sums, and whether those hold."""
    fit = Fit.YES
    if days := {day.lower() for day in _DAY.findall(phrase)}:
        named = {day.lower() for day in _DAY.findall(part.text)}
        when = named or {WEEKDAYS[(today.weekday() + ("tomorrow" in part.keys)) % len(WEEKDAYS)]}
        when |= {"weekend" if day in (*WEEKDAYS[5:], "weekend") else "weekday" for day in when}
        fit = Fit.YES if days & when else Fit.NO
    if limit := _LIMIT.search(phrase):
        bound = amount_in(limit["sum"]) or 0
        if part.amount is None or part.amount == bound or _currency(limit["sum"]) != _currency(part.text):
            fit = min(fit, Fit.MAYBE)
        elif (part.amount < bound) != bool(limit["under"]):
            fit = Fit.NO
    return _DAY.sub("", _LIMIT.sub("", phrase)), fit


def _currency(text: str) -> set[str]:
    signs = {"$": r"\$|dollar|\busd", "€": r"€|\beur", "£": r"£|pound|\bgbp"}
    return {sign for sign, written in signs.items() if re.search(written, text.lower())}


def _exact(things: dict[str, str]) -> dict[str, str]:
    return {key: word for key, word in things.items() if key not in _VAGUE} or things


def _all_named(things: dict[str, str], part: Part) -> bool:
    return bool(things) and _exact(things).keys() <= part.keys
