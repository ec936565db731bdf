"""MEMORY.md, USER.md, CLAUDE.md and dated daily logs. Headings give an entry its context and suggest its kind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from custodian.domain.record import CURATED, DEFAULT_SCOPE, Kind, excerpt
from custodian.domain.submission import MAX_NAME_LENGTH
from custodian.hosts.hooks.hermes_files import OUR_ENTRY
from custodian.importing.formats.markdown_0_1 import FormerIds
from custodian.importing.plan import import_id
from custodian.importing.source import Found, Guess, Source
from custodian.intake.dating import DATE, DAY_NAME, TIME, UPDATED_LINE, Dating, When
from custodian.text.front_matter import PROPERTIES, properties
from custodian.text.markdown import REASON_LABEL, Block, blocks, is_drawing, property_blocks
from custodian.text.secrets.masking import mask

# Files that instruct the agents of the repository which they lie in.
_OF_A_PROJECT = ("claude.md", "claude.local.md", "agents.md")
_CHECKBOX = re.compile(r"\[([ xX/])\] +")
# The nearest heading that has one of these words suggests the kind.
_KIND_OF_HEADING = {
    kind: re.compile(rf"(?i)\b(?:{words})\b")
    for kind, words in {
        Kind.TASK: r"to.?dos?|tasks|next (?:steps|actions)|action items|open (?:loops|items)",
        Kind.RULE: r"rules?|polic(?:y|ies)|guidelines|conventions|practices|instructions|boundaries|guardrails",
        Kind.EXPERIENCE: r"lessons?|learnings|gotchas|pitfalls|mistakes|post.?mortems?",
        Kind.PROFILE: r"profile|preferences|about (?:me|the (?:user|owner))|^(?:user|personal|family)$",
        Kind.FACT: r"facts|decisions",
    }.items()
}
# The `type` property of an agent's memory file. Such a file's other properties only file it.
_KIND_OF_TYPE = {"user": Kind.PROFILE, "feedback": Kind.RULE, "project": None, "reference": None}
_COMMANDS = re.compile(
    r"(?i)\W*(?:(?:important|critical|note)\W+)?(?:never|always|do not|don['’]t|ask (?:me |first )?before"
    r"|you (?:must|may)"
    r"|before [^,.]{3,60},|\w[^.]{0,80}(?:must (?:not|never|always)|[,;] never) )"
)
_EXPLAINS = re.compile(rf"(?i)\W*{REASON_LABEL}(?:[*_]*:|\W*$)")
_ENDS_IN_A_LABEL = re.compile(rf"\b{REASON_LABEL}[*_]*:[*_]*$")
# A heading that says only what sort of entry follows tells a reader nothing about the entry.
_GENERIC = re.compile(
    r"(?i)(?:(?:my|key|important|general|other|quick|open|long.term|user|project|daily|agent) )*"
    r"(?:notes?|facts?|misc\w*|general|other|overview|context|summary|log|rules?|to.?dos?|tasks|preferences|profile"
    r"|lessons(?: learned)?|decisions|instructions|about me|memory|memories|user|properties|session(?: \d+)?|)"
)
_FILE_TITLE = re.compile(r"(?i)\b(?:memory|memories|profile|notes|log|journal)\b|\.md\b")
# Names that say what a file is for, and not what it is about.
_USUAL_NAME = re.compile(r"(?i)claude(?:\.local)?|agents|gemini|readme|index|soul|identity|tools|heartbeat|untitled.*")
_ABOUT_THE_FILE = re.compile(r"(?i)\W*(?:this (?:file|document) |seeded with |auto-?generated|last updated\b)")
_INDEX_LINE = re.compile(r"\[[^\]]+\]\(([\w. -]{1,100}\.md)\)(?: *[-–—:] ([^\n]*))?$")
_LEAD_CHARACTERS = 120
_NAME_WORDS = 3
# With more words than this, an index line sums its file up.
_POINTER_WORDS = 3


def read(source: Source) -> Iterator[Found]:
    if is_drawing(source.text):
        return iter([Found("line 1", left_out="It is a drawing.")])
    return _File(source).entries()


class _File:
    def __init__(self, source: Source) -> None:
        self._source, name = source, source.path.name.lower()
        fields = {key: values[0] for key, values in properties(source.text).items()}
        is_memory_file = fields.get("type") in _KIND_OF_TYPE and "description" in fields
        self._properties = [] if is_memory_file else property_blocks(source.text)
        self._blocks = _with_their_reasons(blocks(source.text))
        self._default = Kind.PROFILE if name == "user.md" else _KIND_OF_TYPE.get(fields.get("type", ""))
        of_a_project = source.options.scope_of(source.path.absolute().parent) if name in _OF_A_PROJECT else None
        self._scope = source.options.scope or of_a_project or DEFAULT_SCOPE
        # A heading over the whole file is its title.
        self._titled = len({block.headings[:1] for block in self._blocks if block.headings}) == 1
        self._subject = "" if self._default else _subject(source, fields.get("title") or fields.get("name"))
        self._dating = Dating(source.path, source.text, source.options.zone)
        self._former = FormerIds(source, self._scope)

    def entries(self) -> Iterator[Found]:
        for block in self._properties:
            if not (self._default and block.text.startswith("type: ")):
                yield replace(self._entry(block, self._subject or _name_of(self._source)), former_ids=())
        for block in self._blocks:
            why = _why_left_out(block, self._points_to_a_file(block))
            yield Found(f"line {block.line}", {"text": block.text}, left_out=why) if why else self._entry(block)

    def _points_to_a_file(self, block: Block) -> bool:
        """Whether it is a line of an index that adds nothing to its file. A rule must not come in twice."""
        link = _INDEX_LINE.match(block.text) if self._source.path.name.lower() == "memory.md" else None
        if not (link and (file := self._source.path.parent / link[1]).is_file()):
            return False
        is_a_rule = properties(file.read_text("utf-8", "replace")).get("type") == ["feedback"]
        return is_a_rule or len((link[2] or "").split()) <= _POINTER_WORDS

    def _entry(self, block: Block, subject: str = "") -> Found:
        when, context = self._dating.of([block]), self._context(block, subject or self._subject)
        text = _in_context(block, context)
        kind, guess = _kind(block, self._default, when)
        submission = self._source.submission(
            text,
            # The kind is no part of it, since another reading model may see another.
            id=import_id(mask(text), "entry", self._scope, str(when.day or "")),
            at=when.at,
            kind=kind,
            scope=self._scope,
            # Someone chose to keep these, side by side: none is junk, and none outdates another.
            tags=[*([CURATED] if when.day else self._source.kept_together), *when.tags],
            folder=self._folder(block, context),
        )
        former_ids = self._former.between(block.line, block.last_line)
        return Found(
            f"line {block.line}", submission, former_ids=former_ids, guess=guess, file_date=self._dating.file_date
        )

    def _context(self, block: Block, subject: str) -> list[str]:
        """The entry's two nearest headings, after the note's subject if they do not name it."""
        headings = block.headings[bool(self._titled and block.headings and _FILE_TITLE.search(block.headings[0])) :]
        context = [heading for heading in map(_bare, headings) if not _GENERIC.fullmatch(heading)][-2:]
        # A short heading above the nearest may be the subject's name. A long one is a chapter, and blurs the entry.
        context = context[1:] if len(context) > 1 and len(context[0].split()) > _NAME_WORDS else context
        is_named = re.search(rf"(?i)(?<!\w){re.escape(subject)}(?!\w)", " ".join([*context, block.text[:80]]))
        return [subject, *context] if subject and not is_named else context

    def _folder(self, block: Block, context: Sequence[str]) -> str:
        """It holds every heading that leads the text, which is how they are told from the entry's own words."""
        parts = [self._source.path.stem, *block.headings[self._titled :]]
        filed = [_bare(part).casefold() for part in (_name_of(self._source), *parts[1:])]
        parts[1:1] = [heading for heading in context if heading.casefold() not in filed]
        first, *rest = (re.sub(r"[/\\]", " ", part) for part in parts)
        # Reflection cuts a folder that is more than three deep.
        return excerpt("/".join(filter(None, [first, *rest[:1], " > ".join(rest[1:])])), MAX_NAME_LENGTH)


