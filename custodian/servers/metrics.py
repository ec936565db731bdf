"""Prometheus metrics, off unless `metrics_port` is set. No label holds anything that a sender wrote."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, make_asgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from custodian import clock
from custodian.runtime.process import Runtime
from custodian.runtime.status import last_status
from custodian.servers import asgi
from custodian.store import jobs, statements
from custodian.store.queries import vitals
from custodian.store.reader import Reader
from custodian.upkeep.jobs.registry import JOBS
from custodian.upkeep.score import trend

_BUCKETS = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300)


def serving(runtime: Runtime) -> AbstractContextManager[None]:
    settings = runtime.settings
    if not settings.metrics_port:
        return nullcontext()
    registry = _registry(runtime)

    def serve(on_listening: Callable[[], None], until: threading.Event) -> None:
        config = asgi.configure(make_asgi_app(registry), lifespan="off")
        with asgi.listen(settings.metrics_host, settings.metrics_port, "metrics_host or metrics_port") as opened:
            on_listening()
            asgi.Server(config, until).run([opened])

    return asgi.in_a_thread(runtime, "Serving metrics", serve)


def _registry(runtime: Runtime) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Vitals(runtime))
    latency = Histogram(
        "custodian_latency_seconds",
        "How long a read took, a batch of intake, or a file from its arrival to its receipt.",
        ["operation"],
        buckets=_BUCKETS,
        registry=registry,
    )
    runtime.demand.report = lambda what, seconds: latency.labels(what).observe(seconds)
    return registry


class _Vitals(Collector):
    """These figures are read from the home at each scrape, so that they outlast a restart."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def collect(self) -> Iterator[Metric]:
        if status := last_status(self._runtime.home):
            yield GaugeMetricFamily("custodian_backlog_files", "Files that wait in the inbox.", status.backlog)
            yield GaugeMetricFamily("custodian_faults", "Parts of the daemon that are failing.", len(status.faults))
        with self._runtime.reading() as reader:
            stored = [_statement_queue(reader), _decisions(reader), _job_ages(reader), _self_score(reader)]
        yield from stored


def _statement_queue(reader: Reader) -> Metric:
    description = "Records whose statements wait to be compared with memory."
    return GaugeMetricFamily("custodian_statement_queue_records", description, statements.queue_length(reader))


def _decisions(reader: Reader) -> Metric:
    family = CounterMetricFamily("custodian_decisions", "Decisions in the log.", labels=["outcome"])
    for outcome, count in vitals.decisions_by_outcome(reader).items():
        family.add_metric([outcome], count)
    return family


def _job_ages(reader: Reader) -> Metric:
    description = "Time since a job, such as the canary, last worked. Absent if it never has."
    family = GaugeMetricFamily("custodian_job_success_age_seconds", description, labels=["name"])
    for name in JOBS:
        if run := next((run for run in jobs.history(reader, name) if run.outcome is jobs.RunOutcome.OK), None):
            family.add_metric([name], (clock.now() - run.started_at).total_seconds())
    return family


def _self_score(reader: Reader) -> Metric:
    description = "The share of questions that the latest self-score found."
    family = GaugeMetricFamily("custodian_self_score_ratio", description, labels=["questions"])
    for run in trend(reader, 1):
        for origin, tally in (("owner", run.owner), ("generated", run.generated)):
            if tally.share is not None:
                family.add_metric([origin], tally.share)
    return family
