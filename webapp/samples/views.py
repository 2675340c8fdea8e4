from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import errors_as_messages, errors_into
from webapp.samples import datasets, deletion, station_data
from webapp.samples.forms import DeletionForm, StationForm
from webapp.samples.models import DAYS_TO_UNDO, Dataset, undeleted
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
    context = {
        "datasets": datasets.with_counts(),
        "deleted": datasets.with_counts(deleted=True),
        "stations": stations,
    }
    return render(request, "samples/overview.html", context)


@requires(Role.ADMIN)
def delete_dataset(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(datasets.with_counts(), pk=pk)
    form = DeletionForm(dataset, request.POST or None)
    if form.is_valid():
        deletion.delete(dataset)
        messages.success(
            request, f"{dataset.former_name} is deleted. You can undo that for {DAYS_TO_UNDO} days."
        )
        return redirect("data")
    return render(request, "samples/delete.html", {"dataset": dataset, "form": form, "days": DAYS_TO_UNDO})


@requires(Role.ADMIN)
@require_POST
def restore_dataset(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset.with_deleted.all(), pk=pk)
    with errors_as_messages(request):
        deletion.restore(dataset)
        messages.success(request, f"The dataset is back, as {dataset}.")
    return redirect("data")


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
        "is_changing": Station.objects.changing().filter(pk=pk).exists(),
        "form": form,
        "zones": zone_names(),
        "charted": len(readings),
        "history": readings and charts.history(Block.of_rows(readings), station.display_zone),
        "imports": station.imports.select_related("user")[:IMPORTS_LISTED],
        "counts": station.samples.filter(undeleted()).aggregate(images=Count("id"), matched=Count("reading")),
    }
    return render(request, "samples/station.html", context)