def _with_their_reasons(found: Sequence[Block]) -> list[Block]:
    """Joins "Why:" and "How to apply:", with their lists, to the entry that they explain."""
    joined: list[Block] = []
    for before, block in zip([None, *found], found, strict=False):
        if before and _explains(block, before, joined[-1]):
            label = f"{block.headings[-1].rstrip(':')}:" if block.headings != before.headings else ""
            lines = [joined[-1].text, label, block.lead * (block.lead != before.lead), _as_written(block)]
            joined[-1] = replace(joined[-1], text="\n".join(filter(None, lines)), last_line=block.last_line)
        elif _ENDS_IN_A_LABEL.search(block.lead):
            joined.append(replace(block, text=f"{block.lead}\n{_as_written(block)}", lead="", is_item=False))
        else:
            joined.append(block)
    return joined


def _explains(block: Block, before: Block, entry: Block) -> bool:
    """Whether the block belongs to the entry that ends with `before`."""
    if block.headings != entry.headings:
        return block.headings[:-1] == entry.headings and bool(_EXPLAINS.match(block.headings[-1]))
    above_its_list = next((line for line in entry.text.split("\n")[::-1] if not line.startswith("- ")), "")
    continues_a_list = block.is_item and not entry.is_item and block.lead == before.lead
    is_labelled = _EXPLAINS.match(block.lead or block.text)
    return bool(is_labelled or (continues_a_list and _ENDS_IN_A_LABEL.search(above_its_list)))


