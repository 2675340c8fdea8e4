from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ml.tasks import CLASSES
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import page_of
from webapp.monitoring import deployments
from webapp.monitoring.boards import Board
from webapp.monitoring.charts import boards as charts
from webapp.monitoring.models import Deployment
from webapp.samples.models import Dataset
from webapp.training.models import ModelVersion


@requires(Role.VIEWER)
def board_detail(request: HttpRequest, name: str) -> HttpResponse:
    dataset = get_object_or_404(Dataset, name=name)
    board = Board(dataset, get_object_or_404(Deployment, task=dataset.task))
    label = request.GET.get("label") if request.GET.get("label") in CLASSES else None
    shown = board.predictions.filter(label=label) if label else board.predictions
    context = {
        "board": board,
        "timeline": charts.timeline(board, user_of(request)),
        "class_mix": charts.class_mix(board),
        "label": label,
        "page": page_of(request, shown, size=24, count=board.counts.get(label, 0) if label else board.scored),
    }
    return render(request, "monitoring/board.html", context)


@requires(Role.ADMIN)
@require_POST
def deploy(request: HttpRequest, pk: int) -> HttpResponse:
    version, score_existing = get_object_or_404(ModelVersion, pk=pk), "only_new" not in request.POST
    deployments.deploy(version, user_of(request), score_existing)
    scope = "the newest images first" if score_existing else "the images that arrive from now on"
    messages.success(request, f"{version} is deployed. It scores {scope}.")
    return redirect("monitor")
