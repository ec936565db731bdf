"""The numbers behind the charts, with positions in per cent, so that a template only has to place them."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from custodian.store.queries import browse
from custodian.store.reader import Reader
from custodian.upkeep.score import trend

# Each colour of the outcomes chart, and the outcomes that it stands for. Any other counts as "other".
_FAMILIES = {
    "stored": ("stored", "extended"),
    "replaced": ("replaced", "historical", "retracted"),
    "repeated": ("duplicate",),
    "asked": ("conflict", "pending"),
    "skipped": ("skipped",),
    "rejected": ("rejected",),
}
_AGES = {"under a week": 7, "under a month": 30, "under 3 months": 91, "under a year": 365}
_MOST_AGENTS = 12
_MOST_RUNS = 60


class Segment(NamedTuple):
    name: str
    number: int
    start: float
    width: float


class Bar(NamedTuple):
    label: str
    total: int
    segments: list[Segment]


class Point(NamedTuple):
    at: datetime
    share: float
    x: float


class Charts(NamedTuple):
    outcomes: list[Bar]
    staleness: list[Bar]
    score: dict[str, list[Point]]

    @property
    def legend(self) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for bar in self.outcomes:
            totals.update({segment.name: segment.number for segment in bar.segments})
        return {name: totals[name] for name in (*_FAMILIES, "other") if totals[name]}


def charts(reader: Reader, since: datetime, now: datetime) -> Charts:
    ages = browse.by_last_sign_of_life(reader, [now - timedelta(days=days) for days in _AGES.values()])
    staleness = {label: {"records": count} for label, count in zip([*_AGES, "longer"], ages, strict=True)}
    return Charts(_bars(_outcomes(reader, since)), _bars(staleness), _score(reader))


def _outcomes(reader: Reader, since: datetime) -> dict[str, dict[str, int]]:
    family_of = {outcome: family for family, outcomes in _FAMILIES.items() for outcome in outcomes}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for agent, outcome, count in browse.outcomes_by_agent(reader, since):
        counts[agent][family_of.get(outcome, "other")] += count
    busiest = sorted(counts.items(), key=lambda agent: -agent[1].total())
    if rest := busiest[_MOST_AGENTS:]:
        busiest[_MOST_AGENTS:] = [(f"{len(rest)} more", sum((own for _, own in rest), Counter[str]()))]
    return {agent: {family: own[family] for family in (*_FAMILIES, "other")} for agent, own in busiest}


def _bars(rows: dict[str, dict[str, int]]) -> list[Bar]:
    longest = max((sum(parts.values()) for parts in rows.values()), default=0)
    bars = []
    for label, parts in rows.items():
        segments, total = [], 0
        for name, count in parts.items():
            if count:
                segments.append(Segment(name, count, round(100 * total / longest, 2), round(100 * count / longest, 2)))
                total += count
        bars.append(Bar(label, total, segments))
    return bars


def _score(reader: Reader) -> dict[str, list[Point]]:
    runs = trend(reader)[-_MOST_RUNS:]
    lines: dict[str, list[Point]] = defaultdict(list)
    for run in runs:
        span = runs[-1].at - runs[0].at
        x = round(100 * ((run.at - runs[0].at) / span), 2) if span else 50
        parts = {
            "your questions": run.owner,
            "things that changed": run.changed,
            "questions that agents rated": run.rated,
            "generated questions": run.generated,
        }
        for name, part in parts.items():
            if part.asked:
                lines[name].append(Point(run.at, part.found / part.asked, x))
    return dict(lines)
