"""Prometheus metrics. They come from the database, so any web process gives the same."""

from collections import Counter
from collections.abc import Iterator, Mapping

from django.db.models import Count, Sum
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from webapp.jobs.models import Job, Status
from webapp.monitoring import troubles
from webapp.monitoring.models import Event
from webapp.monitoring.states import states
from webapp.samples.models import Tally, undeleted
from webapp.serving import status


def as_text() -> bytes:
    return generate_latest(_Installation())


class _Installation(Collector):
    """Any role may read these, so they name no machine, person or dataset."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        report = status.report()
        for name, key, meaning in (
            ("workers_alive", "workers", "Workers that are alive"),
            ("jobs_waiting", "waiting", "Jobs that wait"),
            ("jobs_running", "running", "Jobs that run"),
            ("longest_wait_seconds", "longest_wait_s", "How long the oldest waiting job has waited"),
        ):
            yield _by("queue", name, meaning, {one["name"]: one[key] for one in report["queues"]})
        for name, meaning, value in (
            ("problems", "What the status page lists as wrong", len(report["problems"])),
            ("scheduler_up", "1 if the scheduler runs", report["scheduler"]),
            ("broker_up", "1 if the broker answers", report["broker"]["answers"]),
            ("disk_free_bytes", "Room on the data folder's disk", report["disk"]["free_bytes"]),
            ("disk_size_bytes", "The size of that disk", report["disk"]["total_bytes"]),
            ("events_open", "Sandstorm events that go on", Event.objects.filter(closed_at=None).count()),
            ("troubles", "Present troubles of cameras and their services", troubles.present().count()),
        ):
            yield GaugeMetricFamily(f"skysift_{name}", meaning, value)
        jobs = dict(Job.objects.order_by().values_list("status").annotate(Count("pk")))
        yield _by("status", "jobs", "All jobs", dict.fromkeys(Status.values, 0) | jobs)
        samples = Tally.objects.filter(undeleted()).values_list("status").annotate(Sum("count"))
        yield _by("status", "samples", "Pictures", dict(samples))
        yield _by("state", "cameras", "Cameras", Counter(str(one.key) for one in states()))


def _by(label: str, name: str, meaning: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"skysift_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
