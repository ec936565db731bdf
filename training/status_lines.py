"""Pairs of terse status lines, put together from parts.

The stories seldom repeat a value or set two like lines side by side, and logs do little else. In these pairs the
wording never gives the label away: only comparing the subject, the attribute and the value does.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from custodian.domain.reading import InContext
from training.made_up_names import made_up_name

COUNTED = """
users records pages tests tickets files orders members sensors recipes tracks photos customers plugins workers tables
documents routes devices followers alerts chapters samples accounts jobs rules
""".split()
HEADINGS = "Status|Notes|Update|Summary|Evening|Morning check|Numbers|Progress|Current state|Wrap-up|Health||".split(
    "|"
)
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
)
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
    "port": lambda rng: (str(rng.randint(3000, 9999)),),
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
    return _line(old, rng), _line(new, rng), labels


def _value(attribute: str, rng: random.Random) -> tuple[str, ...]:
    if attribute in SETTINGS:
        return SETTINGS[attribute](rng)
    count = rng.randint(2, 10 ** rng.randint(2, 5))
    return str(count), f"{count:,}"


def _line(fact: _Fact, rng: random.Random, forms: tuple[str, ...] = ()) -> InContext:
    value, is_count = rng.choice(fact.spellings), fact.attribute in COUNTED
    if not forms and rng.random() < 0.25:
        return InContext(f"{fact.attribute.capitalize()}: {value}", fact.subject)
    form = rng.choice(forms or (COUNT_LINES if is_count else LINES))
    if fact.attribute == "status" and rng.random() < 0.6:
        form = rng.choice(("{subject}: {value}", "{subject} is {value}"))
    return InContext(form.format(subject=fact.subject, attribute=fact.attribute, value=value), rng.choice(HEADINGS))
