from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ml.cloud_removal.outputs import FILE_NAMES
from ml.errors import InputError
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import page_of
from webapp.jobs import queue
from webapp.satellite import charts, reconstructions
from webapp.satellite.forms import ReconstructionForm, SceneUploadForm
from webapp.satellite.models import Reconstruction, Site
from webapp.satellite.scenes import add_scenes

NEAR_INFRARED = {"b08", "b8", "b8a", "nir"}


@requires(Role.VIEWER)
def overview(request: HttpRequest) -> HttpResponse:
    context = {
        "sites": Site.objects.annotate(dates=Count("scenes")).order_by("name"),
        "page": page_of(request, Reconstruction.objects.select_related("target__site"), size=12),
        "running": queue.in_progress().filter(kind="remove_clouds"),
    }
    return render(request, "satellite/overview.html", context)


@requires(Role.METEOROLOGIST)
def upload(request: HttpRequest) -> HttpResponse:
    form = SceneUploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        report = add_scenes(form.cleaned_data["site"], form.cleaned_data["scenes"])
        for refusal in report.rejected:
            messages.error(request, "Refused {path}: {reason}".format(**refusal))
        if report.added:
            messages.success(request, f"Scenes added: {len(report.added)}.")
            return redirect(report.added[0].site)
    return render(request, "form_page.html", {"form": form, "title": "Add satellite scenes", "action": "Add"})


@requires(Role.VIEWER)
def site_detail(request: HttpRequest, pk: int) -> HttpResponse:
    site = get_object_or_404(Site, pk=pk)
    scenes = list(site.scenes.all())
    target, references = reconstructions.suggest(scenes)
    context = {"site": site, "scenes": scenes, "target": target, "references": references}
    return render(request, "satellite/site.html", context)


@requires(Role.ADMIN)
@require_POST
def launch(request: HttpRequest, pk: int) -> HttpResponse:
    site, form = get_object_or_404(Site, pk=pk), ReconstructionForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(" ".join(str(error) for errors in form.errors.values() for error in errors))
        return redirect(reconstructions.launch(**form.cleaned_data, user=user_of(request)))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(site)


@requires(Role.VIEWER)
def reconstruction_detail(request: HttpRequest, pk: int) -> HttpResponse:
    result = get_object_or_404(Reconstruction, pk=pk)
    names = result.summary["band_names"]
    usual = next((index for index, name in enumerate(names) if name.lower() in NEAR_INFRARED), 0)
    band = {str(index): index for index in range(len(names))}.get(request.GET.get("band", ""), usual)
    context = {"result": result, "band": band, "rasters": charts.rasters(result, band), "files": FILE_NAMES}
    return render(request, "satellite/reconstruction.html", context)
