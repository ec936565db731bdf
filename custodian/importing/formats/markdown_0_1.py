"""The ids that release 0.1 gave to the entries of a Markdown file, so that importing it again adds no doubles.

An id came from the entry's wording, kind and day. The wording here must therefore never change.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import takewhile

from custodian.domain.record import Kind
from custodian.importing.plan import import_id
from custodian.importing.source import Source
from custodian.intake.dating import date_in
from custodian.text.front_matter import properties
from custodian.text.markdown import Block, blanked, outline, tidy
from custodian.text.secrets.masking import mask

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n[\w-]+:.*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = re.compile(r"(?ms)^[ \t]*<!--.*?-->")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(?<!\d)(?:\d{{4}}[-_/]\d\d[-_/]\d\d|\d\d?\.\d\d?\.\d{{4}}"
    rf"|\d\d? {_MONTH} \d{{4}}|{_MONTH} \d\d?,? \d{{4}})(?!\d)"
)
_DAY_NAME = re.compile(r"(?i)^\W*(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day\W*)?")
_TIME = re.compile(r"\W{0,3}((?:[01]?\d|2[0-3]):[0-5]\d)\b(?! ?[ap]m)")
_CHECKBOX = re.compile(r"\[([ xX])\] +")
_GENERIC = re.compile(
    r"(?i)(?:(?:my|key|important|general|other|quick|open|long.term|user|project|daily|agent) )*"
    r"(?:notes?|facts?|misc\w*|general|other|overview|context|summary|log|rules?|to.?dos?|tasks|preferences|profile"
    r"|lessons(?: learned)?|decisions|instructions|about me|memory|memories|user|)"
)
_FILE_TITLE = re.compile(r"(?i)\b(?:memory|memories|profile|notes|log|journal)\b|\.md\b")
_LEAD_CHARACTERS, _NAME_WORDS = 120, 3
_KINDS_WITHOUT_A_DAY = (Kind.FACT, Kind.PROFILE, Kind.RULE, Kind.TASK, Kind.EXPERIENCE)


class FormerIds:
    def __init__(self, source: Source, scope: str) -> None:
        self._source, self._scope = source, scope
        self._blocks = outline(_COMMENT.sub(blanked, _FRONT_MATTER.sub(blanked, tidy(source.text))))
        self._titled = len({block.headings[:1] for block in self._blocks if block.headings}) == 1
        self._file_dates = [source.path.stem, *properties(source.text).get("date", ())]

    def between(self, line: int, last_line: int) -> tuple[tuple[str, ...], ...]:
        """Return, for each entry that stood on these lines, the ids that it may have had."""
        first = bisect_left(self._blocks, line, key=lambda block: block.last_line)
        following = (self._blocks[n] for n in range(first, len(self._blocks)))
        return tuple(tuple(self._ids(block)) for block in takewhile(lambda block: block.line <= last_line, following))

    def _ids(self, block: Block) -> Iterator[str]:
        text = self._wording(block)
        # What is masked today may have been stored as it is.
        for words in dict.fromkeys([mask(text), text]):
            yield import_id(words, Kind.EVENT, self._scope, self._day(block))
            yield from (import_id(words, kind, self._scope, "") for kind in _KINDS_WITHOUT_A_DAY)

    def _day(self, block: Block) -> str:
        starts = (_DAY_NAME.sub("", text) for text in (block.text, *block.headings[::-1]))
        dates = [*filter(None, map(_DATE.match, starts)), *filter(None, map(_DATE.search, self._file_dates))]
        days = (date_in(found[0], self._source.options.zone) for found in dates)
        return next((day.date().isoformat() for day in days if day), "")

    def _wording(self, block: Block) -> str:
        headings = block.headings[bool(self._titled and block.headings and _FILE_TITLE.search(block.headings[0])) :]
        bare = (_DAY_NAME.sub("", _DATE.sub("", re.sub(r"\([^()]*\)", "", h))).strip(" -–—:,*") for h in headings)
        context = [heading for heading in bare if not _GENERIC.fullmatch(heading) and not _TIME.fullmatch(heading)][-2:]
        context = context[1:] if len(context) > 1 and len(context[0].split()) > _NAME_WORDS else context
        box, lead = _CHECKBOX.match(block.text), block.lead.rstrip(":")
        text = block.text if not box else ("" if box[1] == " " else "Done: ") + block.text[box.end() :]
        if len(lead) > _LEAD_CHARACTERS:
            text, lead = f"{block.lead} {text}", ""
        return ": ".join(filter(None, [" / ".join(context), lead, text]))
