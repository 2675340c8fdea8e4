"""The state of the installation, for the status page, /healthz, /metrics and the status command."""

import shutil
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Count, Exists, Min, OuterRef, Q
from django.utils import timezone

from webapp.celery import app
from webapp.jobs.kinds import QUEUES
from webapp.jobs.models import Job, Status, Worker
from webapp.jobs.queue import in_progress
from webapp.jobs.workers import SCHEDULER, idle
from webapp.monitoring import troubles
from webapp.monitoring.retention import is_disk_low

OVERDUE = timedelta(minutes=1)


def report() -> dict[str, Any]:
    workers, disk = list(_workers()), shutil.disk_usage(settings.MEDIA_ROOT)
    duties = [one["duty"] for one in workers if one["state"] != "silent"]
    facts = {
        "workers": workers,
        "queues": [_queue(name) | {"workers": duties.count(name)} for name in QUEUES],
        "scheduler": SCHEDULER in duties,
        "disk": {"free_bytes": disk.free, "total_bytes": disk.total},
        "database": connection.display_name,
        "broker": {"kind": "Redis" if settings.BROKER_URL else "SQLite", "answers": _broker_answers()},
    }
    problems = list(_problems(facts))
    return {"status": "degraded" if problems else "ok", "problems": problems, **facts}


def _workers() -> Iterator[dict[str, Any]]:
    alive = set(Worker.objects.alive().values_list("name", flat=True))
    jobs = {job.worker: job for job in Job.objects.filter(status=Status.RUNNING).only("worker", "title")}
    for one in Worker.objects.all():
        job = jobs.get(one.name)
        is_busy = job or one.duty == SCHEDULER
        yield {
            **{name: getattr(one, name) for name in ("name", "duty", "host", "device")},
            "state": "silent" if one.name not in alive else "working" if is_busy else "idle",
            "job": job and {"id": job.pk, "title": job.title},
        }


def _queue(name: str) -> dict[str, Any]:
    waiting = Q(status=Status.QUEUED)
    counts = (
        in_progress()
        .filter(queue=name)
        .aggregate(
            waiting=Count("pk", filter=waiting),
            running=Count("pk", filter=~waiting),
            since=Min("queued_at", filter=waiting),
        )
    )
    since = counts.pop("since")
    return {
        "name": name,
        **counts,
        "longest_wait_s": (timezone.now() - since).total_seconds() if since else 0,
    }


def _broker_answers() -> bool:
    if not settings.BROKER_URL:
        return True
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception:  # Each broker's driver has its own errors.
        return False
    return True


def _deaf_workers() -> Iterable[Worker]:
    """Their beats go through the database, so they look alive even if no message reaches them."""
    lately = timezone.now() - OVERDUE
    overdue = Job.objects.ready().filter(queued_at__lt=lately).exclude(parts__finished_at__gt=lately)
    between_jobs = Job.objects.filter(worker=OuterRef("name"), heartbeat_at__gt=lately)
    return idle().filter(duty__in=overdue.values("queue")).exclude(Exists(between_jobs))


def _problems(facts: dict[str, Any]) -> Iterator[str]:
    unserved = [one["name"] for one in facts["queues"] if not one["workers"]]
    if len(unserved) == len(QUEUES):
        yield "No worker is alive, so jobs wait."
    else:
        yield from (f"No worker is alive for the {name} queue, so its jobs wait." for name in unserved)
    if not facts["scheduler"]:
        yield "The scheduler is not running, so no camera is watched and no notice is sent."
    if not facts["broker"]["answers"]:
        yield "The broker cannot be reached, so jobs wait. Labelling goes on."
    else:
        for one in _deaf_workers():
            yield f"Jobs wait although {one.name} is idle. Check that it reaches the same broker."
    for trouble in troubles.present().filter(key__startswith="service"):
        yield f"{trouble.title}. Monitor says more."
    if is_disk_low():
        yield "The disk is nearly full."
