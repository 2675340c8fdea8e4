from uuid import uuid4

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import errors_as_messages, errors_into
from webapp.jobs.models import Job
from webapp.satellite import uploads
from webapp.satellite.deleting import delete_scene, results_of
from webapp.satellite.forms import AddScenesForm, SceneForm
from webapp.satellite.models import Scene, Site


@requires(Role.METEOROLOGIST)
def add(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = AddScenesForm(request.POST or None, initial={"site": request.GET.get("site"), "upload": uuid4()})
    if not user.is_admin:
        del form.fields["path"]
    if form.is_valid():
        site, path = form.cleaned_data["site"], form.cleaned_data.get("path")
        folder = uploads.folder_for(user, form.cleaned_data["upload"])
        with errors_into(form):
            job = (
                uploads.launch_from_server(site, path, user)
                if path
                else uploads.launch_upload(site, folder, user)
            )
            return redirect("scene-import", job.pk)
    return render(request, "satellite/add.html", {"form": form})


@requires(Role.METEOROLOGIST)
def import_report(request: HttpRequest, pk: int) -> HttpResponse:
    jobs, user = Job.objects.filter(kind="import_scenes"), user_of(request)
    job = get_object_or_404(jobs if user.is_admin else jobs.filter(created_by=user), pk=pk)
    added = Scene.objects.filter(pk__in=job.result.get("added", []))
    return render(
        request,
        "satellite/import.html",
        {"job": job, "added": added, "site": Site.objects.filter(name=job.parameters["site"]).first()},
    )


@requires(Role.METEOROLOGIST)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    from webapp.satellite.scenes import correct

    scene = get_object_or_404(Scene, pk=pk)
    form = SceneForm(request.POST or None, initial={"date": scene.date, **vars(scene.calibration)})
    if form.is_valid():
        with errors_into(form):
            correct(scene, **form.cleaned_data)
            messages.success(request, f"Saved {scene}.")
            return redirect(scene.site)
    return render(request, "satellite/scene.html", {"scene": scene, "form": form})


@requires(Role.METEOROLOGIST)
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    scene = get_object_or_404(Scene, pk=pk)
    if request.method == "POST":
        with errors_as_messages(request):
            delete_scene(scene, user_of(request), "with_results" in request.POST)
            messages.success(request, f"Deleted {scene}.")
            return redirect(scene.site if scene.site.pk else "satellite")
    return render(request, "satellite/delete.html", {"scene": scene, "results": results_of(scene)})
