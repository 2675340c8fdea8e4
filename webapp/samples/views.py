from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import page_of
from webapp.samples import datasets, matching
from webapp.samples.filters import SampleFilter
from webapp.samples.forms import StationForm
from webapp.samples.models import Dataset
from webapp.weather import charts
from webapp.weather.models import Station
from webapp.weather.zones import zone_names

CHARTED_READINGS = 3000


@requires(Role.METEOROLOGIST)
def overview(request: HttpRequest) -> HttpResponse:
    stations = Station.objects.annotate(count=Count("readings"), newest=Max("readings__time_utc")).order_by(
        "name"
    )
    return render(
        request, "samples/overview.html", {"datasets": datasets.with_counts(), "stations": stations}
    )


@requires(Role.METEOROLOGIST)
def dataset_detail(request: HttpRequest, name: str) -> HttpResponse:
    dataset = get_object_or_404(Dataset, name=name)
    counts = datasets.label_counts(dataset)
    samples = SampleFilter(request.GET, dataset.samples.detailed().newest_first()).qs
    context = {
        "dataset": dataset,
        "counts": counts,
        "total": sum(counts.values()),
        "with_weather": dataset.samples.exclude(reading=None).count(),
        "page": page_of(request, samples),
    }
    return render(request, "samples/dataset.html", context)


@requires(Role.METEOROLOGIST)
def station_detail(request: HttpRequest, pk: int) -> HttpResponse:
    form = StationForm(request.POST or None, instance=get_object_or_404(Station, pk=pk))
    if form.is_valid():
        matching.rematch(form.save())
        messages.success(request, "The station is saved, and its images are matched to readings again.")
        return redirect(form.instance)
    # A refused form has already written into its instance.
    station = Station.objects.get(pk=pk)
    readings = list(station.readings.order_by("-time_utc")[:CHARTED_READINGS])[::-1]
    context = {
        "station": station,
        "form": form,
        "zones": zone_names(),
        "charted": len(readings),
        "history": readings and charts.history(station, readings),
        "counts": station.samples.aggregate(images=Count("id"), matched=Count("reading")),
    }
    return render(request, "samples/station.html", context)
