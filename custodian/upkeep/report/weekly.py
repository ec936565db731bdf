"""The weekly job: refit the judge, write the report, and send word of it."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError, ModelError
from custodian.domain.record import excerpt
from custodian.files import write_atomically
from custodian.review.items import Queue
from custodian.review.learning import refitting
from custodian.review.selection import select, waiting_count
from custodian.runtime.process import Runtime
from custodian.store.entities.lookup import share_related
from custodian.store.queries import week as lists
from custodian.store.reader import Reader
from custodian.upkeep import alerts
from custodian.upkeep.report.charts import Charts, charts
from custodian.upkeep.report.links import review_link
from custodian.upkeep.report.rendering import counted, environment
from custodian.upkeep.score import stale_share

SPAN = timedelta(days=7)
# This many of the learned and the replaced records are listed. The log has the rest.
_LISTED = 10
_NOTES_LISTED = 50
_LINE_LENGTH = 400
# The report quotes every scope, so the agents' group may not read it.
_OWNER_ONLY = 0o600


@dataclass(frozen=True)
class _Week:
    queue: Queue
    waiting: int
    charts: Charts
    errors: refitting.ErrorRate
    learned: lists.Listed
    replaced: lists.Listed
    partly_replaced: lists.Listed
    outdated_truth: lists.Listed
    # Each is a share from 0 to 1, by what it is a share of. One that has not been measured is left out.
    shares: dict[str, float]

    @classmethod
    def of(cls, reader: Reader, settings: Settings, now: datetime) -> Self:
        measured = {
            "of the entities have a real relation": share_related(reader),
            "of the test questions with a known stale answer were served it": stale_share(reader),
        }
        return cls(
            queue=select(reader, settings),
            waiting=waiting_count(reader, settings),
            charts=charts(reader, now - SPAN, now),
            errors=refitting.error_rate(reader),
            learned=lists.learned(reader, now - SPAN, _LISTED),
            replaced=lists.new_versions(reader, now - SPAN, _LISTED),
            partly_replaced=lists.newly_marked(reader, now - SPAN, _LISTED),
            outdated_truth=lists.outdated_truth(reader, now, _NOTES_LISTED),
            shares={name: share for name, share in measured.items() if share is not None},
        )

    @property
    def headline(self) -> str:
        """The report's first sentence, whose numbers are those of the lists below it."""
        notes = {record.provenance.session for record in self.outdated_truth.records}
        at_least = "At least " if self.outdated_truth.total > _NOTES_LISTED else ""
        return (
            f"{counted(sum(self.charts.legend.values()), 'submission')} this week: {self.learned.total:,} learned, "
            f"{self.replaced.total:,} replaced"
            + (f", {self.partly_replaced.total:,} overtaken in part" if self.partly_replaced.total else "")
            + f". {counted(len(self.queue.items), 'item')} to review"
            + (f"; {counted(self.waiting, 'approval')} waiting." if self.waiting else ".")
            + (f" {at_least}{counted(len(notes), 'note')} of yours out of date." if notes else "")
        )


def report(runtime: Runtime) -> str:
    """Write the report, and return a summary that holds no record's text.

    A judge that fails to refit does not hold the report back.
    """
    try:
        refit = refitting.refit(runtime).summary
    except ModelError as error:
        _publish(runtime, f"The judge could not be refitted. {error}")
        raise
    return _publish(runtime, refit)


def _publish(runtime: Runtime, refit: str) -> str:
    settings, now = runtime.settings, clock.now()
    with runtime.reading() as reader:
        week = _Week.of(reader, settings, now)
    link, path = review_link(settings), runtime.home.reports / f"review-{now.astimezone(settings.zone):%Y-%m-%d}.html"
    templates = environment(settings.zone)
    templates.filters["plain"] = _as_markdown_text
    for file in (path, path.with_suffix(".md")):
        template = templates.get_template(f"report{file.suffix}")
        written = template.render(vars(week), headline=week.headline, since=now - SPAN, now=now, refit=refit, link=link)
        write_atomically(file, written, mode=_OWNER_ONLY)
    invitation = f"Review them at {link}" if link else "Review them with `custodian review` or `custodian ui`."
    body = "\n".join([week.headline, week.errors.sentence, refit, f"The report: {path}"])
    failures = alerts.send(
        runtime, "Custodian: your weekly review", body, private=invitation if week.queue.items else ""
    )
    if not alerts.got_through(settings, failures):
        raise CustodianError(f"{path} was written, but its message reached nobody. {' '.join(failures)}")
    return " ".join([f"{week.headline} {refit} See {path}.", *failures])


def _as_markdown_text(text: str) -> str:
    """Return one line that no viewer takes for a link, an image, HTML or a table's edge."""
    line = re.sub(r"[\\`*_\[\]|~#]", r"\\\g<0>", excerpt(text, _LINE_LENGTH))
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
