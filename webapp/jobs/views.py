from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import page_of
from webapp.jobs import charts, queue
from webapp.jobs.models import Job, Worker


@requires(Role.ADMIN)
def job_list(request: HttpRequest) -> HttpResponse:
    return render(
        request, "jobs/list.html", {"page": page_of(request, Job.objects.select_related("created_by"))}
    )


@requires(Role.ADMIN)
def job_detail(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    log = list(job.log.all())
    # A job that was resumed may have run an epoch twice.
    points = list({entry.curve["epoch"]: entry.curve for entry in log if entry.curve}.values())
    context = {
        "job": job,
        "log": log,
        "curves": points and charts.curves(points),
        "parts": job.parts.order_by("pk"),
        "is_unserved": not Worker.objects.alive().filter(duty=job.queue).exists(),
    }
    return render(request, "jobs/detail.html", context)


@requires(Role.ADMIN)
@require_POST
def cancel_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    queue.cancel(job)
    return redirect(job)
