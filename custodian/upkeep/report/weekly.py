"""The weekly job: refit the judge, write the report, and send word of it."""

import re
from datetime import timedelta

from custodian import clock
from custodian.domain.errors import CustodianError, ModelError
from custodian.domain.record import excerpt
from custodian.files import write_atomically
from custodian.review.learning import refitting
from custodian.review.selection import select
from custodian.runtime.process import Runtime
from custodian.store.queries import browse, review
from custodian.upkeep import alerts
from custodian.upkeep.report.charts import charts
from custodian.upkeep.report.links import review_link
from custodian.upkeep.report.rendering import counted, environment

SPAN = timedelta(days=7)
# Of what was learned and replaced. The log has the rest.
_LISTED = 10
_LINE_LENGTH = 400
# The report quotes every scope, so the agents' group may not read it.
_OWNER_ONLY = 0o600


def report(runtime: Runtime) -> str:
    """Returns a summary that holds no record's text. A judge that fails to refit does not hold the report back."""
    try:
        refit = refitting.refit(runtime).summary
    except ModelError as error:
        _publish(runtime, f"The judge could not be refitted. {error}")
        raise
    return _publish(runtime, refit)


def _publish(runtime: Runtime, refit: str) -> str:
    settings, now = runtime.settings, clock.now()
    with runtime.reading() as reader:
        queue, drawn = select(reader, settings), charts(reader, now - SPAN, now)
        waiting, errors = review.waiting_count(reader, now), refitting.error_rate(reader)
        learned, replaced = (lister(reader, now - SPAN, _LISTED) for lister in (browse.learned, browse.new_versions))
    counts = drawn.legend
    headline = (
        f"{counted(sum(counts.values()), 'submission')} this week: {counts.get('stored', 0):,} stored, "
        f"{counts.get('replaced', 0):,} replaced. {counted(len(queue.items), 'item')} to review"
        + (f"; {counted(waiting, 'approval')} waiting." if waiting else ".")
    )
    link = review_link(settings)
    templates = environment(settings.zone)
    templates.filters["plain"] = _as_markdown_text
    path = runtime.home.reports / f"review-{now.astimezone(settings.zone):%Y-%m-%d}.html"
    for file in (path, path.with_suffix(".md")):
        written = templates.get_template(f"report{file.suffix}").render(
            since=now - SPAN,
            now=now,
            headline=headline,
            queue=queue,
            charts=drawn,
            learned=learned,
            replaced=replaced,
            errors=errors,
            refit=refit,
            link=link,
        )
        write_atomically(file, written, mode=_OWNER_ONLY)
    invitation = f"Review them at {link}" if link else "Review them with `custodian review` or `custodian ui`."
    body = "\n".join([headline, errors.sentence, refit, f"The report: {path}"])
    failures = alerts.send(runtime, "Custodian: your weekly review", body, private=invitation if queue.items else "")
    if not alerts.got_through(settings, failures):
        raise CustodianError(f"{path} was written, but its message reached nobody. {' '.join(failures)}")
    return " ".join([f"{headline} {refit} See {path}.", *failures])


def _as_markdown_text(text: str) -> str:
    """One line that no viewer takes for a link, an image, HTML or a table's edge."""
    line = re.sub(r"[\\`*_\[\]|~#]", r"\\\g<0>", excerpt(text, _LINE_LENGTH))
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
