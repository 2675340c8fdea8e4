import time
from pathlib import Path
from urllib.parse import urlencode
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.names import printable
from webapp.core.pages import errors_as_messages
from webapp.importing.forms import WeatherImportForm, suggestions
from webapp.samples.station_data import undo_import
from webapp.weather.models import LogImport

KEPT_SECONDS = 24 * 3600


def _folder() -> Path:
    return Path(settings.MEDIA_ROOT, "uploads", "weather")


@requires(Role.METEOROLOGIST)
def upload(request: HttpRequest) -> HttpResponse:
    form = WeatherImportForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if not form.is_valid():
        return render(request, "importing/weather.html", {"form": form} | suggestions())
    _folder().mkdir(parents=True, exist_ok=True)
    for abandoned in (one for one in _folder().iterdir() if time.time() - one.stat().st_mtime > KEPT_SECONDS):
        abandoned.unlink(missing_ok=True)
    file, key = form.cleaned_data.pop("file"), uuid4()
    with (_folder() / str(key)).open("wb") as copy:
        copy.writelines(file.chunks())
    return redirect(
        f"{reverse('preview-weather', args=[key])}?{urlencode({'name': file.name, **form.cleaned_data})}"
    )


@requires(Role.METEOROLOGIST)
def preview(request: HttpRequest, uuid: UUID) -> HttpResponse:
    from webapp.importing.weather_preview import preview_page

    if not (path := _folder() / str(uuid)).exists():
        messages.info(request, "That upload has been imported, or has expired.")
        return redirect("import-weather")
    return preview_page(request, path, printable(request.GET.get("name", "log")))


@requires(Role.METEOROLOGIST)
@require_POST
def undo(request: HttpRequest, uuid: UUID) -> HttpResponse:
    with errors_as_messages(request):
        messages.success(
            request, f"The import is undone. Readings removed or put back: {undo_import(uuid):,}."
        )
    entry = LogImport.objects.filter(batch=uuid).first()
    return redirect(entry.station if entry else "data")
