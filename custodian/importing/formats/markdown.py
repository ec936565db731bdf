"""MEMORY.md, USER.md, CLAUDE.md and dated daily logs. Headings give an entry its context and its kind."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo

from custodian.domain.record import CURATED, Kind, excerpt
from custodian.domain.submission import MAX_NAME_LENGTH
from custodian.hosts.capture.transcript import scope_of
from custodian.hosts.hooks.hermes import OUR_ENTRY
from custodian.importing.source import Found, Source
from custodian.text.dates.calendar import MONTH_PATTERN
from custodian.text.dates.times import parse_time
from custodian.text.markdown import Block, blocks, front_matter

# Files that instruct the agents of the repository which they lie in.
_OF_A_PROJECT = ("claude.md", "claude.local.md", "agents.md")
_MONTH = rf"(?:{MONTH_PATTERN})\.?"
_DATE = re.compile(
    rf"(?i)(?<!\d)(?:\d{{4}}[-_/]\d\d[-_/]\d\d|\d\d?\.\d\d?\.\d{{4}}"
    rf"|\d\d? {_MONTH} \d{{4}}|{_MONTH} \d\d?,? \d{{4}})(?!\d)"
)
_DAY_NAME = re.compile(r"(?i)^\W*(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day\W*)?")
_TIME = re.compile(r"\W{0,3}((?:[01]?\d|2[0-3]):[0-5]\d)\b(?! ?[ap]m)")
_CHECKBOX = re.compile(r"\[([ xX])\] +")
# The nearest heading that has one of these words gives the kind.
_KIND_OF_HEADING = {
    kind: re.compile(rf"(?i)\b(?:{words})\b")
    for kind, words in {
        Kind.TASK: r"to.?dos?|tasks|next steps|action items|open loops",
        Kind.RULE: r"rules?|polic(?:y|ies)|guidelines|conventions|practices|instructions|boundaries|guardrails",
        Kind.EXPERIENCE: r"lessons?|learnings|gotchas|pitfalls|mistakes|post.?mortems?",
        Kind.PROFILE: r"profile|preferences|about (?:me|the (?:user|owner))|^(?:user|personal|family)$",
        Kind.FACT: r"facts|decisions",
    }.items()
}
_KIND_OF_TYPE = {"user": Kind.PROFILE, "feedback": Kind.RULE}
_COMMANDS = re.compile(
    r"(?i)\W*(?:(?:important|critical|note)\W+)?(?:never|always|do not|don['’]t|ask (?:me |first )?before"
    r"|you (?:must|may)"
    r"|before [^,.]{3,60},|\w[^.]{0,80}(?:must (?:not|never|always)|[,;] never) )"
)
# A heading that says only what sort of entry follows tells a reader nothing about the entry.
_GENERIC = re.compile(
    r"(?i)(?:(?:my|key|important|general|other|quick|open|long.term|user|project|daily|agent) )*"
    r"(?:notes?|facts?|misc\w*|general|other|overview|context|summary|log|rules?|to.?dos?|tasks|preferences|profile"
    r"|lessons(?: learned)?|decisions|instructions|about me|memory|memories|user|)"
)
_FILE_TITLE = re.compile(r"(?i)\b(?:memory|memories|profile|notes|log|journal)\b|\.md\b")
_ABOUT_THE_FILE = re.compile(r"(?i)\W*(?:this (?:file|document) |seeded with |auto-?generated|last updated\b)")
_LEAD_CHARACTERS = 120
_NAME_WORDS = 3


def read(source: Source) -> Iterator[Found]:
    name, fields = source.path.name.lower(), front_matter(source.text)
    day = _date_in(source.path.stem, source.options.zone) or _date_in(fields.get("date", ""), source.options.zone)
    default = Kind.PROFILE if name == "user.md" else _KIND_OF_TYPE.get(fields.get("type", ""))
    scope = scope_of(source.path.absolute().parent) if name in _OF_A_PROJECT else None
    entries = blocks(source.text)
    # A heading over the whole file is its title.
    titled = len({block.headings[:1] for block in entries if block.headings}) == 1
    for block in entries:
        place = f"line {block.line}"
        if len(block.headings) <= 1 and not block.is_item and _ABOUT_THE_FILE.match(block.text):
            yield Found(place, {"text": block.text}, left_out="It describes the file itself.")
            continue
        if OUR_ENTRY.fullmatch(block.text):
            yield Found(place, {"text": block.text}, left_out="Custodian wrote it, as a copy of a record.")
            continue
        at = _when(block, day, source.options.zone)
        submission = source.submission(
            _in_context(block, titled),
            at=at,
            kind=_kind(block, default, dated=at is not None),
            scope=scope,
            # Someone chose to keep these, side by side: none is junk, and none outdates another.
            tags=[CURATED],
            folder=excerpt("/".join([source.path.stem, *block.headings[titled:]]), MAX_NAME_LENGTH),
        )
        yield Found(place, submission)


def _in_context(block: Block, titled: bool) -> str:
    """The entry, led by its two nearest headings and by the sentence that introduces its list."""
    headings = (
        block.headings[1:] if titled and block.headings and _FILE_TITLE.search(block.headings[0]) else block.headings
    )
    bare = (
        _DAY_NAME.sub("", _DATE.sub("", re.sub(r"\([^()]*\)", "", heading))).strip(" -–—:,*") for heading in headings
    )
    context = [heading for heading in bare if not _GENERIC.fullmatch(heading) and not _TIME.fullmatch(heading)][-2:]
    # A short heading above the nearest may be the subject's name. A long one is a chapter, and only blurs the entry.
    context = context[1:] if len(context) > 1 and len(context[0].split()) > _NAME_WORDS else context
    box, lead = _CHECKBOX.match(block.text), block.lead.rstrip(":")
    text = block.text if not box else ("" if box[1] == " " else "Done: ") + block.text[box.end() :]
    if len(lead) > _LEAD_CHARACTERS:
        text, lead = f"{block.lead} {text}", ""
    return ": ".join(filter(None, [" / ".join(context), lead, text]))


def _kind(block: Block, default: Kind | None, dated: bool) -> Kind:
    if box := _CHECKBOX.match(block.text):
        return Kind.TASK if box[1] == " " else Kind.EVENT
    if _COMMANDS.match(block.text) or _COMMANDS.match(block.lead):
        return Kind.RULE
    named = (
        kind for heading in block.headings[::-1] for kind, words in _KIND_OF_HEADING.items() if words.search(heading)
    )
    return next(named, None) or default or (Kind.EVENT if dated else Kind.FACT)


def _when(block: Block, day: datetime | None, zone: tzinfo) -> datetime | None:
    """The date that the entry or a heading above it begins with, else the file's."""
    starts = (_DAY_NAME.sub("", text) for text in (block.text, *block.headings[::-1]))
    when = next((found for start in starts if _DATE.match(start) and (found := _date_in(start, zone))), day)
    clock = next(filter(None, map(_TIME.match, (block.text, *block.headings[::-1]))), None)
    if not when or not clock:
        return when
    hour, minute = map(int, clock[1].split(":"))
    return when.replace(hour=hour, minute=minute)


def _date_in(text: str, zone: tzinfo) -> datetime | None:
    found = _DATE.search(text)
    try:
        return parse_time(re.sub("[_/]", "-", found[0]), zone) if found else None
    except ValueError:
        return None  # Shaped like a date and not one, such as a version number. The words stay in the entry.