def _as_written(block: Block) -> str:
    return f"- {block.text}" if block.is_item else block.text


def _why_left_out(block: Block, is_index: bool) -> str | None:
    is_remark = not block.is_item and len(block.headings) <= 1 and _ABOUT_THE_FILE.match(block.text)
    if is_remark or (not block.is_item and UPDATED_LINE.fullmatch(block.text)):
        return "It describes the file itself."
    if is_index:
        return "It only points to another file."
    return "Custodian wrote it, as a copy of a record." if OUR_ENTRY.fullmatch(block.text) else None


def _name_of(source: Source) -> str:
    return _bare(source.path.stem).replace("_", " ").strip()


def _subject(source: Source, title: str | None) -> str:
    """What a note is about, if its entries would not say so: the title among its properties, or its file's name."""
    name, heading = title or _name_of(source), re.search(r"(?m)^# +(.+)", source.text)
    if heading and _bare(heading[1]).casefold() != name.casefold():
        return ""
    says_nothing = _GENERIC.fullmatch(name) or _USUAL_NAME.fullmatch(name) or _FILE_TITLE.search(name)
    return "" if says_nothing or not re.search(r"[^\W\d]{2}", name) else name


def _bare(heading: str) -> str:
    """Without its date, its time and what stands in brackets."""
    words = DAY_NAME.sub("", TIME.sub("", DATE.sub("", re.sub(r" ?\([^()]*\)", "", heading))))
    return " ".join(words.split()).strip(" -–—:,*")


def _in_context(block: Block, context: Sequence[str]) -> str:
    """The entry, led by its headings and by the sentence that introduces its list."""
    box, lead = _CHECKBOX.match(block.text), block.lead.rstrip(":")
    text = block.text if not box else ("Done: " if box[1] in "xX" else "") + block.text[box.end() :]
    if len(lead) > _LEAD_CHARACTERS:
        text, lead = f"{block.lead} {text}", ""
    return ": ".join(filter(None, [" / ".join(context), lead, text]))


def _kind(block: Block, default: Kind | None, when: When) -> tuple[Kind, Guess | None]:
    if box := _CHECKBOX.match(block.text):
        return Kind.EVENT if box[1] in "xX" else Kind.TASK, None
    if block.headings == (PROPERTIES,):
        return Kind.PROFILE if default is Kind.PROFILE else Kind.FACT, None
    named = [kind for text in block.headings[::-1] for kind, words in _KIND_OF_HEADING.items() if words.search(text)]
    commands = _COMMANDS.match(block.text) or _COMMANDS.match(block.lead)
    kinds = [*[Kind.RULE] * bool(commands), *named, *filter(None, [default]), Kind.EVENT if when.day else Kind.FACT]
    # What its file declares to be a rule stays one, and so does an outright order outside a log.
    if kinds[0] is Kind.RULE and (default is Kind.RULE or (commands and not when.day)):
        return Kind.RULE, None
    otherwise = next(kind for kind in kinds if kind not in (Kind.RULE, Kind.TASK))
    return kinds[0], Guess(otherwise) if kinds[0] in (Kind.RULE, Kind.TASK, Kind.FACT) else None
