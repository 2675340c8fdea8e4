from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from ml.errors import InputError
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import errors_into
from webapp.importing.forms import ImageImportForm, LabelImportForm, WeatherImportForm
from webapp.importing.labels import import_labels
from webapp.importing.weather import import_weather
from webapp.labeling.labels import undo_batch
from webapp.samples.models import Dataset
from webapp.weather.models import Station
from webapp.weather.zones import zone_names


def suggestions() -> dict[str, Any]:
    return {"datasets": Dataset.objects.all(), "stations": Station.objects.all(), "zones": zone_names()}


@requires(Role.METEOROLOGIST)
def images(request: HttpRequest) -> HttpResponse:
    return render(
        request,
        "importing/images.html",
        {"form": ImageImportForm(initial=request.GET.dict())} | suggestions(),
    )


@requires(Role.METEOROLOGIST)
def weather(request: HttpRequest) -> HttpResponse:
    form = WeatherImportForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    report = None
    if form.is_valid():
        given = form.cleaned_data
        with errors_into(form):
            report = import_weather(given["file"], given["file"].name, given["station"], given["timezone"])
    return render(request, "importing/weather.html", {"form": form, "report": report} | suggestions())


@requires(Role.METEOROLOGIST)
def labels(request: HttpRequest) -> HttpResponse:
    form = LabelImportForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    report = None
    if form.is_valid():
        given = form.cleaned_data
        with errors_into(form):
            report = import_labels(
                given["file"], given["file"].name, given["dataset"], user_of(request), given["replace"]
            )
    return render(request, "importing/labels.html", {"form": form, "report": report})


@requires(Role.METEOROLOGIST)
@require_POST
def undo_labels(request: HttpRequest, uuid: UUID) -> HttpResponse:
    try:
        undone, overruled = undo_batch(uuid, user_of(request))
        kept = f" Replaced since, and so left alone: {overruled:,}." if overruled else ""
        messages.success(request, f"Labels undone: {undone:,}.{kept}")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("data")
