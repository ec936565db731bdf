"""A stand-in for the reading model: a few rules that give plausible readings of plain test sentences."""

import re
from dataclasses import replace

from custodian.domain.reading import Name, Reading, Role
from custodian.text.names.lexicon import is_common

# The first pattern that is found gives the role. Anything else is a state.
ROLES = [
    (Role.HAPPENING, r"^\W*\[x\]"),
    (
        Role.TASK,
        r"^\W*(todo|next[ _]step|remind|call|order|buy|book|renew|send|write)\b|\[ \]|\b(needs?|have) to\b",
    ),
    (Role.RULE, r"\b(always|never|prefers?|from now on|do not|don't|must|ask before)\b"),
    (Role.NOTHING, r"\?\s*$|^\W*(ok|okay|thanks?|hello|hi|yes|no|sure|please|run|fix|show|try|continue|heartbeat)\b"),
    (Role.KNOWLEDGE, r"\b(because|root cause|lesson|means)\b"),
    (Role.HAPPENING, r"^\W*((i|we) )?(\w{2,}ed|ran|sent|set|made|met|went|bought|built|wrote|did|done)\b"),
]
FLAGS = {
    "about_owner": r"\b(i|my|me|owner|user)\b",
    "about_person": r"\b(he|she|his|her|wife|husband|sister|brother|mother|father|son|daughter|friend|colleague)\b",
    "blocker": r"\b(blocked|blocker|stuck|broken|failing)\b",
    "temporary": r"\b(today only|tomorrow only|this week only|just this once|temporarily|for now)\b",
    "quoted": r'^\s*(>|"|from:|subject:)',
    "supposed": r"\b(suppose|imagine|pretend|what if|role-?play)\b",
    "private": r"\b(off the record|(don't|do not) (remember|save|store))\b",
    "forget": r"^\W*(please )?forget\b",
}
IMPORTANCE = {Role.NOTHING: 0.0, Role.HAPPENING: 0.35, Role.KNOWLEDGE: 0.5, Role.RULE: 0.85}
NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*\b")
# A capital says nothing at the start of a sentence, unless one of these verbs follows.
AFTER_A_NAME = re.compile(r"('s| is| has| uses| runs| works| lives| owns| likes| prefers| depends| reports)\b")
NOT_NAMES = re.compile(
    r"[A-Z][a-z]{3,}ed|Call|Ask|The|This|That|It|He|She|We|They|My|Our|There|What|Who"
    r"|(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
    r"|January|February|March|April|May|June|July|August|September|October|November|December"
)
TYPE_BY_WORD_BEFORE = {
    "in": "place",
    "at": "organisation",
    "on": "machine",
    "uses": "tool",
    "with": "person",
    "call": "person",
}
AFTER_A_PERSON = re.compile(r" (works|lives|likes|prefers|reports|said|says|was born)\b")


class RuleReader:
    """Reads by rule, but for what a test has told it. `seen` holds every statement that it was given."""

    version = "rules"

    def __init__(self):
        self.script = {}
        self.seen = []

    def tell(self, text, role=None, **fields):
        """Set the role, or any field of `Reading`, for each statement that contains `text`."""
        self.script[text] = fields | ({"roles": certainly(Role(role))} if role else {})

    def read(self, statements):
        self.seen += statements
        return [self._read(statement.text) for statement in statements]

    def _read(self, text):
        reading = read_by_rule(text)
        for part in sorted(self.script, key=len):
            if part in text:
                reading = replace(reading, **self.script[part])
        return reading


def certainly(role):
    return {other: float(other is role) for other in Role}


def read_by_rule(text):
    role = next((role for role, pattern in ROLES if re.search(pattern, text, re.IGNORECASE)), Role.STATE)
    flags = {flag: float(bool(re.search(pattern, text, re.IGNORECASE))) for flag, pattern in FLAGS.items()}
    names = tuple(dict.fromkeys(capitalised_names(text)))
    if any(name.type == "person" for name in names):
        flags["about_person"] = 1.0
    return Reading(certainly(role), IMPORTANCE.get(role, 0.6), names=names, **flags)


def capitalised_names(text):
    for found in NAME.finditer(text):
        name = re.sub(rf"^({NOT_NAMES.pattern})\b ?", "", found[0])
        before, after = text[: found.end() - len(name)], text[found.end() :]
        opens = not re.search(r"[\w,] +$", before)
        if name and (not opens or " " in name or AFTER_A_NAME.match(after)):
            is_person = (" " in name and not is_common(name.split()[0].lower())) or AFTER_A_PERSON.match(after)
            word_before = before.split()[-1].lower() if before.strip() else ""
            yield Name(name, "person" if is_person else TYPE_BY_WORD_BEFORE.get(word_before, "project"))
