"""The templates that the report and the web pages share."""

import re
from datetime import datetime, tzinfo

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from custodian.domain.record import excerpt
from custodian.review import difference
from custodian.text.controls import strip_controls


def environment(zone: tzinfo, *packages: str) -> Environment:
    """Set up the templates.

    All that an HTML template prints is escaped, and loses the characters that would reorder its neighbours.
    """

    def day(moment: datetime) -> str:
        local = moment.astimezone(zone)
        return f"{local.day} {local:%b %Y}"

    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "custodian.upkeep.report")]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        finalize=lambda value: (
            strip_controls(value) if isinstance(value, str) and not isinstance(value, Markup) else value
        ),
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "day": day,
        "time": lambda moment: f"{moment.astimezone(zone):%H:%M}",
        "moment": lambda moment: f"{day(moment)}, {moment.astimezone(zone):%H:%M}",
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "counted": counted,
        "excerpt": excerpt,
        # This is for a text that is edited and sent back, which must keep every character.
        "verbatim": escape,
        "commands": _commands,
        "sides": difference.sides,
        "with_marks": difference.with_marks,
    }
    templates.globals["marked"] = difference.marked
    return templates


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _commands(message: str) -> Markup:
    """Turn a message that was written for a terminal into HTML, with its `commands` set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(strip_controls(message)))))
