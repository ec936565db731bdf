"""When the entries of a Markdown file were written. Its time on disk is the last resort: a copy changes that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from functools import cached_property
from pathlib import Path

from custodian import clock
from custodian.domain.record import DATED, UNDATED
from custodian.intake.git_history import Commit, commits_by_line
from custodian.text.dates.calendar import MONTH_PATTERN, WEEKDAY_PATTERN
from custodian.text.dates.times import parse_time
from custodian.text.front_matter import properties
from custodian.text.markdown import Block, tidy

_MONTH = rf"(?:{MONTH_PATTERN})\.?"
DATE = re.compile(
    rf"(?i)(?<!\d)(?:\d{{4}}[-_/]\d\d[-_/]\d\d|\d\d?\.\d\d?\.\d{{4}}"
    rf"|\d\d? {_MONTH} \d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})(?!\d)"
)
DAY_NAME = re.compile(rf"(?i)^\W*(?:(?:{WEEKDAY_PATTERN})\W*)?")
# This matches a time, or a span that begins with one: "04:16 UTC", "6:40 pm", "06:40-08:30 UTC".
TIME = re.compile(
    r"(?<![\d:+.-])(?P<hour>[01]\d|2[0-3]|\d(?=:\d\d ?[aApP][mM]|:\d\d [A-Z]{3,4}\b))"
    r":(?P<minute>[0-5]\d)(?::\d\d)?(?!\d)"
    r"(?: ?(?P<half>[aApP])[mM]\b)?(?: ?[-–—] ?\d\d?:\d\d(?: ?[aApP][mM]\b)?)?"
    r"(?: ?(?P<zone>Z|UTC(?:[+-]\d\d?(?::?\d\d)?)?|[A-Z]{1,3}T|WITA|WIB)\b)?"
)
# A line such as "*Last updated: 2026-02-03*".
UPDATED_LINE = re.compile(
    rf"(?im)^(?:[^\w\n]|_)*(?:last )?(?:updated|modified)(?: on)?(?:[^\w\n]|_)+({DATE.pattern[4:]}).{{0,24}}$"
)
_COMPACT_DATE = re.compile(r"(20\d\d)([01]\d)([0-3]\d)(?:\d{4}|\d{6})?(?!\d)")
_BEFORE_A_HEADINGS_DATE = re.compile(r"(?i)(?:\(|\b(?:updated|added|as of):? )$")
_UPDATED = re.compile(r"(?:date|last)?[ _-]?(?:updated|modified)(?:[ _-]?(?:at|on))?|lastmod")
_CREATED = re.compile(r"(?:date)?[ _-]?created(?:[ _-]?(?:at|on))?")
# A log has passed midnight if it goes from after the first of these times to before the second.
_EVENING, _MORNING = time(19), time(7)


@dataclass(frozen=True)
class When:
    """When an entry was written.

    `day` is set for an entry in the log of that day. Other dates move when their file is edited.
    """

    at: datetime
    day: date | None = None
    is_known: bool = True

    @property
    def tags(self) -> list[str]:
        return [DATED] if self.is_known else [UNDATED]


class Dating:
    """Dates the entries of one file, which must be given in their order."""

    def __init__(self, path: Path, text: str, zone: tzinfo) -> None:
        self._path, self._zone, text = path, zone, tidy(text)
        self._lines, self._properties = text.split("\n"), properties(text)
        footers = UPDATED_LINE.findall(text)
        footer = date_in(footers[0], zone) if len(footers) == 1 else None
        self._updated = self._property(_UPDATED) or footer
        self._day = _day_in_name(path, zone) or (None if self._updated else self._property(re.compile("date")))
        # For each day, the time of the last heading that gave one, and whether its log has passed midnight.
        self._reached: dict[date, tuple[datetime, bool]] = {}

    @property
    def file_date(self) -> datetime | None:
        return self._day or self._updated or self._property(_CREATED)

    def of(self, blocks: Sequence[Block]) -> When:
        """Return when an entry or a passage was written, from the most exact source that there is."""
        headings = blocks[0].headings[::-1]
        opening = (blocks[0].text,) if len(blocks) == 1 else ()
        if day := self._leading_date((*opening, *headings)) or self._day:
            return When(self._time_of_day(day, opening, headings), day.date())
        if stated := self._date_in_a_heading(headings) or self._updated:
            return When(stated)
        commit, created = self._last_commit(blocks), self._property(_CREATED)
        if commit and not (commit.is_first and created):
            return When(commit.at, is_known=not commit.is_first)
        return When(created) if created else When(self._on_disk, is_known=False)

    def _leading_date(self, texts: Sequence[str]) -> datetime | None:
        starts = (DAY_NAME.sub("", text) for text in texts)
        return next((found for start in starts if DATE.match(start) and (found := date_in(start, self._zone))), None)

    def _date_in_a_heading(self, headings: Sequence[str]) -> datetime | None:
        """Return a date that a heading gives, as in "Status (updated 2026-02-06)".

        A day that is still to come is what the section is about, and does not date it. A section on a range of
        days was written at its end.
        """
        for heading in headings:
            found = DATE.search(heading)
            if found and _BEFORE_A_HEADINGS_DATE.search(heading, 0, found.start()):
                day = date_in(list(DATE.finditer(heading))[-1][0], self._zone)
                if day and day <= self._on_disk:
                    return day
        return None

    def _time_of_day(self, day: datetime, opening: Sequence[str], headings: Sequence[str]) -> datetime:
        """Return the moment within its day at which an entry was written.

        A section that gives no time follows the one before it. Entries of one moment keep their order of arrival.
        """
        reached, past_midnight = self._reached.get(day.date(), (day, False))
        if named := next(filter(None, map(TIME.search, headings)), None):
            moment = self._at(day, named)
            if reached == day and moment.time() >= _EVENING and self._began_the_night_before:
                return day
            past_midnight = past_midnight or (reached.time() >= _EVENING and moment.time() < _MORNING)
            reached = reached if past_midnight else moment
            self._reached[day.date()] = reached, past_midnight
        own = TIME.match(DATE.sub("", DAY_NAME.sub("", opening[0]), 1).lstrip(" T*[(")) if opening else None
        return self._at(day, own) if own and not past_midnight else reached

    def _at(self, day: datetime, named: re.Match[str]) -> datetime:
        hour = int(named["hour"]) % 12 + 12 * (named["half"] in "pP") if named["half"] else int(named["hour"])
        local = f"{day.date()} {hour:02}:{named['minute']}"
        try:
            return parse_time(f"{local} {named['zone'] or ''}", self._zone)
        except ValueError:
            return parse_time(local, self._zone)  # The zone is unknown or ambiguous, and most likely the owner's.

    def _property(self, name: re.Pattern[str]) -> datetime | None:
        for written in (values[0] for key, values in self._properties.items() if name.fullmatch(key)):
            try:
                return parse_time(written, self._zone)
            except ValueError:
                if day := date_in(written, self._zone):
                    return day
        return None

    def _last_commit(self, blocks: Sequence[Block]) -> Commit | None:
        """Return the latest commit of the blocks' lines, or None if one of them has not been committed."""
        lines = (" ".join(line.split()) for line in self._lines[blocks[0].line - 1 : blocks[-1].last_line])
        commits = [self._commits.get(line) for line in lines if line]
        return max(filter(None, commits), default=None) if all(commits) else None

    @cached_property
    def _began_the_night_before(self) -> bool:
        named = filter(None, (TIME.search(line) for line in self._lines if line.startswith("#")))
        times = [self._at(self._on_disk, one).time() for one in named]
        return bool(times) and times[0] >= _EVENING and min(times) < _MORNING

    @cached_property
    def _commits(self) -> dict[str, Commit]:
        return commits_by_line(self._path)

    @cached_property
    def _on_disk(self) -> datetime:
        return min(datetime.fromtimestamp(self._path.stat().st_mtime, self._zone), clock.now())


def date_in(text: str, zone: tzinfo) -> datetime | None:
    found = DATE.search(text)
    try:
        return parse_time(re.sub("[_/]", "-", found[0]), zone) if found else None
    except ValueError:
        return None  # It is shaped like a date and is not one, such as a version number. The words stay in the entry.


def _day_in_name(path: Path, zone: tzinfo) -> datetime | None:
    """Return the day in a name such as "2026-03-04-plans.md", "20260304.md" or "2026/03/04.md"."""
    compact = _COMPACT_DATE.match(path.stem)
    in_folders = DATE.fullmatch("/".join(path.absolute().with_suffix("").parts[-3:]))
    return date_in("-".join(compact.groups()) if compact else in_folders[0] if in_folders else path.stem, zone)
