from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import errors_into
from webapp.samples import datasets, station_data
from webapp.samples.forms import StationForm
from webapp.weather import charts
from webapp.weather.blocks import Block
from webapp.weather.models import Station
from webapp.weather.zones import zone_names

IMPORTS_LISTED = 50


@requires(Role.METEOROLOGIST)
def overview(request: HttpRequest) -> HttpResponse:
    stations = Station.objects.annotate(count=Count("readings"), newest=Max("readings__time_utc")).order_by(
        "name"
    )
    return render(
        request, "samples/overview.html", {"datasets": datasets.with_counts(), "stations": stations}
    )


@requires(Role.METEOROLOGIST)
def station_detail(request: HttpRequest, pk: int) -> HttpResponse:
    form = StationForm(request.POST or None, instance=get_object_or_404(Station, pk=pk))
    if form.is_valid():
        with errors_into(form):
            station_data.save_station(form.instance, form.cleaned_data["former_zone"] == "wrong")
            messages.success(request, "The station is saved, and its images are matched to readings again.")
            return redirect(form.instance)
    # A refused form has already written into its instance.
    station = Station.objects.get(pk=pk)
    readings = list(station.readings.order_by("-time_utc").values()[: charts.MAX_POINTS])
    context = {
        "station": station,
        "form": form,
        "zones": zone_names(),
        "charted": len(readings),
        "history": readings and charts.history(Block.of_rows(readings), station.display_zone),
        "imports": station.imports.select_related("user")[:IMPORTS_LISTED],
        "counts": station.samples.aggregate(images=Count("id"), matched=Count("reading")),
    }
    return render(request, "samples/station.html", context)
