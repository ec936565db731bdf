"""Records as Markdown that fits a budget. Stored text never becomes markup."""

import re
from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from custodian.domain.record import DEFAULT_SCOPE, Basis, Record, excerpt
from custodian.recall.notes import date_label, render_note
from custodian.text.controls import strip_controls

# One record may take this much of a page that has a budget, so that one long text cannot take the whole page.
LONGEST_TEXT = 500
LONGEST_PROPOSAL = 200
MORE = "More is in memory than fits here. Search for it."

# Only what Markdown or Obsidian would act on is escaped, so that grep still finds snake_case, paths and numbers.
_MARKUP = re.compile(r"[\\`*\[$]|(?<![^\W_])_|_(?![^\W_])|(?<!\S)#(?=\S)|%(?=%)|=(?==)|~(?=~)")
_ENTITY = re.compile(r"&(?=#?\w+;)")


class Line(NamedTuple):
    section: str
    text: str
    record: Record | None = None


def escape(text: str) -> str:
    """Return one line in which nothing is a link, an image, HTML, code or a comment."""
    inert = _ENTITY.sub("&amp;", " ".join(strip_controls(text).split()))
    return _MARKUP.sub(r"\\\g<0>", inert).replace("<", "&lt;")


def entry(record: Record, zone: tzinfo, *, previously: bool = False, longest: int | None = LONGEST_TEXT) -> str:
    """Return a dated note in plain text, with the change that waits for the owner, if any, labelled unconfirmed."""
    shown = record.model_copy(update={"proposed": [], "previously": record.previously if previously else None})
    note = render_note(shown, zone, record.text[:longest] if longest and len(record.text) > longest else None)
    if record.basis is Basis.INFERRED:
        note += " (inferred)"
    return strip_controls(f"{note} ({unconfirmed(record)})" if record.proposed else note)


def unconfirmed(record: Record) -> str:
    """Return the change to a record that waits for the owner."""
    proposal = record.proposed[0]
    claim = f'"{excerpt(proposal.text, LONGEST_PROPOSAL)}"' if proposal.text else "that this no longer holds"
    return f"unconfirmed, awaits the owner: {proposal.agent} says {claim}"


def line(
    section: str, record: Record, zone: tzinfo, *, previously: bool = False, longest: int | None = LONGEST_TEXT
) -> Line:
    """Return an entry as Markdown. It ends in the record's id, by which a purge finds every file that shows it."""
    day = date_label(record, zone)
    rest = entry(record, zone, previously=previously, longest=longest).removeprefix(day)
    scope = "" if record.scope == DEFAULT_SCOPE else f" (scope {escape(record.scope)})"
    cites = f" (cites {', '.join(record.cites)})" if record.cites else ""
    return Line(section, f"{day} {escape(rest)}{scope}{cites} `{record.id}`", record)


def fit(title: str, lines: Sequence[Line], budget: int | None, order: Sequence[str] = (), more: bool = False) -> str:
    """Return as many of the lines as fit, the earlier first, under their sections' headings.

    A line is never cut. Sections stand in `order`, then as they first appear. `more` says that lines were left out
    beforehand.
    """
    whole = _laid_out(title, lines, order, more) if lines else f"# {title}\n\nNothing yet.\n"
    if budget is None or len(whole) <= budget:
        return whole
    room = budget - len(_laid_out(title, [], order, more=True))
    kept: list[Line] = []
    sections: set[str] = set()
    for candidate in lines:
        cost = len(_item(candidate)) + (0 if candidate.section in sections else len(_heading(candidate.section)))
        if cost <= room:
            room -= cost
            kept.append(candidate)
            sections.add(candidate.section)
    return _laid_out(title, kept, order, more=True) if room >= 0 else ""


def _laid_out(title: str, lines: Sequence[Line], order: Sequence[str], more: bool) -> str:
    sections: dict[str, list[str]] = {section: [] for section in order}
    for one in lines:
        sections.setdefault(one.section, []).append(_item(one))
    body = "".join(_heading(section) + "".join(items) for section, items in sections.items() if items)
    return f"# {title}\n{body}" + (f"\n{MORE}\n" if more else "")


def _heading(section: str) -> str:
    return f"\n## {section}\n\n" if section else "\n"


def _item(one: Line) -> str:
    return f"- {one.text}\n"
