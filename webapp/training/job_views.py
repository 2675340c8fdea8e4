"""The pages that launch work: runs, studies, uploads and timings."""

from collections.abc import Callable
from typing import Any

from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ml.networks.catalog import AUTO
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import errors_into
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.samples.models import Dataset
from webapp.training import archives
from webapp.training.forms import RunForm, StudyForm, UploadForm
from webapp.training.models import ModelVersion
from webapp.training.runs import draft_run, draft_speed_up, draft_study


@requires(Role.ADMIN)
def launch(request: HttpRequest) -> HttpResponse:
    def draft(**given: Any) -> Job:
        hidden = ("preset", "epochs") if given["model"] == AUTO else ("minutes",)
        return draft_run(**{name: value for name, value in given.items() if name not in hidden})

    return _launch(request, RunForm, draft, {"title": "Train a model", "action": "Start training"})


@requires(Role.ADMIN)
def launch_study(request: HttpRequest) -> HttpResponse:
    return _launch(
        request, StudyForm, draft_study, {"title": "Run a paper's study", "action": "Start the study"}
    )


@requires(Role.ADMIN)
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with errors_into(form):
            return redirect(archives.launch_upload(**form.cleaned_data, user=user_of(request)))
    return render(request, "training/upload.html", {"form": form})


@requires(Role.ADMIN)
@require_POST
def speed_up(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(queue.enqueue(draft_speed_up(get_object_or_404(ModelVersion, pk=pk), user_of(request))))


def _launch(
    request: HttpRequest, form_class: type[Form], draft: Callable[..., Job], words: dict[str, str]
) -> HttpResponse:
    form = form_class(request.POST or None, initial={"dataset": request.GET.get("dataset")})
    if form.is_valid():
        given = form.cleaned_data
        given["test_from"] = given["test_from"] if given["split"] == "time" else None
        with errors_into(form):
            return redirect(queue.enqueue(draft(**given, user=user_of(request))))
    return render(
        request, "training/launch.html", {"form": form, "has_data": Dataset.objects.exists(), **words}
    )
