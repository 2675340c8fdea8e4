from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import errors_into
from webapp.importing.forms import ImageImportForm, WeatherImportForm
from webapp.importing.weather import import_weather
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
