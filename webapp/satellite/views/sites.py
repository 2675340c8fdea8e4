from datetime import timedelta

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from ml.cloud_removal.calibration import GUESSED
from ml.cloud_removal.methods import DEFAULT_METHOD
from ml.errors import InputError
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import id_in, page_of
from webapp.jobs import queue
from webapp.jobs.models import Job, Status
from webapp.satellite import experiments, reconstructions
from webapp.satellite.forms import SceneChoiceForm
from webapp.satellite.models import JOB_KINDS, Experiment, Reconstruction, Site

FAILURES_SHOWN = timedelta(hours=12)


@requires(Role.VIEWER)
def overview(request: HttpRequest) -> HttpResponse:
    context = {
        "sites": Site.objects.annotate(dates=Count("scenes")).order_by("name"),
        "page": page_of(request, Reconstruction.objects.select_related("target__site"), size=12),
        "running": queue.in_progress().filter(kind__in=JOB_KINDS),
        "failed": Job.objects.filter(
            kind__in=JOB_KINDS, status=Status.FAILED, finished_at__gt=timezone.now() - FAILURES_SHOWN
        ),
    }
    return render(request, "satellite/overview.html", context)


@requires(Role.VIEWER)
def site_detail(request: HttpRequest, pk: int) -> HttpResponse:
    from webapp.satellite.references import matches_for

    site = get_object_or_404(Site, pk=pk)
    scenes = list(site.scenes.prefetch_related("reconstructions"))
    asked = next((scene for scene in scenes if scene.pk == id_in(request, "target")), None)
    target = (asked or reconstructions.usual_target(scenes)) if user_of(request).is_admin else None
    matches = matches_for(target) if target else {}
    context = {
        "site": site,
        "tiles": [(scene, matches.get(scene)) for scene in scenes],
        "target": target,
        "form": SceneChoiceForm(),
        "guessed": GUESSED,
        "experiments": Experiment.objects.filter(target__site=site).select_related("target").defer("figures"),
    }
    return render(request, "satellite/site.html", context)


@requires(Role.ADMIN)
@require_POST
def launch(request: HttpRequest, pk: int) -> HttpResponse:
    from webapp.satellite.references import matches_for

    site, user = get_object_or_404(Site, pk=pk), user_of(request)
    form = SceneChoiceForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(" ".join(str(error) for errors in form.errors.values() for error in errors))
        target, references, method = map(form.cleaned_data.__getitem__, ("target", "references", "method"))
        if "experiment" in request.POST:
            # The best dates to fill from may be too cloudy to test on, so only the user's own choice counts.
            proposed = {scene for scene, match in matches_for(target).items() if match.is_proposed}
            chosen = None if set(references) == proposed else references
            return redirect(queue.enqueue(experiments.draft(site, target, chosen, user)))
        return redirect(reconstructions.launch(target, references, user, method or DEFAULT_METHOD))
    except InputError as error:
        messages.error(request, str(error))
        target = form.cleaned_data.get("target")
        return redirect(site.get_absolute_url() + (f"?target={target.pk}" if target else ""))


@requires(Role.ADMIN)
@require_POST
def fill_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = get_object_or_404(Site, pk=pk)
    launched = reconstructions.fill_every_date(site, user_of(request))
    if launched.jobs:
        messages.success(request, f"Dates being filled: {len(launched.jobs)}.")
    else:
        messages.info(request, "No date is left to fill.")
    if launched.skipped:
        skipped = ", ".join("{scene} ({reason})".format(**one) for one in launched.skipped)
        messages.warning(request, f"These cannot be filled: {skipped}.")
    return redirect("satellite" if launched.jobs else site)
