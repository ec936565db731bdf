"""Checks of the agents: whether their submissions get in, and whether they are still heard from."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Literal

from custodian.domain.decision import Outcome
from custodian.intake import note_folders
from custodian.store.queries import vitals
from custodian.store.queries.vitals import SUBMISSION, Sign
from custodian.upkeep import alerts
from custodian.upkeep.health.findings import Checkup, HealthFinding, broken, news, some

HOOK, HOOK_FAILED, LOOKUP = "hook", "hook failed", "lookup"
_DAY = timedelta(days=1)
# An agent that is not expected is forgotten after this long.
_REMEMBERED = timedelta(days=30)
# Something done on this many days is a habit. A host that was tried once is not missed.
_HABIT_DAYS = 3
# One bad file is news. This many, when they are most of what an agent sends, mean that it is not being heard.
_MANY_REJECTIONS = 5
# The owner writes under these names, and the owner's lookups are not counted.
_THE_OWNERS = ("cli", note_folders.AGENT)
_UNWATCH = "If that is as it should be, add it to unwatched_agents."


def submissions(checkup: Checkup) -> Iterator[HealthFinding]:
    """Check what became of the submissions of the last day, or since the last morning message if sleep has put that
    further back.
    """
    morning = alerts.last_morning(checkup.runtime.home)
    since = min(checkup.now - _DAY, morning.at if morning else checkup.now)
    with checkup.runtime.reading() as reader:
        counts = vitals.outcomes_by_agent(reader, since)
    where = f"The reasons are in {checkup.runtime.home.rejected}."
    for agent, outcomes in counts.items():
        rejected, sender = outcomes[Outcome.REJECTED], some([agent or "an unnamed sender"])
        message = (
            f"{rejected} of {outcomes.total()} submission(s) from {sender} were rejected since {checkup.day(since)}."
        )
        if rejected >= _MANY_REJECTIONS and 2 * rejected > outcomes.total():
            yield broken("rejections", message, f"Correct the sender, and send them again. {where}")
        elif rejected:
            yield news("rejections", f"{message} {where}")
    if skipped := sum(outcomes[Outcome.SKIPPED] for outcomes in counts.values()):
        total = sum(outcomes.total() for outcomes in counts.values())
        yield news("skips", f"{skipped} of {total} submission(s) were skipped: `custodian log --outcome skipped`.")


def activity(checkup: Checkup) -> Iterator[HealthFinding]:
    settings = checkup.runtime.settings
    with checkup.runtime.reading() as reader:
        signs = vitals.signs_of_life(reader, checkup.now - _REMEMBERED)
        agents = {name: vitals.last_seen(reader, "agent", name) for name in settings.expected_agents}
        machines = {name: vitals.last_seen(reader, "machine", name) for name in settings.expected_machines}
    by_agent: dict[str, list[Sign]] = defaultdict(list)
    for sign in signs:
        if sign.agent not in settings.unwatched_agents:
            by_agent[sign.agent].append(sign)
    for agent, own in by_agent.items():
        yield from _hooks(checkup, agent, own)
        yield from _lookups(checkup, agent, own)
    for name, seen in agents.items():
        if name not in settings.unwatched_agents:
            yield from _expected(checkup, "agent", name, seen)
    for name, seen in machines.items():
        yield from _expected(checkup, "machine", name, seen)


def _expected(
    checkup: Checkup, what: Literal["agent", "machine"], name: str, seen: datetime | None
) -> Iterator[HealthFinding]:
    fix = f"Check that it still reaches this memory, or take it out of expected_{what}s."
    if seen is None:
        message = f"The expected {what} {name} has never appeared."
        yield (
            broken(f"{what}s", message, fix)
            if checkup.whole_days_since(checkup.uptime.since)
            else news(f"{what}s", message)
        )
    elif checkup.whole_days_since(seen) >= checkup.runtime.settings.quiet_days:
        yield broken(f"{what}s", f"The {what} {name} has gone quiet: it was last heard on {checkup.day(seen)}.", fix)


def _hooks(checkup: Checkup, agent: str, signs: list[Sign]) -> Iterator[HealthFinding]:
    fix = f"Run `custodian connect` for it again, with --test. {_UNWATCH}"
    for machine in sorted({sign.machine for sign in signs if sign.action in (HOOK, HOOK_FAILED)}):
        here = [sign for sign in signs if sign.machine == machine]
        whose = f"The hook of {some([agent])} on {some([machine or 'this machine'])}"
        if failures := sum(sign.times for sign in here if sign.action == HOOK_FAILED and sign.at > checkup.now - _DAY):
            yield news("hooks", f"{whose} reported {failures} error(s) lately. Its log on that machine names them.")
        if not (beats := [sign.at for sign in here if sign.action == HOOK]):
            continue
        last = max(beats)
        message = f"{whose} has gone quiet: it was last heard on {checkup.day(last)}"
        # This allows a day's margin, since what a hook captured may be taken in well after its last heartbeat.
        if any(sign.action in (LOOKUP, SUBMISSION) and sign.at > last + _DAY for sign in here):
            yield broken("hooks", f"{message}, and the agent has worked since.", fix)
        elif len(beats) >= _HABIT_DAYS and checkup.whole_days_since(last) >= checkup.runtime.settings.quiet_days:
            yield broken("hooks", f"{message}.", fix)


def _lookups(checkup: Checkup, agent: str, signs: list[Sign]) -> Iterator[HealthFinding]:
    last = max((sign.at for sign in signs if sign.action == LOOKUP), default=None)
    days = {sign.at.date() for sign in signs if not last or sign.at.date() > last.date()}
    if len(days) < _HABIT_DAYS or agent in _THE_OWNERS:
        return
    looked = f"has looked nothing up since {checkup.day(last)}" if last else "never looks anything up"
    message = f"The agent {some([agent])} has worked on {len(days)} days, and {looked}."
    # A script that only writes is common, so only an agent that is meant to read is broken without reading.
    if agent in checkup.runtime.settings.expected_agents or any(sign.action == HOOK for sign in signs):
        yield broken("lookups", message, f"Run `custodian connect` for it, so that it is given memory. {_UNWATCH}")
    else:
        yield news("lookups", f"{message} {_UNWATCH}")
