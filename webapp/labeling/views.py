"""The pages where people label. Each tells its script which source to ask the queue for."""

from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.database import MAX_AT_ONCE
from webapp.core.pages import id_in
from webapp.labeling import verdicts
from webapp.labeling.sources import SOURCES
from webapp.labeling.sources.review import twin_conflicts
from webapp.probe.status import probe_status
from webapp.samples import datasets, tallies
from webapp.samples.models import Dataset, Reason, Status

ONE_BY_ONE = ("next", "time", "later", "disputed", "wrong")
GRID_ORDERS = ("similarity", "suggestion", "time")
REVIEWS = ("disputed", "wrong", "twins", "later")
REASON_KEYS = {Reason.NIGHT: "N", Reason.RAINDROPS: "R", Reason.GLARE: "G", Reason.OBSTRUCTION: "O"}


@requires(Role.METEOROLOGIST)
def choose_dataset(request: HttpRequest) -> HttpResponse:
    return render(request, "labeling/datasets.html", {"datasets": datasets.with_counts()})


@requires(Role.METEOROLOGIST)
def label(request: HttpRequest, name: str) -> HttpResponse:
    """One at a time: the queue, another ?source=, or with ?start=ID the gallery's from that one on."""
    dataset, start = get_object_or_404(Dataset, name=name), id_in(request, "start")
    if start is not None:
        return _page(
            request, "label", dataset, {"source": "all", "start": start, "filters": request.GET.urlencode()}
        )
    return _page(request, "label", dataset, _wish(request, ONE_BY_ONE))


@requires(Role.METEOROLOGIST)
def grid(request: HttpRequest, name: str) -> HttpResponse:
    dataset, wish = get_object_or_404(Dataset, name=name), _wish(request, GRID_ORDERS)
    if request.GET.get("label") in dataset.class_keys:
        wish["label"] = request.GET["label"]
    orders = {key: SOURCES[key].title for key in GRID_ORDERS}
    return _page(request, "grid", dataset, wish, orders=orders)


@requires(Role.METEOROLOGIST)
def timeline(request: HttpRequest, name: str) -> HttpResponse:
    dataset = get_object_or_404(Dataset, name=name)
    cameras: dict[int, Any] = {station.pk: station for station in datasets.stations(dataset)}
    if dataset.samples.filter(station=None, captured_at__isnull=False).exists():
        cameras[0] = None
    chosen = asked if (asked := id_in(request, "station")) in cameras else next(iter(cameras), 0)
    wish: dict[str, Any] = {"source": "timeline"} | ({"station": chosen} if chosen else {})
    with suppress(ValueError):
        day = date.fromisoformat(request.GET.get("day", ""))
        wish["since"] = datetime.combine(day, time(), cameras[chosen].display_zone if chosen else UTC)
    return _page(request, "timeline", dataset, wish, cameras=cameras, chosen=chosen)


@requires(Role.METEOROLOGIST)
def review(request: HttpRequest, name: str) -> HttpResponse:
    dataset = get_object_or_404(Dataset, name=name)
    statuses, wrong = tallies.counts(dataset).statuses, dataset.doubts.all().likely_wrong()
    sizes = {
        "disputed": statuses[Status.DISPUTED],
        "wrong": wrong.filter(sample__is_reserved=False).count(),
        "twins": len(twin_conflicts(dataset)),
        "later": statuses[Status.LATER],
    }
    lists = [(key, SOURCES[key].title, sizes[key]) for key in REVIEWS]
    reserved = wrong.filter(sample__is_reserved=True).count()
    return _page(request, "review", dataset, _wish(request, REVIEWS), lists=lists, reserved=reserved)


@requires(Role.METEOROLOGIST)
def similar(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, name=name)
    sample = get_object_or_404(dataset.samples, pk=pk)
    wish = {"source": "like", "sample": pk}
    return _page(request, "similar", dataset, wish, sample=sample, is_probe_on=settings.PROBE)


def _wish(request: HttpRequest, offered: tuple[str, ...]) -> dict[str, Any]:
    source = request.GET.get("source")
    return {"source": source if source in offered else offered[0], "with_reserved": "test" in request.GET}


def _page(
    request: HttpRequest, page: str, dataset: Dataset, wish: dict[str, Any], **context: Any
) -> HttpResponse:
    setup = {
        "wish": wish | {"dataset": dataset.name},
        "pagesUrl": reverse("label", args=[dataset.name]),
        "queueUrl": reverse("api:queue-list"),
        "labelsUrl": reverse("api:label-list"),
        "batchesUrl": reverse("api:batch-list"),
        "isLeased": SOURCES[wish["source"]].is_leased,
        "maxAtOnce": MAX_AT_ONCE,
    }
    context |= {
        "dataset": dataset,
        "page": page,
        "wish": wish,
        "source": SOURCES[wish["source"]],
        "setup": setup,
        "probe": probe_status(dataset),
        "reasons": [(key, reason.value, reason.label) for reason, key in REASON_KEYS.items()],
        "verdicts": [*dataset.class_keys, *verdicts.ASIDES, Status.DISPUTED.value, ""],
    }
    return render(request, f"labeling/{page}.html", context)
