"""Pairs of terse status lines, put together from parts.

The stories seldom repeat a value or set two like lines side by side, and logs do little else. In these pairs the
wording never gives the label away: only comparing the subject, the attribute and the value does.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from custodian.domain.reading import InContext
from custodian.text.dates.calendar import WEEKDAYS
from training.augment import with_another_digit
from training.made_up_names import made_up_name

COUNTED = """
users records pages tests tickets files orders members sensors recipes tracks photos customers plugins workers tables
documents routes devices followers alerts chapters samples accounts jobs rules
""".split()
HEADINGS = "Status|Notes|Update|Summary|Evening|Morning check|Numbers|Progress|Current state|Wrap-up|Health||".split(
    "|"
)
# A clause that does not begin its sentence is read under the sentence's first words.
OPENINGS = ("is written in Go,", "was set up last spring,", "is our oldest service,", "handles the bookings,")
# The words in each group mean the same.
CONDITIONS = (
    ("up", "running", "✅ healthy", "online", "working", "🟢 OK", "operational"),
    ("down", "❌ broken", "offline", "not responding", "🔴 failing", "crashed"),
)
STAGES = (("not started", "⏳ todo", "planned"), ("in progress", "🔄 under way"), ("done", "✅ complete", "finished"))
LINES = (
    "{subject} {attribute}: {value}",
    "**{subject}**: {attribute} {value}",
    "{subject} {attribute} is {value}",
    "{subject} {attribute} is now {value}",
    "{subject} — {attribute}: {value}",
    "Name: {subject}; {attribute}: {value}",
    "checked {subject}, {attribute} {value}",
    "The {attribute} of {subject} is {value}.",
    "{subject}'s {attribute} is {value}.",
)
# These announce a value, which may be the one that it had.
CHANGE_LINES = (
    "{subject} {attribute} -> {value}",
    "{subject} {attribute} → {value}",
    "{subject}: {attribute} {value} from now on",
    "{subject} now has {attribute} {value}.",
    "Set the {attribute} of {subject} to {value}.",
    "new {attribute} for {subject}: {value}",
)
# For some attributes, these give a clause of prose, and a note that leaves the attribute's name out.
CLAUSES = {
    "port": ("answers on port {value}", "is served on port {value}", "binds to port {value}"),
    "host": ("lives on {value}", "is hosted on {value}"),
    "owner": ("is looked after by {value}", "belongs to {value}"),
    "timeout": ("gives up after {value}", "waits {value} for a reply"),
    "day": ("runs on {value}", "is published on {value}", "takes place on {value}"),
    "start": ("starts at {value}", "is triggered at {value}"),
    "price": ("costs {value} a month", "is billed at {value}"),
}
NOTES = ("{subject} -> {value}", "{subject} → {value} going forward", "{subject}: {value} from here on")
COUNT_LINES = (
    "{subject}: {value} {attribute}",
    "{subject} has {value} {attribute}",
    "{subject} now at {value} {attribute}",
    "**Total {attribute} in {subject}:** {value}",
    "{subject} stats: {value} {attribute}",
)
# These give a part of a count, or a wish, and leave the count standing.
PART_LINES = (
    "reviewed {value} {attribute} in {subject}",
    "{subject}: {value} {attribute} need attention",
    "{subject} target: {value} {attribute}",
    "{subject} can take at most {value} {attribute}",
    "exported {value} {attribute} from {subject}",
    "{subject}: {value} duplicate {attribute} found",
)
SETTINGS: dict[str, Callable[[random.Random], tuple[str, ...]]] = {
    "status": lambda rng: rng.choice(CONDITIONS),
    "rollout": lambda rng: rng.choice(STAGES),
    "version": lambda rng: ((number := f"{rng.randint(0, 5)}.{rng.randint(0, 12)}.{rng.randint(0, 4)}"), f"v{number}"),
    "port": lambda rng: (str(rng.choice((rng.randint(3000, 9999), 100 * rng.randint(30, 99)))),),
    "day": lambda rng: (f"{(day := rng.choice(WEEKDAYS)).title()}s", f"{day}s", day.title()),
    "start": lambda rng: (f"{rng.randrange(24):02}:{rng.choice(('00', '15', '30', '45'))}",),
    "price": lambda rng: (f"€{(price := rng.randint(3, 400))}", f"{price} euros"),
    "host": lambda rng: (made_up_name("m", rng),),
    "owner": lambda rng: (made_up_name("p", rng),),
    "timeout": lambda rng: (f"{(seconds := rng.randint(2, 90))}s", f"{seconds} seconds"),
    "disk use": lambda rng: (f"{rng.randint(5, 99)}%",),
}


@dataclass(frozen=True)
class _Fact:
    subject: str
    attribute: str
    spellings: tuple[str, ...]


def status_pair(rng: random.Random) -> tuple[InContext, InContext, str]:
    """Return an older line, a newer one, and the labels that are right."""
    attributes = COUNTED if rng.random() < 0.4 else list(SETTINGS)
    first, second = rng.sample(attributes, 2)
    old = _Fact(made_up_name(rng.choice("jjma"), rng), first, _value(first, rng))
    changed = replace(old, spellings=_value(first, rng))
    if first in ("port", *COUNTED) and rng.random() < 0.5:
        changed = replace(old, spellings=(with_another_digit(old.spellings[0], rng),))
    labels = "D" if changed == old else "U"
    choices = [
        (changed, labels),
        (changed, labels),
        (old, "D"),
        (replace(changed, subject=made_up_name("j", rng)), "NE"),
        (replace(old, attribute=second, spellings=_value(second, rng)), "NE"),
    ]
    if first in COUNTED and rng.random() < 0.25:
        return _line(old, rng), _line(changed, rng, PART_LINES), "NE"
    new, labels = rng.choice(choices)
    if new.attribute in ("day", "start", "price") and rng.random() < 0.3:
        return _line(old, rng), _line(new, rng, NOTES), labels
    announces = new.attribute in SETTINGS and rng.random() < 0.25
    return _line(old, rng), _line(new, rng, CHANGE_LINES if announces else ()), labels


def _value(attribute: str, rng: random.Random) -> tuple[str, ...]:
    if attribute in SETTINGS:
        return SETTINGS[attribute](rng)
    count = rng.randint(2, 10 ** rng.randint(2, 5))
    return str(count), f"{count:,}"


def _line(fact: _Fact, rng: random.Random, forms: tuple[str, ...] = ()) -> InContext:
    value, is_count = rng.choice(fact.spellings), fact.attribute in COUNTED
    if not forms and fact.attribute in CLAUSES and rng.random() < 0.5:
        clause = rng.choice(CLAUSES[fact.attribute]).format(value=value)
        if rng.random() < 0.4:
            return InContext(clause, f"{fact.subject} {rng.choice(OPENINGS)}")
        return InContext(f"{fact.subject} {rng.choice(('', '', 'now '))}{clause}.")
    if not forms and rng.random() < 0.25:
        return InContext(f"{fact.attribute.capitalize()}: {value}", fact.subject)
    form = rng.choice(forms or (COUNT_LINES if is_count else LINES))
    if fact.attribute == "status" and rng.random() < 0.6:
        form = rng.choice(("{subject}: {value}", "{subject} is {value}"))
    return InContext(form.format(subject=fact.subject, attribute=fact.attribute, value=value), rng.choice(HEADINGS))
