from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import id_in
from webapp.gallery import controls, paging
from webapp.gallery.exports import FORMATS
from webapp.samples import datasets, tallies
from webapp.samples.filters import SampleFilter
from webapp.samples.models import Dataset, Sample, Status
from webapp.weather.models import Station

CURSORS = ("older", "newer")


@requires(Role.METEOROLOGIST)
def gallery(request: HttpRequest, name: str) -> HttpResponse:
    """Nothing here counts samples, so it is as quick with a million. The page asks for the count later."""
    dataset = get_object_or_404(Dataset, name=name)
    stations = {station.pk: station for station in datasets.stations(dataset)}
    zone = _zone(list(stations.values()), request.GET.get("station"))
    filters = SampleFilter(request.GET, Sample.objects.filter(dataset=dataset))
    with timezone.override(zone):
        is_valid = filters.is_valid()
    asked = {key: str(value) for key, value in request.GET.items() if value and key not in CURSORS}
    times = {key: time for key, time in filters.form.cleaned_data.items() if isinstance(time, datetime)}
    # Other pages and the API know nothing of this page's zone, so they are given whole times.
    portable = asked | {key: time.isoformat() for key, time in times.items()}
    counts = tallies.counts(dataset)
    cursor = "newer" if "newer" in request.GET else "older"
    anchor = dataset.samples.filter(pk=pk).first() if (pk := id_in(request, cursor)) else None
    page = (
        paging.page(filters, list(stations.values()), anchor, cursor == "newer") if is_valid else paging.EMPTY
    )
    context = controls.fields(dataset, list(stations.values()), asked, times, zone) | {
        "dataset": dataset,
        "label_url": reverse("label", args=[dataset.name]),
        "tiles": list(map(_tile, page.samples)),
        "page": page,
        "counts": counts,
        "tabs": controls.tabs(counts, asked),
        "is_narrowed": bool(filters.errors or asked.keys() - set(controls.TAB_FILTERS)),
        "errors": filters.errors,
        "query": urlencode(asked),
        "api_query": urlencode(portable | {"dataset": name}),
        "filter_suffix": f"&{urlencode(portable)}" if portable else "",
        "zone": zone,
        "formats": FORMATS,
    }
    return render(request, "gallery/gallery.html", context)


def _tile(sample: Sample) -> tuple[str, ...]:
    verdict = sample.status if sample.status == Status.DISPUTED else sample.verdict
    return str(sample.pk), sample.thumbnail_url, str(sample), verdict, sample.caption


def _zone(stations: Sequence[Station], chosen: str | None) -> tzinfo:
    """Times are typed in the zone that the pictures show, if they show just one."""
    zones = {station.display_zone for station in stations if not chosen or station.name == chosen}
    return zones.pop() if len(zones) == 1 else UTC
